//! Runs a program as its script says, on tokio's paused clock.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use futures::task::AtomicWaker;
use tokio::time::{Duration, Instant, sleep_until, timeout};
use workflow_runtime::Options;

use crate::graph::Millis;
use crate::lab::Lab;
use crate::programs::Program;
use crate::script::Settings;
use crate::trace::Ending;
use crate::values::node_named;

/// Longer than any script.
pub const AGES: Duration = Duration::from_secs(60);

/// Polls a run at most `polls` times, and drops it. There is no ending if it needs more polls,
/// or waits for a wake that never comes.
pub async fn drive(program: &Program, lab: &Lab, mut polls: usize) -> Option<Ending> {
    let mut run = start(program, lab);
    let mut relay = Arc::new(Relay::default());
    let limited = poll_fn(|context| {
        if polls == 0 {
            return Poll::Ready(None);
        }
        polls -= 1;
        if lab.script.changes_waker {
            relay.0.take();
            relay = Arc::default();
        }
        relay.0.register(context.waker());
        match run.poll_unpin(&mut Context::from_waker(&Waker::from(Arc::clone(&relay)))) {
            Poll::Pending if polls == 0 => Poll::Ready(None),
            poll => poll.map(Some),
        }
    });
    timeout(AGES, limited).await.ok().flatten()
}

#[derive(Default)]
struct Relay(AtomicWaker);

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.0.wake();
    }
}

fn start<'a>(program: &Program, lab: &'a Lab) -> LocalBoxFuture<'a, Ending> {
    let run = match lab.script.options {
        None => (program.run)(lab).map(Ending::Output).boxed_local(),
        Some(settings) => (program.run_with)(options(settings, lab.origin), lab),
    };
    let caught = AssertUnwindSafe(run).catch_unwind();
    Box::pin(caught.map(|result| {
        result.unwrap_or_else(|payload| {
            let node = payload.downcast_ref::<String>().and_then(|name| node_named(name));
            Ending::Panic(node.expect("the run panicked, and not where the script said"))
        })
    }))
}

fn options<'a>(settings: Settings, origin: Instant) -> Options<'a> {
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
