//! The parts of a pipeline settle together, with their source.

use super::Ledger;
use crate::model::{NodeEnd, PipelineEnd, Status, TurnEnd};
use crate::rules::arrival::Sends;

impl Ledger<'_> {
    /// [`Self::settle`] for the `source` of a pipeline that has run.
    #[cold]
    pub fn settle_pipeline(&mut self, source: usize, turn_end: TurnEnd, end: &PipelineEnd) {
        match (turn_end, &end.failed) {
            (TurnEnd::Failed, &Some((failed, _))) => {
                let sends = self.apply_policy(failed);
                for part in self.plan.unit_of(source) {
                    let status =
                        if part == failed { Status::Failed } else { Status::UpstreamFailed };
                    self.record(part, NodeEnd::new(status, failed), sends);
                }
            }
            (TurnEnd::Succeeded, _) => {
                for &part in &end.withdrawn {
                    self.record(part, NodeEnd::new(Status::Withdrawn, part), Sends::Skip);
                }
            }
            _ => return self.settle(source, turn_end),
        }
        // Each part goes before the one that feeds it, which would otherwise make it ready.
        self.plan.unit_of(source).rev().for_each(|part| self.finish(part));
    }

    /// Settles the other parts, if `node` is a source that has no outcome but a skip or a stop.
    pub(super) fn copy_to_parts(&mut self, node: usize) {
        let source = self.entries[node];
        for part in
            self.plan.nodes[node].attributes.parts.iter().skip(1).rev().map(|&it| usize::from(it))
        {
            self.entries[part].passed_over = source.passed_over;
            self.record(part, source.end, source.sends);
            self.finish(part);
        }
    }
}
