//! The straight path: what the scheduler would do while every node succeeds, worked out ahead.
//!
//! Nodes lie in the order in which they would start, so a run is one walk along them, much like
//! `join!` level by level. No rule is applied here: at the first step that the tables do not
//! cover, the run is handed over to the scheduler.

use std::ops::ControlFlow::{self, Break, Continue};
use std::task::Poll;

use super::cue::{Cue, Halt, LEAF, Members, member};
use super::scheduler::Scheduler;
use super::turn::{Step, Turn};
use super::wakers::{IDLE_POLLS, has_budget};

/// The nodes of one run, by place.
pub(crate) trait Path {
    /// Leaf by leaf.
    const LEVELS: &'static [Levels];

    /// Gives turns from `place` on.
    fn follow(&mut self, place: usize, cue: Cue, turn: &mut Turn<'_>) -> Halt;
}

/// Where the nodes of a leaf stand in their levels. The nodes of a level are all that is ready,
/// and all else waits for every one of them.
#[derive(Clone, Copy, Debug)]
pub struct Levels {
    /// Those that are the last of a level.
    pub ends: Members,
    /// Those that are in none, so that others could overtake them.
    pub outside: Members,
}

/// How far a run of so many leaves has come.
pub(super) struct Walk<const LEAVES: usize> {
    /// Where the next turns begin. All before it have started.
    next: u16,
    /// The node at `next`, if it alone is pending. It is then in no other field, and one cue both
    /// resumes it and starts what follows, as an `await` would.
    lone: Members,
    pending: [Members; LEAVES],
    /// The first leaf with a pending node, if there is one.
    waiting_from: Option<u16>,
    /// The place and step of the turn that left the path. The pending nodes after it are due.
    departure: Option<(u16, Step)>,
}

/// Either the poll goes on, or this is what it gives.
type Flow = ControlFlow<Poll<bool>>;

impl<const LEAVES: usize> Walk<LEAVES> {
    pub const NEW: Self =
        Self { next: 0, lone: 0, pending: [0; LEAVES], waiting_from: None, departure: None };

    /// Gives turns until all that may run is pending. Ends with whether every node has succeeded.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn poll<P: Path>(&mut self, path: &mut P, turn: &mut Turn<'_>) -> Poll<bool> {
        let mut flow = self.resume(path, turn);
        loop {
            if let Break(poll) = flow {
                return poll;
            }
            let place = usize::from(self.next);
            let Some(&levels) = P::LEVELS.get(place / LEAF) else { return Poll::Ready(true) };
            let barriers = levels.ends | levels.outside;
            let stops = if self.waiting_from.is_some() { barriers } else { 0 };
            let halt = path.follow(place, Cue { due: self.lone, stops, barriers }, turn);
            flow = self.note(place / LEAF, levels, halt);
        }
    }

    /// Gives each pending node a turn, and goes on if all succeed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume(&mut self, path: &mut impl Path, turn: &mut Turn<'_>) -> Flow {
        let Some(first) = self.waiting_from else { return Continue(()) };
        let (end, mut idle) = (usize::from(self.next).div_ceil(LEAF), 0);
        for leaf in first.into()..end {
            let mut due = self.pending[leaf];
            while due != 0 {
                let place = leaf * LEAF + due.trailing_zeros() as usize;
                let halt = path.follow(place, Cue::only(due), turn);
                let turned = halt.turned(place);
                due ^= turned;
                self.pending[leaf] ^= turned ^ halt.pending;
                let is_last = due == 0 && leaf + 1 == end;
                match halt.step {
                    Step::Succeeded => {}
                    // Separate wakers and fairness are left to the scheduler.
                    Step::Pending if idle < IDLE_POLLS && (is_last || has_budget()) => idle += 1,
                    _ => return self.depart(leaf, halt),
                }
            }
        }
        if idle > 0 {
            return Break(Poll::Pending);
        }
        self.waiting_from = None;
        Continue(())
    }

    /// Takes note of the turns from the next place on.
    #[inline]
    fn note(&mut self, leaf: usize, levels: Levels, halt: Halt) -> Flow {
        let last = leaf * LEAF + usize::from(halt.last);
        let ends_level = levels.ends & member(last) != 0;
        if halt.pending == member(last) && ends_level && self.waiting_from.is_none() {
            (self.next, self.lone) = (last as u16, halt.pending);
            return Break(Poll::Pending);
        }
        (self.next, self.lone) = (last as u16 + 1, 0);
        if halt.pending != 0 {
            self.pending[leaf] |= halt.pending;
            self.waiting_from.get_or_insert(leaf as u16);
        }
        let may_be_overtaken = halt.pending & levels.outside != 0;
        if may_be_overtaken || !matches!(halt.step, Step::Succeeded | Step::Pending) {
            self.depart(leaf, halt)
        } else if ends_level && self.waiting_from.is_some() {
            Break(Poll::Pending)
        } else {
            Continue(())
        }
    }

    #[cold]
    #[inline]
    fn depart(&mut self, leaf: usize, halt: Halt) -> Flow {
        self.departure = Some(((leaf * LEAF) as u16 + u16::from(halt.last), halt.step));
        Break(Poll::Ready(false))
    }

    /// Tells a new scheduler all that has happened, and returns whether anything has. `order` has
    /// the node at each place.
    pub fn hand_over(&self, order: &[u16], scheduler: &mut Scheduler<'_, '_>) -> bool {
        let Some((last, last_step)) = self.departure else { return false };
        for (place, &node) in (0..self.next).zip(order) {
            let is_pending = self.pending[usize::from(place) / LEAF] & member(place.into()) != 0;
            let step = if is_pending { Step::Pending } else { Step::Succeeded };
            scheduler.adopt(node.into(), if place == last { last_step } else { step });
            if is_pending && place > last {
                scheduler.owe_poll(node.into());
            }
        }
        true
    }
}
