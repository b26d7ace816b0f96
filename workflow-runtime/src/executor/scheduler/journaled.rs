//! The scheduler's part in a run with a journal: replaying it, and recording how it stops.

use std::any::Any;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Waker;

use super::{Scheduler, lend};
use crate::executor::{Nodes, Signal, Stop, Turn};
use crate::journal::Log;
use crate::options::Controls;
use crate::report::Status;

#[inline]
fn log<'a>(controls: &'a mut Option<Box<Controls<'_>>>) -> Option<&'a mut Log> {
    controls.as_mut()?.scope.as_mut()?.log.as_mut()
}

impl Scheduler<'_, '_> {
    /// In the first poll, settles all that is recorded before anything new can start or stop it.
    #[inline]
    pub(super) fn resume(&mut self, nodes: &mut dyn Nodes, waker: &Waker) {
        if log(&mut self.controls).is_some_and(|log| mem::take(&mut log.needs_replay)) {
            self.replay(nodes, waker);
        }
    }

    #[cold]
    fn replay(&mut self, nodes: &mut dyn Nodes, waker: &Waker) {
        let Some(log) = log(&mut self.controls) else { return };
        self.panic = log.recorded_panic().map(|message| Box::new(message) as _);
        if let Some((stop, signal)) = log.recorded_stop() {
            self.ledger.stop(stop, signal);
        }
        // In the order of the journal, not of the declaration, which may have changed since.
        let (mut recorded, mut fresh) = (BinaryHeap::new(), Vec::new());
        loop {
            self.sort_ready(&mut recorded, &mut fresh);
            if let Some(Reverse((_, node))) = recorded.pop() {
                self.replay_node(node, nodes, waker);
            } else if self.ledger.may_close() {
                self.ledger.close();
            } else {
                break;
            }
        }
        fresh.into_iter().for_each(|node| self.ledger.ready.insert(node));
        self.check_stop();
    }

    /// Empties the set of ready nodes: settles those that are not to run, and sorts out the rest.
    fn sort_ready(
        &mut self,
        recorded: &mut BinaryHeap<Reverse<(i64, usize)>>,
        fresh: &mut Vec<usize>,
    ) {
        self.heed_journal();
        while let (Some(node), Some(log)) = (self.ledger.ready.first(), log(&mut self.controls)) {
            self.ledger.ready.remove(node);
            let (sequence, was_interrupted) = (log.sequence(node, None), log.was_interrupted(node));
            // What came before the stop is not held back by it.
            let signal = self.ledger.signal;
            if sequence.is_some() || was_interrupted {
                self.ledger.signal = Signal::Go;
            }
            let is_to_run = self.ledger.decide(node);
            self.ledger.signal = signal;
            match sequence {
                _ if !is_to_run => self.tell_settled(node, 0, None),
                Some(sequence) => recorded.push(Reverse((sequence, node))),
                None if was_interrupted => log.restarts.push_back(node),
                None => fresh.push(node),
            }
        }
    }

    /// A turn in which the node does not start: it takes no slot, and ends at once.
    fn replay_node(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) {
        let mut turn = Turn::new(self.ledger.plan, node, waker);
        turn.entries = self.ledger.entries;
        lend(&mut self.controls, &mut turn);
        let polled = catch_unwind(AssertUnwindSafe(|| nodes.step(&mut turn)));
        let message = turn.message;
        let step = polled.unwrap_or_else(|payload| self.recover(node, nodes, waker, payload));
        self.ledger.settle(node, step);
        self.tell_settled(node, 0, message);
    }

    /// A change to the graph can leave a recorded stop without the failure that it names.
    fn check_stop(&mut self) {
        if let (Some(Stop::Failed(node)), Some(log)) = (&self.ledger.stop, log(&mut self.controls))
            && self.ledger.entries[*node].status() != Status::Failed
        {
            log.lost_failure(*node);
            self.ledger.stop = Some(Stop::Cancelled);
        }
    }

    /// Starts the next node that a suspension interrupted, whatever the signal, if there is room.
    #[inline]
    pub(super) fn restart_next(&mut self, nodes: &mut dyn Nodes, waker: &Waker) -> bool {
        let Some(log) = log(&mut self.controls).filter(|_| self.free_slots > 0) else {
            return false;
        };
        let Some(node) = log.restarts.pop_front() else { return false };
        let mut turn = Turn::new(self.ledger.plan, node, waker);
        turn.slot = super::Slot::Free;
        lend(&mut self.controls, &mut turn);
        turn.claim_slot();
        self.adopt(node, crate::executor::Step::Pending);
        self.step(node, nodes, waker);
        true
    }

    /// Records a stop as soon as it is made, and halts a run that may record nothing more.
    #[inline]
    pub(super) fn heed_journal(&mut self) {
        let Some(log) = log(&mut self.controls) else { return };
        let ledger = &mut self.ledger;
        let is_suspended = log.is_suspended();
        if is_suspended || log.has_ended {
            // Once only `finally` nodes are left there is no stop, but a drain starts no more.
            ledger.is_troubled = true;
            ledger.signal = ledger.signal.max(Signal::Drain);
            if is_suspended {
                ledger.stop(Stop::Cancelled, Signal::Abort);
            }
        } else if let Some(stop) = ledger.stop.as_ref().filter(|_| ledger.signal > log.signal) {
            let has_started =
                |&node: &usize| self.running.contains(node) && ledger.entries[node].holds_slot;
            log.record_stop(stop, ledger.signal, (0..ledger.entries.len()).filter(has_started));
        }
    }

    /// Follows every node that settles.
    #[inline]
    pub(super) fn note_settled(&mut self, node: usize) {
        self.heed_journal();
        if let Some(log) = log(&mut self.controls) {
            log.note_settled(node, &self.ledger.entries[node]);
        }
    }

    pub(super) fn note_panic(&mut self, payload: &(dyn Any + Send)) {
        if let Some(log) = log(&mut self.controls) {
            log.note_panic(payload);
        }
    }
}
