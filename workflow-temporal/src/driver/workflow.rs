//! The state that the SDK keeps for a run.

use temporalio_sdk::WorkflowCancellationToken;
use workflow_runtime::__private::backend::Plan;

/// The signal that drains a run. Cancelling is Temporal's own request.
pub(crate) const DRAIN: &str = "drain";

/// One run of any workflow.
pub(crate) struct Workflow {
    pub(crate) plan: &'static Plan,
    pub(crate) drain: WorkflowCancellationToken,
}

impl Workflow {
    pub(crate) fn new(plan: &'static Plan) -> Self {
        Self { plan, drain: WorkflowCancellationToken::new() }
    }
}
