//! What travels down an edge, and which of several alternatives arrives.

use crate::model::{NodeEnd, Status};
use crate::plan::{Accepts, Merge, Plan};

/// What a settled node sends down its edges, from the lowest rank to the highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sends {
    Value,
    Skip,
    /// A skip that remembers a failure.
    Remembered,
    Failure,
    /// Nothing: the node stopped the run, or was stopped with it.
    Stop,
}

impl Sends {
    pub fn holds_failure(self) -> bool {
        matches!(self, Self::Remembered | Self::Failure)
    }

    pub fn is_accepted(self, accepts: Accepts) -> bool {
        match self {
            Self::Value => true,
            Self::Skip | Self::Remembered => accepts.skip(),
            Self::Failure => accepts.failure(),
            Self::Stop => false,
        }
    }

    /// The rank among alternatives: a merge passes over skips, and never over failures.
    fn rank_in_merge(self) -> (bool, bool, Self) {
        (self >= Self::Failure, self == Self::Value, self)
    }
}

/// What is known of one node. It reads as a success until the node settles otherwise.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// How many predecessors have settled.
    pub(super) arrived: u16,
    /// The arm that was chosen, if the node stands for a `match`.
    pub(super) arm: u16,
    pub(super) end: NodeEnd,
    pub(super) sends: Sends,
    pub(super) is_settled: bool,
    /// The node was settled without a turn of its own.
    pub(super) passed_over: bool,
    /// The node is to stop alone. It may still be winding down.
    pub(super) is_withdrawn: bool,
    /// An earlier call has passed the node over before any withdrawal could reach it.
    pub(super) is_spared: bool,
    /// Another node has won this node's race, so its successors do not wait for this node.
    pub(super) has_lost: bool,
}

impl Entry {
    pub const NEW: Self = Self {
        arrived: 0,
        arm: 0,
        end: NodeEnd::SUCCEEDED,
        sends: Sends::Value,
        is_settled: false,
        passed_over: false,
        is_withdrawn: false,
        is_spared: false,
        has_lost: false,
    };

    #[inline]
    pub(crate) fn is_withdrawn(&self) -> bool {
        self.is_withdrawn
    }

    /// Whether the node ran and failed, or its pipeline did.
    pub(crate) fn has_failed(&self) -> bool {
        self.end.status == Status::Failed
            || self.end.status == Status::UpstreamFailed && !self.passed_over
    }
}

/// What reaches a port, or a `=>`.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub(super) sends: Sends,
    /// The node that a skip or a failure goes back to.
    pub(super) origin: usize,
    /// The source failed, whatever its policy made of that.
    has_failed: bool,
}

impl Arrival {
    const VALUE: Self = Self { sends: Sends::Value, origin: 0, has_failed: false };

    /// What `merge` brings to `target`, which is a node or else `return`: the alternative of the
    /// highest rank, and the first among equals.
    pub fn of(plan: &Plan, entries: &[Entry], merge: Merge, target: Option<usize>) -> Self {
        let from = |source: usize| {
            let (entry, arms) = (&entries[source], plan.nodes[source].attributes.arms);
            let arm = arms.get(usize::from(entry.arm)).filter(|_| entry.sends == Sends::Value);
            let is_unchosen = Option::zip(arm, target)
                .is_some_and(|(arm, target)| arm.nodes.binary_search(&(target as u16)).is_err());
            if is_unchosen || entry.has_lost {
                return Self { sends: Sends::Skip, origin: source, has_failed: false };
            }
            Self { sends: entry.sends, origin: entry.end.origin(), has_failed: entry.has_failed() }
        };
        let alternatives = merge.edges.iter().map(|it| it.source.node().map_or(Self::VALUE, from));
        let higher = |best: Self, next: Self| {
            if next.sends.rank_in_merge() > best.sends.rank_in_merge() { next } else { best }
        };
        alternatives.reduce(higher).unwrap_or(Self::VALUE)
    }

    /// The node whose failure a `Result` port gets.
    pub fn offered_failure(self, to_finally: bool) -> Option<usize> {
        let is_offered = if to_finally {
            self.sends.holds_failure() || self.has_failed
        } else {
            self.sends == Sends::Failure
        };
        is_offered.then_some(self.origin)
    }
}
