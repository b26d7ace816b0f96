//! `Options`, and sharing the thread.

use std::cell::Cell;
use std::future::{pending, ready};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tokio_util::sync::CancellationToken;
use workflow_runtime::Status::{Cancelled, Failed, Skipped, Succeeded, UpstreamFailed};
use workflow_runtime::{Options, RunError, workflow};

use crate::support::*;

workflow! {
    workflow Steps(#[context] log: &Log) -> u8 {
        node output() -> u8 { 1 }
        node first(log: &Log) { log.work("first", 10).await }
        node second(log: &Log) { log.work("second", 10).await }
        #[finally]
        node last(log: &Log) { log.work("last", 10).await }
        edge first => second;
        edge output -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn a_stop_cancels_the_run_even_if_its_output_was_ready() {
    let cases = [
        (cancel_at(5), "first 0..5 dropped, last 5..15"),
        (drain_at(5), "first 0..10, last 10..20"),
        (drain_at(15), "first 0..10, second 10..20, last 20..30"),
        (drain_at(2).cancel_on(nap(5)), "first 0..5 dropped, last 5..15"),
        (cancel_at(5).cancel_on(pending::<()>()), "first 0..5 dropped, last 5..15"),
        (Options::new().cancel_on(ready(())), "last 0..10"),
        (Options::new().drain_on(ready(())), "last 0..10"),
    ];
    for (options, expected) in cases {
        let log = Log::new();
        assert_eq!(Steps::run_with(options, &log).await.into_result(), Err(RunError::Cancelled));
        assert_eq!(log.text(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_during_clean_up_changes_nothing() {
    let log = Log::new();
    assert_eq!(Steps::run_with(cancel_at(25), &log).await.into_result(), Ok(1));
    assert_eq!(log.now(), 30);
}

#[tokio::test]
async fn no_node_starts_once_a_token_is_cancelled_even_within_one_poll() {
    workflow! {
        workflow Chain(#[context] token: &CancellationToken, #[context] at: u8) {
            node first(token: &CancellationToken, at: u8) { if at == 1 { token.cancel() } }
            node second(token: &CancellationToken, at: u8) { if at == 2 { token.cancel() } }
            edge first => second;
        }
    }
    for (at, second) in [(1, Cancelled), (2, Succeeded)] {
        let token = CancellationToken::new();
        let report = Chain::run_with(Options::new().cancel_on(token.cancelled()), &token, at).await;
        assert_eq!(statuses(&report, ["first", "second"]), [Succeeded, second]);
        assert_eq!(report.into_result(), Err(RunError::Cancelled));
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_stop_only_nodes_that_it_kept_from_running_are_cancelled() {
    workflow! {
        workflow Stopped() -> Result<(), Error> {
            node broken() -> Outcome { fail("early") }
            #[when(false)]
            node off() {}
            node root() {}
            #[on_failure(drain)]
            node stopper() -> Outcome { nap(1).await; fail("stop") }
            node slow() { nap(10).await }

            node heir() {}
            node skipped() {}
            node follower(_stopper: Result<(), &Error>) {}
            node late() {}
            edge [broken, slow] => heir;
            edge [off, slow] => skipped;
            edge slow => late;
            edge root => stopper -> follower;
        }
    }
    let report = Stopped::run_with(Options::new()).await;
    assert_eq!(
        statuses(&report, ["stopper", "heir", "skipped", "follower", "late"]),
        [Failed, UpstreamFailed, Skipped, Cancelled, Cancelled]
    );
    assert_eq!(verdict(report), "`stopper` failed: stop");
}

#[tokio::test(start_paused = true)]
async fn a_map_takes_one_slot_a_retry_keeps_its_own_and_a_when_needs_none() {
    workflow! {
        workflow Limited(#[context] log: &Log, times: [u64; 2]) -> Result<(), Error> {
            #[each(ms)]
            node map(log: &Log, ms: u64) { log.work("item", ms).await }
            #[retry(1, backoff = 5ms)]
            #[on_failure(ignore)]
            node flaky(log: &Log) -> Outcome { log.note("flaky"); fail("down") }
            #[when({ log.note("when"); true })]
            #[timeout(2ms)]
            node guarded(log: &Log) { log.work("guarded", 1).await }
            edge times -> map;
        }
    }
    let log = Log::new();
    let report = Limited::run_with(Options::new().max_concurrency(1), &log, [10, 20]).await;
    assert_eq!(verdict(report), "ok");
    assert_eq!(log.text(), "when 0, item 0..10, item 0..20, flaky 20, flaky 25, guarded 25..26");
}

#[tokio::test(start_paused = true)]
async fn in_a_wide_graph_a_wake_polls_its_own_node_and_not_the_rest() {
    macro_rules! wide {
        ($($name:ident $ms:literal)*) => {
            workflow! {
                workflow Wide(#[context] polls: &Cell<u64>) {
                    $(node $name(polls: &Cell<u64>) { counted_nap(polls, $ms).await })*
                }
            }
        };
    }
    wide!(a 1 b 2 c 3 d 4 e 5 f 6 g 7 h 8 i 9 j 10 k 11 l 12 m 13 n 14 o 15 p 16 q 17 r 18 s 19 t 20);
    // With one waker for all there would be 230 polls.
    for options in [Options::new(), Options::new().max_concurrency(20)] {
        let polls = Cell::new(0);
        assert_eq!(verdict(Wide::run_with(options, &polls).await), "ok");
        assert!(polls.get() <= 6 * 20, "{} polls", polls.get());
    }
}

#[test]
#[should_panic = "`max_concurrency` must be at least 1"]
fn a_limit_of_zero_panics() {
    drop(Options::new().max_concurrency(0));
}

#[tokio::test]
async fn work_that_never_waits_leaves_other_tasks_their_turn() {
    workflow! {
        workflow Map(#[context] flag: &AtomicBool, items: std::ops::Range<u32>) -> Vec<bool> {
            #[each(_item)]
            node read(flag: &AtomicBool, _item: u32) -> bool { flag.load(Relaxed) }
            edge items -> read -> return;
        }
        workflow Again(#[context] flag: &AtomicBool) -> Result<(), Error> {
            #[retry(10_000, backoff = 0s)]
            node read(flag: &AtomicBool) -> Outcome { if flag.load(Relaxed) { Ok(()) } else { fail("starved") } }
        }
    }
    let raised_by_another_task = || {
        let flag = Arc::new(AtomicBool::new(false));
        let shared = Arc::clone(&flag);
        tokio::spawn(async move { shared.store(true, Relaxed) });
        flag
    };
    assert_eq!(Map::run(&raised_by_another_task(), 0..10_000).await.last(), Some(&true));
    assert_eq!(Again::run(&raised_by_another_task()).await, Ok(()));
}
