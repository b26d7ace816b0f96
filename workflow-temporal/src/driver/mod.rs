//! The Temporal workflow: workflow-runtime's executor, over nodes that only ask workers.
//!
//! Temporal replays everything in this module, so it calls no user code and reads no clock but the
//! history's. The order of its calls is a stored format: `tests/histories` pins it.

mod ask;
mod budget;
mod gate;
mod link;
mod nest;
mod nodes;
mod work;

use std::future::{pending, poll_fn};
use std::rc::Rc;
use std::task::Poll;

use temporalio_common::data_converters::RawValue;
use temporalio_sdk::{WorkflowCancellationToken, WorkflowContext, WorkflowResult};
use workflow_runtime::__private::backend::{Entry, Scheduler, Stop, StopLevel, words_for};
use workflow_runtime::__private::backend::{Outcome, Reply, Start, StopRequest};

pub(crate) use self::budget::MAX_STEPS;
use self::link::{Caller, Link};
use self::nodes::RemoteNodes;
use crate::sdk::Workflow;
use crate::{outcome, payload};

/// How a worker turns down a run that started with another graph.
pub(crate) const ANOTHER_GRAPH: &str = "the run started with another graph than this worker has";

pub(crate) async fn run(
    context: WorkflowContext<Workflow>,
    input: RawValue,
) -> WorkflowResult<RawValue> {
    let (plan, drain) = context.state(|run| (run.plan, run.drain.clone()));
    let mut start = match payload::decode::<Start>(&input.payloads) {
        Ok(start) if start.shape == plan.fingerprint() => start,
        // Failing only this task leaves the run as it is, for a worker that can take it.
        refused => {
            context
                .force_task_fail(refused.map_or_else(|why| why.message, |_| ANOTHER_GRAPH.into()));
            return pending().await;
        }
    };
    if start.route.path.is_empty() {
        // Unlike the run's own id, this one survives an operator's reset.
        start.route.run = context.info().first_execution_run_id().to_owned();
    }
    let cancel = context.cancellation_token();
    match start.halt {
        Some(StopRequest::Cancel) => cancel.cancel(),
        Some(StopRequest::Drain) => drain.cancel(),
        None => {}
    }
    let link = Link::new(context);
    link.budget.record(budget::Cost { steps: 0, bytes: payload::size(&input.payloads) });
    let outcome = execute(RemoteNodes::new(plan, Rc::clone(&link), start), cancel, drain).await;
    outcome::close(plan, outcome)
}

async fn execute(
    mut nodes: RemoteNodes,
    cancel: WorkflowCancellationToken,
    drain: WorkflowCancellationToken,
) -> Outcome {
    let (link, plan) = (Rc::clone(&nodes.link), nodes.plan);
    let mut deadline = None;
    if let Some(request) = nodes.deadline_request() {
        match Caller::new(&link, &request, false).ask(&request, &cancel).await {
            Ok(Reply::Deadline(limit)) => {
                deadline = Some((limit, link.timer(limit, WorkflowCancellationToken::new())));
            }
            other => link.note(work::unexpected(other)),
        }
    }

    let (limit, is_nested) = (nodes.start.max_concurrency, !nodes.start.route.path.is_empty());
    let mut entries = vec![Entry::NEW; plan.nodes.len()];
    let mut words = vec![0; words_for(plan.nodes.len())];
    let mut scheduler =
        Scheduler::replayable(plan, limit.map(usize::from), is_nested, &mut entries, &mut words);

    // The SDK polls the workflow after every event, so the tokens need no waker.
    let ending = poll_fn(|cx| {
        if drain.is_cancelled() {
            scheduler.stop(Stop::Cancelled, StopLevel::Drain);
        }
        if let Some((limit, timer)) = &mut deadline
            && timer.as_mut().poll(cx).is_ready()
        {
            scheduler.stop(Stop::TimedOut(*limit), StopLevel::Abort);
            deadline = None;
        }
        loop {
            let was_troubled = link.trouble.borrow().is_some();
            if was_troubled || cancel.is_cancelled() {
                scheduler.stop(Stop::Cancelled, StopLevel::Abort);
            }
            let polled = scheduler.poll(&mut nodes, cx.waker());
            if matches!(polled, Poll::Ready(_)) || link.trouble.borrow().is_some() == was_troubled {
                return polled;
            }
        }
    })
    .await;
    nodes.into_outcome(&ending)
}
