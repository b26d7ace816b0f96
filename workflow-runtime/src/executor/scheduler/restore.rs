//! How a scheduler takes up a run that has a history.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Waker;

use super::{Nodes, Scheduler, lend, logbook};
use crate::executor::slots::Slot;
use crate::executor::turn::Turn;
use crate::model::{Aftermath, DurableErrorKind, Outcome, TurnEnd};

/// Ready nodes whose outcome is recorded, by the sequence of the record. That order counts, since
/// the order of the declaration may have changed.
type Replays = BinaryHeap<Reverse<(i64, usize)>>;

impl Scheduler<'_, '_> {
    /// Settles all that is recorded, before anything new can start or stop the run.
    #[cold]
    pub(super) fn restore(&mut self, nodes: &mut dyn Nodes, waker: &Waker) {
        let Some(past) = logbook(&mut self.controls) else { return };
        self.panic = past.recorded_panic().map(|message| Box::new(message) as _);
        if let Some((stop, level)) = past.recorded_stop() {
            self.ledger.stop(stop, level);
            self.ledger.restore_left(past.left_by_stop());
            // The stop now comes first, and so may settle a node sooner than it did.
            let nodes = self.ledger.plan().nodes.iter().enumerate();
            for (node, _) in nodes.filter(|(_, plan)| !plan.attributes.is_finally) {
                if past
                    .past
                    .outcome(node)
                    .is_some_and(|it| !it.is_own() && it != Outcome::Withdrawn)
                {
                    self.ledger.spare(node);
                }
            }
        }
        for node in 0..self.ledger.plan().nodes.len() {
            if past.past.aftermath(node) != Aftermath::NONE {
                self.ledger.note_aftermath(node, past.past.aftermath(node));
            }
        }
        let (mut replays, mut fresh) = (Replays::new(), Vec::new());
        self.restore_withdrawals();
        loop {
            self.sort_ready(&mut replays, &mut fresh);
            if let Some(node) = self.ledger.take_withdrawn() {
                self.withdraw(node, nodes, waker);
            } else if let Some(Reverse((_, node))) = replays.pop() {
                self.replay(node, nodes, waker);
            } else if self.ledger.may_close() {
                self.close();
                self.restore_withdrawals();
            } else {
                break;
            }
        }
        fresh.into_iter().for_each(|node| self.ledger.put_back(node));

        let Some(logbook) = logbook(&mut self.controls) else { return };
        let is_held_up = !logbook.restarts.is_empty();
        let will_fail = |node| is_held_up && logbook.past.outcome(node) == Some(Outcome::Failed);
        if let Some(node) = self.ledger.take_lost_failure(will_fail) {
            logbook.refuse(DurableErrorKind::Mismatch, (node, None), |path| {
                format!("it failed in `{path}`, whose failure the changed graph no longer reports")
            });
        }
    }

    /// Withdraws the nodes of this phase that an earlier call withdrew, whatever has happened since.
    fn restore_withdrawals(&mut self) {
        let Some(logbook) = logbook(&mut self.controls) else { return };
        for (node, plan) in self.ledger.plan().nodes.iter().enumerate() {
            // A part that was withdrawn within its pipeline is settled by the replay of the source.
            let is_on_its_own =
                plan.attributes.part.is_none_or(|part| usize::from(part.source) == node)
                    && logbook.past.sequence(node, &None).is_none();
            if plan.attributes.is_finally == self.ledger.is_closing()
                && is_on_its_own
                && logbook.past.outcome(node) == Some(Outcome::Withdrawn)
            {
                self.ledger.withdraw(node);
            }
        }
    }

    /// Empties the set of ready nodes. Settles the nodes that are not to run, and sorts the others
    /// into those to replay, those to restart, and `fresh` ones.
    fn sort_ready(&mut self, replays: &mut Replays, fresh: &mut Vec<usize>) {
        self.sync_logbook();
        while let Some((node, logbook)) = self.ledger.first_ready().zip(logbook(&mut self.controls))
        {
            self.ledger.take_ready(node);
            let is_mending = logbook.is_mending(node, &None);
            let panic = || logbook.past.panic(node).map(|(sequence, _)| sequence);
            let sequence =
                logbook.past.sequence(node, &None).or_else(panic).filter(|_| !is_mending);
            let must_restart = logbook.must_restart(node);
            // A recorded node ended before the stop, or in spite of the stop.
            let is_to_run = self.ledger.decide(node, sequence.is_some() || must_restart);
            match sequence {
                _ if !is_to_run => self.pass_over(node),
                Some(sequence) => replays.push(Reverse((sequence, node))),
                None if must_restart => logbook.restarts.push_back(node),
                None => fresh.push(node),
            }
        }
    }

    /// Gives a turn in which the node finds its record: it takes no slot, and ends at once.
    fn replay(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) {
        if let Some((_, panic)) = logbook(&mut self.controls).and_then(|it| it.past.panic(node)) {
            self.panic.get_or_insert_with(|| Box::new(panic.to_owned()));
            self.ledger.settle(node, TurnEnd::Cancelled);
            return self.tell_settled(node, 0, None);
        }
        let mut turn = Turn::new(self.ledger.plan(), node, waker);
        (turn.entries, turn.attempt) = (self.ledger.entries(), 0);
        lend(&mut self.controls, &mut turn);
        let polled = catch_unwind(AssertUnwindSafe(|| nodes.take_turn(&mut turn)));
        let (decision, notes) = (turn.decision, turn.take_notes());
        drop(turn);
        self.apply(node, decision);
        notes.iter().for_each(|notes| self.hear(node, notes));
        let end = polled.unwrap_or_else(|payload| self.recover(node, nodes, waker, payload));
        self.settle(node, end, notes.as_deref());
        self.sync_logbook();
        self.tell_settled(node, 0, notes);
    }

    /// Takes the next node that must resume, if a slot is free for it.
    #[inline]
    pub(super) fn next_to_restart(&mut self) -> Option<usize> {
        let restarts = &mut logbook(&mut self.controls)?.restarts;
        restarts.remove(restarts.iter().position(|&node| self.slots.of(node) != Slot::Full)?)
    }

    /// Starts a node as one that has been running since before the stop.
    #[cold]
    pub(super) fn restart(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) {
        let mut turn = Turn { slot: Slot::Free, ..Turn::new(self.ledger.plan(), node, waker) };
        lend(&mut self.controls, &mut turn);
        turn.claim_slot();
        self.adopt(node, TurnEnd::Pending);
        self.give_turn(node, nodes, waker);
    }
}
