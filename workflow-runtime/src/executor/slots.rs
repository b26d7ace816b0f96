//! `max_concurrency`: a node holds a slot from its start until it settles, or until it waits for
//! its next round.

use crate::plan::Plan;
use crate::rules::Bits;

/// Where one node stands with the slots, during one turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    Held,
    /// The node may take a slot.
    Free,
    /// All slots are taken.
    Full,
    /// All slots are taken, and the node has asked for one.
    Wanted,
}

/// The slots of one run. A node that needs no slot holds one that is not counted.
pub(super) struct Slots<'a> {
    plan: &'static Plan,
    /// `None` if there is no limit.
    free: Option<usize>,
    holders: Bits<'a>,
}

impl<'a> Slots<'a> {
    #[inline]
    pub fn new(plan: &'static Plan, limit: Option<usize>, holders: Bits<'a>) -> Self {
        Self { plan, free: limit, holders }
    }

    #[inline]
    pub fn are_limited(&self) -> bool {
        self.free.is_some()
    }

    #[inline]
    pub fn has_free(&self) -> bool {
        self.free != Some(0)
    }

    #[inline]
    pub fn of(&self, node: usize) -> Slot {
        match (self.holders.contains(node), self.has_free() || self.cost(node) == 0) {
            (true, _) => Slot::Held,
            (false, true) => Slot::Free,
            (false, false) => Slot::Full,
        }
    }

    /// Gives a free slot to a node that holds none.
    #[inline]
    pub fn take(&mut self, node: usize) {
        self.holders.insert(node);
        self.free = self.free.map(|free| free - self.cost(node));
    }

    /// Frees the slot of a node that holds one.
    #[inline]
    pub fn release(&mut self, node: usize) {
        self.holders.remove(node);
        self.free = self.free.map(|free| free + self.cost(node));
    }

    #[inline]
    fn cost(&self, node: usize) -> usize {
        self.plan.nodes[node].attributes.needs_slot.into()
    }
}
