//! An operator's `temporal workflow reset`, which ends a run and goes on in a new one.

use std::pin::pin;
use std::time::Duration;

use workflow_runtime::{DurableErrorKind, Options, workflow};

use crate::support::*;

workflow! {
    #[distributed]
    workflow Again(#[context] log: &Log) -> usize {
        node first(log: &Log, #[idempotency_key] key: String) -> usize { log.note(key) }
        node wait(log: &Log, first: usize) -> usize {
            log.note("wait");
            log.until("go").await;
            first
        }
        edge first -> wait -> return;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_report_follows_a_reset_and_the_keys_stay() {
    let (id, log) = (unique("run"), Log::shared());
    let client = served::<Again>((log.clone(),)).await;
    let run = client.start::<Again>(&id, Options::new().timed(), ()).await.unwrap();
    let mut report = pin!(run.report());
    let operator = async {
        log.until("wait").await;
        // Time for `report` to be waiting on the first run.
        tokio::time::sleep(Duration::from_millis(500)).await;
        let reset =
            ["workflow", "reset", "-w", &id, "-t", "FirstWorkflowTask", "--reason", "again"];
        SERVER.cli(&reset).unwrap();
        log.until_times("wait", 2).await;
        log.note("go");
    };
    tokio::select! {
        early = &mut report => panic!("{early:?}"),
        () = no_hang(operator) => {}
    }
    let report = no_hang(report).await;
    assert_eq!(report.critical_path().unwrap(), ["first", "wait"]);
    // `first` has seen its key for the second time.
    assert_eq!(report.into_result().unwrap(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reset_is_not_taken_for_a_workers_refusal() {
    let (client, id) = (client().await, unique("run"));
    client.start::<Again>(&id, Options::new(), ()).await.unwrap();
    // The server resets only to an event that exists, and no worker is there to add one.
    client.drain(&id).await.unwrap();
    let reset = ["workflow", "reset", "-w", &id, "-t", "FirstWorkflowTask", "--reason", "again"];
    SERVER.cli(&reset).unwrap();
    let told = diagnosis::<Again>(&client, &id, || (), DurableErrorKind::Backend).await;
    assert_names(&told, &["no worker has served"]);
}
