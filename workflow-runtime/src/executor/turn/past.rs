//! What a turn knows of the run's earlier calls. A run without a logbook has had none.

use std::task::Poll;
use std::time::Duration;

use super::Turn;
use crate::backend::{Booking, Ticket};
use crate::executor::logbook::Logbook;
use crate::executor::scope::Scope;
use crate::model::Item;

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
        self.note_attempt();
        let part = self.subject();
        Some(self.scope.as_mut()?.enter(self.plan, part))
    }

    /// Tells the logbook, if there is one, that this attempt begins.
    pub(crate) fn note_attempt(&mut self) {
        let (subject, number) = (self.subject(), self.attempt);
        if let Some(logbook) = self.logbook_mut() {
            logbook.note_attempt(subject, number);
        }
    }

    pub(crate) fn unrecorded_scope(&self) -> Option<Box<Scope>> {
        Some(self.scope.as_ref()?.unrecorded())
    }

    /// The id of the run, if it is recorded.
    pub(crate) fn run_id(&self) -> Option<&str> {
        self.scope.as_ref()?.run_id()
    }

    /// `None` in a run that has no idempotency keys.
    pub(crate) fn idempotency_key(&self) -> Option<String> {
        Some(self.scope.as_ref()?.idempotency_key(self.plan, self.subject()))
    }

    /// The key of the step that this node undoes or tears down.
    pub(crate) fn step_key(&self) -> Option<String> {
        self.scope.as_ref()?.step_key(self.plan, &self.subject())
    }

    /// Notes the success of this node or item, if that is the undoing of a step or of its item.
    pub(crate) fn spend_keys(&self) {
        let attributes = self.node_plan().attributes;
        let is_whole_undoing = self.index.is_some() == attributes.undoes_items;
        if let Some(scope) = self.scope.as_ref().filter(|_| is_whole_undoing) {
            scope.spend_keys(self.plan, &self.subject());
        }
    }

    /// Notes that an attempt of a step or a commit begins. Gives the ticket that its body waits for.
    pub(crate) fn begin_step(&self) -> Option<Ticket> {
        let scope = self.scope.as_ref().filter(|_| !self.is_mending())?;
        scope.renew_keys(self.plan, &self.subject());
        Some(scope.logbook.as_ref()?.record_start(self.subject()))
    }

    /// Whether the change with this ticket is committed, once that is known.
    pub(crate) fn poll_commit(&self, ticket: Ticket) -> Poll<bool> {
        self.logbook().map_or(Poll::Ready(true), |it| it.memory().poll_commit(ticket, self.waker))
    }

    /// Books a wait that ends after `delay`, if the run is recorded.
    #[inline]
    pub(crate) fn book_wait(&self, delay: Duration) -> Option<Booking> {
        Some(self.logbook()?.book_wait(delay))
    }

    /// What is left of the `limit` of an attempt that nests a run, with its booking, if that attempt
    /// may leave memory and so span several calls.
    #[inline]
    pub(crate) fn book_limit(&self, limit: Duration) -> Option<(Duration, Box<Booking>)> {
        let nests = self.node_plan().attributes.nests;
        let logbook = self.logbook().filter(|it| nests && it.memory().may_evict())?;
        let start = logbook.past.nested_start(self.node, &self.item());
        let left = start.map_or(limit, |start| start.after(limit).since(logbook.memory().now()));
        Some((left, Box::new(logbook.book_wait(left))))
    }

    #[inline]
    pub(crate) fn is_interrupted(&self) -> bool {
        self.logbook().is_some_and(Logbook::is_interrupted)
    }

    /// Whether this node or item has ended, and has its turns only for an undo that is nested in it.
    #[inline]
    pub(crate) fn is_mending(&self) -> bool {
        let item = || Item::split_round(self.item().as_ref()).0.cloned();
        self.logbook().is_some_and(|logbook| logbook.is_mending(self.node, &item()))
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

    /// Of the failed items of a node, the earliest with the lowest rank gives the node's failure. A
    /// resume meets them by position, so there the records tell which was the first in time.
    pub(crate) fn failure_rank(&self) -> usize {
        match self.index {
            Some(index) if self.node_plan().attributes.finishes_all => index,
            _ => (self.logbook())
                .is_some_and(|it| it.past.has_earlier_failure(self.node, self.item().as_ref()))
                .into(),
        }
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
