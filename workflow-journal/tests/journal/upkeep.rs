//! A file that many runs share, and that is kept for long.

use std::error::Error as _;
use std::fs;
use std::time::Duration;

use futures::future::join_all;
use rusqlite::Connection;
use workflow_runtime::DurableErrorKind::Backend;
use workflow_runtime::{Journal, Options, RunError, workflow};

use crate::runs::Batch;
use crate::support::Act::Pass;
#[cfg(unix)]
use crate::support::{Place, files};
use crate::support::{place, script};

workflow! {
    #[durable]
    workflow Echo(text: String, times: usize) -> usize {
        node copies(text: String, times: usize) -> Vec<String> { vec![text; times] }
        #[each(copy)]
        node echo(copy: String) -> String { copy }
        node size(echo: Vec<String>) -> usize { echo.concat().len() }
        edge [text, times] -> copies -> echo -> size -> return;
    }
}

async fn echo(journal: &Journal, id: &str, text: String, times: usize) {
    let size = text.len() * times;
    assert_eq!(
        Echo::run_durable(journal, id, Options::new(), text, times).await.into_result(),
        Ok(size)
    );
}

#[tokio::test(start_paused = true)]
async fn a_write_error_of_one_run_fails_no_other_in_its_commit() {
    let (place, s) = (place(), script([("total", Pass(1))]));
    let trap = "CREATE TRIGGER trap BEFORE INSERT ON stored_outcomes
                WHEN new.node = 'total' AND (SELECT id FROM runs WHERE run = new.run) IN ('7', '20')
                BEGIN SELECT raise(ABORT, 'no room for this one'); END";
    let connection = Connection::open(&place.path).unwrap();
    connection.execute_batch(trap).unwrap();
    let run = async |n: u32| {
        Batch::run_durable(&place.journal, &n.to_string(), Options::new(), &s, 2)
            .await
            .into_result()
    };
    for (n, result) in join_all((0..30).map(run)).await.into_iter().enumerate() {
        if n != 7 && n != 20 {
            assert_eq!(result, Ok(10));
            continue;
        }
        let Err(RunError::Durable(error)) = result else { panic!("{result:?}") };
        let source = error.source().unwrap().downcast_ref::<rusqlite::Error>().unwrap();
        assert_eq!((error.kind(), &*source.to_string()), (Backend, "no room for this one"));
    }
    connection.execute_batch("DROP TRIGGER trap").unwrap();
    assert_eq!(run(7).await, Ok(10));
}

#[cfg(unix)]
#[test]
fn the_source_of_an_error_of_the_file_system_is_that_error() {
    let error = Journal::open(place().path.join("\0")).unwrap_err();
    let source = error.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!((error.kind(), source.kind()), (Backend, std::io::ErrorKind::InvalidInput));
}

#[tokio::test]
async fn the_log_shrinks_after_it_has_had_to_grow() {
    let place = place();
    let log = || fs::metadata(place.path.with_extension("db-wal")).unwrap().len();
    let reader = Connection::open(&place.path).unwrap();
    reader.execute_batch("BEGIN; SELECT * FROM runs").unwrap();
    echo(&place.journal, "long", "x".repeat(1 << 20), 5).await;
    assert!(log() > 10_000_000);
    drop(reader);
    echo(&place.journal, "short", "x".to_owned(), 1).await;
    assert!(log() <= 5_000_000, "{}", log());
}

/// The words such as `secret007` that can be read in the journal's files.
#[cfg(unix)]
fn secrets(place: &Place) -> Vec<String> {
    let mut found = std::collections::BTreeSet::new();
    for bytes in files(place.path.parent().unwrap()).into_values() {
        let text = String::from_utf8_lossy(&bytes);
        let words = text.match_indices("secret").filter_map(|(at, _)| text.get(at..at + 9));
        found.extend(words.filter(|word| word[6..].parse::<u8>().is_ok()).map(String::from));
    }
    Vec::from_iter(found)
}

#[cfg(unix)]
#[tokio::test]
async fn runs_that_are_removed_or_pruned_leave_no_trace() {
    let place = place();
    let mut random = fastrand::Rng::with_seed(1);
    let mut alive = Vec::from_iter((0..40).map(|n| format!("secret{n:03}")));
    // Runs of many sizes, side by side, so that they share pages, and removals move their rows.
    join_all(alive.iter().map(|id| {
        let length = 1 << random.u32(..10);
        echo(&place.journal, id, id.repeat(length), random.usize(1..6))
    }))
    .await;
    random.shuffle(&mut alive);
    alive.drain(20..).for_each(|id| place.journal.remove(&id).unwrap());
    alive.sort();
    assert_eq!(secrets(&place), alive);
    assert_eq!((place.journal.prune(Duration::ZERO), secrets(&place)), (Ok(20), Vec::new()));
}

#[cfg(unix)]
#[tokio::test]
async fn a_run_is_wiped_from_a_file_that_is_too_large_to_rebuild() {
    let place = place();
    echo(&place.journal, "secret001", "secret002".repeat(9999), 1).await;
    echo(&place.journal, "ballast", "x".repeat(1 << 20), 1).await;
    assert_eq!(secrets(&place), ["secret001", "secret002"]);
    place.journal.remove("secret001").unwrap();
    assert_eq!(secrets(&place), [""; 0]);
}

#[tokio::test]
async fn a_run_begins_and_ends_in_the_middle_of_a_long_prune() {
    const OLD: usize = 300;
    let place = place();
    let ids = Vec::from_iter((0..OLD).map(|number| number.to_string()));
    join_all(ids.iter().map(|id| echo(&place.journal, id, "old".into(), 1))).await;

    // Until the new run has ended, each deletion is slow and is counted.
    let connection = Connection::open(&place.path).unwrap();
    let slow_down = "
        CREATE TABLE slow_deletions (steps);
        CREATE VIEW steps AS
            WITH RECURSIVE step (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM step WHERE n < 100000)
            SELECT n FROM step;
        CREATE TRIGGER slow_down AFTER DELETE ON stored_runs
        WHEN NOT EXISTS (SELECT * FROM stored_runs WHERE id = 'new' AND ended_at IS NOT NULL)
        BEGIN INSERT INTO slow_deletions SELECT count(*) FROM steps; END";
    connection.execute_batch(slow_down).unwrap();
    let slow_deletions = || -> u32 {
        connection.query_row("SELECT count(*) FROM slow_deletions", [], |row| row.get(0)).unwrap()
    };

    let journal = place.journal.clone();
    let prune = std::thread::spawn(move || journal.prune(Duration::ZERO));
    while slow_deletions() == 0 && !prune.is_finished() {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    echo(&place.journal, "new", "new".into(), 1).await;
    assert_eq!(prune.join().unwrap(), Ok(OLD));
    assert!((1..OLD).contains(&(slow_deletions() as usize)), "the run waited for the whole prune");
}

#[tokio::test(start_paused = true)]
async fn a_removal_wipes_the_errors_of_earlier_attempts() {
    workflow_runtime::workflow! {
        #[durable]
        workflow Leak() -> anyhow::Result<()> {
            #[retry(1)]
            node leak() -> anyhow::Result<()> { anyhow::bail!("secret007") }
        }
    }
    let place = place();
    let _ = Leak::run_durable(&place.journal, "id", Options::new()).await;
    place.journal.rerun_failed("id").unwrap();
    assert_eq!(secrets(&place), ["secret007"]);
    place.journal.remove("id").unwrap();
    assert_eq!(secrets(&place), [""; 0]);
}
