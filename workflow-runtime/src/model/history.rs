//! What a back end remembers of one run. The serde types here are stored, so they are frozen.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::{Aftermath, Item, Moment, Path, Status, Stop, StopLevel, StoredValue};
use crate::plan::Plan;

/// The records of a run, with those of its nested runs inside.
#[derive(Default)]
pub(crate) struct History {
    /// When the run first started, or was last rerun. Format 1 has none for a nested run.
    pub counts_from: Option<Moment>,
    pub stop: Option<RecordedStop>,
    pub nodes: BTreeMap<String, NodeHistory>,
}

/// Each map has the node itself under `None`, and its items and rounds beside that. Of the rounds
/// that were followed by another, only the last has a record.
#[derive(Default)]
pub(crate) struct NodeHistory {
    pub records: BTreeMap<Option<Item>, Record>,
    pub nested: BTreeMap<Option<Item>, History>,
    pub retries: BTreeMap<Option<Item>, Retrying>,
    pub collection: Option<Collection>,
    /// Of the runs that were nested in the node, also in attempts and rounds that are forgotten.
    pub aftermath: Aftermath,
    /// The `limit` that an `each` step ran under.
    pub limit: Option<usize>,
    /// The parts with [`Mark::Mending`].
    pub mending: BTreeSet<Option<Item>>,
    /// A teardown of this step has succeeded, even if a rerun has forgotten that teardown since.
    pub is_torn_down: bool,
    /// The node began with a failure at a port, and so has handled it even if it is withdrawn.
    pub took_failure: bool,
    /// The message of the panic that cancelled the node, in a run nested under a `catch_panic`.
    pub panic: Option<String>,
    pub signal: Option<SignalState>,
    /// That of the pipeline whose source the node is.
    pub cursor: Option<StoredValue>,
}

/// Something to remember of a node or an item, besides its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// [`Aftermath::has_commit`].
    Commit,
    /// [`Aftermath::has_failed_undo`].
    FailedUndo,
    /// [`NodeHistory::limit`].
    Limit(usize),
    /// A rerun has forgotten a failed undo in the nested run. That run is entered again, and the
    /// outcome here stands.
    Mending,
    /// [`NodeHistory::is_torn_down`].
    TornDown,
    /// [`NodeHistory::took_failure`].
    TookFailure,
}

/// A signal that its run has begun to wait for.
#[derive(Clone)]
pub(crate) struct SignalState {
    /// When its `timeout` passes.
    pub until: Option<Moment>,
    /// The value, once the run is bound to take it.
    pub taken: Option<StoredValue>,
}

/// A node, an item or a round whose attempts have all failed so far, and that is to make another.
#[derive(Clone)]
pub(crate) struct Retrying {
    /// How many attempts have failed. It is 0 for the wait of an `after` or an `every`.
    pub failed: u32,
    /// The start of the first attempt, from which `within` counts.
    pub began: Moment,
    pub next: Moment,
    /// The next attempt has begun. Only a node that is never cut short records that.
    pub is_running: bool,
    /// What such a node fails with if it is denied its next attempt.
    pub last_error: Option<StoredError>,
}

impl Retrying {
    /// The wait before a first attempt, which ends at `next`.
    pub fn first_at(next: Moment) -> Self {
        Self { failed: 0, began: next, next, is_running: false, last_error: None }
    }
}

/// What is stored of a failure.
#[derive(Clone)]
pub struct StoredError {
    pub converted: StoredValue,
    /// A list of [`OwnError`](super::OwnError)s as JSON, unless the list is empty.
    pub own: Option<String>,
}

/// Tells the idempotency keys of a step from those that it had before it was undone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Generation {
    pub number: u32,
    /// The step has been undone or torn down, so its next start takes the next number.
    pub is_spent: bool,
    /// A commit that depends on the step has succeeded, so no later attempt or rerun undoes it.
    pub stands: bool,
}

/// By the path that a step's keys spell. No rerun forgets them.
pub(crate) type Generations = BTreeMap<Path, Generation>;

/// The items that an `each` began with.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Collection {
    pub count: usize,
    /// Of all the items in order, if they are `Serialize` and have no keys.
    pub digest: Option<Digest>,
    /// By index, each item's key, or else its position on the roster. Empty if those are the indexes.
    pub names: Vec<Item>,
}

/// Stands for a value. Equal values have equal digests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(pub(crate) u128);

/// The roster of each `each` that hands out idempotency keys, by the path that those keys spell.
pub(crate) type Rosters = BTreeMap<Path, Vec<Digest>>;

/// How a node or an item ended.
#[derive(Clone)]
pub(crate) struct Record {
    /// Rises in the order of the run's records.
    pub sequence: i64,
    pub outcome: Outcome,
    /// The value or the error; for a whole `each`, the number of its items.
    pub value: StoredValue,
    /// A list of [`OwnError`](super::OwnError)s as JSON, unless the list is empty.
    pub own_error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Succeeded,
    Failed,
    WhenFalse,
    Skipped,
    UpstreamFailed,
    Cancelled,
    /// Not the node's own, but final all the same.
    Withdrawn,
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
            Self::Withdrawn => Status::Withdrawn,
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
    /// The nodes that were left, if the stop is too late should each of them commit.
    #[cfg_attr(feature = "journal", serde(default, skip_serializing_if = "Option::is_none"))]
    pub left: Option<Vec<String>>,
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

impl Display for StopCause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(node) => write!(f, "`{node}` failed"),
            Self::TimedOut(limit) => write!(f, "timed out after {limit:?}"),
            Self::Cancelled => f.write_str("cancelled"),
        }
    }
}

impl History {
    /// The history of the run in `scope`, which is made if it is missing.
    pub fn scope(&mut self, scope: &Path) -> &mut Self {
        scope.iter().fold(self, |history, segment| {
            history.node(&segment.node).nested.entry(segment.item.clone()).or_default()
        })
    }

    /// The history of the run in `scope`, if that run has begun.
    pub fn find(&self, scope: &Path) -> Option<&Self> {
        scope.iter().try_fold(self, |history, segment| {
            history.nodes.get(&*segment.node)?.nested.get(&segment.item)
        })
    }

    /// The history of a node, which is made if it is missing.
    pub fn node(&mut self, name: &str) -> &mut NodeHistory {
        self.nodes.entry(name.to_owned()).or_default()
    }
}

impl NodeHistory {
    pub fn outcome(&self, item: &Option<Item>) -> Option<Outcome> {
        self.records.get(item).map(|record| record.outcome)
    }

    /// The records of the items, in the order of the collection.
    pub fn into_items(mut self, has_keys: bool) -> Vec<Record> {
        self.records.retain(|item, _| matches!(item, Some(Item::Number(_) | Item::Text(_))));
        if !has_keys {
            return self.records.into_values().collect();
        }
        let keys = self.collection.into_iter().flat_map(|collection| collection.names);
        keys.filter_map(|key| self.records.remove(&Some(key))).collect()
    }

    /// Whether anything that the node's own code did is recorded, or the node is a signal that is awaited.
    pub fn has_begun(&self) -> bool {
        !self.nested.is_empty()
            || self.records.values().any(|record| record.outcome.is_own())
            || self.retries.values().any(|it| it.is_running || it.last_error.is_some())
            || self.signal.is_some()
            || self.cursor.is_some()
    }

    /// Whether the records show that what follows the wait of this `part` has begun.
    pub fn has_waited(&self, part: &Option<Item>) -> bool {
        self.retries.get(part).is_some_and(|wait| {
            // An `after` comes before all the items and rounds of its node.
            let is_after = part.is_none() && wait.failed == 0;
            wait.is_running || self.nested.contains_key(part) || is_after && self.has_begun()
        })
    }

    /// Whether the node is a step or a commit, and the start of an attempt is recorded but no end.
    pub fn is_in_attempt(&self) -> bool {
        self.retries.iter().any(|(part, it)| it.is_running && !self.records.contains_key(part))
    }

    pub fn mark(&mut self, item: Option<Item>, mark: Mark) {
        match mark {
            Mark::Commit => self.aftermath.has_commit = true,
            Mark::FailedUndo => self.aftermath.has_failed_undo = true,
            Mark::Limit(limit) => self.limit = Some(limit),
            Mark::TornDown => self.is_torn_down = true,
            Mark::TookFailure => self.took_failure = true,
            Mark::Mending => _ = self.mending.insert(item),
        }
    }
}
