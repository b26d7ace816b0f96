//! Calls a program as its script says, on tokio's paused clock.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use futures::task::AtomicWaker;
use model_tests::graph::Millis;
use model_tests::lab::Lab;
use model_tests::path::Path;
use model_tests::trace::{Ending, PAUSE, Trace};
use tokio::time::{Duration, Instant, sleep, sleep_until};
use workflow_runtime::Options;

use crate::programs::Program;

/// Longer than any script.
pub const AGES: Duration = Duration::from_secs(3600);

/// More than any script needs, so that a run that spins fails instead of hanging.
const MANY_POLLS: usize = 10_000;

/// When a call is dropped.
#[derive(Clone, Copy)]
pub enum Cut {
    AfterPolls(usize),
    AfterTime(Millis),
}

/// Polls a call to its end, or else up to the `cut` and drops it. The trace ends before the drop.
///
/// # Panics
///
/// If the call spins, or waits for a wake that never comes.
pub async fn drive(call: LocalBoxFuture<'_, Ending>, lab: &Lab, cut: Option<Cut>) -> Trace {
    let mut call = AssertUnwindSafe(call).catch_unwind();
    let mut relay = Arc::new(Relay::default());
    let (mut left, time) = match cut {
        None => (MANY_POLLS, AGES),
        Some(Cut::AfterPolls(polls)) => (polls, AGES),
        Some(Cut::AfterTime(time)) => (MANY_POLLS, Duration::from_millis(time)),
    };
    let mut patience = pin!(sleep(time));
    let ended = poll_fn(|context| {
        // The timer goes first, or its wake would make up for one that the run has lost.
        if patience.poll_unpin(context).is_ready() {
            assert!(time < AGES, "the run hangs after {:?}", lab.take_events());
            left = 1;
        }
        if left == 0 {
            return Poll::Ready(None);
        }
        left -= 1;
        if lab.script().changes_waker {
            relay.0.take();
            relay = Arc::default();
        }
        relay.0.register(context.waker());
        match call.poll_unpin(&mut Context::from_waker(&Waker::from(Arc::clone(&relay)))) {
            Poll::Pending if left == 0 => Poll::Ready(None),
            poll => poll.map(Some),
        }
    });
    let ending = ended.await.map(|result| {
        result.unwrap_or_else(|payload| {
            let path = payload.downcast_ref::<String>().and_then(|text| Path::parse(text));
            Ending::Panic(path.expect("the run panicked, and not where the script said"))
        })
    });
    let events = lab.take_events();
    assert!(ending.is_some() || cut.is_some(), "the run spins after {events:?}");
    Trace { events, keys: lab.take_keys(), sends: Vec::new(), finished_at: lab.now(), ending }
}

/// Waits for the tasks and threads of a dropped call: a paused clock moves only when all are idle.
pub async fn let_threads_end() {
    sleep(Duration::from_millis(PAUSE)).await;
}

#[derive(Default)]
struct Relay(AtomicWaker);

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.0.wake();
    }
}

/// A call without a journal.
pub fn call<'a>(program: &Program, lab: &'a Lab) -> LocalBoxFuture<'a, Ending> {
    let (run, run_with) = program.run.zip(program.run_with).expect("the graph has no signal");
    match lab.script().options {
        None => run(lab).map(Ending::Output).boxed_local(),
        Some(_) => run_with(options(lab), lab),
    }
}

pub fn options<'a>(lab: &Lab) -> Options<'a> {
    let (settings, origin) = (lab.settings(), Instant::now());
    let at = |time: Millis| async move {
        if time > 0 {
            sleep_until(origin + Duration::from_millis(time)).await;
        }
    };
    let mut options = Options::new();
    if let Some(limit) = settings.limit {
        options = options.max_concurrency(limit);
    }
    if let Some(time) = settings.cancel_at {
        options = options.cancel_on(at(time));
    }
    if let Some(time) = settings.drain_at {
        options = options.drain_on(at(time));
    }
    if settings.watched {
        options = options.timed().on_event(|_| {});
    }
    options
}
