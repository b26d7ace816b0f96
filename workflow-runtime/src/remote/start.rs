//! How a run starts. Histories store these messages, so their serde names are frozen.

use std::num::NonZero;
use std::task::{Poll, Waker};

use serde::{Deserialize, Serialize};

use super::ports::Inputs;
use super::route::Route;
use crate::model::StopLevel;
use crate::options::Options;
use crate::plan::Plan;

#[derive(Debug, Serialize, Deserialize)]
pub struct Start {
    pub route: Route,
    /// That of this workflow. The route has that of the outermost one.
    #[serde(rename = "shape")]
    pub fingerprint: String,
    pub inputs: Inputs,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_concurrency: Option<NonZero<usize>>,
    /// A stop that was due before the run began.
    #[serde(rename = "halt", default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<StopRequest>,
}

impl Start {
    /// The start of a run that is not nested.
    pub fn new(plan: &Plan, inputs: Inputs, options: &mut Options<'_>) -> Self {
        let (workflow, fingerprint) = (plan.workflow_type(), plan.fingerprint());
        let route = Route::new(workflow, fingerprint.clone());
        let max_concurrency = options.controls().max_concurrency.and_then(NonZero::new);
        let stop = match StopRequest::poll(options, Waker::noop()) {
            Poll::Pending => None,
            Poll::Ready(Some(stop)) => Some(stop),
            Poll::Ready(None) => {
                // The suspension is for the wait that follows.
                *options = std::mem::take(options).suspend_on(async {});
                None
            }
        };
        Self { route, fingerprint, inputs, max_concurrency, stop }
    }
}

/// A stop from outside the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum StopRequest {
    Drain,
    Cancel,
}

impl StopRequest {
    /// Takes all that `drain_on`, `cancel_on` and `suspend_on` ask for by now, and gives the hardest
    /// of it. That is `None` for a suspension, which is the caller's alone.
    pub fn poll(options: &mut Options<'_>, waker: &Waker) -> Poll<Option<Self>> {
        let due = std::iter::from_fn(|| options.controls().next_stop(waker));
        match due.map(|(_, level)| level).max() {
            None => Poll::Pending,
            Some(StopLevel::Go | StopLevel::Suspend) => Poll::Ready(None),
            Some(StopLevel::Drain) => Poll::Ready(Some(Self::Drain)),
            Some(StopLevel::Abort) => Poll::Ready(Some(Self::Cancel)),
        }
    }
}
