//! The rules of signals: how a wait ends, and what a sender is told.

use super::{Phase, Run};
use crate::graph::{Millis, NodeId};
use crate::interpreter::{Exit, Stop, World};
use crate::trace::{Fault, Seen, Sent};

impl Run<'_> {
    /// A value that was accepted came in time, and so beats the `timeout`. It also beats that of a
    /// rival, if the run has yet to notice it.
    pub(super) fn decide_signal(
        &mut self,
        world: &mut World<'_>,
        id: NodeId,
        since: Millis,
        until: Option<Millis>,
    ) -> bool {
        let (path, is_stopped) = (self.path.node(id), self.stop_for(id) > Stop::None);
        let exit = match until {
            _ if world.sent.contains(&path) => Exit::Value(Seen::Value(path)),
            Some(until) if until <= world.now && self.has_lost(world, id) => {
                if until > self.began {
                    // The run is being executed, and may hear of its timer first.
                    world.instant.note_race();
                }
                return false;
            }
            Some(until) if until <= world.now => Exit::Failed(Fault::TimedOut(id)),
            _ if is_stopped => Exit::Cancelled,
            _ => return false,
        };
        // The run goes on only when the journal has closed the signal.
        world.instant.note_news();
        if exit == Exit::Cancelled {
            self.passed_over.push(id);
        } else if is_stopped {
            world.instant.note_race();
        } else if [since, self.began].contains(&world.now) {
            world.instant.note_silent_step();
            world.instant.note_open_step();
        }
        self.end(world, id, exit);
        true
    }

    /// Whether a signal in the race of `id` has a value that the run is bound to take.
    fn has_lost(&self, world: &World<'_>, id: NodeId) -> bool {
        self.graph.race_of(id).any(|racer| {
            matches!(self.phases[racer], Phase::Awaiting { .. })
                && world.sent.contains(&self.path.node(racer))
        })
    }

    /// Whether `send` gives `Ok` for a signal that has no value yet, if the rules say.
    pub fn accepts(&mut self, world: &World<'_>, sent: &Sent) -> Option<bool> {
        let id = self.node_on(sent.signal);
        let has_lost = self.has_lost(world, id);
        let is_late = self.deadline.is_some_and(|deadline| deadline <= sent.at);
        let goes_on = self.stop_for(id) == Stop::None && !is_late;
        match &mut self.phases[id] {
            Phase::Settled => Some(false),
            Phase::Running(job) => {
                let inner = job.inner_runs().find(|inner| sent.signal.is_within(&inner.path))?;
                inner.accepts(world, sent).filter(|&accepts| !accepts || goes_on)
            }
            Phase::Awaiting { until: Some(until), .. } if *until <= sent.at => {
                (*until < sent.at).then_some(false)
            }
            _ if has_lost => Some(false),
            _ => goes_on.then_some(true),
        }
    }
}
