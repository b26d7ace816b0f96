//! The straight path: what the scheduler would do while every node succeeds, worked out ahead.
//!
//! Nodes lie in the order in which they would start, so a run is one walk along them, much like
//! `join!` wave by wave. No rule is applied here: at the first turn that the tables do not
//! cover, the run is handed over to the scheduler.

mod decisions;

use std::ops::ControlFlow::{self, Break, Continue};
use std::task::Poll;

use super::leaf::{LEAF, LeafRequest, LeafResult, Members, member};
use super::scheduler::Scheduler;
use super::turn::{Decision, Turn};
use super::wakers::{IDLE_POLLS, has_budget};
use crate::model::TurnEnd;
use crate::plan::{Plan, Route, Waves};

/// The nodes of one run, by place.
pub(crate) trait Leaves {
    /// [`Plan::routes`] as a constant, for the optimiser.
    const ROUTES: &'static [Route];

    /// Whether there is a match or a race. Without one, none of the code for them is left.
    const DECIDES: bool = decisions::are_among(Self::ROUTES);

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

    /// Tells a new scheduler all that has happened, and returns whether anything has.
    pub fn hand_over(&self, plan: &Plan, scheduler: &mut Scheduler<'_, '_>) -> bool {
        let Some((last, last_end)) = self.departure else { return false };
        let mut arms = decisions::arms_to(plan.routes, self.route);
        for (place, &node) in (0..self.next).zip(plan.order) {
            let (node, leaf, member) =
                (node.into(), usize::from(place) / LEAF, member(place.into()));
            let is_skipped = plan.routes[usize::from(self.route)].waves[leaf].skipped & member != 0;
            let has_lost = self.lost[leaf] & member != 0;
            if is_skipped || has_lost {
                scheduler.adopt_left_out(node, has_lost);
                continue;
            }
            let arm = arms.pop_if(|_| plan.nodes[node].is_match());
            scheduler.apply(node, arm.map(Decision::Arm));
            let is_pending = self.pending[leaf] & member != 0;
            let end = if is_pending { TurnEnd::Pending } else { TurnEnd::Succeeded };
            scheduler.adopt(node, if place == last { last_end } else { end });
            if is_pending && place > last {
                scheduler.owe_poll(node);
            }
        }
        true
    }
}
