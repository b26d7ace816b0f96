//! A node, and what its attributes say.

use super::{EdgePlan, Inlet, Plan, PortPlan};
use crate::stored_value::StoredValue;

/// A node, and the edges around it.
#[derive(Debug)]
pub struct NodePlan {
    pub name: &'static str,
    /// The declared output type.
    pub ty: &'static str,
    pub ports: &'static [PortPlan],
    /// The edges into the ports, in the ports' order, then the `=>` edges. That order breaks ties.
    pub edges: &'static [EdgePlan],
    /// The nodes that wait for this one, without repeats. Undos and teardowns wait without edges.
    pub successors: &'static [u16],
    /// The number of nodes that have this one among their `successors`.
    pub predecessors: u16,
    /// The node's position in [`Plan::order`], which is also where its future lies.
    pub place: u16,
    /// Apart, so that the many nodes without docs or attributes share one value.
    pub attributes: &'static NodeAttributes,
}

impl NodePlan {
    pub fn inlet(&self) -> Inlet {
        Inlet { ports: self.ports, edges: self.edges }
    }

    /// Whether this node stands for a `match`. Its one port takes the source, and its successors
    /// are the nodes of the arms. Observers and reports never show it.
    #[inline]
    pub fn is_match(&self) -> bool {
        !self.attributes.arms.is_empty()
    }

    /// Whether the node has turns without a slot, and so claims one by itself.
    #[inline]
    pub fn claims_its_slot(&self) -> bool {
        let attributes = self.attributes;
        attributes.has_when || attributes.has_after || attributes.repeats || attributes.undoes_items
    }

    /// Whether a stop, or another item's failure, lets the node's running attempts end.
    #[inline]
    pub fn is_never_cut_short(&self) -> bool {
        self.attributes.is_step || self.attributes.is_commit
    }

    #[inline]
    pub fn is_signal(&self) -> bool {
        self.attributes.signal.is_some()
    }
}

/// What a node's attributes and its kind of body say.
#[derive(Debug)]
pub struct NodeAttributes {
    pub docs: &'static str,
    /// As written, without `#[…]`.
    pub texts: &'static [&'static str],
    pub policy: Policy,
    pub has_when: bool,
    pub has_after: bool,
    pub repeats: bool,
    /// The node counts towards `max_concurrency`.
    pub needs_slot: bool,
    /// Empty unless the node stands for a `match`.
    pub arms: &'static [ArmPlan],
    /// All the nodes of the race that this node is in.
    pub racers: &'static [u16],
    /// The nodes whose `withdraw_on` names this node.
    pub withdraws: &'static [u16],
    /// The node starts after all ordinary nodes, as any with a `cleanup` does.
    pub is_finally: bool,
    pub cleanup: Option<Cleanup>,
    /// The node is the undo of an `each`, and so has an `each` over the items of that step.
    pub undoes_items: bool,
    /// The node has an undo or a teardown.
    pub is_step: bool,
    pub undo: Option<u16>,
    pub is_commit: bool,
    /// The node, or a part of its pipeline, is `= workflow Inner`.
    pub nests: bool,
    pub signal: Option<fn() -> SignalType>,
    pub part: Option<PartPlan>,
    /// All the parts of the pipeline that this node is the source of, itself first. Only the source
    /// has turns, and the others settle with it.
    pub parts: &'static [u16],
    pub catches_panics: bool,
    pub each: Option<Gathers>,
    /// The number of the port that takes the items, or `u16::MAX` if none does.
    pub each_port: u16,
    /// The words of the `key` of the `each`.
    pub each_key: Option<&'static str>,
    /// The words of the `batch` of the `each`.
    pub each_batch: Option<&'static str>,
    pub finishes_all: bool,
    /// The node's `retry` or `repeat` reads a port other than a context.
    pub judges_by_ports: bool,
    /// The node has an `#[attempt]` port.
    pub reads_attempt: bool,
    /// The workflow that the node runs. Only a durable workflow has to name it.
    pub inner: Option<fn() -> &'static Plan>,
}

/// A node's place in a pipeline. Its `~>` edge is not among its `edges`, and a stage has no `each`.
#[derive(Clone, Copy, Debug)]
pub struct PartPlan {
    pub source: u16,
    /// The source has none.
    pub feed: Option<StreamPlan>,
    pub is_stage: bool,
    /// It goes on when nothing takes its items any more: it sends none, or a `->` or `=>` leaves it.
    pub is_needed: bool,
}

/// A `~>` edge, as seen from its target.
#[derive(Clone, Copy, Debug)]
pub struct StreamPlan {
    pub from: u16,
    /// Such as `.lines` or `.failed`; empty for the outputs of a stage.
    pub outlet: &'static str,
    pub port: u16,
}

/// What decides whether a `finally` node runs, besides its ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cleanup {
    /// `#[undo(step)]`.
    Undo(u16),
    /// `#[undo]`.
    Alert,
    /// `#[finally(step)]`.
    Teardown(u16),
}

impl Cleanup {
    pub fn step(self) -> Option<usize> {
        match self {
            Self::Undo(step) | Self::Teardown(step) => Some(step.into()),
            Self::Alert => None,
        }
    }
}

/// What code that has only a plan can ask of the type of a signal.
#[derive(Clone, Copy, Debug)]
pub struct SignalType {
    /// The value as a typed sender would have written it, or why the text is no such value.
    pub accept: fn(&StoredValue) -> Result<StoredValue, String>,
    /// Whether two accepted texts stand for the same value.
    pub are_equal: fn(&StoredValue, &StoredValue) -> bool,
}

/// An arm of a `match`.
#[derive(Debug)]
pub struct ArmPlan {
    /// With its guard.
    pub pattern: &'static str,
    /// In rising order.
    pub nodes: &'static [u16],
}

/// What a node's own failure does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Continue,
    Skip,
    Ignore,
    FailFast,
    Drain,
}

/// What the value of an `each` is a list of. Journals store the variants' names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
pub enum Gathers {
    Values,
    /// With `keep_going`.
    Results,
}
