//! What a journal holds of one run. The serde types here are stored, so they are frozen.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::durable::Unit;
use crate::executor::Stop;
use crate::plan::Plan;
use crate::report::Status;

/// The records of a run, with those of its nested runs inside.
#[derive(Default)]
pub(super) struct History {
    pub stop: Option<RecordedStop>,
    pub nodes: BTreeMap<String, NodeHistory>,
}

/// Both maps have the node itself under `None`, and its items under their indexes.
#[derive(Default)]
pub(super) struct NodeHistory {
    pub records: BTreeMap<Option<usize>, Record>,
    pub nested: BTreeMap<Option<usize>, History>,
}

pub(super) struct Record {
    /// Rises in the order of the run's records.
    pub sequence: i64,
    pub outcome: Outcome,
    /// The value or the error in RON; for a whole `each`, the number of its items.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Succeeded,
    Failed,
    WhenFalse,
    Skipped,
    UpstreamFailed,
    Cancelled,
}

impl Outcome {
    /// Whether the node's own code decided it. The others follow from the graph, and are stored
    /// for readers that lack it.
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

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RecordedStop {
    pub cause: Cause,
    /// Otherwise it drains.
    pub aborts: bool,
    /// The nodes that a drain lets finish.
    pub running: Vec<String>,
    /// The message of a panic that is on its way to an outer node's `catch_panic`.
    pub panic: Option<String>,
}

/// Why a run has no output.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Cause {
    Failed(String),
    TimedOut(Duration),
    Cancelled,
}

/// What it takes, besides the records, to repeat the report of a run that has ended.
#[derive(Serialize, Deserialize)]
pub(super) struct RecordedEnding {
    pub cause: Option<Cause>,
    /// The nodes whose failures the report held.
    pub failures: Vec<String>,
}

impl Cause {
    pub fn of(stop: &Stop, plan: &Plan) -> Self {
        match stop {
            Stop::Failed(node) => Self::Failed(plan.nodes[*node].name.to_owned()),
            Stop::TimedOut(limit) => Self::TimedOut(*limit),
            Stop::Cancelled | Stop::Durable(_) => Self::Cancelled,
        }
    }

    /// `None` if the plan lacks the node that failed.
    pub fn to_stop(&self, plan: &Plan) -> Option<Stop> {
        match self {
            Self::Failed(name) => {
                plan.nodes.iter().position(|node| node.name == name).map(Stop::Failed)
            }
            Self::TimedOut(limit) => Some(Stop::TimedOut(*limit)),
            Self::Cancelled => Some(Stop::Cancelled),
        }
    }
}

impl History {
    /// The history of the nested run whose scope is `path`, which is made if it is missing.
    pub fn scope(&mut self, path: &str) -> &mut Self {
        path.split_terminator('/').map(Unit::parse).fold(self, |history, Unit(node, item)| {
            history.nodes.entry(node.to_owned()).or_default().nested.entry(item).or_default()
        })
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

impl<'a> Unit<'a> {
    /// What is not `node[index]` is taken for the name of a node.
    pub(super) fn parse(text: &'a str) -> Self {
        let item = || {
            let (node, index) = text.strip_suffix(']')?.split_once('[')?;
            // SQLite's integers are signed.
            let index = index.parse::<i64>().ok()?.try_into().ok()?;
            Some(Self(node, Some(index)))
        };
        item().unwrap_or(Self(text, None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::durable::{Gathers, decode, encode};

    /// What the journals among the fixtures lack.
    #[test]
    fn the_stored_text_never_changes() {
        let stop = r#"(cause:TimedOut((secs:2,nanos:0)),aborts:true,running:[],panic:Some("oh"))"#;
        assert_eq!(encode(&decode::<RecordedStop>(stop).unwrap()).as_deref(), Ok(stop));
        assert_eq!(decode("Results"), Ok(Gathers::Results));
    }
}
