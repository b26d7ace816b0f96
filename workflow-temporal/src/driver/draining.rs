//! Which pipelines of a run are to finish their items, though their activities are cancelled.

use std::cell::RefCell;

use temporalio_sdk::WorkflowCancellationToken;

/// The query that gives [`Draining::sources`].
pub(crate) const DRAINING: &str = "draining";

/// The sources that a drain has reached, each with the token that an abort cancels.
#[derive(Default)]
pub(crate) struct Draining(RefCell<Vec<(&'static str, WorkflowCancellationToken)>>);

impl Draining {
    pub(super) fn add(&self, source: &'static str, abort: WorkflowCancellationToken) {
        self.0.borrow_mut().push((source, abort));
    }

    /// Leaves out those that have been aborted since.
    pub(crate) fn sources(&self) -> Vec<&'static str> {
        let all = self.0.borrow();
        all.iter().filter(|(_, abort)| !abort.is_cancelled()).map(|(source, _)| *source).collect()
    }
}
