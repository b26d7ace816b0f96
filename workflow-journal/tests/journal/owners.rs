//! Who has a run, how that ends, and what it counts as.
//!
//! `JOURNAL_RUNS=20000 cargo test -p workflow-journal descriptors` keeps more runs alive at once.

use std::fs;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::process::Command;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, TryStreamExt};
use tokio::sync::Barrier;
use workflow_runtime::DurableErrorKind::{Backend, Busy};
use workflow_runtime::{Journal, Options, workflow};

use crate::cli::{parsed, text};
use crate::runs::Batch;
use crate::support::Act::{Hang, Panic, Pass};
use crate::support::{
    Error, Script, after, as_child, assert_trouble, child, child_directory, names, place, script,
    suspend,
};

workflow! {
    #[durable]
    workflow Two(#[context] s: &Script) -> Result<u32, Error> {
        node first(s: &Script) -> Result<u32, Error> { s.step("first").await }
        node second(s: &Script) -> Result<u32, Error> { s.step("second").await }
        edge first => second -> return;
    }
}

fn crashes(journal: &Journal, id: &str) -> u32 {
    journal.run_info(id).unwrap().unwrap().crashes()
}

fn lock_files(directory: &Path) -> usize {
    names(directory).iter().filter(|name| name.contains("-lock-")).count()
}

#[cfg(unix)]
#[tokio::test]
async fn more_runs_than_descriptors_can_be_alive_at_once() {
    const NAME: &str = "owners::more_runs_than_descriptors_can_be_alive_at_once";
    workflow! {
        #[durable]
        workflow Day(#[context] all: &Barrier) {
            node fetch(all: &Barrier) { all.wait().await; }
        }
    }
    let count = std::env::var("JOURNAL_RUNS").map_or(600, |runs| runs.parse().unwrap());
    if let Some(directory) = child_directory() {
        let (journal, all) =
            (Journal::open(directory.join("runs.db")).unwrap(), Barrier::new(count));
        let run = async |day: usize| {
            Day::run_durable(&journal, &day.to_string(), Options::new(), &all).await.into_result()
        };
        return FuturesUnordered::from_iter((0..count).map(run)).try_collect().await.unwrap();
    }
    let directory = tempfile::tempdir().unwrap();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 64; exec "$0" "$@""#]).arg(std::env::current_exe().unwrap());
    assert!(as_child(limited, NAME, directory.path()).status().unwrap().success());
    assert_eq!(names(directory.path()), ["runs.db"]);
    let journal = Journal::open(directory.path().join("runs.db")).unwrap();
    assert_eq!(journal.runs().unwrap().len(), count);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_run_is_free_for_all_at_once() {
    let (place, s) = (place(), script([("first", Hang)]));
    let other = Journal::open(&place.path).unwrap();
    let is_running = || [&place.journal, &other].map(|it| it.runs().unwrap()[0].is_running());
    assert!(other.run_info("id").unwrap().is_none());

    let mut run = Box::pin(Two::run_durable(&place.journal, "id", Options::new(), &s));
    suspend(&mut run).await;
    assert_eq!(is_running(), [true; 2]);
    assert_trouble(Two::run_durable(&other, "id", Options::new(), &s).await, Busy, &[]);

    // Not even a commit is needed, for which the file is not free.
    let writer = rusqlite::Connection::open(&place.path).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    drop(run);
    assert_eq!((is_running(), crashes(&other, "id")), ([false; 2], 0));
    drop(writer);
    assert_eq!(text("remove", &place.path, &["id"]), "removed 1 run\n");
}

#[tokio::test(start_paused = true)]
async fn of_calls_that_begin_or_resume_together_one_executes_the_run() {
    let place = place();
    let other = Journal::open(&place.path).unwrap();
    suspend(Two::run_durable(&other, "old", Options::new(), &script([("first", Hang)]))).await;
    for id in ["new", "old"] {
        let s = script([("first", Pass(1))]);
        let journals = [&place.journal, &other].repeat(3);
        let calls = journals.iter().map(|it| Two::run_durable(it, id, Options::new(), &s));
        let mut reports = futures::future::join_all(calls).await;
        reports
            .retain(|report| report.status("second") != Some(workflow_runtime::Status::Succeeded));
        assert_eq!((reports.len(), &*s.calls()), (5, "first second"));
        reports.into_iter().for_each(|report| assert_trouble(report, Busy, &[id]));
    }
}

#[cfg(unix)]
#[tokio::test(start_paused = true)]
async fn a_call_whose_lock_file_was_deleted_records_nothing_once_its_run_is_taken() {
    let (place, slow, quick) = (place(), script([("first", Pass(10))]), script([]));
    let (directory, other) = (place.path.parent().unwrap(), Journal::open(&place.path).unwrap());
    let (robbed, _) =
        tokio::join!(Two::run_durable(&place.journal, "id", Options::new(), &slow), async {
            after(1).await;
            let name = names(directory).into_iter().find(|name| name.contains("-lock-")).unwrap();
            fs::remove_file(directory.join(name)).unwrap();
            Two::run_durable(&other, "id", Options::new(), &quick).await.into_result().unwrap()
        });
    assert_trouble(robbed, Backend, &["taken over"]);
    assert_eq!(slow.calls(), "first");
}

#[tokio::test(start_paused = true)]
async fn panics_in_a_row_are_counted_until_a_call_gets_further() {
    let place = place();
    let panics_in = async |step| {
        let s = script([(step, Panic(0))]);
        let run = Two::run_durable(&place.journal, "id", Options::new(), &s);
        assert!(AssertUnwindSafe(run).catch_unwind().await.is_err());
        crashes(&place.journal, "id")
    };
    assert_eq!([panics_in("first").await, panics_in("first").await], [1, 2]);
    let shown = text("show", &place.path, &["id"]);
    assert!(shown.contains("crashes     2 in a row\nlast panic  first panics\n"), "{shown}");

    // The first of these calls records `first`.
    assert_eq!([panics_in("second").await, panics_in("second").await], [0, 1]);
    let shown = parsed("show", &place.path, &["id"]);
    assert_eq!((&shown["crashes"], &shown["last_panic"]), (&1.into(), &"second panics".into()));

    Two::run_durable(&place.journal, "id", Options::new(), &script([]))
        .await
        .into_result()
        .unwrap();
    assert_eq!(crashes(&place.journal, "id"), 0);
}

#[tokio::test(start_paused = true)]
async fn a_suspension_or_a_dropped_future_is_no_crash() {
    let directory = tempfile::tempdir().unwrap();
    let open = || Journal::open(directory.path().join("runs.db")).unwrap();
    let s = script([("first", Hang)]);
    suspend(Two::run_durable(&open(), "dropped", Options::new(), &s)).await;
    let at_once = Options::new().suspend_on(async {});
    Two::run_durable(&open(), "suspended", at_once, &s).await.into_result().unwrap_err();

    assert_eq!(lock_files(directory.path()), 0);
    assert_eq!(["dropped", "suspended"].map(|id| crashes(&open(), id)), [0; 2]);
}

#[tokio::test(start_paused = true)]
async fn a_dropped_future_is_no_crash_even_if_the_journal_closes_without_saying_so() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("runs.db");
    let journal = Journal::open(&path).unwrap();
    suspend(Two::run_durable(&journal, "id", Options::new(), &script([("first", Hang)]))).await;
    let writer = rusqlite::Connection::open(&path).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    drop(journal);
    drop(writer);

    let journal = Journal::open(&path).unwrap();
    assert_eq!((crashes(&journal, "id"), lock_files(directory.path())), (0, 1));
    journal.rerun_failed("id").unwrap();
    assert_eq!((crashes(&journal, "id"), lock_files(directory.path())), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn deaths_in_a_row_are_counted_and_their_lock_files_deleted() {
    const NAME: &str = "owners::deaths_in_a_row_are_counted_and_their_lock_files_deleted";
    if let Some(directory) = child_directory() {
        let journal = Journal::open(directory.join("runs.db")).unwrap();
        let s = script([("second", Hang)]);
        let mut run = Box::pin(Two::run_durable(&journal, "id", Options::new(), &s));
        suspend(&mut run).await;
        // The process does not live to commit that it has dropped this one.
        suspend(Two::run_durable(&journal, "dropped", Options::new(), &script([("first", Hang)])))
            .await;
        std::process::exit(0);
    }
    let directory = tempfile::tempdir().unwrap();
    let directory = directory.path();
    let journal = Journal::open(directory.join("runs.db")).unwrap();
    let counts = || ["id", "dropped"].map(|id| crashes(&journal, id));
    // The first call records `first`.
    for deaths in 0..3 {
        assert!(child(NAME, directory).status().unwrap().success());
        assert_eq!((counts(), lock_files(directory)), ([deaths, 0], 1));
    }
    fs::write(directory.join("runs.db-lock-notes"), "not the journal's").unwrap();
    Batch::run_durable(&journal, "other", Options::new(), &script([]), 1)
        .await
        .into_result()
        .unwrap();
    assert_eq!(counts(), [2, 0]);
    drop(journal);
    assert_eq!(names(directory), ["runs.db", "runs.db-lock-notes"]);
}
