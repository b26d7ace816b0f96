//! What a nested run leaves behind, besides its output.

use std::ops::BitOrAssign;

/// What has happened in a run, or in any run nested in it, that binds the runs around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aftermath {
    /// A `commit` node has succeeded, so no outer step that led to it is undone.
    pub has_commit: bool,
    /// An undo has failed, so the run gets no other attempt.
    pub has_failed_undo: bool,
}

impl Aftermath {
    pub const NONE: Self = Self { has_commit: false, has_failed_undo: false };
}

impl BitOrAssign for Aftermath {
    fn bitor_assign(&mut self, other: Self) {
        self.has_commit |= other.has_commit;
        self.has_failed_undo |= other.has_failed_undo;
    }
}
