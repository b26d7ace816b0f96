//! What a back end remembers of one run. The serde types here are stored, so they are frozen.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Path, Status, Stop, StopLevel};
use crate::plan::Plan;

/// The records of a run, with those of its nested runs inside.
#[derive(Default)]
pub(crate) struct History {
    pub stop: Option<RecordedStop>,
    pub nodes: BTreeMap<String, NodeHistory>,
}

/// Both maps have the node itself under `None`, and its items under their indexes.
#[derive(Default)]
pub(crate) struct NodeHistory {
    pub records: BTreeMap<Option<usize>, Record>,
    pub nested: BTreeMap<Option<usize>, History>,
}

/// How a node or an item ended.
pub(crate) struct Record {
    /// Rises in the order of the run's records.
    pub sequence: i64,
    pub outcome: Outcome,
    /// The encoded value or error; for a whole `each`, the number of its items.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Succeeded,
    Failed,
    WhenFalse,
    Skipped,
    UpstreamFailed,
    Cancelled,
}

impl Outcome {
    /// Whether the node's own code decided the outcome. The other outcomes follow from the graph,
    /// and are stored for readers that lack the graph.
    pub fn is_own(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::WhenFalse)
    }

    pub fn status(self) -> Status {
        match self {
            Self::Succeeded => Status::Succeeded,
            Self::Failed => Status::Failed,
            Self::WhenFalse | Self::Skipped => Status::Skipped,
            Self::UpstreamFailed => Status::UpstreamFailed,
            Self::Cancelled => Status::Cancelled,
        }
    }
}

#[derive(Clone)]
#[cfg_attr(feature = "journal", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RecordedStop {
    pub cause: StopCause,
    /// Otherwise the run drains.
    pub aborts: bool,
    /// The nodes that a drain lets finish.
    pub running: Vec<String>,
    /// The message of a panic that is on its way to an outer node's `catch_panic`.
    pub panic: Option<String>,
}

impl RecordedStop {
    pub fn level(&self) -> StopLevel {
        if self.aborts { StopLevel::Abort } else { StopLevel::Drain }
    }
}

/// A [`Stop`] that names its node, since numbers change with the graph.
#[derive(Clone)]
#[cfg_attr(feature = "journal", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum StopCause {
    Failed(String),
    TimedOut(Duration),
    Cancelled,
}

/// What it takes, besides the records, to repeat the report of a run that has ended.
#[cfg_attr(feature = "journal", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RecordedEnding {
    pub cause: Option<StopCause>,
    /// The nodes whose failures the report held.
    pub failures: Vec<String>,
}

impl StopCause {
    pub fn of(stop: &Stop, plan: &Plan) -> Self {
        match stop {
            Stop::Failed(node) => Self::Failed(plan.nodes[*node].name.to_owned()),
            Stop::TimedOut(limit) => Self::TimedOut(*limit),
            _ => Self::Cancelled,
        }
    }

    /// `None` if the plan lacks the node that failed.
    pub fn to_stop(&self, plan: &Plan) -> Option<Stop> {
        match self {
            Self::Failed(name) => plan.node_named(name).map(Stop::Failed),
            Self::TimedOut(limit) => Some(Stop::TimedOut(*limit)),
            Self::Cancelled => Some(Stop::Cancelled),
        }
    }
}

impl History {
    /// The history of the run in `scope`, which is made if it is missing.
    pub fn scope(&mut self, scope: &Path) -> &mut Self {
        scope.iter().fold(self, |history, segment| {
            history.node(&segment.node).nested.entry(segment.item).or_default()
        })
    }

    /// The history of a node, which is made if it is missing.
    pub fn node(&mut self, name: &str) -> &mut NodeHistory {
        self.nodes.entry(name.to_owned()).or_default()
    }
}

impl NodeHistory {
    pub fn outcome(&self, item: Option<usize>) -> Option<Outcome> {
        self.records.get(&item).map(|record| record.outcome)
    }

    /// Whether anything that the node's own code did is recorded.
    pub fn has_begun(&self) -> bool {
        !self.nested.is_empty() || self.records.values().any(|record| record.outcome.is_own())
    }

    pub fn items(&self) -> impl DoubleEndedIterator<Item = (usize, &Record)> {
        self.records.iter().filter_map(|(item, record)| Some(((*item)?, record)))
    }
}
