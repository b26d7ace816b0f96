//! Files that are full, read-only, truncated or somebody else's.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rusqlite::{Connection, ErrorCode};
use workflow_runtime::DurableErrorKind::{Backend, Format};
use workflow_runtime::{Journal, Options, RunState, workflow};

use crate::runs::Batch;
use crate::support::Act::Hang;
use crate::support::{
    Error, Script, as_child, assert_trouble, child, child_directory, files, fixture, names, script,
    suspend,
};

workflow! {
    #[durable]
    workflow Pages(#[context] s: &Script, numbers: std::ops::Range<usize>) -> Result<usize, Error> {
        #[each(n, limit = 1, keep_going)]
        node page(s: &Script, n: usize) -> String { s.note(n); "x".repeat(20_000) }
        node size(page: Vec<Result<String, Error>>) -> usize { page.iter().flatten().map(String::len).sum() }
        #[finally]
        node tidy(s: &Script) { s.note("tidy") }
        edge numbers -> page -> size -> return;
    }
}

#[tokio::test]
async fn a_full_disk_suspends_the_run_and_loses_nothing() {
    const NAME: &str = "faults::a_full_disk_suspends_the_run_and_loses_nothing";
    let s = script([]);
    let run = async |directory: &Path| {
        let journal = Journal::open(directory.join("runs.db")).unwrap();
        Pages::run_durable(&journal, "id", Options::new(), &s, 0..40).await
    };
    if let Some(directory) = child_directory() {
        assert_trouble(run(&directory).await, Backend, &["runs.db"]);
        fs::write(directory.join("calls"), s.calls()).unwrap();
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let mut limited = Command::new("sh");
    limited
        .args(["-c", r#"trap "" XFSZ; ulimit -f 500; exec "$0" "$@""#])
        .arg(std::env::current_exe().unwrap());
    assert!(as_child(limited, NAME, directory.path()).status().unwrap().success());

    assert_eq!(run(directory.path()).await.into_result(), Ok(800_000));
    let before = fs::read_to_string(directory.path().join("calls")).unwrap();
    let (recorded, _refused) = before.rsplit_once(' ').expect("some pages should have fitted");
    let all = String::from_iter((0..40).map(|n| format!("{n} "))) + "tidy";
    assert_eq!(format!("{recorded} {}", s.calls()), all);
}

/// Runs `test` again in a process that permissions bind, which gets a directory of its own.
pub fn without_privileges(test: &str, prepare: impl FnOnce(&Path)) -> Option<PathBuf> {
    const NOBODY: u32 = 65_534;
    if let Some(directory) = child_directory() {
        return Some(directory);
    }
    let directory = tempfile::tempdir().unwrap();
    prepare(directory.path());
    // By another process: a descriptor open for writing here could leak into a fork.
    let mut copy = Command::new("cp");
    copy.arg(std::env::current_exe().unwrap()).arg(env!("CARGO_BIN_EXE_workflow-journal"));
    assert!(copy.arg(directory.path()).status().unwrap().success());
    let program = std::env::current_exe().unwrap();
    let mut command = Command::new(directory.path().join(program.file_name().unwrap()));
    // No permission stops root.
    if directory.path().metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(directory.path(), Some(NOBODY), None).unwrap();
        command.uid(NOBODY);
    }
    assert!(as_child(command, test, directory.path()).status().unwrap().success());
    None
}

#[tokio::test(start_paused = true)]
async fn a_copy_in_a_read_only_folder_can_be_listed_and_shown() {
    const NAME: &str = "faults::a_copy_in_a_read_only_folder_can_be_listed_and_shown";
    let add_format_1 = |directory: &Path| {
        let (_fixture, old) = fixture("format-1-killed.db");
        fs::copy(&old, directory.join("old.db")).unwrap();
        fs::copy(old.with_extension("db-wal"), directory.join("old.db-wal")).unwrap();
    };
    let Some(directory) = without_privileges(NAME, add_format_1) else { return };
    let (live, folder) = (directory.join("live.db"), directory.join("copies ?#%41é"));
    fs::create_dir(&folder).unwrap();
    let copy = |from: &str, to: &str, suffixes: &[&str]| {
        for suffix in suffixes {
            let (from, to) = (format!("{from}{suffix}"), format!("{to}{suffix}"));
            fs::copy(directory.join(from), folder.join(to)).unwrap();
        }
    };
    let journal = Journal::open(&live).unwrap();
    let s = script([("total", Hang)]);
    let mut run = Box::pin(Batch::run_durable(&journal, "killed", Options::new(), &s, 2));
    suspend(&mut run).await;
    let vacuumed = folder.join("vacuumed");
    Connection::open(&live).unwrap().execute("VACUUM INTO ?", [vacuumed.to_str()]).unwrap();
    copy("live.db", "logged", &["", "-wal"]);
    copy("live.db", "indexed", &["", "-wal", "-shm"]);
    copy("old.db", "old", &["", "-wal"]);
    drop(run);
    drop(journal);
    copy("live.db", "closed", &[""]);

    let set_mode = |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode));
    set_mode(&folder, 0o555).unwrap();
    for mode in [0o444, 0o644] {
        names(&folder).iter().for_each(|name| set_mode(&folder.join(name), mode).unwrap());
        let before = files(&folder);
        for name in ["vacuumed", "logged", "indexed", "old", "closed"] {
            // SQLite needs nothing more than these three files, if it may write to them.
            if (name, mode) == ("indexed", 0o644) {
                continue;
            }
            let path = folder.join(name);
            for (command, id) in [("list", None), ("show", Some("killed"))] {
                let mut program = Command::new(directory.join("workflow-journal"));
                let output = program.arg(command).arg(&path).args(id).output().unwrap();
                let text = String::from_utf8_lossy(&output.stdout);
                assert!(
                    text.contains("killed") && text.contains("unfinished"),
                    "{name}: {output:?}"
                );
            }
            let (journal, s) = (Journal::open(&path).unwrap(), script([]));
            assert_trouble(
                Batch::run_durable(&journal, "new", Options::new(), &s, 2).await,
                Backend,
                &[],
            );
            assert_eq!((journal.remove("killed").unwrap_err().kind(), &*s.calls()), (Backend, ""));
        }
        assert!(files(&folder) == before);
    }

    let unlocked = Journal::open(folder.join("closed")).unwrap();
    set_mode(&folder, 0o755).unwrap();
    Journal::open(folder.join("closed")).unwrap().remove("killed").unwrap();
    assert!(unlocked.runs().unwrap_err().to_string().contains("has changed since"));
}

#[tokio::test(start_paused = true)]
async fn a_read_only_journal_can_be_read_and_runs_nothing() {
    const NAME: &str = "faults::a_read_only_journal_can_be_read_and_runs_nothing";
    let Some(directory) = without_privileges(NAME, |_| {}) else { return };
    let path = directory.join("runs.db");
    let run = async |id, s: &Script| {
        Batch::run_durable(&Journal::open(&path).unwrap(), id, Options::new(), s, 2).await
    };
    run("ended", &script([])).await.into_result().unwrap();
    suspend(run("open", &script([("total", Hang)]))).await;
    fs::set_permissions(&path, Permissions::from_mode(0o444)).unwrap();

    let s = script([]);
    assert_eq!(run("ended", &s).await.into_result(), Ok(10));
    assert_trouble(run("open", &s).await, Backend, &["readonly"]);
    assert_trouble(run("new", &s).await, Backend, &["readonly"]);
    assert_eq!(Journal::open(&path).unwrap().remove("ended").unwrap_err().kind(), Backend);

    fs::set_permissions(&path, Permissions::from_mode(0o644)).unwrap();
    assert_eq!((run("open", &s).await.into_result(), &*s.calls()), (Ok(10), "total tidy"));
}

#[track_caller]
fn assert_refused(path: &Path, words: &str) {
    let files = || files(path.parent().unwrap());
    let before = files();
    let error = Journal::open(path).unwrap_err();
    assert_eq!(error.kind(), Format, "{error}");
    assert!(error.to_string().contains(words), "{error}");
    assert!(files() == before, "{error}, and yet it was changed");
}

#[test]
fn a_foreign_file_is_left_untouched() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("file");
    for text in ["x", "two", &"no database\n".repeat(500)] {
        fs::write(&path, text).unwrap();
        assert_refused(&path, "no journal");
    }
    for (name, sql) in [
        ("plain", "CREATE TABLE runs (id)"),
        ("bare", "PRAGMA user_version = 1"),
        ("logged", "PRAGMA journal_mode = wal; CREATE TABLE notes (text)"),
    ] {
        let path = directory.path().join(name);
        Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        assert_refused(&path, "no journal");
    }
    let crashed = Connection::open(directory.path().join("logged")).unwrap();
    crashed.execute_batch("INSERT INTO notes VALUES ('only in the log')").unwrap();
    for suffix in ["", "-wal"] {
        let file = |name| directory.path().join(format!("{name}{suffix}"));
        fs::copy(file("logged"), file("crashed")).unwrap();
    }
    assert_refused(&directory.path().join("crashed"), "no journal");

    // A transaction that has spilled into the file, and whose rollback journal a crash has left.
    let busy = Connection::open(directory.path().join("plain")).unwrap();
    busy.execute_batch("PRAGMA cache_size = 1; BEGIN; INSERT INTO runs VALUES (zeroblob(99999))")
        .unwrap();
    for suffix in ["", "-journal"] {
        let file = |name| directory.path().join(format!("{name}{suffix}"));
        fs::copy(file("plain"), file("interrupted")).unwrap();
    }
    assert_refused(&directory.path().join("interrupted"), "no journal");

    fs::create_dir(directory.path().join("folder")).unwrap();
    assert_refused(&directory.path().join("folder"), "no journal");
    assert_eq!(Journal::open(directory.path().join("no/such/folder")).unwrap_err().kind(), Backend);
}

#[test]
fn files_with_the_names_of_companions_are_left_untouched() {
    for neighbour in ["notes-journal", "notes-wal", "notes-shm"] {
        let directory = tempfile::tempdir().unwrap();
        let (notes, neighbour) = (directory.path().join("notes"), directory.path().join(neighbour));
        fs::write(&neighbour, "my diary\n".repeat(99)).unwrap();
        fs::write(&notes, "hello\n".repeat(999)).unwrap();
        assert_refused(&notes, "no journal");
        fs::write(&notes, "").unwrap();
        assert_refused(&notes, "would overwrite");
        fs::remove_file(&notes).unwrap();
        assert_refused(&notes, "would overwrite");
    }
}

#[test]
fn opening_a_file_keeps_the_locks_that_the_process_has_on_it() {
    const NAME: &str = "faults::opening_a_file_keeps_the_locks_that_the_process_has_on_it";
    if let Some(directory) = child_directory() {
        for name in ["own.db", "runs.db"] {
            let intruder = Connection::open(directory.join(name)).unwrap();
            intruder.busy_timeout(std::time::Duration::ZERO).unwrap();
            let alone = intruder.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
            assert_eq!(alone.unwrap_err().sqlite_error_code(), Some(ErrorCode::DatabaseBusy));
        }
        return;
    }
    let place = crate::support::place();
    let own = Connection::open(place.path.with_file_name("own.db")).unwrap();
    own.execute_batch("CREATE TABLE notes (text); BEGIN IMMEDIATE").unwrap();
    place.journal.runs().unwrap();
    Journal::open(place.path.with_file_name("own.db")).unwrap_err();
    Journal::open(&place.path).unwrap();
    assert!(child(NAME, place.path.parent().unwrap()).status().unwrap().success());
}

#[tokio::test]
async fn a_truncated_or_newer_journal_is_left_untouched() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("runs.db");
    let journal = Journal::open(&path).unwrap();
    Pages::run_durable(&journal, "id", Options::new(), &script([]), 0..4)
        .await
        .into_result()
        .unwrap();
    drop(journal);

    let whole = fs::read(&path).unwrap();
    for length in [10, 50, 100, 4096, whole.len() / 2, whole.len() - 4096, whole.len() - 1] {
        fs::write(&path, &whole[..length]).unwrap();
        assert_refused(&path, "runs.db");
    }
    fs::write(&path, &whole).unwrap();
    assert_eq!(Journal::open(&path).unwrap().runs().unwrap()[0].state(), RunState::Succeeded);
    Connection::open(&path).unwrap().execute_batch("PRAGMA user_version = 3").unwrap();
    assert_refused(&path, "later release");
}

#[tokio::test]
async fn a_journal_that_a_later_release_takes_over_while_it_is_open_is_left_untouched() {
    workflow! {
        #[durable]
        workflow Overtaken(#[context] other: &Connection) {
            node upgrade(other: &Connection) { other.execute_batch("PRAGMA user_version = 3").unwrap() }
        }
    }
    let place = crate::support::place();
    let other = Connection::open(&place.path).unwrap();
    let report = Overtaken::run_durable(&place.journal, "id", Options::new(), &other).await;
    assert_trouble(report, Format, &["later release"]);
    assert_eq!(other.query_row("SELECT count(*) FROM outcomes", [], |row| row.get(0)), Ok(0));
    assert_eq!(place.journal.runs().unwrap_err().kind(), Format);
    assert_eq!(place.journal.remove("id").unwrap_err().kind(), Format);
}
