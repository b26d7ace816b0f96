//! How turns are asked of a leaf: up to sixteen nodes that lie side by side.

use crate::model::TurnEnd;

/// How many nodes a leaf has.
pub(crate) const LEAF: usize = Members::BITS as usize;

/// Some of the nodes of a leaf, a bit for each. The lowest bit is the leaf's first node.
pub type Members = u16;

/// The bit of the node at `place`.
#[inline]
pub(crate) fn member(place: usize) -> Members {
    1 << (place % LEAF)
}

/// Asks for turns at one place after another: first to resume nodes, and then to start nodes.
///
/// The turns end at the end of the leaf, and at any turn that is neither a success nor a start that
/// stays pending.
#[derive(Clone, Copy)]
pub struct LeafRequest {
    /// The pending nodes. They are resumed from the first place on, up to the first gap among them.
    pub(crate) due: Members,
    /// The nodes after which no other node is started.
    pub(crate) last_starts: Members,
    /// What `last_starts` becomes once a node that was started is pending.
    pub(crate) last_if_pending: Members,
}

impl LeafRequest {
    /// Resumes the nodes that are `due`. If none is, starts only the node at the first place.
    #[inline]
    pub(crate) fn only(due: Members) -> Self {
        Self { due, last_starts: Members::MAX, last_if_pending: Members::MAX }
    }
}

/// What came of a [`LeafRequest`].
#[derive(Clone, Copy)]
pub struct LeafResult {
    /// The member that had the last turn, from 0 to 15.
    pub(crate) last: u8,
    /// How that turn ended.
    pub(crate) end: TurnEnd,
    /// The nodes that had a turn and are pending.
    pub(crate) pending: Members,
}

impl LeafResult {
    /// As if the node at `place` alone had had a turn, and had succeeded.
    #[inline]
    pub(crate) fn success_at(place: usize) -> Self {
        Self { last: (place % LEAF) as u8, end: TurnEnd::Succeeded, pending: 0 }
    }

    /// The place of the last turn, if this is the result of `leaf`.
    #[inline]
    pub(crate) fn last_place(self, leaf: usize) -> u16 {
        (leaf * LEAF) as u16 + u16::from(self.last)
    }

    /// The nodes that had a turn, if the first was at `place`: from 2 to 4 that is `0b11100`.
    #[inline]
    pub(crate) fn turned(self, place: usize) -> Members {
        Members::MAX << (place % LEAF) & Members::MAX >> (LEAF - 1 - usize::from(self.last))
    }

    /// Whether the turns got to the end of the leaf, and all succeeded.
    #[inline]
    pub(crate) fn is_clear(self) -> bool {
        usize::from(self.last) == LEAF - 1 && self.end == TurnEnd::Succeeded && self.pending == 0
    }
}

/// A leaf's way from a [`LeafRequest`] to its [`LeafResult`].
///
/// The decisions are made here, so that a debug build compiles them once and not for every node.
pub(crate) struct LeafCursor {
    request: LeafRequest,
    /// The member whose turn it is.
    pub next: u8,
    pub result: LeafResult,
}

impl LeafCursor {
    #[inline]
    pub fn new(place: usize, request: LeafRequest) -> Self {
        let result = LeafResult::success_at(place);
        Self { request, next: result.last, result }
    }

    /// Records the turn of a member that was due, and tells whether no other is to be resumed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ends_resumes(&mut self, last: u8, end: TurnEnd) -> bool {
        self.next = last + 1;
        // The shift brings this member's bit to `0b01`, and its neighbour's to `0b10`.
        if end == TurnEnd::Succeeded && self.request.due >> last & 0b10 != 0 {
            return false;
        }
        unlikely();
        (self.result.last, self.result.end) = (last, end);
        true
    }

    /// Whether no start follows the last member that was resumed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ends_before_starts(&mut self) -> bool {
        let LeafResult { last, end, .. } = self.result;
        if end == TurnEnd::Succeeded && !self.is_last_start(last) {
            return false;
        }
        self.result.pending = Members::from(end == TurnEnd::Pending) << last;
        true
    }

    /// Records the first turn of a member, and tells whether no other is to be started.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn ends_starts(&mut self, last: u8, end: TurnEnd) -> bool {
        if end != TurnEnd::Succeeded {
            unlikely();
            if end != TurnEnd::Pending {
                (self.result.last, self.result.end) = (last, end);
                return true;
            }
            self.result.pending |= 1 << last;
            self.request.last_starts = self.request.last_if_pending;
        }
        self.next = last + 1;
        if self.is_last_start(last) {
            unlikely();
            (self.result.last, self.result.end) = (last, end);
            return true;
        }
        false
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is_last_start(&self, last: u8) -> bool {
        usize::from(last) == LEAF - 1 || self.request.last_starts & 1 << last != 0
    }
}

/// Marks a branch as rare. The code of nodes that go on then lies in one line, which the processor
/// can fetch ahead.
#[cold]
#[inline]
fn unlikely() {}
