//! When a run hears of a stop. Each test holds without a scheduler and with one.

use std::future::{pending, poll_fn};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};

use tokio_util::sync::CancellationToken;
use workflow_runtime::{Options, RunError, Status, workflow};

use crate::support::{Log, nap, panic_of, statuses};

/// Any limit brings the scheduler.
fn both_ways<'a>() -> [Options<'a>; 2] {
    [Options::new(), Options::new().max_concurrency(100)]
}

workflow! {
    workflow Three(#[context] call: &(dyn Fn(u8) + Sync)) {
        node one(call: &(dyn Fn(u8) + Sync)) { call(1) }
        node two(call: &(dyn Fn(u8) + Sync)) { call(2) }
        #[finally]
        node three(call: &(dyn Fn(u8) + Sync)) { nap(1).await; call(3) }
        edge one => two;
    }
}

#[tokio::test(start_paused = true)]
async fn a_node_that_cancels_its_run_is_the_last_ordinary_one() {
    use Status::{Cancelled, Succeeded};
    let cases = [
        (1, Err(RunError::Cancelled), Cancelled),
        (2, Err(RunError::Cancelled), Succeeded),
        (3, Ok(()), Succeeded),
    ];
    for (canceller, result, second) in cases {
        for options in both_ways() {
            let token = CancellationToken::new();
            let call = |node| {
                if node == canceller {
                    token.cancel();
                }
            };
            let report = Three::run_with(options.cancel_on(token.cancelled()), &call).await;
            assert_eq!(statuses(&report, ["one", "two", "three"]), [Succeeded, second, Succeeded]);
            assert_eq!(report.into_result(), result);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_trigger_that_wakes_nobody_is_heard_after_the_next_node() {
    for options in both_ways() {
        let is_set = AtomicBool::new(false);
        let flag = poll_fn(|_| if is_set.load(Relaxed) { Poll::Ready(()) } else { Poll::Pending });
        let options = options.drain_on(nap(1_000)).cancel_on(flag);
        let report = Three::run_with(options, &|_| is_set.store(true, Relaxed)).await;
        assert_eq!(report.status("two"), Some(Status::Cancelled));
    }
}

#[tokio::test(start_paused = true)]
async fn a_trigger_that_wakes_nobody_is_heard_beside_one_that_keeps_two_wakers() {
    for options in both_ways() {
        let is_set = AtomicBool::new(false);
        let flag = poll_fn(|_| if is_set.load(Relaxed) { Poll::Ready(()) } else { Poll::Pending });
        let options = options.drain_on(futures::future::join(nap(1_000), nap(2_000)));
        let call = |_| is_set.store(true, Relaxed);
        let report = Three::run_with(options.cancel_on(flag), &call).await;
        assert_eq!(report.status("two"), Some(Status::Cancelled));
    }
}

#[tokio::test]
async fn a_stop_whose_wake_is_late_counts_even_if_only_skipped_nodes_are_left() {
    workflow! {
        workflow Fork(#[context] is_set: &AtomicBool) {
            node pick() -> bool { true }
            node yes(is_set: &AtomicBool) { is_set.store(true, Relaxed) }
            node no() {}
            edge match pick { true => yes, false => no }
        }
    }
    for options in both_ways() {
        let (is_set, mut kept) = (AtomicBool::new(false), None);
        let trigger = poll_fn(|cx| {
            kept.replace(cx.waker().clone());
            if is_set.load(Relaxed) { Poll::Ready(()) } else { Poll::Pending }
        });
        let report = Fork::run_with(options.cancel_on(trigger), &is_set).await;
        assert_eq!(statuses(&report, ["yes", "no"]), [Status::Succeeded, Status::Skipped]);
        assert_eq!(report.into_result(), Err(RunError::Cancelled));
    }
}

#[tokio::test(start_paused = true)]
async fn no_trigger_is_polled_once_the_finally_nodes_have_begun() {
    for options in both_ways() {
        let (polls, before) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let trigger = poll_fn(|_| {
            polls.fetch_add(1, Relaxed);
            Poll::<()>::Pending
        });
        let call = |node| {
            if node == 2 {
                before.store(polls.load(Relaxed), Relaxed);
            }
        };
        Three::run_with(options.cancel_on(trigger), &call).await.into_result().unwrap();
        assert_eq!(polls.into_inner(), before.into_inner() + 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_trigger_s_panic_is_not_a_node_s() {
    for options in both_ways() {
        let (last, token) = (AtomicUsize::new(0), CancellationToken::new());
        let trigger = async {
            token.cancelled().await;
            panic!("snap")
        };
        let call = |node: u8| {
            last.store(node.into(), Relaxed);
            token.cancel();
        };
        assert_eq!(panic_of(Three::run_with(options.cancel_on(trigger), &call)).await, "snap");
        assert_eq!(last.into_inner(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn branches_that_become_ready_at_once_start_as_they_are_declared() {
    workflow! {
        workflow Crossed(#[context] log: &Log) {
            node left(log: &Log) { nap(1).await; log.note("left") }
            node after_right(log: &Log) { log.note("after_right") }
            node after_left(log: &Log) { log.note("after_left") }
            node right(log: &Log) { nap(1).await; log.note("right") }
            edge left => after_left;
            edge right => after_right;
        }
    }
    for options in both_ways() {
        let log = Log::new();
        Crossed::run_with(options.cancel_on(pending::<()>()), &log).await.into_result().unwrap();
        let text = log.text();
        assert!(text.find("after_right").unwrap() < text.find("after_left").unwrap(), "{text}");
    }
}

#[test]
fn a_trigger_wakes_only_its_own_run() {
    #[derive(Default)]
    struct Wakes(AtomicUsize);
    impl Wake for Wakes {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Relaxed);
        }
    }
    workflow! {
        workflow Idle() { node forever() { pending().await } }
    }
    /// Polls a run once, and gives the waker that its trigger got.
    fn begin(task: &Arc<Wakes>) -> (impl Sized + use<>, Waker) {
        let (sender, wakers) = mpsc::channel();
        let trigger = poll_fn(move |cx| {
            sender.send(cx.waker().clone()).unwrap();
            Poll::<()>::Pending
        });
        let mut run = Box::pin(Idle::run_with(Options::new().cancel_on(trigger)));
        assert!(run.as_mut().poll(&mut Context::from_waker(&Arc::clone(task).into())).is_pending());
        (run, wakers.recv().unwrap())
    }
    let [first, second, third] = [(); 3].map(|()| Arc::<Wakes>::default());
    let (run, waker) = begin(&first);
    drop((waker, run));
    assert_eq!(Arc::strong_count(&first), 1, "the waker of an ended run is kept");

    let (run, stray) = begin(&second);
    drop(run);
    let (_run, waker) = begin(&third);
    stray.wake();
    assert_eq!(third.0.load(Relaxed), 0);
    waker.wake();
    assert_eq!(third.0.load(Relaxed), 1);
}
