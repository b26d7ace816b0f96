//! What joins the checkpoints of a source to the pipeline, and to a back end.

use std::sync::Arc;

use super::branch::Branch;
use super::marks::Epoch;
use crate::executor::Turn;

/// Where a back end keeps the cursor of the pipeline whose turn it is.
pub trait CursorStore<C> {
    /// Whether cursors are stored in this run at all.
    fn is_on(&self, turn: &Turn<'_>) -> bool;

    fn cloner(&self) -> fn(&C) -> C;

    /// The last cursor that was stored. `None` if that cannot be read, which has been reported.
    fn load(&mut self, turn: &mut Turn<'_>) -> Option<Option<C>>;

    fn store(&mut self, cursor: &C, turn: &mut Turn<'_>);
}

/// What a pipeline does about its source's checkpoints. `()` does nothing.
pub trait Cursor {
    /// Comes before the source starts. Gives the epoch for its items, if they need one, or `None` if
    /// the pipeline cannot start.
    fn open(&mut self, _: &mut Turn<'_>) -> Option<Option<Arc<Epoch>>> {
        Some(None)
    }

    /// Comes in each poll, before any body can use up the budget that a timer needs.
    #[inline]
    fn poll(&mut self, _: &impl Branch, _: &mut Turn<'_>) {}

    /// Comes after each poll, in which some item `has_moved` or none has.
    #[inline]
    fn note_progress(&mut self, _: &impl Branch, _: &mut Turn<'_>, _has_moved: bool) {}

    /// Stores the last checkpoint that is safe, unless it is stored.
    fn save(&mut self, _: &impl Branch, _: &mut Turn<'_>) {}
}

impl Cursor for () {}
