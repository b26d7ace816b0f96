//! What stops a run, and whether it has succeeded once its ordinary nodes have ended.

use super::Run;
use crate::graph::{Millis, NodeId};
use crate::interpreter::{Stop, World};
use crate::path::Path;
use crate::trace::{Fault, Seen};

impl Run<'_> {
    pub(super) fn stops(&self) -> impl Iterator<Item = (Millis, Stop, Fault)> + use<> {
        let option =
            |after: Option<Millis>, stop| Some((self.began + after?, stop, Fault::Cancelled));
        let stops = [
            option(self.settings.cancel_at, Stop::Abort),
            option(self.settings.drain_at, Stop::Drain),
            self.deadline.map(|deadline| (deadline, Stop::Abort, Fault::RunTimedOut)),
        ];
        stops.into_iter().flatten()
    }

    /// A stop from outside comes before all else that is due in its instant.
    pub(super) fn hear_stops(&mut self, world: &mut World<'_>, outer: Stop) {
        if outer > self.stop && !self.only_finally_is_left() {
            self.note_what_is_left();
            self.was_told_first |= self.stop == Stop::None;
            self.stop = outer;
        }
        for (time, stop, fault) in self.stops() {
            // A nested run that has been aborted from outside can still time out.
            let is_new = stop > self.stop || self.own_stop.is_none();
            if time <= world.now && is_new && !self.only_finally_is_left() {
                // A nested run looks at its timer only when its turn comes.
                if self.graph.is_nested {
                    world.instant.loosen();
                }
                if world.call > 0 && time <= self.began {
                    self.note_stop_between_calls(world, stop);
                }
                self.note_what_is_left();
                self.stop_run(world, stop, Seen::Error(fault));
            }
        }
    }

    fn note_stop_between_calls(&self, world: &mut World<'_>, stop: Stop) {
        // This call may be dropped before it has heard of the stop.
        world.instant.note_news();
        // No rule says whether an interrupted node counts as running, or which of two stops is first.
        let has_rival = self.stops().filter(|stop| stop.0 <= self.began).count() > 1;
        if has_rival || stop == Stop::Drain && self.jobs().next().is_some() {
            world.instant.note_race();
        }
    }

    /// Comes before a cancellation or a timeout takes effect.
    fn note_what_is_left(&mut self) {
        if self.stop == Stop::None {
            let is_left = |&id: &NodeId| !self.graph.nodes[id].finally && !self.is_settled(id);
            self.saga.left = Some((0..self.phases.len()).filter(is_left).collect());
        }
    }

    pub(super) fn stop_run(&mut self, world: &mut World<'_>, stop: Stop, result: Seen) {
        world.instant.note_stop();
        self.stop = self.stop.max(stop);
        self.own_stop.get_or_insert(result);
    }

    pub(super) fn unwind(&mut self, world: &mut World<'_>, path: Path) {
        world.instant.note_stop();
        self.panic.get_or_insert(path);
        self.stop = Stop::Abort;
    }

    /// Decides whether the run has succeeded, once its ordinary nodes have ended.
    pub(super) fn close(&mut self) {
        if self.saga.is_undoing.is_some() || !self.only_finally_is_left() {
            return;
        }
        if self.saga.is_stop_too_late(&self.outcomes) {
            (self.own_stop, self.was_told_first) = (None, false);
        }
        let was_aborted = self.stop == Stop::Abort && self.graph.is_saga();
        self.was_told_first &= was_aborted || self.outcomes.has_cancelled_node();
        let is_stopped = self.panic.is_some() || self.was_told_first || self.own_stop.is_some();
        self.saga.is_undoing = Some(is_stopped || self.outcomes.ordinary_failure().is_some());
    }

    /// Whether a `finally` node, an undo or an alert has only its edges left to wait for.
    pub(super) fn has_its_turn(&self, id: NodeId) -> bool {
        let mut others = 0..self.phases.len();
        self.saga.is_undoing.is_some()
            && others.all(|other| self.is_settled(other) || !self.graph.closes_after(id, other))
    }
}
