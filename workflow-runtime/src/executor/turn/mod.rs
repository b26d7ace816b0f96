//! One poll of one node or item, and all that the node may see or say during that poll.

mod events;
mod failure;
mod past;

use std::task::{Context, Poll, Waker};

pub(super) use failure::FailureNotes;

use super::scope::Scope;
use super::slots::Slot;
use crate::model::{Item, StopLevel};
use crate::observe::{EventKind, Watch};
use crate::plan::{NodePlan, Plan};
use crate::rules::{Entry, Starting, may_start, offered_failure};

pub struct Turn<'a> {
    pub(crate) plan: &'static Plan,
    pub(crate) node: usize,
    pub(crate) waker: &'a Waker,
    pub(crate) level: StopLevel,
    /// The item's position in its collection, in the turn of an item.
    pub(crate) index: Option<usize>,
    pub(super) key: Option<&'a Item>,
    pub(crate) attempt: u32,
    /// The item's value is an `Err` that `keep_going` kept, so observers are told that it failed.
    pub(crate) value_is_failure: bool,
    /// The back end replays polls, so work must not wake itself.
    pub(crate) replayable: bool,
    /// The outcome is sent to a run elsewhere, which records it.
    pub(crate) is_on_worker: bool,
    /// The node had not started before this turn.
    pub(crate) is_first: bool,
    /// The work has just panicked, and is only to wind down.
    pub(crate) has_panicked: bool,
    /// The work is pending only because the run is being suspended.
    pub(crate) is_parked: bool,
    pub(super) failure: Option<Box<FailureNotes>>,
    pub(super) watch: Option<&'a mut dyn Watch>,
    pub(super) scope: Option<&'a mut Scope>,
    pub(super) slot: Slot,
    pub(super) entries: &'a [Entry],
}

impl<'a> Turn<'a> {
    /// A turn in a run where nothing has gone wrong and nobody is watching.
    #[inline]
    pub fn new(plan: &'static Plan, node: usize, waker: &'a Waker) -> Self {
        Self {
            plan,
            node,
            waker,
            level: StopLevel::Go,
            index: None,
            key: None,
            attempt: 1,
            value_is_failure: false,
            replayable: false,
            is_on_worker: false,
            is_first: false,
            has_panicked: false,
            is_parked: false,
            failure: None,
            watch: None,
            scope: None,
            slot: Slot::Held,
            entries: &[],
        }
    }

    /// The turn of one item of this node.
    #[inline]
    pub(crate) fn for_item<'b>(
        &'b mut self,
        index: usize,
        key: Option<&'b Item>,
        waker: &'b Waker,
    ) -> Turn<'b> {
        Turn {
            index: Some(index),
            key,
            level: self.level,
            watch: self.watch.as_mut().map(|watch| &mut **watch as &mut dyn Watch),
            replayable: self.replayable,
            scope: self.scope.as_deref_mut(),
            ..Turn::new(self.plan, self.node, waker)
        }
    }

    #[inline]
    pub fn node(&self) -> usize {
        self.node
    }

    #[inline]
    pub(crate) fn node_plan(&self) -> &'static NodePlan {
        &self.plan.nodes[self.node]
    }

    /// The item as its path names it, in the turn of an item.
    #[inline]
    pub fn item(&self) -> Option<Item> {
        self.key.cloned().or(self.index.map(Item::Number))
    }

    #[inline]
    pub fn level(&self) -> StopLevel {
        self.level
    }

    #[inline]
    pub fn context(&self) -> Context<'a> {
        Context::from_waker(self.waker)
    }

    /// Whether `what` may start for this node or item, at the level of this turn.
    #[inline]
    pub fn may_start(&self, what: Starting) -> bool {
        may_start(what, self.level, self.must_resume())
    }

    /// [`Self::may_start`] for work that is under way, which a suspension parks and does not end.
    #[inline]
    pub(crate) fn poll_start(&mut self, what: Starting) -> Poll<bool> {
        self.is_parked = self.level == StopLevel::Suspend;
        if self.is_parked { Poll::Pending } else { Poll::Ready(self.may_start(what)) }
    }

    /// The node whose failure a `Result` port of this node gets from `source`.
    pub fn failure_from(&self, source: usize) -> Option<usize> {
        let is_finally = self.node_plan().attributes.is_finally;
        offered_failure(self.entries.get(source)?, is_finally)
    }

    /// Takes a slot, which starts the node. A node that gets none must return `Pending`, and has
    /// its next turn when a slot is free.
    #[inline]
    pub(crate) fn claim_slot(&mut self) -> bool {
        match self.slot {
            Slot::Held => {}
            Slot::Free => {
                self.slot = Slot::Held;
                self.emit(EventKind::Started, |_| {});
            }
            Slot::Full | Slot::Wanted => self.slot = Slot::Wanted,
        }
        self.holds_slot()
    }

    /// Takes a slot if one is free, for a node whose `when` is tested elsewhere. The node has not
    /// started before [`Self::end_reservation`].
    pub fn reserve_slot(&mut self) -> bool {
        let reserves = self.slot == Slot::Free && self.may_start(Starting::Node);
        if reserves {
            self.slot = Slot::Held;
        }
        reserves
    }

    /// Tells the observers that a node with a reserved slot starts, or else that it never did.
    pub fn end_reservation(&mut self, starts: bool) {
        if starts {
            self.emit(EventKind::Started, |_| {});
        } else {
            self.attempt = 0;
        }
    }

    /// Whether the node has started, so that a drain lets it finish.
    #[inline]
    pub(crate) fn holds_slot(&self) -> bool {
        self.slot == Slot::Held
    }
}
