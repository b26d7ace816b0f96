//! How a scheduler takes over a run that has left the straight path.

use super::Scheduler;
use crate::model::TurnEnd;

impl Scheduler<'_, '_> {
    /// Takes over a node that had a turn before this scheduler was made.
    #[inline]
    pub(in crate::executor) fn adopt(&mut self, node: usize, end: TurnEnd) {
        self.ledger.take_ready(node);
        if end == TurnEnd::Pending {
            self.slots.take(node);
            self.running.insert(node);
        } else {
            self.ledger.settle(node, end);
        }
    }

    /// Takes over a node that was left out before this scheduler was made: it `has_lost` a race, or
    /// else its edges skip it.
    pub(in crate::executor) fn adopt_left_out(&mut self, node: usize, has_lost: bool) {
        // The straight path passes a skipped node even while one of its sources is pending.
        if !self.ledger.take_ready(node) && !has_lost {
            return;
        }
        if has_lost {
            self.ledger.withdraw(node);
        }
        let runs = self.ledger.decide(node, false);
        debug_assert!(!runs, "the straight path has skipped a node that the ledger would run");
    }

    /// Marks an adopted node that may have been woken.
    pub(in crate::executor) fn owe_poll(&mut self, node: usize) {
        self.due.insert(node);
    }
}
