//! How a run starts. Histories store these messages, so their serde names are frozen.

use std::num::NonZero;
use std::task::{Poll, Waker};

use serde::{Deserialize, Serialize};

use super::ports::Inputs;
use super::route::Route;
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
        let due = || match StopRequest::poll(options, Waker::noop()) {
            Poll::Ready(stop) => Some(stop),
            Poll::Pending => None,
        };
        Self { route, fingerprint, inputs, max_concurrency, stop: std::iter::from_fn(due).max() }
    }
}

/// A stop from outside the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum StopRequest {
    Drain,
    Cancel,
}

impl StopRequest {
    /// Takes the next stop that `drain_on` or `cancel_on` asks for.
    pub fn poll(options: &mut Options<'_>, waker: &Waker) -> Poll<Self> {
        let Some((_, level)) = options.controls().next_stop(waker) else { return Poll::Pending };
        Poll::Ready(if level.aborts() { Self::Cancel } else { Self::Drain })
    }
}
