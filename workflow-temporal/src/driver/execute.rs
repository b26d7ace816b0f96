//! One run, from its start message to its report.

use std::future::{pending, poll_fn};
use std::mem;
use std::rc::Rc;
use std::task::Poll;

use temporalio_common::data_converters::RawValue;
use temporalio_sdk::{WorkflowCancellationToken, WorkflowContext, WorkflowResult};
use workflow_runtime::__private::backend::{
    EncodedReport, Entry, Handover, NodePlan, PastEvent, Reply, Scheduler, Start, Stop, StopLevel,
    StopRequest, words_for,
};

use super::budget::Cost;
use super::caller::Caller;
use super::close::close;
use super::context::{RunContext, unexpected};
use super::generations::Generations;
use super::nodes::RemoteNodes;
use super::witness::Sighting;
use super::workflow::Workflow;
use crate::failure::UNREADABLE;
use crate::payload;

/// How a worker turns down a run that started with another graph.
pub(crate) const ANOTHER_GRAPH: &str = "the run started with another graph than this worker has";

pub(crate) async fn run(
    context: WorkflowContext<Workflow>,
    input: RawValue,
) -> WorkflowResult<RawValue> {
    let (plan, drain) = context.state(|state| (state.plan, state.drain.clone()));
    let mut start = match payload::decode::<Start>(&input.payloads) {
        Ok(start) if start.fingerprint == plan.fingerprint() => start,
        // Failing only this task leaves the run as it is, for a worker that can take it.
        refused => {
            context.force_task_fail(refused.map_or(UNREADABLE, |_| ANOTHER_GRAPH));
            return pending().await;
        }
    };
    if start.route.path.is_empty() {
        // Unlike the run's own id, this one survives an operator's reset.
        start.route.run = context.info().first_execution_run_id().to_owned();
        start.route.id = plan.reads_attempts().then(|| context.workflow_id().to_owned());
    }
    let cancel = context.cancellation_token();
    match start.stop {
        Some(StopRequest::Cancel) => cancel.cancel(),
        Some(StopRequest::Drain) => drain.cancel(),
        None => {}
    }
    let Handover { generations, standing, signals, .. } = mem::take(&mut start.handover);
    let run =
        RunContext::new(context, start.route.format(), Generations::new(generations, standing));
    // The SDK knows one instance of a generic workflow, and another may have other types of signals.
    let instance = start.route.plan_among(&run.settings.registered);
    run.inbox.mailbox().begin(instance.unwrap_or(plan), signals);
    run.budget.record(Cost { commands: 0, bytes: payload::size(&input.payloads) });
    let report = execute(RemoteNodes::new(plan, Rc::clone(&run), start), cancel, drain).await;
    close(plan, report)
}

async fn execute(
    mut nodes: RemoteNodes,
    cancel: WorkflowCancellationToken,
    drain: WorkflowCancellationToken,
) -> EncodedReport {
    let (run, plan) = (Rc::clone(&nodes.run), nodes.plan);
    let mut deadline = None;
    if let Some(request) = nodes.deadline_request() {
        match Caller::new(&run, &request, false).ask(&request, &cancel).await {
            Ok(Reply::Deadline(limit)) => {
                deadline = Some((limit, run.timer(limit, WorkflowCancellationToken::new())));
            }
            other => run.record_trouble(unexpected(other)),
        }
    }

    let (limit, is_nested) = (nodes.start.max_concurrency, !nodes.start.route.path.is_empty());
    let mut entries = vec![Entry::NEW; plan.nodes.len()];
    let mut words = vec![0; words_for(plan.nodes.len())];
    let mut scheduler =
        Scheduler::replayable(plan, limit.map(usize::from), is_nested, &mut entries, &mut words);

    let stands = |&step: &usize| run.generations.stands(plan.nodes[step].name);
    (0..plan.nodes.len()).filter(stands).for_each(|step| scheduler.let_stand(step));

    if let Some(witness) = run.settings.witness.clone() {
        scheduler.observe(move |event| witness.see(Sighting::Event(PastEvent::of(event))));
    }

    let has_signals = plan.has_anywhere(NodePlan::is_signal);
    // The SDK polls the workflow after every event, so the tokens need no waker.
    let ending = poll_fn(|cx| {
        if let Some((witness, now)) = run.settings.witness.as_ref().zip(run.sdk.workflow_time()) {
            witness.set_time(now);
        }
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
            let was_troubled = run.trouble.borrow().is_some();
            if was_troubled || cancel.is_cancelled() {
                scheduler.stop(Stop::Cancelled, StopLevel::Abort);
            }
            let polled = scheduler.poll(&mut nodes, cx.waker());
            if has_signals && run.inbox.mailbox().settle(&scheduler.ends_so_far()) {
                // The SDK then wakes the signal's task, and polls the workflow again.
                run.sdk.state_mut(|_| ());
            }
            if matches!(polled, Poll::Ready(_)) || run.trouble.borrow().is_some() == was_troubled {
                return polled;
            }
        }
    })
    .await;
    let mut report = nodes.into_report(&ending);
    if is_nested {
        let signals = run.inbox.mailbox().hand_over();
        let stand = scheduler.standing_steps().into_iter().map(|step| plan.nodes[step].name);
        report.handover =
            Handover::new(run.generations.next(stand), signals, scheduler.aftermath());
    }
    report
}
