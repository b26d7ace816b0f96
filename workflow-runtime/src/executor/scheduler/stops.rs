//! How a scheduler hears of stops and withdrawals, and passes them on to its nodes.

use std::task::Waker;

use super::{Nodes, Scheduler, logbook};
use crate::executor::slots::Slot;
use crate::model::{Stop, StopLevel};

impl Scheduler<'_, '_> {
    /// Takes the stops that are due from outside, and has any stop recorded.
    #[inline]
    pub(super) fn poll_stops(&mut self, waker: &Waker) {
        // This runs after every node, and most runs with options can neither stop nor record.
        if self.controls.as_ref().is_some_and(|it| it.may_stop() || it.scope.is_some()) {
            self.poll_outside(waker);
        }
    }

    #[inline(never)]
    fn poll_outside(&mut self, waker: &Waker) {
        let Some(controls) = &mut self.controls else { return };
        // No stop counts once the run is closing, but a suspension does.
        if controls.may_stop() && (!self.ledger.is_closing() || controls.logbook().is_some()) {
            let inherited = controls.parent.as_ref().map(|parent| parent.level(waker));
            if inherited == Some(StopLevel::Go) {
                self.ledger.go_on();
            }
            let mut next = inherited
                .filter(|&level| level > StopLevel::Go)
                .map(|level| (Stop::Cancelled, level));
            while let Some((stop, level)) =
                next.take().or_else(|| self.controls.as_mut()?.triggers.next_stop(waker))
            {
                if level.stops() { self.ledger.stop(stop, level) } else { self.suspend() }
            }
        }
        self.sync_logbook();
    }

    /// Records a stop as soon as it is made, and winds down a call that may start nothing more.
    #[inline]
    pub(super) fn sync_logbook(&mut self) {
        let Some(logbook) = logbook(&mut self.controls) else { return };
        if logbook.refuses_starts() {
            self.ledger.refuse_starts();
            if logbook.is_interrupted() {
                self.ledger.stop(Stop::Cancelled, StopLevel::Abort);
            }
        } else if let Some(stop) = self.ledger.first_stop() {
            let nodes = 0..self.ledger.plan().nodes.len();
            let running = nodes.filter(|&node| self.slots.of(node) == Slot::Held);
            logbook.record_stop(stop, self.ledger.level(), running, self.ledger.left_by_stop());
        }
    }

    /// Gives every running node a turn, in which it sees the new level.
    #[cold]
    pub(super) fn announce(&mut self, nodes: &mut dyn Nodes, waker: &Waker) {
        if std::mem::replace(&mut self.announced, self.ledger.level()) == StopLevel::Suspend {
            self.unpark();
        }
        let mut from = 0;
        while let Some(node) = self.running.first_from(from) {
            self.give_turn(node, nodes, waker);
            from = node + 1;
        }
    }

    /// Tells a node that it is withdrawn, or settles a node that has not begun.
    #[cold]
    pub(super) fn withdraw(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) {
        let has_task = self.running.contains(node)
            || self.queued.contains(node) && self.ledger.plan().nodes[node].claims_its_slot();
        self.queued.remove(node);
        if has_task {
            self.running.insert(node);
            self.give_turn(node, nodes, waker);
        } else if !logbook(&mut self.controls).is_some_and(|logbook| logbook.owes_turn(node)) {
            self.ledger.take_ready(node);
            self.ledger.decide(node, false);
            self.pass_over(node);
        }
    }
}
