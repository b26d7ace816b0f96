use std::future::pending;

use workflow_runtime::Status::{Cancelled, Failed};
use workflow_runtime::{Options, workflow};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_timeout_is_a_failure_like_any_other_and_names_its_node_and_limit() {
    workflow! {
        workflow Units() -> Result<(), Error> {
            #[timeout(7ns)] node ns() { pending().await }
            #[timeout(1_500us)] node us() { pending().await }
            #[timeout(250ms)] node ms() { pending().await }
            #[timeout(1.5s)] node s() { pending().await }
            #[timeout(0.1min)] node min() { pending().await }
            #[timeout(1h)] node h() { pending().await }
        }
    }
    let report = Units::run_with(Options::new()).await;
    let errors: Vec<_> = report.failures().iter().map(|f| f.error().to_string()).collect();
    let limits = [
        ("ns", "7ns"),
        ("us", "1.5ms"),
        ("ms", "250ms"),
        ("s", "1.5s"),
        ("min", "6s"),
        ("h", "3600s"),
    ];
    assert_eq!(errors, limits.map(|(node, limit)| format!("`{node}` timed out after {limit}")));
}

#[tokio::test(start_paused = true)]
async fn the_timer_wins_a_tie() {
    workflow! {
        workflow Close(ms: u64) -> Result<(), Error> {
            #[timeout(10ms)]
            node work(ms: u64) = nap;
            edge ms -> work;
        }
    }
    assert_eq!(Close::run(9).await, Ok(()));
    assert!(matches!(Close::run(10).await, Err(Error::TimedOut(_))));
}

#[tokio::test(start_paused = true)]
async fn the_runs_timeout_counts_from_its_first_poll_and_ends_retries_and_drains() {
    workflow! {
        #[timeout(25ms)]
        workflow Limited(#[context] log: &Log) -> Result<(), Error> {
            #[retry(9, backoff = 0s)]
            #[timeout(10ms)]
            node call(log: &Log) { log.work("try", 99).await }
        }
    }
    for (options, error) in
        [(Options::new(), "`Limited` timed out after 25ms"), (drain_at(1), "the run was cancelled")]
    {
        let log = Log::new();
        let run = Limited::run_with(options, &log);
        nap(100).await;
        let report = run.await;
        assert_eq!(log.text(), "try 100..110 dropped, try 110..120 dropped, try 120..125 dropped");
        assert_eq!(report.status("call"), Some(Cancelled));
        assert_eq!(verdict(report), error);
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_still_fires_during_a_drain() {
    workflow! {
        workflow Slow() -> Result<(), Error> {
            #[timeout(10ms)]
            node stall() { pending().await }
        }
    }
    let log = Log::new();
    assert_eq!(Slow::run_with(drain_at(1)).await.status("stall"), Some(Failed));
    assert_eq!(log.now(), 10);
}

#[tokio::test(start_paused = true)]
async fn a_body_that_uses_up_the_budget_in_every_poll_still_times_out() {
    workflow! {
        workflow Greedy() -> Result<(), anyhow::Error> {
            #[timeout(5ms)]
            node spin() {
                for _ in 0..100_000 {
                    tokio::task::coop::consume_budget().await;
                }
            }
        }
    }
    let run = tokio::spawn(Greedy::run());
    tokio::task::yield_now().await;
    tokio::time::advance(std::time::Duration::from_millis(10)).await;
    assert!(run.await.unwrap().unwrap_err().is::<workflow_runtime::TimedOut>());
}
