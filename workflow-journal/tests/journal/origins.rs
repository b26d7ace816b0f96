//! `Failure::path` in recorded runs.

#[path = "../../../tests/language/origins/workflows.rs"]
mod workflows;

use std::future::poll_fn;
use std::task::Poll;

use workflow_runtime::worker::Worker;
use workflow_runtime::{Journal, Options};

use self::workflows::{Origins, PATHS, paths};
use crate::serving::served;
use crate::support::place;

#[tokio::test(start_paused = true)]
async fn paths_outlast_a_crash_at_any_poll_and_the_end_of_the_run() {
    for polls in 1.. {
        let journal = &Journal::in_memory().unwrap();
        let call = || Origins::run_durable(journal, "a", Options::new());
        let (mut first, mut left) = (Box::pin(call()), polls);
        let has_ended = poll_fn(|context| {
            left -= 1;
            match first.as_mut().poll(context) {
                Poll::Pending if left > 0 => Poll::Pending,
                polled => Poll::Ready(polled.is_ready()),
            }
        })
        .await;
        drop(first);
        for _ in 0..2 {
            let report = call().await;
            assert_eq!(paths(report.failures()), PATHS, "after {polls} polls");
            assert_eq!(report.output().unwrap(), "library/read_key");
        }
        if has_ended {
            break;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_report_of_a_workers_run_has_the_paths() {
    let journal = &place().journal;
    let run = journal.start::<Origins>("a", Options::new(), ()).await.unwrap();
    let report = served(Worker::new(journal).register::<Origins>(()), run.report()).await;
    assert_eq!(paths(report.failures()), PATHS);
}
