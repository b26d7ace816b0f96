//! Tells a run that is taking its time from one that nobody is serving.
//!
//! Temporal lets a run wait for a worker for ever. That suits the run, but not its caller.

use std::time::Duration;

use temporalio_client::UntypedQuery;
use temporalio_common::data_converters::RawValue;
use tokio::time::{sleep, timeout};
use workflow_runtime::__private::backend::{Plan, Trouble};

use crate::diagnosis::{diagnose, turned_down};
use crate::history::Handle;

/// The SDK answers this query for any workflow, but only on a worker that can replay the run.
const PROBE: &str = "__temporal_workflow_metadata";

/// Between tries, when the SDK has given up on a call.
pub(crate) const PAUSE: Duration = Duration::from_millis(500);

/// How long the server has to say what is wrong with a stalled run.
const DIAGNOSIS_TIMEOUT: Duration = Duration::from_secs(5);

/// The length of the history, and the second of the latest heartbeat.
type Progress = (usize, Option<i64>);

/// Completes when the run of `plan`, from a client of `queue`, is alive and has shown no sign of
/// that for `patience`, or has ended and the server withholds its report.
pub(crate) async fn stalled(run: &Handle, queue: &str, plan: &Plan, patience: Duration) -> Trouble {
    let id = &run.info().workflow_id;
    let (interval, mut progress, mut had_ended) = (patience / 4, None, false);
    let why = loop {
        sleep(interval).await;
        if timeout(patience - interval, sign_of_life(run, &mut progress)).await.is_ok() {
            had_ended = false;
            continue;
        }
        match timeout(DIAGNOSIS_TIMEOUT, diagnose(run, queue, plan, patience)).await {
            Ok(Ok(Some(trouble))) => return trouble,
            Ok(Ok(None)) if had_ended => {
                return Trouble::backend(format!(
                    "run {id:?} has ended, but its report has not come for {patience:?}; ask again"
                ));
            }
            // The run may have ended just now, with its report on the way.
            Ok(Ok(None)) => had_ended = true,
            Ok(Err(why)) => break why,
            Err(_) => break "no answer".to_owned(),
        }
    };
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
        while is_ended_or_stuck(run).await || probe().await.is_err() {
            sleep(PAUSE).await;
        }
    };
    tokio::select! {
        () = moves => {}
        () = answers => {}
    }
}

/// A worker answers the probe for such a run too, so there an answer is no sign of life.
async fn is_ended_or_stuck(run: &Handle) -> bool {
    let Ok(description) = run.describe(Default::default()).await else { return false };
    description.close_time().is_some() || turned_down(run, &description).await.is_some()
}

async fn has_moved(run: &Handle, known: &mut Option<Progress>) -> bool {
    let Ok(description) = run.describe(Default::default()).await else { return false };
    let running = description.raw().pending_activities.iter();
    let heartbeat = running.filter_map(|node| Some(node.last_heartbeat_time?.seconds));
    let progress = (description.history_length(), heartbeat.max());
    known.replace(progress).is_some_and(|known| known < progress)
}
