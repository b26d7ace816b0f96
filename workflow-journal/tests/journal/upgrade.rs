//! From format 1 to format 2.
//!
//! The release of format 1 wrote format-1-killed.db and its log. It ended the run "in the file" and
//! closed the journal, failed the run "in the log", and was killed in `ship/post` of a third.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rusqlite::Connection;
use rusqlite::types::Value;
use tempfile::TempDir;
use workflow_runtime::DurableErrorKind::{Busy, Format};
use workflow_runtime::{Journal, Options, RunState, Status};

use crate::cli::text;
use crate::format::order;
use crate::support::{assert_trouble, child, child_directory, fixture, names, script};

const RECEIPT: &str = "7 kg, 410ff3ed9e25e482ffbd59e6d3c06f89:ship/post";
/// The file that the release locked while it executed the run "killed".
const LOCK: &str = "runs.db-lock-fc1d5a525f3c64bf6efcb1439e495a00";

fn killed() -> (TempDir, PathBuf) {
    fixture("format-1-killed.db")
}

fn select(path: &Path, sql: &str) -> Vec<Vec<Value>> {
    let connection = Connection::open(path).unwrap();
    let mut query = connection.prepare(sql).unwrap();
    let width = query.column_count();
    let rows = query.query_map([], |row| (0..width).map(|column| row.get(column)).collect());
    rows.unwrap().map(Result::unwrap).collect()
}

fn format(path: &Path) -> i64 {
    let connection = Connection::open(path).unwrap();
    connection.query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap()
}

/// What queries that were written for format 1 give for the runs numbered from `first`.
fn released_queries(path: &Path, first: u32) -> [Vec<Vec<Value>>; 3] {
    [
        "run, id, workflow, version, state, started_at, resumed_at, ended_at, nonce FROM runs",
        "sequence, run, scope, node, item, outcome, message, value FROM outcomes",
        "run, name, value FROM inputs",
    ]
    .map(|query| select(path, &format!("SELECT {query} WHERE run >= {first} ORDER BY 1, 2")))
}

async fn assert_resumes(journal: &Journal) {
    let s = script([]);
    let receipt = order(journal, "killed", Options::new(), &s).await.into_result().unwrap();
    assert_eq!((&*receipt, &*s.calls()), (RECEIPT, "post tidy"));
}

#[tokio::test]
async fn reading_leaves_format_1_and_the_first_write_upgrades_it() {
    let (_directory, path) = killed();
    let (journal, reader) = (Journal::open(&path).unwrap(), Journal::open(&path).unwrap());
    let read = || {
        let runs = reader.runs().unwrap();
        let runs =
            runs.iter().map(|run| (run.id(), run.state(), run.status("pick"), run.crashes()));
        assert!(runs.eq([
            ("in the file", RunState::Succeeded, Some(Status::Succeeded), 0),
            ("in the log", RunState::Failed, Some(Status::Failed), 0),
            ("killed", RunState::Unfinished, Some(Status::Succeeded), 0),
        ]));
        assert_eq!(reader.value("killed", "pick"), Ok(Some(vec![2, 5])));
        assert_eq!(reader.value("killed", "pick[1]"), Ok(Some(5)));
        assert_eq!(reader.value::<String>("killed", "ship/post"), Ok(None));
        (text("show", &path, &["in the log"]), released_queries(&path, 1))
    };
    let before = read();
    order(&journal, "in the file", Options::new(), &script([])).await.into_result().unwrap();
    journal.remove("no such run").unwrap_err();
    assert_eq!((journal.prune(Duration::MAX), format(&path)), (Ok(0), 1));

    order(&journal, "new", Options::new(), &script([])).await.into_result().unwrap();
    journal.remove("new").unwrap();
    assert_eq!((format(&path), read()), (2, before));
    assert_resumes(&journal).await;
}

#[tokio::test]
async fn a_run_that_the_release_is_executing_is_busy_before_and_after_the_upgrade() {
    let (directory, path) = killed();
    let release = File::create(directory.path().join(LOCK)).unwrap();
    release.lock().unwrap();
    let (journal, s) = (Journal::open(&path).unwrap(), script([]));
    for expected in [1, 2] {
        assert_trouble(order(&journal, "killed", Options::new(), &s).await, Busy, &[]);
        assert_eq!(journal.remove("killed").unwrap_err().kind(), Busy);
        assert_eq!((format(&path), &*s.calls()), (expected, ""));
        journal.rerun_failed("in the log").unwrap();
    }
    release.unlock().unwrap();
    assert_eq!(journal.run_info("killed").unwrap().unwrap().crashes(), 0);
    drop(journal);

    assert_resumes(&Journal::open(&path).unwrap()).await;
    assert_eq!(names(directory.path()), ["runs.db"]);
}

#[tokio::test]
async fn a_record_of_format_1_has_a_checksum_from_the_upgrade_on() {
    let (_directory, path) = killed();
    let journal = Journal::open(&path).unwrap();
    journal.remove("in the file").unwrap();
    let damage = "UPDATE stored_outcomes SET value = '8' WHERE node = 'pack'";
    Connection::open(&path).unwrap().execute_batch(damage).unwrap();
    assert_trouble(order(&journal, "killed", Options::new(), &script([])).await, Format, &[]);
}

#[tokio::test]
async fn kills_in_the_middle_of_an_upgrade_lose_nothing() {
    const NAME: &str = "upgrade::kills_in_the_middle_of_an_upgrade_lose_nothing";
    if let Some(directory) = child_directory() {
        let journal = Journal::open(directory.join("runs.db")).unwrap();
        fs::write(directory.join("opened"), "").unwrap();
        return journal.remove("in the file").unwrap();
    }
    // More than SQLite's cache holds, so that the log has pages of a transaction that is cut short.
    let (_directory, large) = killed();
    let copies = "
        CREATE TEMP TABLE copies AS
        WITH RECURSIVE copies(copy) AS (SELECT 4 UNION SELECT copy + 1 FROM copies WHERE copy < 100)
        SELECT copy FROM copies;
        INSERT INTO runs SELECT copy, copy, workflow, version, state, started_at, resumed_at,
            ended_at, ending, nonce, graph FROM copies, runs WHERE run = 3;
        INSERT INTO inputs SELECT copy, name, hex(zeroblob(15000)) FROM copies, inputs WHERE run = 3;
        INSERT INTO outcomes SELECT NULL, copy, scope, node, item, outcome, message, value
            FROM copies, outcomes WHERE run = 3;";
    Connection::open(&large).unwrap().execute_batch(copies).unwrap();
    let whole = released_queries(&large, 2);

    // Gives the format that is left, and how long the process lived once it had opened the file.
    let upgrade = async |kill_after: Option<Duration>| {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("runs.db");
        fs::copy(&large, &path).unwrap();
        let mut victim = child(NAME, directory.path()).spawn().unwrap();
        while !directory.path().join("opened").exists() && victim.try_wait().unwrap().is_none() {
            sleep(Duration::from_micros(200));
        }
        let began = Instant::now();
        if let Some(delay) = kill_after {
            sleep(delay);
            victim.kill().unwrap();
        }
        assert_ne!(victim.wait().unwrap().code(), Some(101), "the child panicked");
        let (lived, journal) = (began.elapsed(), Journal::open(&path).unwrap());
        let left = format(&path);
        assert!(released_queries(&path, 2) == whole, "format {left}, after {lived:?}");
        assert_resumes(&journal).await;
        (left, lived)
    };
    let (left, duration) = upgrade(None).await;
    assert_eq!(left, 2);
    let kills =
        std::env::var("JOURNAL_KILLS").map_or(6, |kills| kills.parse::<u32>().unwrap() / 10);
    let mut formats = Vec::new();
    for kill in 0..kills {
        formats.push(upgrade(Some(duration * kill / kills)).await.0);
    }
    println!("the kills left these formats: {formats:?}");
}
