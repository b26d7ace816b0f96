//! The state that the SDK keeps for a run.

use std::rc::Rc;
use std::time::Duration;

use temporalio_sdk::WorkflowCancellationToken;
use workflow_runtime::__private::backend::Plan;

use super::budget::Budget;
use super::draining::Draining;
use super::inbox::Inbox;
use super::witness::Witness;

/// The signal that drains a run. Cancelling is Temporal's own request.
pub(crate) const DRAIN: &str = "drain";

/// What a worker or a replay may choose, since no history depends on it.
#[derive(Clone)]
pub(crate) struct Settings {
    /// A worker that has been silent for so long counts as dead.
    pub(crate) heartbeat_timeout: Duration,
    pub(crate) witness: Option<Witness>,
    /// The outermost workflows, which tell what instance of a generic workflow a nested run is.
    pub(crate) registered: Vec<&'static Plan>,
}

impl Settings {
    pub(crate) const DEFAULT: Self =
        Self { heartbeat_timeout: Duration::from_secs(5), witness: None, registered: Vec::new() };
}

/// One run of any workflow.
pub(crate) struct Workflow {
    pub(crate) plan: &'static Plan,
    pub(crate) drain: WorkflowCancellationToken,
    pub(crate) draining: Draining,
    pub(crate) inbox: Rc<Inbox>,
    pub(super) budget: Rc<Budget>,
    pub(super) settings: Settings,
}

impl Workflow {
    pub(crate) fn new(plan: &'static Plan, settings: Settings) -> Self {
        let budget = Rc::default();
        let inbox = Rc::new(Inbox::new(plan, Rc::clone(&budget)));
        let (drain, draining) = Default::default();
        Self { plan, drain, draining, inbox, budget, settings }
    }
}
