//! How turns are asked of a leaf: up to sixteen nodes that lie side by side.

use super::turn::Step;

/// How many nodes a leaf has.
pub(crate) const LEAF: usize = Members::BITS as usize;

/// Some of the nodes of a leaf, a bit for each.
pub type Members = u16;

/// The bit of the node at `place`.
#[inline]
pub(crate) fn member(place: usize) -> Members {
    1 << (place % LEAF)
}

/// Asks for turns at one place after another, to the end of their leaf at most. They end at any
/// step that is neither a success nor the `Pending` of a start.
#[derive(Clone, Copy)]
pub struct Cue {
    /// Those to resume, for as long as they are next to each other. Starts follow.
    pub(crate) due: Members,
    /// Those after which nothing is started.
    pub(crate) stops: Members,
    /// What `stops` becomes once a node is pending.
    pub(crate) barriers: Members,
}

impl Cue {
    /// Asks for no starts but one at the first place, if nothing is `due`.
    #[inline]
    pub(crate) fn only(due: Members) -> Self {
        Self { due, stops: Members::MAX, barriers: Members::MAX }
    }
}

/// What came of a [`Cue`].
#[derive(Clone, Copy)]
pub struct Halt {
    /// Which member had the last turn.
    pub(crate) last: u8,
    pub(crate) step: Step,
    /// Those that had a turn and are pending.
    pub(crate) pending: Members,
}

impl Halt {
    /// Those that had a turn, if the first was at `place`.
    #[inline]
    pub(crate) fn turned(self, place: usize) -> Members {
        Members::MAX << (place % LEAF) & Members::MAX >> (LEAF - 1 - usize::from(self.last))
    }

    /// Whether the turns got to the end of the leaf, and all succeeded.
    #[inline]
    pub(crate) fn is_clear(self) -> bool {
        usize::from(self.last) == LEAF - 1 && self.step == Step::Succeeded && self.pending == 0
    }
}

/// A leaf's way from a [`Cue`] to its [`Halt`].
///
/// The decisions are made here, so that a debug build compiles them once and not for every node.
pub(crate) struct Round {
    cue: Cue,
    /// The member whose turn it is.
    pub next: u8,
    pub halt: Halt,
}

impl Round {
    #[inline]
    pub fn new(place: usize, cue: Cue) -> Self {
        let next = (place % LEAF) as u8;
        Self { cue, next, halt: Halt { last: next, step: Step::Succeeded, pending: 0 } }
    }

    /// Notes the turn of a member that was due, and tells whether it was the last such.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ends_resumes(&mut self, last: u8, step: Step) -> bool {
        self.next = last + 1;
        if step == Step::Succeeded && self.cue.due >> last & 2 != 0 {
            return false;
        }
        unlikely();
        (self.halt.last, self.halt.step) = (last, step);
        true
    }

    /// Whether no start follows the last member that was due.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ends_before_starts(&mut self) -> bool {
        let Halt { last, step, .. } = self.halt;
        if step == Step::Succeeded && !self.stops_after(last) {
            return false;
        }
        self.halt.pending = Members::from(step == Step::Pending) << last;
        true
    }

    /// Notes a member's start, and tells whether it was the last.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ends_starts(&mut self, last: u8, step: Step) -> bool {
        if step != Step::Succeeded {
            unlikely();
            if step != Step::Pending {
                (self.halt.last, self.halt.step) = (last, step);
                return true;
            }
            self.halt.pending |= 1 << last;
            self.cue.stops = self.cue.barriers;
        }
        self.next = last + 1;
        if self.stops_after(last) {
            unlikely();
            (self.halt.last, self.halt.step) = (last, step);
            return true;
        }
        false
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn stops_after(&self, last: u8) -> bool {
        usize::from(last) == LEAF - 1 || self.cue.stops & 1 << last != 0
    }
}

/// Keeps the code of nodes that go on in one line, which the processor can fetch ahead.
#[cold]
#[inline]
fn unlikely() {}
