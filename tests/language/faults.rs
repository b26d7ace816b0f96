//! Faults that workflow engines are prone to.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

use tokio::time::{Duration, advance, timeout};
use workflow_runtime::Status::{Cancelled, Failed, Skipped, Succeeded, UpstreamFailed};
use workflow_runtime::{Options, workflow};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_join_does_not_hang_when_one_parent_failed_and_the_other_was_skipped() {
    workflow! {
        workflow Join(fails_at: u64, skips_at: u64) -> Result<(), Error> {
            node failed(fails_at: u64) -> Result<(), Error> { nap(fails_at).await; fail("down") }
            node delay(skips_at: u64) { nap(skips_at).await }
            #[when(false)]
            node skipped() {}
            node join(_skipped: (), _failed: ()) {}
            edge fails_at -> failed -> join._failed;
            edge skips_at -> delay => skipped -> join._skipped;
        }
    }
    for (fails_at, skips_at) in [(1, 2), (2, 1), (1, 1)] {
        let run = Join::run_with(Options::new(), fails_at, skips_at);
        let report = timeout(Duration::from_secs(1), run).await.expect("no hang");
        let expected = [Failed, Skipped, UpstreamFailed];
        assert_eq!(statuses(&report, ["failed", "skipped", "join"]), expected);
        assert_eq!(verdict(report), "`failed` failed: down");
    }
}

#[tokio::test]
async fn a_skipped_map_is_not_mistaken_for_an_empty_one() {
    workflow! {
        workflow Map(is_on: bool, items: Vec<u8>) -> Option<Vec<u8>> {
            #[when(is_on)]
            node list(is_on: bool, items: Vec<u8>) -> Vec<u8> { items }
            #[each(item)]
            node map(item: u8) -> u8 { item }
            edge [is_on, items] -> list -> map -> return;
        }
    }
    for (is_on, status, output) in [(true, Succeeded, Some(vec![])), (false, Skipped, None)] {
        let report = Map::run_with(Options::new(), is_on, vec![]).await;
        assert_eq!(report.status("map"), Some(status));
        assert_eq!(report.into_result(), Ok(output));
    }
}

#[tokio::test(start_paused = true)]
async fn a_map_does_not_sit_on_an_error_until_earlier_items_finish() {
    workflow! {
        workflow Map(#[context] log: &Log, times: [u64; 4]) -> Result<(), Error> {
            #[each(ms, limit = 3)]
            node map(log: &Log, ms: u64) -> Outcome {
                log.work(ms, ms).await;
                fail(if ms == 10 { "first in time" } else { "first in order" })
            }
            edge times -> map;
        }
    }
    let log = Log::new();
    assert_eq!(Map::run(&log, [900, 10, 800, 1]).await, fail("first in time"));
    assert_eq!(log.text(), "10 0..10, 800 0..10 dropped, 900 0..10 dropped");
}

#[tokio::test(start_paused = true)]
async fn back_off_does_not_overflow() {
    workflow! {
        workflow Capped() -> Result<(), Error> {
            #[retry(200, backoff = 1s, max_backoff = 4s)]
            node call() -> Outcome { fail("down") }
        }
        workflow Vast(#[context] log: &Log) -> Result<(), Error> {
            #[retry(u32::MAX, backoff = Duration::MAX, max_backoff = Duration::MAX, jitter)]
            #[timeout(Duration::MAX)]
            node call(log: &Log) -> Outcome { log.note("call"); fail("down") }
        }
    }
    let log = Log::new();
    assert_eq!(Capped::run().await, fail("down"));
    assert_eq!(log.now(), 1000 + 2000 + 198 * 4000);

    let log = Log::new();
    assert_eq!(Vast::run_with(cancel_at(3_600_000), &log).await.status("call"), Some(Cancelled));
    assert_eq!(log.text(), "call 0");
}

workflow! {
    workflow Trial(#[context] log: &Log) -> Result<(), Error> {
        node test(log: &Log) -> Outcome { log.work("test", 10).await; fail("red") }
        #[finally]
        node tear_down(log: &Log) -> Outcome { log.work("tear_down", 5).await; fail("stuck") }
    }
}

#[tokio::test(start_paused = true)]
async fn a_failing_teardown_does_not_mask_the_first_failure() {
    let report = Trial::run_with(Options::new(), &Log::new()).await;
    let failed: Vec<_> = report.failures().iter().map(|failure| failure.node()).collect();
    assert_eq!(failed, ["test", "tear_down"]);
    assert_eq!(verdict(report), "`test` failed: red");
}

#[tokio::test(start_paused = true)]
async fn a_teardown_runs_on_cancellation() {
    let log = Log::new();
    assert_eq!(verdict(Trial::run_with(cancel_at(3), &log).await), "the run was cancelled");
    assert_eq!(log.text(), "test 0..3 dropped, tear_down 3..8");
}

#[tokio::test(start_paused = true)]
async fn a_limit_does_not_deadlock_nested_runs() {
    workflow! {
        workflow Leaf(ms: u64) -> u64 {
            node wait(ms: u64) -> u64 { nap(ms).await; ms }
            #[finally]
            node tidy() { nap(1).await }
            edge ms -> wait -> return;
        }
        workflow Branch(times: Vec<u64>) -> Vec<u64> {
            #[each(ms, limit = 1)]
            node leaves(ms: u64) -> u64 = workflow Leaf;
            edge times -> leaves -> return;
        }
        workflow Root(times: Vec<u64>) -> Vec<u64> {
            node left(times: Vec<u64>) -> Vec<u64> = workflow Branch;
            #[spawn]
            node right(times: Vec<u64>) -> Vec<u64> = workflow Branch;
            edge times -> [left, right];
            edge right -> return;
        }
    }
    let (log, run) = (Log::new(), Root::run_with(Options::new().max_concurrency(1), vec![10, 20]));
    let report = timeout(Duration::from_secs(1), run).await.expect("no deadlock");
    assert_eq!((report.into_result(), log.now()), (Ok(vec![10, 20]), 2 * (11 + 21)));
}

/// Needs tokio's budget many times over.
async fn raise_slowly(flag: &AtomicBool) {
    for _ in 0..1000 {
        tokio::task::coop::consume_budget().await;
    }
    flag.store(true, Relaxed);
}

#[tokio::test]
async fn a_busy_node_does_not_starve_its_sibling() {
    workflow! {
        workflow Busy(#[context] flag: &AtomicBool) {
            node spin(flag: &AtomicBool) { spin_until(|| flag.load(Relaxed)).await }
        }
        workflow Plain(#[context] flag: &AtomicBool) {
            node spin(flag: &AtomicBool) { spin_until(|| flag.load(Relaxed)).await }
            node raise(flag: &AtomicBool) = raise_slowly;
        }
        workflow Siblings(#[context] flag: &AtomicBool) {
            node before(flag: &AtomicBool) { spin_until(|| flag.load(Relaxed)).await }
            node nested(flag: &AtomicBool) = workflow Busy;
            node raise(flag: &AtomicBool) = raise_slowly;
            node after(flag: &AtomicBool) { spin_until(|| flag.load(Relaxed)).await }
        }
    }
    let flag = AtomicBool::new(false);
    Siblings::run(&flag).await;
    assert!(flag.swap(false, Relaxed));
    Plain::run(&flag).await;
    assert!(flag.into_inner());
}

#[tokio::test]
async fn busy_items_do_not_starve_an_item_that_has_yet_to_start() {
    workflow! {
        workflow Items(#[context] flag: &AtomicBool, roles: [&'static str; 4]) {
            #[each(role, limit = 3)]
            node item(flag: &AtomicBool, role: &str) {
                match role {
                    "spin" => spin_until(|| flag.load(Relaxed)).await,
                    "yield" => tokio::task::yield_now().await,
                    _ => raise_slowly(flag).await,
                }
            }
            edge roles -> item;
        }
    }
    let flag = AtomicBool::new(false);
    Items::run(&flag, ["spin", "spin", "yield", "raise"]).await;
    assert!(flag.into_inner());
}

#[tokio::test(start_paused = true)]
async fn a_busy_node_does_not_starve_a_timeout_or_a_cancellation() {
    workflow! {
        #[timeout(limit)]
        workflow Busy(#[context] limit: Duration) -> Result<(), Error> {
            #[timeout(20ms)]
            node first() { spin_until(|| false).await }
            #[timeout(20ms)]
            node second() { spin_until(|| false).await }
        }
    }
    // The paused clock moves by itself only while every task is idle.
    tokio::spawn(async {
        loop {
            advance(Duration::from_millis(1)).await;
        }
    });
    let [short, long] = [10, 1000].map(Duration::from_millis);
    let report = Busy::run_with(Options::new(), long).await;
    assert_eq!(statuses(&report, ["first", "second"]), [Failed, Failed]);
    assert_eq!(verdict(Busy::run_with(Options::new(), short).await), "`Busy` timed out after 10ms");
    assert_eq!(verdict(Busy::run_with(cancel_at(10), long).await), "the run was cancelled");
}

#[tokio::test(start_paused = true)]
async fn a_spawned_task_does_not_outlive_its_run() {
    workflow! {
        workflow Inner(log: Log) {
            #[spawn]
            node task(log: Log) { log.work("task", 1000).await }
            edge log -> task;
        }
        workflow Outer(#[context] log: Log, items: [u8; 1]) {
            #[spawn]
            node task(log: Log) { log.work("task", 1000).await }
            #[each(_item)]
            #[spawn]
            node item(log: Log, _item: u8) { log.work("task", 1000).await }
            #[spawn]
            node nested(log: Log) = workflow Inner;
            edge items -> item;
        }
    }
    let all_dropped = ["task 0..10 dropped"; 3].join(", ");

    let log = Log::new();
    drop(Outer::run_with(cancel_at(10), log.clone(), [0]).await);
    assert_eq!(log.text(), all_dropped, "a cancelled run waits for its tasks");

    let log = Log::new();
    timeout(Duration::from_millis(10), Outer::run(log.clone(), [0])).await.unwrap_err();
    nap(2000).await;
    assert_eq!(log.text(), all_dropped, "a dropped run aborts them");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_child_is_not_lost_when_two_parents_finish_together_on_different_threads() {
    workflow! {
        workflow Race(#[context] barrier: Arc<Barrier>, idlers: Vec<()>) -> usize {
            #[blocking]
            node left(barrier: Arc<Barrier>) -> usize { barrier.wait(); 1 }
            #[blocking]
            node right(barrier: Arc<Barrier>) -> usize { barrier.wait(); 2 }
            #[each(_idler)]
            #[spawn]
            node many(_idler: ()) { tokio::task::yield_now().await }
            node child(left: usize, right: usize, many: Vec<()>) -> usize { left + right + many.len() }
            edge idlers -> many;
            edge [left, right, many] -> child -> return;
        }
    }
    let barrier = Arc::new(Barrier::new(2));
    for idlers in (0..300).map(|round| round % 60) {
        let run = tokio::spawn(Race::run(Arc::clone(&barrier), vec![(); idlers]));
        let output = timeout(Duration::from_secs(60), run).await.expect("no lost wake");
        assert_eq!(output.unwrap(), 3 + idlers);
    }
}
