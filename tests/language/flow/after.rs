use workflow_runtime::Status::{Cancelled, Skipped};
use workflow_runtime::{Options, workflow};

use crate::support::*;

workflow! {
    workflow FollowUp(#[context] log: &Log, #[context] wanted: bool) {
        #[after(100ms)]
        #[when(wanted)]
        node ask(log: &Log) { log.work("ask", 10).await }
        node other(log: &Log) { log.work("other", 150).await }
    }
}

#[tokio::test(start_paused = true)]
async fn the_wait_holds_no_slot_and_the_start_needs_one() {
    for (limit, text) in [(1, "other 0..150, ask 150..160"), (2, "ask 100..110, other 0..150")] {
        let log = Log::new();
        FollowUp::run_with(Options::new().max_concurrency(limit), &log, true)
            .await
            .into_result()
            .unwrap();
        assert_eq!(log.text(), text);
    }
}

#[tokio::test(start_paused = true)]
async fn a_false_when_or_a_drain_ends_the_node_without_the_wait() {
    for (wanted, status, at) in [(false, Skipped, 0), (true, Cancelled, 20)] {
        let (log, mut settled) = (Log::new(), None);
        let options = drain_at(20).on_event(|event| {
            if event.node() == "ask" && event.status().is_some() {
                settled = event.status().zip(Some(event.time().as_millis()));
            }
        });
        drop(FollowUp::run_with(options, &log, wanted).await);
        assert_eq!((settled, &*log.text()), (Some((status, at)), "other 0..150"));
    }
}
