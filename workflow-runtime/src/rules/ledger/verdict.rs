//! How a run ends.

use super::Ledger;
use crate::model::{Status, Stop};
use crate::rules::arrival::{Entry, Sends};

impl Ledger<'_> {
    /// Why the run, now over, has no output.
    #[cold]
    pub fn verdict(&self, is_nested: bool) -> Option<Stop> {
        let is_cancelled = |entry: &Entry| entry.end.status == Status::Cancelled;
        // A nested run that finished in spite of the outer run's drain is like any finished node.
        let has_outrun =
            is_nested && !self.entries.iter().any(is_cancelled) && !self.has_aborted_saga();
        let stop = if has_outrun { &self.own_stop } else { &self.first_stop };
        stop.clone().or_else(|| self.unhandled_failure().map(Stop::Failed))
    }

    fn unhandled_failure(&self) -> Option<usize> {
        let nodes = 0..self.entries.len();
        let is_finally = |node: usize| self.plan.nodes[node].attributes.is_finally;
        let at_return = self.plan.output.merges().find_map(|merge| {
            let arrival = self.arrival(merge, None);
            (!arrival.sends.is_accepted(merge.accepts())).then_some(arrival.origin)
        });
        // The winner of a race makes up for the failures of the others.
        let nodes = nodes.filter(|&node| !self.entries[node].has_lost);
        let at_dead_end = || {
            let holds = |node: usize| !is_finally(node) && self.entries[node].sends.holds_failure();
            let is_passed_on = |node| self.plan.unit_of(node).any(|part| self.passes_on(part));
            let holder = nodes.clone().find(|&node| holds(node) && !is_passed_on(node))?;
            Some(self.entries[holder].end.origin())
        };
        let in_finally = || {
            let counts =
                |entry: &Entry| entry.end.status == Status::Failed && entry.sends != Sends::Skip;
            nodes.clone().find(|&node| is_finally(node) && counts(&self.entries[node]))
        };
        at_return.or_else(at_dead_end).or_else(in_finally)
    }

    /// Whether a successor of `node`, or `return`, has taken over the failure that `node` holds.
    fn passes_on(&self, node: usize) -> bool {
        self.plan.output.feeds().any(|feed| feed.source_node() == Some(node))
            || self.plan.nodes[node].successors.iter().any(|&successor| {
                let successor = usize::from(successor);
                let entry = &self.entries[successor];
                !self.plan.nodes[successor].attributes.is_finally
                    && !self.plan.unit_of(node).any(|part| part == successor)
                    && (!entry.passed_over
                        || entry.has_lost
                        || entry.sends >= self.entries[node].sends)
            })
    }
}
