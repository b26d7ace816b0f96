//! What a turn knows of the run's earlier calls. A run without a logbook has had none.

use super::Turn;
use crate::executor::logbook::Logbook;
use crate::executor::scope::Scope;
use crate::model::{Item, Segment};

impl Turn<'_> {
    pub(crate) fn scope_mut(&mut self) -> Option<&mut Scope> {
        self.scope.as_deref_mut()
    }

    #[inline]
    pub(crate) fn logbook(&self) -> Option<&Logbook> {
        self.scope.as_ref()?.logbook.as_ref()
    }

    #[inline]
    pub(crate) fn logbook_mut(&mut self) -> Option<&mut Logbook> {
        self.scope.as_mut()?.logbook.as_mut()
    }

    /// The scope of the run that this attempt is about to nest.
    pub(in crate::executor) fn enter_scope(&mut self) -> Option<Box<Scope>> {
        let segment = self.segment();
        Some(self.scope.as_mut()?.enter(self.node, segment))
    }

    /// `None` in a run that has no idempotency keys.
    pub(crate) fn idempotency_key(&self) -> Option<String> {
        Some(self.scope.as_ref()?.idempotency_key(self.node, self.segment()))
    }

    fn segment(&self) -> Segment {
        Segment::new(self.node_plan().name, self.item())
    }

    /// The node and the item, as the logbook takes them.
    pub(crate) fn subject(&self) -> (usize, Option<Item>) {
        (self.node, self.item())
    }

    /// Whether the node got past its `when` in an earlier call.
    #[inline]
    pub fn had_begun(&self) -> bool {
        self.logbook().is_some_and(|logbook| logbook.past.had_begun(self.node))
    }

    /// Whether this node or item has to start whatever the level.
    #[inline]
    pub(super) fn must_resume(&self) -> bool {
        self.logbook().is_some_and(|logbook| {
            // Work that panics as it starts would otherwise be started for ever.
            !self.has_panicked && logbook.must_resume(self.node, &self.item())
        })
    }

    /// How many items this `each` has to start whatever the level.
    #[inline]
    pub(crate) fn items_to_resume(&self) -> usize {
        self.logbook().map_or(0, |logbook| logbook.items_to_resume(self.node))
    }

    /// Whether the recorded failure of an item is going to fail this `each`.
    #[inline]
    pub(crate) fn has_failed_item(&self) -> bool {
        self.logbook().is_some_and(|logbook| logbook.past.failed_item(self.node).is_some())
    }

    /// Whether the outcome of this item is recorded, so that the item will not run.
    #[inline]
    pub(crate) fn is_recorded(&self) -> bool {
        self.logbook()
            .is_some_and(|logbook| logbook.past.sequence(self.node, &self.item()).is_some())
    }

    /// Whether the run nested in this node or item was aborted in an earlier call.
    #[inline]
    pub(crate) fn was_aborted(&self) -> bool {
        self.logbook().is_some_and(|logbook| logbook.past.was_aborted(self.node, &self.item()))
    }
}
