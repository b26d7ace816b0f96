//! Tries a build against the history of a run.

use temporalio_client::WorkflowHistory;
use temporalio_common::data_converters::DataConverter;
use temporalio_sdk::workflow_replayer::{
    WorkflowReplayError, WorkflowReplayer, WorkflowReplayerOptions,
};
use workflow_runtime::__private::backend::{Distributed, Plan, Trouble};
use workflow_runtime::DurableError;

use crate::driver::Settings;
use crate::explain::explain;
use crate::sdk::{self, with_nested};

/// Checks that this build of `W` can take over a run, without running a node.
///
/// `history` is that of a run of `W` or of a workflow nested in it, from the SDK's
/// `WorkflowHandle::fetch_history`. Call this in a test, before a release meets runs in flight.
///
/// # Errors
///
/// `Mismatch` if it cannot, with the SDK's reason; `Backend` if the history cannot be fetched.
pub async fn replay<W: Distributed>(history: WorkflowHistory) -> Result<(), DurableError> {
    replay_with::<W>(history, DataConverter::default()).await
}

/// Like [`replay`], for a history that was stored through the payload codec of `converter`.
///
/// # Errors
///
/// As for [`replay`].
pub async fn replay_with<W: Distributed>(
    history: WorkflowHistory,
    converter: DataConverter,
) -> Result<(), DurableError> {
    Ok(drive(W::plan(), history, converter, Settings::DEFAULT).await?)
}

/// Takes the driver through a history of `plan`, or of a workflow nested in it.
pub(crate) async fn drive(
    plan: &'static Plan,
    history: WorkflowHistory,
    converter: DataConverter,
    settings: Settings,
) -> Result<(), Trouble> {
    let mut options = WorkflowReplayerOptions::new().data_converter(converter).build();
    for plan in with_nested([plan])? {
        sdk::with_workflow(plan, settings.clone(), |make| {
            options.register_workflow_with_factory(make).map(drop).expect("names are distinct");
        });
    }
    let replayed = async { WorkflowReplayer::new(options)?.replay_workflow(history).await }.await;
    replayed.map_err(|error| match error {
        WorkflowReplayError::History(error) => {
            Trouble::backend(format!("cannot fetch the history: {}", explain(&error)))
        }
        why => {
            Trouble::mismatch(format!("`{}` cannot replay the run: {why}", plan.workflow_type()))
        }
    })
}
