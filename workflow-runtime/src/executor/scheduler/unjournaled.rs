//! The hooks of `journaled`, for a build without the journal.

#![allow(clippy::unused_self, reason = "they are methods with the journal")]

use std::any::Any;
use std::task::Waker;

use super::{Nodes, Scheduler};

impl Scheduler<'_, '_> {
    pub(super) fn resume(&mut self, _: &mut dyn Nodes, _: &Waker) {}

    pub(super) fn restart_next(&mut self, _: &mut dyn Nodes, _: &Waker) -> bool {
        false
    }

    pub(super) fn heed_journal(&mut self) {}

    pub(super) fn note_settled(&mut self, _: usize) {}

    pub(super) fn note_panic(&mut self, _: &(dyn Any + Send)) {}
}
