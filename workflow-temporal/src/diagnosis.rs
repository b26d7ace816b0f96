//! Says why a run is not going on.

use std::time::Duration;

use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::IntoRequest;
use temporalio_client::{NamespacedClient, WorkflowExecutionDescription};
use temporalio_common::protos::temporal::api::enums::v1::{TaskQueueType, WorkflowTaskFailedCause};
use temporalio_common::protos::temporal::api::history::v1::WorkflowTaskFailedEventAttributes;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;
use workflow_runtime::__private::backend::{Plan, Trouble};

use crate::driver::ANOTHER_GRAPH;
use crate::explain::explain;
use crate::history::{self, Handle};
use crate::names;

/// What the server calls itself when it terminates a run.
const SERVER_IDENTITY: &str = "history-service";

/// From this attempt on, an activity's failures are no longer taken for a passing error.
const PERSISTENT_ATTEMPT: i32 = 4;

/// What a stalled run lacks.
enum Lack {
    Worker,
    Workflow,
    Graph,
    /// In a worker's own words.
    Other(String),
}

/// Gives `None` if the run has ended, and an error if the server does not answer.
pub(crate) async fn diagnose(
    run: &Handle,
    queue: &str,
    plan: &Plan,
    patience: Duration,
) -> Result<Option<Trouble>, String> {
    let description = run.describe(Default::default()).await.map_err(|error| explain(&error))?;
    if description.close_time().is_some() {
        return Ok(None);
    }
    let is_on_graph_queue = description.task_queue() == names::graph_queue(queue, plan);
    let queue = if is_on_graph_queue { queue } else { description.task_queue() };
    let lack = match (history::last_refusal(run).await, turned_down(run, &description).await) {
        (Some(refusal), _) => lack_in_refusal(refusal, plan),
        (None, Some(why)) => Lack::Other(why),
        (None, None) if is_on_graph_queue => lack_among_workers(run, queue, plan).await?,
        (None, None) => Lack::Worker,
    };
    let (id, workflow) = (description.id(), plan.workflow_type());
    let waits = format!("run {id:?} waits, and goes on when one does");
    Ok(Some(match lack {
        Lack::Worker => Trouble::backend(format!(
            "no worker has served queue {queue:?} for {patience:?}; {waits}"
        )),
        Lack::Workflow => Trouble::not_found(format!(
            "no worker on queue {queue:?} has registered workflow `{workflow}` and knows the run's \
             format; {waits}"
        )),
        Lack::Graph => Trouble::mismatch(format!(
            "no worker on queue {queue:?} has the graph of `{workflow}` that the run started with \
             (a changed graph needs a new `version`); {waits}"
        )),
        Lack::Other(why) => Trouble::backend(format!(
            "no worker on queue {queue:?} can continue run {id:?}: {why:?}"
        )),
    }))
}

/// The last failure of an activity that has failed again and again, and waits for its next attempt.
///
/// Of the runs nested at each level it asks only one: those that are not stuck end in time, and
/// leave those that are.
pub(crate) async fn turned_down(
    run: &Handle,
    of_run: &WorkflowExecutionDescription,
) -> Option<String> {
    let mut description = of_run;
    let mut of_nested;
    loop {
        let stuck = description.raw().pending_activities.iter().find(|activity| {
            activity.attempt >= PERSISTENT_ATTEMPT && activity.next_attempt_schedule_time.is_some()
        });
        if let Some(stuck) = stuck {
            return Some(stuck.last_failure.as_ref()?.message.clone());
        }
        let nested = &description.raw().pending_children.first()?.workflow_id;
        let nested: Handle = run.client().get_workflow_handle(nested);
        of_nested = nested.describe(Default::default()).await.ok()?;
        description = &of_nested;
    }
}

fn lack_in_refusal(refusal: WorkflowTaskFailedEventAttributes, plan: &Plan) -> Lack {
    if refusal.cause() == WorkflowTaskFailedCause::NonDeterministicError {
        return Lack::Graph;
    }
    // Only a run of format 1 meets a worker without its graph, and the SDK has no code for that.
    match refusal.failure.unwrap_or_default().message {
        why if why == format!("Workflow type {} not found", plan.workflow_type()) => Lack::Workflow,
        why if why.contains(ANOTHER_GRAPH) => Lack::Graph,
        why => Lack::Other(why),
    }
}

/// Every worker polls `queue` itself, and those that have the graph poll the graph's queue too.
async fn lack_among_workers(run: &Handle, queue: &str, plan: &Plan) -> Result<Lack, String> {
    let all = pollers(run, queue.to_owned()).await?;
    let with_graph = pollers(run, names::graph_queue(queue, plan)).await?;
    Ok(if all.is_empty() || !with_graph.is_empty() {
        Lack::Worker
    } else if all.iter().any(|build_id| names::is_marked(build_id, plan)) {
        Lack::Graph
    } else {
        Lack::Workflow
    })
}

/// The build ids of the workers that have polled a task queue in the last few minutes.
async fn pollers(run: &Handle, name: String) -> Result<Vec<String>, String> {
    let mut client = run.client().clone();
    let request = DescribeTaskQueueRequest {
        namespace: client.namespace(),
        task_queue: Some(TaskQueue { name, ..TaskQueue::default() }),
        task_queue_type: TaskQueueType::Workflow.into(),
        ..DescribeTaskQueueRequest::default()
    };
    let queue = client.describe_task_queue(request.into_request()).await;
    let pollers = queue.map_err(|status| status.message().to_owned())?.into_inner().pollers;
    Ok(pollers.into_iter().map(|it| it.deployment_options.unwrap_or_default().build_id).collect())
}

/// Gives `None` if the id's current run is not terminated, as after a reset.
///
/// An operator may terminate a run, and so does the server when a run outgrows its limits.
pub(crate) async fn termination(run: &Handle) -> Option<Trouble> {
    let last = history::termination(run).await?;
    let (id, reason) = (&run.info().workflow_id, last.reason);
    let message = format!("run {id:?} was terminated on Temporal: {reason:?}");
    if last.identity != SERVER_IDENTITY {
        return Some(Trouble::backend(message));
    }
    let node = history::last_to_reply(run).await.map(|node| format!(" as node `{node}` replied"));
    Some(Trouble::too_large(format!(
        "{message}{}; it is past a limit of the server's, so store large data elsewhere and pass \
         its key",
        node.unwrap_or_default()
    )))
}
