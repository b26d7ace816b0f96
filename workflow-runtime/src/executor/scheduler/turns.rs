//! How a scheduler gives a node one turn, and takes in what came of it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Waker;

use super::{Nodes, Scheduler, lend, logbook};
use crate::executor::controls::Panic;
use crate::executor::slots::Slot;
use crate::executor::turn::{Decision, Notes, Turn};
use crate::model::{Aftermath, NodeRef, Stop, StopLevel, TurnEnd};

impl Scheduler<'_, '_> {
    #[inline]
    pub(super) fn give_turn(
        &mut self,
        node: usize,
        nodes: &mut dyn Nodes,
        waker: &Waker,
    ) -> TurnEnd {
        let (plan, mut slot) = (self.ledger.plan(), self.slots.of(node));
        let had_slot = slot == Slot::Held;
        if !had_slot && !plan.nodes[node].claims_its_slot() {
            slot = Slot::Held;
            if let Some(controls) = &mut self.controls {
                controls.observers.emit_plain(NodeRef { plan, number: node }, 1, None);
            }
        }
        let mut turn = Turn {
            level: self.ledger.level_for(node),
            replayable: self.replayable,
            is_first: !had_slot,
            slot,
            entries: self.ledger.entries(),
            ..Turn::new(plan, node, self.wakers.get(node, waker))
        };
        lend(&mut self.controls, &mut turn);
        let polled = catch_unwind(AssertUnwindSafe(|| {
            #[cfg(feature = "tracing")]
            let _span = turn.enter_span();
            nodes.take_turn(&mut turn)
        }));
        let mut notes = turn.take_notes();
        let Turn { slot, attempt, level, is_parked, decision, .. } = turn;
        self.apply(node, decision);
        if let Some(notes) = &notes {
            self.hear(node, notes);
        }
        if level == StopLevel::Suspend {
            if is_parked { self.parked.insert(node) } else { self.parked.remove(node) }
        }

        let has_slot = slot == Slot::Held;
        let end = polled.unwrap_or_else(|payload| self.recover(node, nodes, waker, payload));
        match (had_slot, has_slot && end == TurnEnd::Pending) {
            (false, true) => self.slots.take(node),
            (true, false) => self.slots.release(node),
            _ => {}
        }
        if end != TurnEnd::Pending {
            self.running.remove(node);
            self.due.remove(node);
            self.settle(node, end, notes.as_deref());
            // A cancellation may have come while the node ran, or from the node itself.
            self.poll_stops(waker);
            let attempts = if has_slot { attempt } else { 0 };
            match notes.take() {
                None if end == TurnEnd::Succeeded => self.tell_succeeded(node, attempts),
                notes => self.tell_settled(node, attempts, notes),
            }
        } else if slot == Slot::Wanted {
            self.running.remove(node);
            self.queued.insert(node);
        }
        end
    }

    /// Tells the ledger what `node` has decided, before that node settles.
    #[inline]
    pub(super) fn apply(&mut self, node: usize, decision: Option<Decision>) {
        match decision {
            None => {}
            Some(Decision::Arm(arm)) => self.ledger.choose(node, arm),
            Some(Decision::Win) => self.ledger.win(node),
        }
    }

    /// Takes in what a turn of `node` has noted, before that node settles.
    #[cold]
    pub(super) fn hear(&mut self, node: usize, notes: &Notes) {
        let of_parts = notes.pipeline.iter().flat_map(|end| &end.tallies).copied();
        for tally in notes.tally.map(|tally| (node, tally)).into_iter().chain(of_parts) {
            if !self.is_unreported {
                self.controls.get_or_insert_default().tallies.push(tally);
            }
        }
        if notes.aftermath != Aftermath::NONE {
            self.ledger.note_aftermath(node, notes.aftermath);
        }
    }

    #[inline]
    pub(super) fn settle(&mut self, node: usize, end: TurnEnd, notes: Option<&Notes>) {
        match notes.and_then(|notes| notes.pipeline.as_ref()) {
            Some(parts) => self.ledger.settle_pipeline(node, end, parts),
            None => self.ledger.settle(node, end),
        }
        // A rerun may forget the commit before the run closes.
        if self.ledger.plan().is_saga && self.ledger.has_committed(node) {
            self.keep_standing_steps();
        }
    }

    /// Stops the run for a panic, and lets the node wind down what it still has running.
    #[cold]
    pub(super) fn recover(
        &mut self,
        node: usize,
        nodes: &mut dyn Nodes,
        waker: &Waker,
        payload: Panic,
    ) -> TurnEnd {
        if let Some(logbook) = logbook(&mut self.controls) {
            logbook.record_panic(node, &*payload);
        }
        self.panic.get_or_insert(payload);
        self.ledger.stop(Stop::Cancelled, StopLevel::Abort);
        self.sync_logbook();
        let mut turn = Turn::new(self.ledger.plan(), node, self.wakers.get(node, waker));
        (turn.level, turn.has_panicked) = (StopLevel::Abort, true);
        lend(&mut self.controls, &mut turn);
        // Each further panic is another item's or a destructor's, so there is an end to them.
        let end = loop {
            if let Ok(end) = catch_unwind(AssertUnwindSafe(|| nodes.take_turn(&mut turn))) {
                break end;
            }
        };
        let notes = turn.take_notes();
        drop(turn);
        notes.into_iter().for_each(|notes| self.hear(node, &notes));
        end
    }
}
