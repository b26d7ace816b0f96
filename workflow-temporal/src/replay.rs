//! Tries a build against the history of a run.

use temporalio_client::WorkflowHistory;
use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};
use workflow_runtime::__private::backend::{Distributed, Trouble};
use workflow_runtime::DurableError;

use crate::sdk::{self, with_nested};

/// Checks that this build of `W` can take over a run, without running a node.
///
/// `history` is that of a run of `W` or of a workflow nested in it, from the SDK's
/// `WorkflowHandle::fetch_history`. Call this in a test, before a release meets runs in flight.
///
/// # Errors
///
/// `Mismatch` if it cannot, with the SDK's reason.
pub async fn replay<W: Distributed>(history: WorkflowHistory) -> Result<(), DurableError> {
    let mut options = WorkflowReplayerOptions::new().build();
    for plan in with_nested([W::plan()])? {
        sdk::with_workflow(plan, |make| {
            options.register_workflow_with_factory(make).map(drop).expect("names are distinct");
        });
    }
    let replayed = async { WorkflowReplayer::new(options)?.replay_workflow(history).await }.await;
    replayed.map_err(|why| {
        let name = W::plan().workflow_type();
        Trouble::mismatch(format!("`{name}` cannot replay the run: {why}")).into()
    })
}
