//! The walk: what the scheduler would do while every node succeeds, worked out ahead.
//!
//! Nodes lie in the order in which they would start, so a run is one walk along them, much like
//! `join!` wave by wave. It ends at a pending node that others could overtake.

mod decisions;

use std::ops::ControlFlow::{self, Break, Continue};
use std::task::Poll;

use super::{Choices, Leaves, NodeState, Trail};
use crate::executor::leaf::{LEAF, LeafRequest, LeafResult, Members, member};
use crate::executor::turn::Turn;
use crate::executor::wakers::{IDLE_POLLS, has_budget};
use crate::model::TurnEnd;
use crate::plan::{PlaceSet, Plan, Waves};

/// How far a run of so many leaves has come.
pub(super) struct Walk<const LEAVES: usize> {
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
    /// The position in [`Plan::routes`].
    route: u16,
    /// The racers whose rival has won.
    lost: [Members; LEAVES],
}

/// Either the poll goes on, or this is what it gives.
type Flow = ControlFlow<Poll<bool>>;

impl<const LEAVES: usize> Walk<LEAVES> {
    pub const NEW: Self = Self {
        next: 0,
        lone: 0,
        pending: [0; LEAVES],
        waiting_from: None,
        departure: None,
        route: 0,
        lost: [0; LEAVES],
    };

    /// Gives turns until all that may run is pending. Ends with whether every node has succeeded.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn poll<P: Leaves>(&mut self, leaves: &mut P, turn: &mut Turn<'_>) -> Poll<bool> {
        if P::ROUTES.is_empty() {
            return Poll::Ready(false);
        }
        let mut flow = self.resume(leaves, turn);
        loop {
            if let Break(poll) = flow {
                return poll;
            }
            let place = usize::from(self.next);
            let leaf = place / LEAF;
            let Some(&waves) = self.waves::<P>().get(leaf) else { return Poll::Ready(true) };
            if P::DECIDES && waves.skipped & member(place) != 0 {
                flow = self.record(leaf, waves, LeafResult::success_at(place));
                continue;
            }
            // A leaf knows nothing of decisions, so its turns end at each, and before each skip.
            let breaks = if P::DECIDES { waves.deciding | waves.skipped >> 1 } else { 0 };
            let last_if_pending = waves.ends | waves.outside | breaks;
            let last_starts = if self.waiting_from.is_some() { last_if_pending } else { breaks };
            let request = LeafRequest { due: self.lone, last_starts, last_if_pending };
            let result = leaves.follow(place, request, turn);
            flow = match P::DECIDES.then(|| turn.decision.take()).flatten() {
                None => self.record(leaf, waves, result),
                Some(decision) => {
                    self.step_past(leaf, result);
                    self.obey(decision, leaf, result, leaves, turn)
                }
            };
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn waves<P: Leaves>(&self) -> &'static [Waves] {
        P::ROUTES[if P::ROUTES.len() > 1 { self.route.into() } else { 0 }].waves
    }

    /// Gives each pending node a turn, and goes on if all succeed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume<P: Leaves>(&mut self, leaves: &mut P, turn: &mut Turn<'_>) -> Flow {
        let Some(first) = self.waiting_from else { return Continue(()) };
        let (started, mut idle) = (usize::from(self.next).div_ceil(LEAF), 0);
        for leaf in first.into()..started {
            let mut due = self.pending[leaf];
            while due != 0 {
                let place = leaf * LEAF + due.trailing_zeros() as usize;
                // A rival must not be resumed after the winner.
                let may_win = P::DECIDES && due & self.waves::<P>()[leaf].deciding != 0;
                let request = LeafRequest::only(if may_win { member(place) } else { due });
                let result = leaves.follow(place, request, turn);
                let turned = result.turned(place);
                due ^= turned;
                self.pending[leaf] ^= turned ^ result.pending;
                if let Some(decision) = P::DECIDES.then(|| turn.decision.take()).flatten() {
                    return self.obey(decision, leaf, result, leaves, turn);
                }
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
        self.step_past(leaf, result);
        let may_be_overtaken = result.pending & waves.outside != 0;
        if may_be_overtaken || !matches!(result.end, TurnEnd::Succeeded | TurnEnd::Pending) {
            self.depart(leaf, result)
        } else if ends_wave && self.waiting_from.is_some() {
            Break(Poll::Pending)
        } else {
            Continue(())
        }
    }

    /// Moves on to the place after the turns of `result`, and notes which of them are pending.
    #[inline]
    fn step_past(&mut self, leaf: usize, result: LeafResult) {
        (self.next, self.lone) = (result.last_place(leaf) + 1, 0);
        if result.pending != 0 {
            self.pending[leaf] |= result.pending;
            self.waiting_from.get_or_insert(leaf as u16);
        }
    }

    #[cold]
    #[inline]
    fn depart(&mut self, leaf: usize, result: LeafResult) -> Flow {
        self.departure = Some((result.last_place(leaf), result.end));
        Break(Poll::Ready(false))
    }

    /// For a graph whose places fit a [`PlaceSet`].
    #[inline]
    pub fn choices(&self) -> Choices {
        let lost = self.lost.iter().rfold(0, |later, &lost| later << LEAF | PlaceSet::from(lost));
        Choices { route: self.route, lost }
    }

    #[inline]
    pub fn has_begun(&self) -> bool {
        self.next != 0
    }
}

impl<const LEAVES: usize> Trail for Walk<LEAVES> {
    fn route(&self) -> u16 {
        self.route
    }

    fn state_at(&self, plan: &Plan, place: usize) -> NodeState {
        let is_in = |members: &[Members; LEAVES]| members[place / LEAF] & member(place) != 0;
        let (last, last_end) = self.departure.unwrap_or((u16::MAX, TurnEnd::Succeeded));
        let last = usize::from(last);
        if place >= usize::from(self.next) {
            NodeState::Unstarted
        } else if is_in(&self.lost) {
            NodeState::Lost
        } else if is_in(&self.pending) {
            NodeState::Pending { is_due: place > last }
        } else if plan.routes[usize::from(self.route)].skips(place) {
            NodeState::Skipped
        } else {
            NodeState::Ended(if place == last { last_end } else { TurnEnd::Succeeded })
        }
    }
}
