//! The journal under a [`Load`]. It uses only what the release has too.

#[path = "../load.rs"]
mod load;

use std::time::Duration;

use load::{Load, step};
use workflow_runtime::{Journal, Options, workflow};

workflow! {
    #[durable]
    workflow Order(#[context] pause: Duration, number: u64) -> u64 {
        node reserve(number: u64, pause: Duration) -> u64 = step;
        node charge(reserve: u64, pause: Duration) -> u64 = step;
        node ship(charge: u64, pause: Duration) -> u64 = step;

        edge number -> reserve -> charge -> ship -> return;
    }
}

#[tokio::main]
async fn main() {
    let load = Load::from_arguments();
    let (journal, pause) = (Journal::open(&load.file).expect("a new journal"), load.pause);
    // `turns` counts the commits in the index of the log, which closing the journal would delete.
    let journal = &*Box::leak(Box::new(journal));
    load.drive(move |id, number| async move {
        let report = Order::run_durable(journal, &id, Options::new(), pause, number).await;
        report.into_result().expect("an output")
    })
    .await;
}
