//! Tells a run that is taking its time from one that nobody is serving, and says why.
//!
//! Temporal lets a run wait for a worker for ever. That suits the run, but not its caller.

use std::time::Duration;

use temporalio_client::UntypedQuery;
use temporalio_common::data_converters::RawValue;
use temporalio_common::protos::temporal::api::enums::v1::WorkflowTaskFailedCause;
use tokio::time::{sleep, timeout};
use workflow_runtime::__private::backend::Trouble;

use crate::driver::ANOTHER_GRAPH;
use crate::explain::explain;
use crate::history::{Handle, last_refusal};

/// The SDK answers this query for any workflow, but only on a worker that can replay the run.
const PROBE: &str = "__temporal_workflow_metadata";

/// Between tries, when the SDK has given up on a call.
pub(crate) const PAUSE: Duration = Duration::from_millis(500);

/// How long the server has to say what is wrong with a stalled run.
const DIAGNOSIS_TIMEOUT: Duration = Duration::from_secs(5);

/// The length of the history, and the second of the latest heartbeat.
type Progress = (usize, Option<i64>);

/// Completes when the run has shown no sign of life for `patience`.
pub(crate) async fn stalled(run: &Handle, patience: Duration) -> Trouble {
    let (interval, mut progress) = (patience / 4, None);
    loop {
        sleep(interval).await;
        if timeout(patience - interval, sign_of_life(run, &mut progress)).await.is_err() {
            break;
        }
    }
    let why = match timeout(DIAGNOSIS_TIMEOUT, diagnose(run, patience)).await {
        Ok(Ok(trouble)) => return trouble,
        Ok(Err(why)) => why,
        Err(_) => "no answer".to_owned(),
    };
    let id = &run.info().workflow_id;
    Trouble::backend(format!("the Temporal server is unreachable ({why}); run {id:?} is kept"))
}

async fn sign_of_life(run: &Handle, known: &mut Option<Progress>) {
    if has_moved(run, known).await {
        return;
    }
    let moves = async {
        while !has_moved(run, known).await {
            sleep(PAUSE).await;
        }
    };
    // Nothing moves in a run that waits for a timer, a nested run or a busy worker.
    let answers = async {
        let probe = || run.query(UntypedQuery::new(PROBE), RawValue::default(), Default::default());
        while probe().await.is_err() {
            sleep(PAUSE).await;
        }
    };
    tokio::select! {
        () = moves => {}
        () = answers => {}
    }
}

async fn has_moved(run: &Handle, known: &mut Option<Progress>) -> bool {
    let Ok(description) = run.describe(Default::default()).await else { return false };
    let running = description.raw().pending_activities.iter();
    let heartbeat = running.filter_map(|node| Some(node.last_heartbeat_time?.seconds));
    let progress = (description.history_length(), heartbeat.max());
    known.replace(progress).is_some_and(|known| known < progress)
}

async fn diagnose(run: &Handle, patience: Duration) -> Result<Trouble, String> {
    let description = run.describe(Default::default()).await.map_err(|error| explain(&error))?;
    let (id, workflow) = (description.id(), description.workflow_type());
    let queue = description.task_queue();
    let waits = format!("run {id:?} waits, and goes on when one does");
    let Some(refusal) = last_refusal(run).await else {
        return Ok(Trouble::backend(format!(
            "no worker has served queue {queue:?} for {patience:?}; {waits}"
        )));
    };
    let cannot_replay = refusal.cause() == WorkflowTaskFailedCause::NonDeterministicError;
    let why = refusal.failure.unwrap_or_default().message;
    Ok(if why == format!("Workflow type {workflow} not found") {
        Trouble::not_found(format!(
            "no worker on queue {queue:?} has registered workflow `{workflow}`; {waits}"
        ))
    } else if cannot_replay || why.contains(ANOTHER_GRAPH) {
        Trouble::mismatch(format!(
            "no worker on queue {queue:?} has the graph of `{workflow}` that the run started with \
             (a changed graph needs a new `version`); {waits}"
        ))
    } else {
        Trouble::backend(format!("no worker on queue {queue:?} can continue run {id:?}: {why:?}"))
    })
}
