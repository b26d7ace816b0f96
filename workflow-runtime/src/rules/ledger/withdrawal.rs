//! Stopping one node alone: the loser of a race, or a node with `withdraw_on`.

use super::Ledger;
use crate::model::Status;

impl Ledger<'_> {
    /// Decides the race of `winner`, unless that race is decided.
    ///
    /// What the race feeds then waits for the winner alone, since a loser may take long to end.
    #[inline(never)]
    pub fn win(&mut self, winner: usize) {
        if self.entries[winner].has_lost {
            return;
        }
        for &racer in self.plan.nodes[winner].attributes.racers {
            let racer = usize::from(racer);
            let entry = &mut self.entries[racer];
            if racer != winner && !std::mem::replace(&mut entry.has_lost, true) && !entry.is_settled
            {
                self.withdraw(racer);
                self.release_successors(racer);
            }
        }
    }

    /// Withdraws the nodes whose `withdraw_on` names the node that has `settled`.
    #[cold]
    pub(super) fn withdraw_on(&mut self, settled: usize) {
        // An abort stops every node anyway, and which it reaches first should not show.
        if !self.level().aborts() {
            let withdrawn = self.plan.nodes[settled].attributes.withdraws;
            withdrawn.iter().for_each(|&node| self.withdraw(node.into()));
        }
    }

    /// Stops `node` alone, unless it has settled.
    pub fn withdraw(&mut self, node: usize) {
        let entry = &mut self.entries[node];
        if !entry.is_settled && !entry.is_withdrawn && !entry.is_spared {
            (entry.is_withdrawn, self.is_eventful) = (true, true);
            self.withdrawn.insert(node);
        }
    }

    /// Whether a node that is to run gets a failure, and has a `withdraw_on` that may cut it short.
    pub fn may_withdraw_from_failure(&self, node: usize) -> bool {
        let edges = self.plan.unit_of(node).flat_map(|part| self.plan.nodes[part].edges);
        let mut sources = edges.filter_map(|edge| edge.source.node());
        let mut withdrawn = self.plan.nodes.iter().flat_map(|it| it.attributes.withdraws);
        sources.any(|source| self.entries[source].sends.holds_failure())
            && withdrawn.any(|&it| usize::from(it) == node)
    }

    /// Has a withdrawn node handle the failures at its ports, as one does that was cut short.
    pub fn count_as_begun(&mut self, node: usize) {
        if self.entries[node].end.status == Status::Withdrawn {
            self.plan.unit_of(node).for_each(|part| self.entries[part].passed_over = false);
        }
    }

    /// Keeps any withdrawal from `node`.
    pub fn spare(&mut self, node: usize) {
        self.entries[node].is_spared = true;
    }

    /// Takes the next node that has been withdrawn, and has not settled since.
    #[inline]
    pub fn take_withdrawn(&mut self) -> Option<usize> {
        while let Some(node) = self.is_eventful.then(|| self.withdrawn.first()).flatten() {
            self.withdrawn.remove(node);
            if !self.entries[node].is_settled {
                return Some(node);
            }
        }
        None
    }
}
