//! What fails because tokio's runtime is shutting down has not really failed.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{io, thread};

use tokio::runtime::Runtime;
use workflow_runtime::{Journal, Options, RunState, workflow};

use crate::support::{child, child_directory, place};

/// Holds the thread until the shutdown has begun, if there is anyone to tell that it has started.
fn hold(begun: Option<&Sender<()>>) {
    let Some(begun) = begun else { return };
    begun.send(()).unwrap();
    while futures::executor::block_on(tokio::task::spawn_blocking(|| ())).is_ok() {
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn neither_a_failure_nor_a_failed_attempt_nor_a_caught_panic_is_recorded() {
    workflow! {
        #[durable]
        workflow Ingest(#[context] begun: Option<&Sender<()>>, retries: u32, unwraps: bool) -> io::Result<()> {
            #[retry(retries, backoff = 1d, max_backoff = 1d)] #[catch_panic]
            node ingest(begun: Option<&Sender<()>>, retries: u32, unwraps: bool) -> io::Result<()> {
                hold(begun);
                let read = tokio::fs::metadata(".").await.map(drop);
                assert!(read.is_ok() || !unwraps);
                read
            }
            edge [retries, unwraps] -> ingest;
        }
    }
    for (retries, unwraps) in [(0, false), (1, false), (0, true)] {
        let (place, (begun, has_begun)) = (place(), mpsc::channel());
        let run = async move |journal: Journal, begun: Option<Sender<()>>| {
            let run = Ingest::run_durable(
                &journal,
                "a",
                Options::new(),
                begun.as_ref(),
                retries,
                unwraps,
            );
            tokio::time::timeout(Duration::from_secs(60), run).await.unwrap().into_result()
        };
        let runtime = Runtime::new().unwrap();
        let journal = place.journal.clone();
        runtime.spawn(async move { run(journal, Some(begun)).await });
        has_begun.recv().unwrap();
        drop(runtime);
        Runtime::new().unwrap().block_on(run(place.journal.clone(), None)).unwrap();
    }
}

workflow! {
    #[durable]
    workflow Read(#[context] begun: &Sender<()>) -> io::Result<()> {
        node list() -> std::ops::Range<u32> { 0..100_000 }
        #[each(_n, limit = 8)]
        node read(begun: &Sender<()>, _n: u32) -> io::Result<()> {
            let _ = begun.send(());
            for _ in 0..20 {
                tokio::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")).await?;
            }
            Ok(())
        }
        edge list -> read;
    }
}

/// `JOURNAL_EXITS` sets how many processes return from `main` under a run that reads files.
#[test]
fn returning_from_main_fails_no_run() {
    if let Some(directory) = child_directory() {
        let (runtime, (begun, has_begun)) = (Runtime::new().unwrap(), mpsc::channel());
        let (journal, id) = (Journal::open(directory.join("runs.db")).unwrap(), std::process::id());
        runtime.spawn(async move {
            Read::run_durable(&journal, &id.to_string(), Options::new(), &begun).await.into_result()
        });
        has_begun.recv().unwrap();
        return thread::sleep(Duration::from_micros(u64::from(id % 50) * 100));
    }
    let exits = std::env::var("JOURNAL_EXITS").map_or(10, |exits| exits.parse().unwrap());
    for _ in 0..exits {
        let place = place();
        let mut child =
            child("shutdowns::returning_from_main_fails_no_run", place.path.parent().unwrap());
        assert!(child.status().unwrap().success());
        let run = &place.journal.runs().unwrap()[0];
        assert_eq!((run.state(), run.status("read")), (RunState::Unfinished, None));
        let records =
            workflow_runtime::__private::backend::inspect(&place.journal, run.id()).unwrap();
        assert!(records.recordings.iter().all(|recording| recording.error.is_none()));
    }
}
