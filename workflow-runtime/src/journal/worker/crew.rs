//! Where a worker's runs execute. A run stays on one thread, so it need not be `Send`.

use std::future::poll_fn;
use std::num::NonZero;
use std::task::Poll;
use std::thread;

use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::execution::Assignment;
use crate::journal::Result;
use crate::model::{DurableErrorKind, durable_error};

/// A body that blocks its thread then leaves some runs going, even on one core.
const FEWEST_THREADS: usize = 4;
/// As much as a main thread has, where the same run may have been tried with `run_durable`.
const STACK: usize = 8 << 20;

/// Dropping it drops the crew's runs.
pub(super) type Crew = UnboundedSender<Assignment>;

/// Carries nothing, and ends when every crew has dropped its runs.
pub(super) type Gone = UnboundedReceiver<()>;

/// Crews on threads of their own.
pub(super) fn spawn() -> Result<(Vec<Crew>, Gone)> {
    let (alive, gone) = unbounded();
    let count = thread::available_parallelism().map_or(1, NonZero::get).max(FEWEST_THREADS);
    let crews = (0..count).map(|_| {
        let ((crew, assignments), alive) = (unbounded(), alive.clone());
        #[cfg(feature = "tokio")]
        let runtime = tokio::runtime::Handle::try_current();
        let body = move || {
            #[cfg(feature = "tokio")]
            if let Ok(runtime) = runtime {
                return runtime.block_on(work(assignments, alive));
            }
            futures_executor::block_on(work(assignments, alive));
        };
        let builder = thread::Builder::new().name("journal-worker".to_owned()).stack_size(STACK);
        builder.spawn(body).map(|_| crew).map_err(|error| {
            let message = format!("cannot start a thread of the worker: {error}");
            durable_error(DurableErrorKind::Backend, message).caused_by(error)
        })
    });
    Ok((crews.collect::<Result<_>>()?, gone))
}

/// A crew, and the future that does its work.
pub(super) fn local() -> (Crew, impl Future<Output = ()>, Gone) {
    let ((crew, assignments), (alive, gone)) = (unbounded(), unbounded());
    (crew, work(assignments, alive), gone)
}

async fn work(mut assignments: UnboundedReceiver<Assignment>, _alive: UnboundedSender<()>) {
    let mut runs = FuturesUnordered::new();
    let until_dismissed = poll_fn(|cx| {
        while let Poll::Ready(next) = assignments.poll_next_unpin(cx) {
            let Some(assignment) = next else { return Poll::Ready(()) };
            runs.push(assignment.execute());
        }
        while let Poll::Ready(Some(())) = runs.poll_next_unpin(cx) {}
        Poll::Pending
    });
    until_dismissed.await;
}
