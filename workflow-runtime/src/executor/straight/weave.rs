//! The weave: what the scheduler would do while every node succeeds, with a bit for each node.
//!
//! A poll makes two passes along the nodes, much like a `join!`: one resumes those that are pending, and
//! one starts those that wait for nothing more. The graph is a constant, so each node's test compiles
//! to an instruction or two. Unlike the walk, this lets branches overtake each other, and hears stops.

use std::ops::ControlFlow::{self, Break, Continue};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::task::{Poll, Waker};

use super::{Choices, Leaves, NodeState, Trail};
use crate::executor::controls::{Controls, Panic};
use crate::executor::triggers::Triggers;
use crate::executor::turn::{Decision, Turn};
use crate::executor::wakers::{IDLE_POLLS, has_budget};
use crate::model::{StopLevel, TurnEnd};
use crate::plan::{Links, PlaceSet, Plan};

/// How far a run has come.
pub(super) struct Weave {
    /// The nodes that have had a turn, or were left out.
    begun: PlaceSet,
    settled: PlaceSet,
    /// [`Pass::due`], once the scheduler has to take over.
    due: PlaceSet,
    /// The racers whose rival has won.
    lost: PlaceSet,
    /// The position in [`Plan::routes`].
    route: u16,
    /// The place of the node that has the turn.
    current: Option<u8>,
    /// How the turn of `current` ended, if that ended the weave.
    departure: Option<TurnEnd>,
}

/// One poll of a weave, which the leaves ask about each of their nodes.
pub struct Pass<'p, 'o> {
    weave: &'p mut Weave,
    triggers: Option<&'p mut Triggers<'o>>,
    /// Running nodes that are owed a turn.
    due: PlaceSet,
    /// How many nodes have been resumed in vain.
    idle: usize,
}

/// Why a pass ends early.
pub enum Cut {
    /// The scheduler has to take over.
    Departure,
    /// A race was won, and its losers are to be dropped before another node starts.
    Win,
}

/// Whether a pass goes on to the next node.
pub type PassFlow = ControlFlow<Cut>;

impl Trail for Weave {
    fn route(&self) -> u16 {
        self.route
    }

    fn state_at(&self, plan: &Plan, place: usize) -> NodeState {
        let is_in = |set: PlaceSet| set & bit(place) != 0;
        match self.departure.filter(|_| self.current == Some(place as u8)) {
            Some(end) => NodeState::Ended(end),
            None if !is_in(self.begun) => NodeState::Unstarted,
            None if !is_in(self.settled) => NodeState::Pending { is_due: is_in(self.due) },
            None => self.choices().state_at(plan, place),
        }
    }
}

impl Weave {
    pub const NEW: Self =
        Self { begun: 0, settled: 0, due: 0, lost: 0, route: 0, current: None, departure: None };

    /// Gives turns until all that may run is pending. Ends with whether the run is over.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn poll<P: Leaves>(
        &mut self,
        leaves: &mut P,
        controls: &mut Option<Box<Controls<'_>>>,
        waker: &Waker,
    ) -> Poll<bool> {
        let triggers = match controls {
            None => None,
            Some(controls) if self.has_begun() || controls.only_stop() => {
                Some(&mut controls.triggers)
            }
            Some(_) => return Poll::Ready(false),
        };
        let mut pass = Pass { due: self.running(), weave: self, triggers, idle: 0 };
        let give_turns = || pass.give_turns(leaves, &mut Turn::straight(P::plan(), waker));
        match catch_unwind(AssertUnwindSafe(give_turns)) {
            Ok(Continue(())) if pass.weave.settled == P::LINKS.all() => Poll::Ready(true),
            Ok(Continue(())) => {
                if let Some(triggers) = pass.open_triggers(P::LINKS) {
                    triggers.report_to(waker);
                }
                Poll::Pending
            }
            departure => {
                self.due = pass.due;
                if let Err(payload) = departure {
                    self.keep_panic(payload, controls);
                }
                Poll::Ready(false)
            }
        }
    }

    /// [`Self::poll`] for a graph whose runs mostly walk, and should not carry this code.
    #[inline(never)]
    pub fn poll_out_of_line<P: Leaves>(
        &mut self,
        leaves: &mut P,
        controls: &mut Option<Box<Controls<'_>>>,
        waker: &Waker,
    ) -> Poll<bool> {
        self.poll(leaves, controls, waker)
    }

    #[inline]
    pub fn choices(&self) -> Choices {
        Choices { route: self.route, lost: self.lost }
    }

    #[inline]
    pub fn has_begun(&self) -> bool {
        self.begun != 0
    }

    #[inline]
    fn running(&self) -> PlaceSet {
        self.begun & !self.settled
    }

    #[cold]
    fn keep_panic(&mut self, payload: Panic, controls: &mut Option<Box<Controls<'_>>>) {
        if self.current.is_none() {
            // It was a trigger's, which the scheduler does not catch either.
            resume_unwind(payload);
        }
        self.departure = Some(TurnEnd::Cancelled);
        controls.get_or_insert_default().panic = Some(payload);
    }

    /// Acts on the `decision` of the node at `place`.
    #[inline]
    fn obey(&mut self, plan: &Plan, place: usize, decision: Decision) {
        match decision {
            Decision::Arm(arm) => self.route = plan.routes[usize::from(self.route)].first_arm + arm,
            Decision::Win => {
                let racers = plan.nodes[usize::from(plan.order[place])].attributes.racers.iter();
                let places = racers.map(|&racer| bit(plan.nodes[usize::from(racer)].place.into()));
                let rivals = places.sum::<PlaceSet>() ^ bit(place);
                self.lost |= rivals;
                self.settled |= rivals & !self.begun;
                self.begun |= rivals;
            }
        }
    }
}

impl<'o> Pass<'_, 'o> {
    /// In the scheduler's order: stops, the nodes that may have been woken, losers, and starts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn give_turns<P: Leaves>(&mut self, leaves: &mut P, turn: &mut Turn<'_>) -> PassFlow {
        self.look_for_stop(P::LINKS, true)?;
        let settled = self.weave.settled;
        loop {
            if self.due != 0 {
                leaves.pass(false, self, turn)?;
                if self.weave.settled == settled {
                    return Continue(());
                }
            }
            let losers = if P::LINKS.decides { self.weave.running() & self.weave.lost } else { 0 };
            if losers != 0 {
                self.due = losers;
                continue;
            }
            match leaves.pass(true, self, turn) {
                Break(Cut::Win) if P::LINKS.decides => {}
                flow => return flow,
            }
        }
    }

    /// Whether the node at `place` has a turn now, in a pass that `starts` nodes or else resumes them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn begin_turn(
        &mut self,
        links: &Links,
        place: usize,
        starts: bool,
        turn: &mut Turn<'_>,
    ) -> bool {
        let (weave, awaited) = (&mut *self.weave, links.awaited[place]);
        if starts {
            if weave.begun & bit(place) != 0 || awaited & !weave.settled != 0 {
                return false;
            }
            weave.begun |= bit(place);
            if links.decides && turn.plan.routes[usize::from(weave.route)].skips(place) {
                weave.settled |= bit(place);
                return false;
            }
        } else {
            if self.due & bit(place) == 0 {
                return false;
            }
            self.due ^= bit(place);
        }
        if links.decides {
            turn.level =
                if weave.lost & bit(place) != 0 { StopLevel::Abort } else { StopLevel::Go };
        }
        weave.current = Some(place as u8);
        true
    }

    /// Takes in the `end` of the turn that [`Self::begin_turn`] gave.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn end_turn(
        &mut self,
        links: &Links,
        place: usize,
        starts: bool,
        end: TurnEnd,
        turn: &mut Turn<'_>,
    ) -> PassFlow {
        let has_lost = links.decides && turn.level.aborts();
        match end {
            TurnEnd::Succeeded => {}
            TurnEnd::Cancelled if has_lost => {}
            TurnEnd::Pending if starts => return Continue(()),
            TurnEnd::Pending => {
                self.idle += 1;
                // Separate wakers and fairness are left to the scheduler.
                let is_wasteful = links.awaited.len() > IDLE_POLLS && self.idle > IDLE_POLLS;
                let is_unfair = self.due != 0 && !has_budget();
                return if is_wasteful || is_unfair || has_lost {
                    Break(Cut::Departure)
                } else {
                    Continue(())
                };
            }
            _ => {
                self.weave.departure = Some(end);
                return Break(Cut::Departure);
            }
        }
        self.weave.settled |= bit(place);
        let decision = links.decides.then(|| turn.decision.take()).flatten();
        if let Some(decision) = decision {
            self.weave.obey(turn.plan, place, decision);
        }
        if self.triggers.is_some() {
            // The verdict must not hang on a wake that another thread has yet to send.
            let route = usize::from(self.weave.route);
            let skipped = if links.decides { turn.plan.routes[route].skipped() } else { 0 };
            let is_last = self.weave.settled | skipped | links.finally == links.all();
            self.look_for_stop(links, is_last)?;
        }
        if starts && matches!(decision, Some(Decision::Win)) {
            Break(Cut::Win)
        } else {
            Continue(())
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn look_for_stop(&mut self, links: &Links, must_look: bool) -> PassFlow {
        if self.open_triggers(links).is_some_and(|it| must_look || it.may_have_stop()) {
            self.weave.current = None;
            if self.triggers.as_mut().is_some_and(|triggers| triggers.has_stop()) {
                return Break(Cut::Departure);
            }
        }
        Continue(())
    }

    /// The triggers, unless the `finally` nodes have begun, so that no stop counts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open_triggers(&mut self, links: &Links) -> Option<&mut Triggers<'o>> {
        self.triggers.as_deref_mut().filter(|_| self.weave.begun & links.finally == 0)
    }
}

#[inline]
fn bit(place: usize) -> PlaceSet {
    1 << place
}
