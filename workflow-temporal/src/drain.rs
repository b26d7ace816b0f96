//! How the worker of a pipeline tells a drain from an abort, which Temporal both reports as a
//! cancellation.

use std::time::Duration;

use temporalio_client::errors::WorkflowQueryError;
use temporalio_client::{UntypedQuery, UntypedWorkflow};
use temporalio_common::data_converters::RawValue;
use temporalio_sdk::activities::ActivityContext;
use tokio::time::{sleep, timeout};

use crate::driver::DRAINING;
use crate::payload;

/// How long one query may take.
const PATIENCE: Duration = Duration::from_secs(10);

/// Waits until the run aborts the pipeline of `source`. If the run only drains it, this calls `drain`,
/// and asks again after each `interval`.
pub(crate) async fn until_aborted(
    context: &ActivityContext,
    source: &str,
    interval: Duration,
    mut drain: impl FnMut(),
) {
    context.cancelled().await;
    // Without an answer it drains: that only delays an abort, while an abort would drop items.
    while timeout(PATIENCE, is_draining(context, source)).await != Ok(Some(false)) {
        drain();
        sleep(interval).await;
    }
}

async fn is_draining(context: &ActivityContext, source: &str) -> Option<bool> {
    let run = context.workflow_handle::<UntypedWorkflow>()?;
    match run.query(UntypedQuery::new(DRAINING), RawValue::default(), Default::default()).await {
        Ok(answer) => {
            let sources: Vec<String> = payload::decode(&answer.payloads).ok()?;
            Some(sources.iter().any(|name| name == source))
        }
        Err(WorkflowQueryError::NotFound(_)) => Some(false),
        Err(_) => None,
    }
}
