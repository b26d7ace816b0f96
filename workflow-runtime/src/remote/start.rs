//! How a run starts. Histories store these messages, so their serde names are frozen.

use std::num::NonZero;
use std::task::{Poll, Waker};

use serde::{Deserialize, Serialize};

use super::handover::Handover;
use super::ports::InputTexts;
use super::route::{Format, Route};
use super::trouble::Trouble;
use crate::durable::{InputTrouble, Inputs, Writing};
use crate::model::StopLevel;
use crate::options::Options;
use crate::plan::Plan;

#[derive(Debug, Serialize, Deserialize)]
pub struct Start {
    pub route: Route,
    /// That of this workflow. The route has that of the outermost one.
    #[serde(rename = "shape")]
    pub fingerprint: String,
    pub inputs: InputTexts,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_concurrency: Option<NonZero<usize>>,
    /// A stop that was due before the run began.
    #[serde(rename = "halt", default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<StopRequest>,
    #[serde(default, skip_serializing_if = "Handover::is_empty")]
    pub handover: Handover,
}

impl Start {
    /// The start of a run that is not nested, on a back end that takes `most_bytes` in one input.
    pub fn new(
        plan: &Plan,
        inputs: &Inputs<'_>,
        most_bytes: usize,
        options: &mut Options<'_>,
    ) -> Result<Self, Trouble> {
        let inputs = encode_inputs(inputs, Format::CURRENT.writing(most_bytes))?;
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
        Ok(Self {
            route,
            fingerprint,
            inputs,
            max_concurrency,
            stop,
            handover: Handover::default(),
        })
    }

    /// Whether the run `id`, which began with this message, has the inputs that are `given`.
    pub fn compare_inputs(
        self,
        id: &str,
        plan: &Plan,
        given: &Inputs<'_>,
        most_bytes: usize,
    ) -> Result<(), Trouble> {
        let known = self.inputs.into_iter().map(|(name, text)| (name, text.value)).collect();
        match given.compare(&known, plan, self.route.format().writing(most_bytes)) {
            Ok(_) => Ok(()),
            Err(InputTrouble::Refused(refusal)) => Err(refusal.into()),
            Err(InputTrouble::Mismatch(why)) => Err(Trouble::mismatch(format!("run {id:?} {why}"))),
        }
    }
}

pub(super) fn encode_inputs(inputs: &Inputs<'_>, writing: Writing) -> Result<InputTexts, Trouble> {
    Ok(inputs.store(writing)?.into_iter().map(|(name, value)| (name, value.into())).collect())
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
        let due = std::iter::from_fn(|| options.controls().triggers.next_stop(waker));
        match due.map(|(_, level)| level).max() {
            None => Poll::Pending,
            Some(StopLevel::Go | StopLevel::Suspend) => Poll::Ready(None),
            Some(StopLevel::Drain) => Poll::Ready(Some(Self::Drain)),
            Some(StopLevel::Abort) => Poll::Ready(Some(Self::Cancel)),
        }
    }
}
