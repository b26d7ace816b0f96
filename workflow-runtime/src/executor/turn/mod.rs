//! One poll of one node or item, and all that the node may see or say during that poll.

mod events;
mod notes;
mod past;

use std::task::{Context, Poll, Waker};

use notes::LazyNotes;
pub(super) use notes::Notes;

use super::parent::ParentLink;
use super::scope::Scope;
use super::slots::Slot;
use crate::model::{Item, NodeRef, Path, Segment, StopLevel};
use crate::observe::{EventKind, Watch};
use crate::plan::{NodePlan, Plan};
use crate::rules::{Arrival, Entry, Starting, may_start};

/// What a node has decided about other nodes.
#[derive(Clone, Copy)]
pub(super) enum Decision {
    Arm(u16),
    /// The node wins its race, though its value may have yet to be committed.
    Win,
}

pub struct Turn<'a> {
    pub(crate) plan: &'static Plan,
    pub(crate) node: usize,
    pub(crate) waker: &'a Waker,
    pub(crate) level: StopLevel,
    /// The item's position in its collection, in the turn of an item.
    pub(crate) index: Option<usize>,
    pub(super) key: Option<&'a Item>,
    /// The number of the round, in the turn of a round.
    pub(crate) round: Option<u32>,
    pub(crate) attempt: u32,
    /// The item's value is an `Err` that `keep_going` kept, so observers are told that it failed.
    pub(crate) value_is_failure: bool,
    /// The back end replays polls, so work must not wake itself.
    pub(crate) replayable: bool,
    /// The outcome goes to a run elsewhere, or to a pipeline, which records it.
    pub(crate) is_recorded_elsewhere: bool,
    /// The node had not started before this turn.
    pub(crate) is_first: bool,
    /// The work has just panicked, and is only to wind down.
    pub(crate) has_panicked: bool,
    /// The work is pending only because the run is being suspended.
    pub(crate) is_parked: bool,
    /// The turn goes from node to node on the straight path, where there are no `entries`.
    pub(super) is_straight: bool,
    /// No span of the run logs failures and retries, so the turn has to.
    pub(super) warns: bool,
    pub(super) notes: LazyNotes,
    pub(super) watch: Option<&'a mut dyn Watch>,
    pub(super) scope: Option<&'a mut Scope>,
    pub(super) parent: Option<&'a ParentLink>,
    pub(super) decision: Option<Decision>,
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
            round: None,
            attempt: 1,
            value_is_failure: false,
            replayable: false,
            is_recorded_elsewhere: false,
            is_first: false,
            has_panicked: false,
            is_parked: false,
            is_straight: false,
            warns: false,
            notes: LazyNotes::default(),
            watch: None,
            scope: None,
            parent: None,
            decision: None,
            slot: Slot::Held,
            entries: &[],
        }
    }

    /// The same turn, with the keys of `scope` and a path that begins with that of `parent`.
    pub(crate) fn within(self, scope: &'a mut Scope, parent: Option<&'a ParentLink>) -> Self {
        Self { scope: Some(scope), parent, ..self }
    }

    /// The one turn that all nodes get in a poll on the straight path.
    #[inline]
    pub(crate) fn straight(plan: &'static Plan, waker: &'a Waker) -> Self {
        Self { is_straight: true, warns: true, ..Self::new(plan, 0, waker) }
    }

    /// Clears what a task has noted here, such as its attempt, if another node gets this turn next.
    #[inline]
    pub(crate) fn pass_on(&mut self) {
        if self.is_straight {
            let Self { plan, waker, level, decision, .. } = *self;
            *self = Self { level, decision, ..Self::straight(plan, waker) };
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
            warns: self.warns,
            scope: self.scope.as_deref_mut(),
            parent: self.parent,
            ..Turn::new(self.plan, self.node, waker)
        }
    }

    /// The turn of one part of this node's pipeline. The pipeline decides which stops reach it.
    #[inline]
    pub(crate) fn for_part<'b>(
        &'b mut self,
        node: usize,
        scope: Option<&'b mut Scope>,
        waker: &'b Waker,
    ) -> Turn<'b> {
        Turn {
            has_panicked: self.has_panicked,
            warns: self.warns,
            is_recorded_elsewhere: self.is_recorded_elsewhere || self.logbook().is_some(),
            watch: self.watch.as_mut().map(|watch| &mut **watch as &mut dyn Watch),
            scope,
            parent: self.parent,
            ..Turn::new(self.plan, node, waker)
        }
    }

    /// Tells the observers that the other parts of this node's pipeline start.
    pub fn start_parts(&mut self) {
        let waker = self.waker;
        for &part in self.node_plan().attributes.parts.iter().skip(1) {
            self.for_part(part.into(), None, waker).emit(EventKind::Started, |_| {});
        }
    }

    #[inline]
    pub(crate) fn set_item(&mut self, index: Option<usize>, key: Option<&'a Item>) {
        (self.index, self.key) = (index, key);
    }

    #[inline]
    pub fn node(&self) -> usize {
        self.node
    }

    #[inline]
    pub fn node_plan(&self) -> &'static NodePlan {
        &self.plan.nodes[self.node]
    }

    /// The item or the round as its path names it, in the turn of one.
    #[inline]
    pub fn item(&self) -> Option<Item> {
        Item::in_round(self.key.cloned().or(self.index.map(Item::Number)), self.round)
    }

    /// The path of this node, item or round, from the outermost run.
    pub(crate) fn path(&self) -> Path<NodeRef> {
        self.parent.map(ParentLink::path).unwrap_or_default().join(self.own_segment())
    }

    pub(super) fn own_segment(&self) -> Segment<NodeRef> {
        Segment { node: NodeRef { plan: self.plan, number: self.node }, item: self.item() }
    }

    pub fn round(&self) -> Option<u32> {
        self.round
    }

    pub fn attempt(&self) -> u32 {
        self.attempt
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
        self.level == StopLevel::Go || self.may_start_under_stop(what)
    }

    #[cold]
    fn may_start_under_stop(&self, what: Starting) -> bool {
        may_start(what, self.level, self.must_resume())
    }

    /// [`Self::may_start`] for work that is under way, which a suspension parks and does not end.
    #[inline]
    pub(crate) fn poll_start(&mut self, what: Starting) -> Poll<bool> {
        self.is_parked = self.level == StopLevel::Suspend;
        if self.is_parked { Poll::Pending } else { Poll::Ready(self.may_start(what)) }
    }

    /// The node whose failure the `Result` port with this number gets.
    pub fn failure_at(&self, port: u16) -> Option<usize> {
        self.failure_at_part(self.node, port)
    }

    /// [`Self::failure_at`] for any part of this node's pipeline.
    pub fn failure_at_part(&self, part: usize, port: u16) -> Option<usize> {
        // On the straight path there are no entries, and no node has failed.
        self.entries.first()?;
        let node = &self.plan.nodes[part];
        let arrival =
            Arrival::of(self.plan, self.entries, node.inlet().merge_into(port), Some(part));
        arrival.offered_failure(node.attributes.is_finally)
    }

    /// Whether `node`, which has settled, failed by itself.
    pub fn has_failed(&self, node: usize) -> bool {
        self.entries.get(node).is_some_and(Entry::has_failed)
    }

    #[inline]
    pub(crate) fn is_withdrawn(&self) -> bool {
        // On the straight path, only the loser of a race is aborted.
        self.is_straight && self.level.aborts()
            || self.entries.get(self.node).is_some_and(Entry::is_withdrawn)
    }

    /// Says which arm the node of a `match` has chosen, in the turn in which that node succeeds.
    #[inline]
    pub fn choose(&mut self, arm: u16) {
        self.decision = Some(Decision::Arm(arm));
    }

    /// Withdraws the rivals of this node, if it has any, without waiting for it to settle.
    #[inline]
    pub(crate) fn win(&mut self) {
        if !self.node_plan().attributes.racers.is_empty() {
            self.decision = Some(Decision::Win);
        }
    }

    /// Takes a slot, which starts the node. A node that gets none must return `Pending`, and has
    /// its next turn when a slot is free.
    #[inline]
    pub(crate) fn claim_slot(&mut self) -> bool {
        let starts = self.slot == Slot::Free;
        self.reclaim_slot();
        if starts {
            self.emit(EventKind::Started, |_| {});
        }
        self.holds_slot()
    }

    /// [`Self::claim_slot`] for a node that has started already.
    #[inline]
    pub(crate) fn reclaim_slot(&mut self) -> bool {
        self.slot = match self.slot {
            Slot::Held | Slot::Free => Slot::Held,
            Slot::Full | Slot::Wanted => Slot::Wanted,
        };
        self.holds_slot()
    }

    /// Lets another node have this node's slot. An item has no slot to give.
    pub(crate) fn release_slot(&mut self) {
        if self.holds_slot() {
            self.slot = Slot::Free;
        }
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
