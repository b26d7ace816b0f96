//! The runtime's `Runner`, on Temporal.

use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use temporalio_sdk::WorkflowCancellationToken;
use workflow_runtime::__private::backend::{Runner, StopLevel};

use super::context::{Interrupted, RunContext};

/// The executor's stop level, in a form that the SDK can wait for.
#[derive(Clone, Default)]
pub(super) struct Stops {
    pub(super) drain: WorkflowCancellationToken,
    pub(super) abort: WorkflowCancellationToken,
}

impl Stops {
    pub(super) fn level(&self) -> StopLevel {
        match (self.abort.is_cancelled(), self.drain.is_cancelled()) {
            (true, _) => StopLevel::Abort,
            (false, true) => StopLevel::Drain,
            (false, false) => StopLevel::Go,
        }
    }
}

/// Calls to Temporal, which hear of a stop and end in their own time.
pub(super) struct Remote<T> {
    calls: Pin<Box<dyn Future<Output = Result<T, Interrupted>>>>,
    stops: Stops,
    run: Rc<RunContext>,
}

impl<T> Remote<T> {
    pub(super) fn new<F>(run: Rc<RunContext>, calls: impl FnOnce(Stops) -> F) -> Self
    where
        F: Future<Output = Result<T, Interrupted>> + 'static,
    {
        let stops = Stops::default();
        Self { calls: Box::pin(calls(stops.clone())), stops, run }
    }
}

impl<T> Runner for Remote<T> {
    type Output = T;

    /// Gives `None` if the calls were aborted or met trouble.
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>, level: StopLevel) -> Poll<Option<T>> {
        match level {
            // A run on a cluster has no call to end, so nothing suspends it.
            StopLevel::Go | StopLevel::Suspend => {}
            StopLevel::Drain => self.stops.drain.cancel(),
            StopLevel::Abort => self.stops.abort.cancel(),
        }
        let result = ready!(self.calls.as_mut().poll(cx));
        Poll::Ready(result.map_err(|interrupted| self.run.record_trouble(interrupted)).ok())
    }
}
