//! The straight path: what the scheduler would do while every node succeeds, worked out ahead.
//!
//! Nodes lie in the order in which they would start, so a run is one walk along them, much like
//! `join!` wave by wave. No rule is applied here: at the first turn that the tables do not
//! cover, the run is handed over to the scheduler.

use std::ops::ControlFlow::{self, Break, Continue};
use std::task::Poll;

use super::leaf::{LEAF, LeafRequest, LeafResult, Members, member};
use super::scheduler::Scheduler;
use super::turn::Turn;
use super::wakers::{IDLE_POLLS, has_budget};
use crate::model::TurnEnd;
use crate::plan::Waves;

/// The nodes of one run, by place.
pub(crate) trait Leaves {
    /// [`Plan::waves`](crate::plan::Plan::waves) as a constant, for the optimiser.
    const WAVES: Option<&'static [Waves]>;

    /// Gives turns from `place` on.
    fn follow(&mut self, place: usize, request: LeafRequest, turn: &mut Turn<'_>) -> LeafResult;
}

/// How far a run of so many leaves has come.
pub(crate) struct Walk<const LEAVES: usize> {
    /// Where the next turns begin. All nodes before that place have started.
    next: u16,
    /// The node at `next`, if it alone is pending. That node is then in no other field, and one
    /// request both resumes it and starts what follows, as an `await` would.
    lone: Members,
    pending: [Members; LEAVES],
    /// The first leaf with a pending node, if there is one.
    waiting_from: Option<u16>,
    /// The place and the end of the turn that left the path. Pending nodes past it are due.
    departure: Option<(u16, TurnEnd)>,
}

/// Either the poll goes on, or this is what it gives.
type Flow = ControlFlow<Poll<bool>>;

impl<const LEAVES: usize> Walk<LEAVES> {
    pub const NEW: Self =
        Self { next: 0, lone: 0, pending: [0; LEAVES], waiting_from: None, departure: None };

    /// Gives turns until all that may run is pending. Ends with whether every node has succeeded.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn poll<P: Leaves>(&mut self, leaves: &mut P, turn: &mut Turn<'_>) -> Poll<bool> {
        let Some(all_waves) = P::WAVES else { return Poll::Ready(false) };
        let mut flow = self.resume(leaves, turn);
        loop {
            if let Break(poll) = flow {
                return poll;
            }
            let place = usize::from(self.next);
            let Some(&waves) = all_waves.get(place / LEAF) else { return Poll::Ready(true) };
            let last_if_pending = waves.ends | waves.outside;
            let last_starts = if self.waiting_from.is_some() { last_if_pending } else { 0 };
            let request = LeafRequest { due: self.lone, last_starts, last_if_pending };
            let result = leaves.follow(place, request, turn);
            flow = self.record(place / LEAF, waves, result);
        }
    }

    /// Gives each pending node a turn, and goes on if all succeed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume(&mut self, leaves: &mut impl Leaves, turn: &mut Turn<'_>) -> Flow {
        let Some(first) = self.waiting_from else { return Continue(()) };
        let (started, mut idle) = (usize::from(self.next).div_ceil(LEAF), 0);
        for leaf in first.into()..started {
            let mut due = self.pending[leaf];
            while due != 0 {
                let place = leaf * LEAF + due.trailing_zeros() as usize;
                let result = leaves.follow(place, LeafRequest::only(due), turn);
                let turned = result.turned(place);
                due ^= turned;
                self.pending[leaf] ^= turned ^ result.pending;
                let is_last = due == 0 && leaf + 1 == started;
                match result.end {
                    TurnEnd::Succeeded => {}
                    // Separate wakers and fairness are left to the scheduler.
                    TurnEnd::Pending if idle < IDLE_POLLS && (is_last || has_budget()) => idle += 1,
                    _ => return self.depart(leaf, result),
                }
            }
        }
        if idle > 0 {
            return Break(Poll::Pending);
        }
        self.waiting_from = None;
        Continue(())
    }

    /// Records the turns that began at `self.next`.
    #[inline]
    fn record(&mut self, leaf: usize, waves: Waves, result: LeafResult) -> Flow {
        let last = leaf * LEAF + usize::from(result.last);
        let ends_wave = waves.ends & member(last) != 0;
        if result.pending == member(last) && ends_wave && self.waiting_from.is_none() {
            (self.next, self.lone) = (last as u16, result.pending);
            return Break(Poll::Pending);
        }
        (self.next, self.lone) = (last as u16 + 1, 0);
        if result.pending != 0 {
            self.pending[leaf] |= result.pending;
            self.waiting_from.get_or_insert(leaf as u16);
        }
        let may_be_overtaken = result.pending & waves.outside != 0;
        if may_be_overtaken || !matches!(result.end, TurnEnd::Succeeded | TurnEnd::Pending) {
            self.depart(leaf, result)
        } else if ends_wave && self.waiting_from.is_some() {
            Break(Poll::Pending)
        } else {
            Continue(())
        }
    }

    #[cold]
    #[inline]
    fn depart(&mut self, leaf: usize, result: LeafResult) -> Flow {
        self.departure = Some(((leaf * LEAF) as u16 + u16::from(result.last), result.end));
        Break(Poll::Ready(false))
    }

    /// Tells a new scheduler all that has happened, and returns whether anything has. `order` has
    /// the node at each place.
    pub fn hand_over(&self, order: &[u16], scheduler: &mut Scheduler<'_, '_>) -> bool {
        let Some((last, last_end)) = self.departure else { return false };
        for (place, &node) in (0..self.next).zip(order) {
            let is_pending = self.pending[usize::from(place) / LEAF] & member(place.into()) != 0;
            let end = if is_pending { TurnEnd::Pending } else { TurnEnd::Succeeded };
            scheduler.adopt(node.into(), if place == last { last_end } else { end });
            if is_pending && place > last {
                scheduler.owe_poll(node.into());
            }
        }
        true
    }
}
