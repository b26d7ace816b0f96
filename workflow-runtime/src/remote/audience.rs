//! The caller's observers of a run that executes elsewhere.

use std::mem;
use std::time::Duration;

use crate::model::{Item, NodeRef, Segment};
use crate::observe::{Event, Observers};
use crate::options::Options;
use crate::plan::Plan;
use crate::report::Report;

/// An event that a back end has found by replaying a run.
pub struct PastEvent(Event<'static>);

impl PastEvent {
    pub fn of(event: &Event<'_>) -> Self {
        Self(event.detach())
    }

    /// The same event, as the run of `plan` sees it whose `node` or `item` nests the event's run.
    #[must_use]
    pub fn nested_in(self, plan: &'static Plan, node: usize, item: Option<Item>) -> Self {
        Self(self.0.nested_in(Segment { node: NodeRef { plan, number: node }, item }))
    }
}

/// What `on_event`, `progress` and `timed` have asked for.
pub struct Audience<'a>(Observers<'a>);

impl<'a> Audience<'a> {
    /// Takes the observers out of `options`, if it has any.
    pub fn take(options: &mut Options<'a>) -> Option<Self> {
        let mut observers = mem::take(&mut options.controls().observers);
        observers.begin();
        observers.as_watch().is_some().then_some(Self(observers))
    }

    /// `time` counts from the start of the run.
    pub fn tell(&mut self, event: PastEvent, time: Duration) {
        self.0.emit_at(event.0, time);
    }

    /// Forgets the timings so far, since the run will be told again from its start.
    pub fn start_over(&mut self) {
        if let Some(recorder) = &mut self.0.recorder {
            **recorder = Default::default();
        }
    }

    /// Resumes an observer's panic. Gives `report` its timings if the whole run has been told, and
    /// so its length is known.
    pub fn finish<T, E>(mut self, report: &mut Report<T, E>, elapsed: Option<Duration>) {
        if let (Some(mut timeline), Some(elapsed), Some(details)) =
            (self.0.end(false), elapsed, &mut report.details)
        {
            timeline.elapsed = elapsed;
            details.timeline = Some(timeline);
        }
    }
}
