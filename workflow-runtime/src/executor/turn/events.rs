//! What a turn tells the run's observers.

use super::Turn;
use crate::model::Status;
use crate::observe::{Event, EventKind, takes_warnings, warn};

impl Turn<'_> {
    #[inline]
    pub(crate) fn is_watched(&self) -> bool {
        self.watch.is_some()
    }

    /// Whether anyone hears of a failure: an observer, or a subscriber that takes warnings.
    #[inline]
    pub(crate) fn tells_failures(&self) -> bool {
        self.is_watched() || self.warns && takes_warnings()
    }

    /// [`Self::emit`] for what may be a failure or a retry.
    #[inline]
    pub(crate) fn emit_or_warn(&mut self, kind: EventKind, complete: impl FnOnce(&mut Event<'_>)) {
        if self.tells_failures() {
            self.emit_watched(kind, complete);
        }
    }

    /// Logs that `node` has failed. Observers hear of that from the scheduler, once the node settles.
    #[cold]
    pub(crate) fn warn_of_failure(&self, node: usize, origin: &str) {
        if self.warns && takes_warnings() {
            let (end, message) = ((Status::Failed, None), self.notes.message().cloned());
            let event = Event::settled(self.plan, node, end, self.attempt, message);
            warn(&Event { origin: Some(origin.into()), ..event });
        }
    }

    /// Tells the observers about this node or item; `complete` fills in what depends on the kind.
    #[inline]
    pub(crate) fn emit(&mut self, kind: EventKind, complete: impl FnOnce(&mut Event<'_>)) {
        if self.is_watched() {
            self.emit_watched(kind, complete);
        }
    }

    #[inline(never)]
    fn emit_watched(&mut self, kind: EventKind, complete: impl FnOnce(&mut Event<'_>)) {
        let mut event = Event::new(self.plan, self.node, kind);
        (event.subject.item, event.index) = (self.item(), self.index);
        (event.attempt, event.message) = (self.attempt, self.take_message());
        complete(&mut event);
        if self.warns {
            warn(&event);
        }
        self.send(event);
    }

    /// Passes on an event of the run that is nested in this node or item.
    pub(in crate::executor) fn emit_nested(&mut self, event: Event<'static>) {
        self.send(event.nested_in(self.own_segment()));
    }

    #[inline]
    fn send(&mut self, event: Event<'static>) {
        if let Some(watch) = &mut self.watch {
            watch.emit(event);
        }
    }

    /// Enters the span of this node or item, if the run is traced.
    #[cfg(feature = "tracing")]
    #[inline]
    pub(crate) fn enter_span(&mut self) -> Option<crate::observe::Entered> {
        self.watch.as_mut()?.enter(self.node, self.index)
    }
}
