//! Files that are full, read-only, damaged or somebody else's.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rusqlite::Connection;
use workflow_runtime::DurableErrorKind::{Backend, Format};
use workflow_runtime::{Journal, Options, RunState, workflow};

use crate::runs::Batch;
use crate::support::Act::Hang;
use crate::support::{Error, Script, as_child, assert_trouble, child_directory, script, suspend};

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

#[tokio::test(start_paused = true)]
async fn a_read_only_journal_can_be_read_and_runs_nothing() {
    const NAME: &str = "faults::a_read_only_journal_can_be_read_and_runs_nothing";
    const NOBODY: u32 = 65_534;
    let Some(directory) = child_directory() else {
        let directory = tempfile::tempdir().unwrap();
        let program = directory.path().join("test");
        // By another process: a descriptor open for writing here could leak into a fork.
        assert!(
            Command::new("cp")
                .arg(std::env::current_exe().unwrap())
                .arg(&program)
                .status()
                .unwrap()
                .success()
        );
        let mut command = Command::new(program);
        // No permission stops root.
        if directory.path().metadata().unwrap().uid() == 0 {
            std::os::unix::fs::chown(directory.path(), Some(NOBODY), None).unwrap();
            command.uid(NOBODY);
        }
        assert!(as_child(command, NAME, directory.path()).status().unwrap().success());
        return;
    };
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
    let files = || {
        let files = fs::read_dir(path.parent().unwrap()).unwrap().map(|file| file.unwrap().path());
        let lasting = files.filter(|file| !file.to_string_lossy().ends_with("-shm"));
        std::collections::BTreeMap::from_iter(
            lasting.map(|file| (file.clone(), fs::read(file).ok())),
        )
    };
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

    fs::create_dir(directory.path().join("folder")).unwrap();
    assert_refused(&directory.path().join("folder"), "no journal");
    assert_eq!(Journal::open(directory.path().join("no/such/folder")).unwrap_err().kind(), Backend);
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
    assert_eq!(other.query_one("SELECT count(*) FROM outcomes", [], |row| row.get(0)), Ok(0));
    assert_eq!(place.journal.runs().unwrap_err().kind(), Format);
    assert_eq!(place.journal.remove("id").unwrap_err().kind(), Format);
}

#[tokio::test]
async fn a_damaged_record_is_reported_as_such() {
    let place = crate::support::place();
    let s = script([]);
    let run = || Batch::run_durable(&place.journal, "id", Options::new(), &s, 2);
    run().await.into_result().unwrap();
    let damage = |sql| Connection::open(&place.path).unwrap().execute_batch(sql).unwrap();
    damage("DELETE FROM outcomes WHERE item = 1");
    assert_trouble(
        run().await,
        workflow_runtime::DurableErrorKind::Codec,
        &["`work`", "1 of its 2 items"],
    );
    damage("UPDATE outcomes SET outcome = 'lost'");
    assert_trouble(run().await, Format, &["damaged", "lost"]);
}
