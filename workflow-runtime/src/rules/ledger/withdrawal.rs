//! Stopping one node alone: the loser of a race, or a node with `withdraw_on`.

use super::Ledger;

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

    /// Whether a settled node had a turn, and so has taken on the failures that reached it.
    pub fn had_turn(&self, node: usize) -> bool {
        !self.entries[node].passed_over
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
