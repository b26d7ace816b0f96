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
