//! The straight path: what the scheduler would do while every node succeeds, worked out ahead.
//!
//! Nodes lie in the order in which they would start, so a poll is one walk along them, much like
//! `join!` level by level. No rule is applied here: at the first step that the table does not
//! cover, the run is handed over to the scheduler.

use std::mem;
use std::ops::Range;

use super::scheduler::Scheduler;
use super::turn::{Step, Turn};
use super::wakers::{IDLE_POLLS, has_budget};
use crate::wiring::Wires;

/// One place in the order in which the scheduler would start nodes if each succeeded at once.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub node: u16,
    /// Where this place's level ends, or 0 if it is in none. The nodes up to there are all that is
    /// ready, and all else waits for every one of them.
    pub level_end: u16,
}

/// What a turn asks of a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cue {
    Start,
    Resume,
    Abort,
}

/// Says whose turn is next, as a workflow's groups pass their nodes in order.
pub struct Walk<'a> {
    pub(crate) place: usize,
    pub(crate) cue: Cue,
    /// No other node is pending, so after a success the next one starts.
    is_clear: bool,
    unstarted: usize,
    /// The places of pending nodes: first those that have had their turn in this poll, as far as
    /// `waiting`, then those that are `due`.
    pending: &'a mut [u16],
    waiting: usize,
    due: Range<usize>,
    /// The step that left the path, and its place.
    departure: Option<(usize, Step)>,
}

/// Past every group.
const NOWHERE: usize = usize::MAX;

/// Keeps the code of nodes that succeed at once in one line, which the processor can fetch ahead.
#[cold]
#[inline]
pub(crate) fn unlikely() {}

impl<'a> Walk<'a> {
    /// Takes room for every place.
    #[inline]
    pub(super) fn new(pending: &'a mut [u16]) -> Self {
        Self {
            place: 0,
            cue: Cue::Start,
            is_clear: true,
            unstarted: 0,
            pending,
            waiting: 0,
            due: 0..0,
            departure: None,
        }
    }

    /// One turn for the scheduler. It too is a walk, so that a node's code is compiled in once.
    #[inline]
    pub(crate) fn once(place: usize, cue: Cue, walk: impl FnOnce(&mut Walk<'_>) -> bool) -> Step {
        let mut single = Self { place, cue, is_clear: false, ..Self::new(&mut []) };
        walk(&mut single);
        single.departure.expect("every node has a place").1
    }

    /// Whether the next turn is at `place`. If so, `turn` becomes that node's.
    #[inline]
    pub(crate) fn enter<S: Wires>(&self, place: usize, turn: &mut Turn<'_>) -> bool {
        let is_next = place < S::STRIDES.len() && self.place == place;
        if is_next {
            turn.node = S::STRIDES[place].node.into();
        }
        is_next
    }

    /// Moves on from the turn at `place`, and says whether this poll has another.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn leave<S: Wires>(&mut self, place: usize, step: Step) -> bool {
        let level_end = S::STRIDES[place].level_end.into();
        match step {
            Step::Succeeded if self.is_clear => {
                (self.place, self.cue) = (place + 1, Cue::Start);
                true
            }
            // Nothing else is ready, so the walk stays where it is.
            Step::Pending if self.is_clear && level_end == place + 1 => {
                unlikely();
                self.cue = Cue::Resume;
                false
            }
            _ => {
                self.place = self.next(place, level_end, step);
                self.place != NOWHERE
            }
        }
    }

    #[cold]
    fn next(&mut self, place: usize, level_end: usize, step: Step) -> usize {
        let is_start = self.cue == Cue::Start;
        self.unstarted = self.unstarted.max(place + 1);
        match (step, self.pending.get_mut(self.waiting)) {
            (Step::Succeeded, Some(_)) => {}
            // Separate wakers and fairness are left to the scheduler.
            (Step::Pending, Some(entry))
                if is_start && level_end > 0
                    || !is_start
                        && self.waiting < IDLE_POLLS
                        && (self.due.is_empty() || has_budget()) =>
            {
                *entry = place as u16;
                (self.waiting, self.is_clear) = (self.waiting + 1, false);
            }
            _ => {
                self.departure = Some((place, step));
                return NOWHERE;
            }
        }
        if let Some(index) = self.due.next() {
            self.pending[index].into()
        } else if self.waiting == 0 {
            (self.cue, self.is_clear) = (Cue::Start, true);
            self.unstarted
        } else if self.unstarted < level_end {
            self.unstarted
        } else {
            NOWHERE
        }
    }

    /// Ends a poll that stopped short of the path's end, and says whether the run is still on it.
    #[inline]
    pub(super) fn pause(&mut self) -> bool {
        if self.place == NOWHERE && self.departure.is_none() {
            (self.place, self.cue) = (self.pending[0].into(), Cue::Resume);
            self.due = 1..mem::take(&mut self.waiting);
        }
        self.place != NOWHERE
    }

    /// Tells a new scheduler all that has happened. Gives whether a poll was broken off.
    pub(super) fn hand_over(&self, strides: &[Stride], scheduler: &mut Scheduler<'_, '_>) -> bool {
        let Some((last, last_step)) = self.departure else { return false };
        let due = &self.pending[self.due.clone()];
        let mut pending = self.pending[..self.waiting].iter().chain(due).peekable();
        for (place, stride) in strides[..self.unstarted].iter().enumerate() {
            let step = match pending.next_if_eq(&&(place as u16)) {
                Some(_) => Step::Pending,
                None if place == last => last_step,
                None => Step::Succeeded,
            };
            scheduler.adopt(stride.node.into(), step);
        }
        due.iter().for_each(|&place| scheduler.owe_poll(strides[usize::from(place)].node.into()));
        true
    }
}
