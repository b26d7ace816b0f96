//! What a scheduler tells of the nodes that settle, and of the run that is over.

use std::panic::resume_unwind;

use super::Scheduler;
use crate::executor::ending::{Details, Ending};
use crate::executor::turn::Notes;
use crate::model::{Cause, NodeRef, Status, Stop};
use crate::observe::Event;

impl Scheduler<'_, '_> {
    /// [`Self::tell_settled`] for a success, which has recorded itself.
    #[inline]
    pub(super) fn tell_succeeded(&mut self, number: usize, attempts: u32) {
        if let Some(controls) = &mut self.controls {
            let node = NodeRef { plan: self.ledger.plan(), number };
            controls.observers.emit_plain(node, attempts, Some(Status::Succeeded));
        }
    }

    /// Tells the logbook and the observers that `node` has settled, with any other parts of its pipeline.
    pub(super) fn tell_settled(
        &mut self,
        node: usize,
        attempts: u32,
        mut notes: Option<Box<Notes>>,
    ) {
        let (Some(controls), plan) = (&mut self.controls, self.ledger.plan()) else { return };
        for node in plan.unit_of(node) {
            let end = self.ledger.end_of(node);
            if let Some(logbook) = controls.logbook() {
                logbook.record_status(node, end);
            }
            if let Some(watch) = controls.observers.as_watch() {
                let cause = Cause::of(plan, |node| self.ledger.end_of(node), node);
                let notes = notes.take_if(|_| end.status == Status::Failed);
                let (message, origin) = notes.map(|it| (it.message, it.path)).unwrap_or_default();
                let event = Event::settled(plan, node, (end.status, cause), attempts, message);
                watch.emit(Event { origin, ..event });
            }
        }
    }

    #[inline]
    pub(super) fn ending(&mut self) -> Ending {
        let ending =
            if self.ledger.is_eventful() { self.eventful_ending() } else { Ending::default() };
        let Some(controls) = &mut self.controls else { return ending };
        let timeline = controls.observers.end(false);
        if timeline.is_none() && controls.tallies.is_empty() {
            return ending;
        }
        let tallies = std::mem::take(&mut controls.tallies);
        let details = Details { timeline, tallies, ..Details::new(self.ledger.ends()) };
        Ending { details: Some(Box::new(details)), ..ending }
    }

    #[cold]
    fn eventful_ending(&mut self) -> Ending {
        if let Some(parent) = self.controls.as_ref().and_then(|it| it.parent.as_ref()) {
            parent.set_aftermath(self.ledger.aftermath());
            self.forget_spent_steps();
        }
        if let Some(payload) = self.panic.take() {
            resume_unwind(payload);
        }
        let details = (!self.is_unreported).then(|| Box::new(Details::new(self.ledger.ends())));
        let stop = self.ledger.verdict(self.is_nested);
        if let (Some(controls), Some(stop)) = (&mut self.controls, &stop) {
            controls.pass_out_own_errors(stop);
        }
        let has_failed = matches!(stop, Some(Stop::Failed(_)));
        let parent = self.controls.as_ref().filter(|_| has_failed).and_then(|it| it.parent.clone());
        Ending { stop, details, parent }
    }
}
