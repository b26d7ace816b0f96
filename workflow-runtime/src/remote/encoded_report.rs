//! How a run ends. Histories store these messages, so their serde names are frozen.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::handover::Handover;
use super::ports::{EncodedFailure, Ports};
use super::trouble::Trouble;
use crate::executor::Ending;
use crate::model::{Status, Stop, Tally};
use crate::plan::Plan;

/// A report without its types.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EncodedReport {
    pub verdict: Verdict,
    /// It outranks the verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trouble: Option<Trouble>,
    /// What has reached `return`.
    pub output: Ports,
    pub failures: Vec<EncodedFailure>,
    /// The nodes that did not succeed, or `None` if nothing is known of any.
    pub setbacks: Option<BTreeMap<String, Setback>>,
    /// The items of each part of a pipeline, on the worker that had it last.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub counts: BTreeMap<String, Tally>,
    /// Empty unless the run is nested.
    #[serde(default, skip_serializing_if = "Handover::is_empty")]
    pub handover: Handover,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Verdict {
    Succeeded,
    /// With the failure of this node.
    Failed(String),
    TimedOut(Duration),
    Cancelled,
}

/// How a node ended, if not with a value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setback {
    status: Unsuccessful,
    /// The node whose failure or skip caused this status.
    pub(super) origin: String,
}

/// Apart from [`Status`], so that the public type is no stored format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Unsuccessful {
    Failed,
    UpstreamFailed,
    Skipped,
    Cancelled,
    Withdrawn,
}

impl Setback {
    pub(super) fn status(&self) -> Status {
        match self.status {
            Unsuccessful::Failed => Status::Failed,
            Unsuccessful::UpstreamFailed => Status::UpstreamFailed,
            Unsuccessful::Skipped => Status::Skipped,
            Unsuccessful::Cancelled => Status::Cancelled,
            Unsuccessful::Withdrawn => Status::Withdrawn,
        }
    }
}

impl EncodedReport {
    /// What the executor knows, without values or errors.
    pub fn of(plan: &'static Plan, ending: &Ending) -> Self {
        let verdict = match ending.stop {
            None => Verdict::Succeeded,
            Some(Stop::Failed(node)) => Verdict::Failed(plan.nodes[node].name.to_owned()),
            Some(Stop::TimedOut(limit)) => Verdict::TimedOut(limit),
            Some(_) => Verdict::Cancelled,
        };
        let ends = ending.details.iter().flat_map(|details| details.ends(plan));
        let setbacks = plan.nodes.iter().zip(ends).filter_map(|(node, end)| {
            let status = match end.status {
                Status::Succeeded => return None,
                Status::Failed => Unsuccessful::Failed,
                Status::UpstreamFailed => Unsuccessful::UpstreamFailed,
                Status::Skipped => Unsuccessful::Skipped,
                Status::Withdrawn => Unsuccessful::Withdrawn,
                Status::Cancelled | Status::Pending => Unsuccessful::Cancelled,
            };
            let origin = plan.nodes[end.origin()].name.to_owned();
            Some((node.name.to_owned(), Setback { status, origin }))
        });
        let tallies = ending.details.iter().flat_map(|details| &details.tallies);
        let of_parts = tallies.filter(|(node, _)| plan.nodes[*node].attributes.part.is_some());
        let counts = of_parts.map(|&(part, tally)| (plan.nodes[part].name.to_owned(), tally));
        let (output, failures, handover) = Default::default();
        Self {
            verdict,
            counts: counts.collect(),
            trouble: None,
            output,
            failures,
            handover,
            setbacks: Some(setbacks.collect()),
        }
    }

    /// For a caller that could not learn how the run ended.
    pub fn unknown(trouble: Trouble) -> Self {
        let (output, failures, handover) = Default::default();
        Self {
            verdict: Verdict::Cancelled,
            trouble: Some(trouble),
            output,
            failures,
            setbacks: None,
            counts: BTreeMap::new(),
            handover,
        }
    }
}
