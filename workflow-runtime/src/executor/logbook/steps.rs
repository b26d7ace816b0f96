//! Recording the starts of steps, and what outer runs have to know of commits and undos.

use std::sync::Arc;

use super::Logbook;
use crate::backend::{Change, Ticket};
use crate::model::{Item, Mark, Outcome, Path, Segment};
use crate::plan::Cleanup;

impl Logbook {
    /// Records that an attempt is about to begin, and gives the ticket that its body waits for.
    pub fn record_start(&self, (node, item): (usize, Option<Item>)) -> Ticket {
        let (scope, of) = (Arc::clone(&self.scope), self.segment(node, item));
        self.memory().record(Change::Began { scope, of, at: self.memory().now() }, false)
    }

    /// Records the `limit` of an `each` step, under which its undo runs in any later call.
    pub fn record_limit(&self, node: usize, limit: usize) {
        if self.past.limit(node) != Some(limit) {
            self.mark(Arc::clone(&self.scope), self.segment(node, None), Mark::Limit(limit));
        }
    }

    /// Records that a node with `withdraw_on` begins with a failure at a port.
    pub fn record_taken_failure(&self, node: usize) {
        if !self.past.took_failure(node) {
            self.mark(Arc::clone(&self.scope), self.segment(node, None), Mark::TookFailure);
        }
    }

    /// [`Past::is_mending`](crate::rules::Past::is_mending), unless the run only repeats its report.
    pub fn is_mending(&self, node: usize, item: &Option<Item>) -> bool {
        !self.has_ended && self.past.is_mending(node, item)
    }

    /// Marks the step of `node`, if the outcome is that of a teardown that has succeeded.
    pub(super) fn mark_torn_down(&self, node: usize, outcome: Outcome) {
        let cleanup = self.plan.nodes[node].attributes.cleanup;
        if let (Outcome::Succeeded, Some(Cleanup::Teardown(step))) = (outcome, cleanup) {
            self.mark(Arc::clone(&self.scope), self.segment(step.into(), None), Mark::TornDown);
        }
    }

    /// Marks every node around this run, if the outcome of `node` binds them. A resume would not
    /// see that outcome once one of them has ended, or has made another attempt.
    pub(super) fn mark_aftermath(&self, node: usize, outcome: Outcome) {
        let attributes = self.plan.nodes[node].attributes;
        let mark = match (outcome, attributes.cleanup) {
            (Outcome::Succeeded, _) if attributes.is_commit => Mark::Commit,
            (Outcome::Failed | Outcome::Cancelled, Some(Cleanup::Undo(_))) => Mark::FailedUndo,
            _ => return,
        };
        for (depth, outer) in self.scope.iter().enumerate() {
            let scope = Path::from_iter(self.scope[..depth].iter().cloned());
            self.mark(Arc::new(scope), Segment::new(outer.node.clone(), None), mark);
        }
    }

    fn mark(&self, scope: Arc<Path>, of: Segment, mark: Mark) {
        self.memory().record(Change::Marked { scope, of, mark }, false);
    }
}
