//! One attempt of `= workflow Inner`, as a child workflow.
//!
//! A worker turns the node's ports into the child's inputs, and the child's report into the
//! node's value or error, since both take the user's code.

use std::future::pending;
use std::mem;
use std::pin::pin;
use std::time::Duration;

use temporalio_client::UntypedSignal;
use temporalio_common::UntypedWorkflow;
use temporalio_common::data_converters::RawValue;
use temporalio_sdk::{
    ChildWorkflowOptions, ParentClosePolicy, SignalWorkflowOptions, WorkflowCancellationToken,
};
use workflow_runtime::__private::backend::{
    Aftermath, ChildEnd, EncodedReport, Format, Handover, Hop, Job, NodePlan, Plan, Ports, Reply,
    Request, Start, Starting, Trouble, Verdict, may_start,
};

use super::assignment::Assignment;
use super::budget::Cost;
use super::caller::Caller;
use super::context::{Interrupted, unexpected};
use super::runner::Stops;
use super::witness::{NestedRun, Sighting};
use super::workflow::DRAIN;
use crate::payload::{self, Message};
use crate::{failure, names};

/// A child's start and its end each bring a workflow task, so a child counts as two commands.
const CHILD_COMMANDS: usize = 2;

/// What one attempt of `node` takes: an activity, or a child with the activities before and after it.
pub(super) fn commands_of(node: &NodePlan) -> usize {
    if node.attributes.inner.is_some() { CHILD_COMMANDS + 2 } else { 1 }
}

impl Caller {
    pub(super) async fn nest(
        &self,
        inner: &'static Plan,
        assignment: &Assignment,
        stops: &Stops,
    ) -> Result<Reply, Interrupted> {
        let request = &assignment.request;
        let enter = Request { job: Job::Enter, ..request.clone() };
        let (inputs, timeout) = match self.ask(&enter, &stops.abort).await {
            Ok(Reply::Entered { inputs, timeout }) => (inputs, timeout),
            other => return Err(unexpected(other)),
        };
        if !may_start(Starting::NestedRun, stops.level(), false) {
            return Err(Interrupted::Aborted);
        }
        let mut route = request.route.clone();
        let ports = ports_if(makes_contexts(assignment, inner), request);
        route.path.push(Hop {
            node: request.node.clone(),
            item: request.item,
            key: request.key.clone(),
            round: request.round,
            attempt: request.attempt,
            generation: request.generation,
            ports,
        });
        let id = self.child_id(request)?;
        let start = Start {
            route,
            fingerprint: inner.fingerprint(),
            inputs,
            max_concurrency: None,
            stop: None,
            handover: self.hand_over(assignment, &id),
        };

        let stops_of_child = Stops { abort: stops.abort.child_token(), ..stops.clone() };
        let child = self.child(inner, assignment, id, &start, &stops_of_child);
        let (ended, has_expired) = self.within(timeout, &stops_of_child.abort, child).await;
        let job = match (ended, timeout) {
            // No `catch_panic` may hide these.
            (Ok(EncodedReport { trouble: Some(trouble), .. }), _)
                if !trouble.loose_ends.is_empty() =>
            {
                return Err(trouble.into());
            }
            (Ok(report), _) => Job::Leave(ChildEnd::Ended(Box::new(report))),
            (Err(Interrupted::Aborted), Some(limit))
                if has_expired && !stops.abort.is_cancelled() =>
            {
                Job::Leave(ChildEnd::Expired(limit))
            }
            (Err(interrupted), _) => return Err(interrupted),
        };
        // A child that ended by itself keeps its report, whatever has stopped this run since.
        let leave = Request {
            job,
            ports: ports_if(assignment.node_plan().attributes.judges_by_ports, request),
            ..enter
        };
        self.ask(&leave, &WorkflowCancellationToken::new()).await
    }

    /// What the nested run `id` has to know of earlier attempts, and of values that were sent early.
    fn hand_over(&self, assignment: &Assignment, id: &str) -> Handover {
        let (run, request) = (&self.run, &assignment.request);
        let enter = || run.inbox.mailbox().enter(request.segment(), id);
        let signals = assignment.nests_signals().then(enter).unwrap_or_default();
        Handover::new(run.generations.inside(request), signals, Aftermath::NONE)
    }

    fn take_back(&self, request: &Request, handover: Handover) {
        self.note_aftermath(handover.aftermath());
        self.run.generations.take_back(request, handover.generations, handover.standing);
        self.run.inbox.mailbox().take_back(&request.segment(), handover.signals);
    }

    /// Aborts `child` after `timeout`, and waits for it either way. Says whether the time ran out.
    ///
    /// The runtime's `Timeout` cannot stand here: it polls its timer first, and histories have the
    /// child's commands first.
    async fn within<T>(
        &self,
        timeout: Option<Duration>,
        abort: &WorkflowCancellationToken,
        child: impl Future<Output = T>,
    ) -> (T, bool) {
        let Some(limit) = timeout else { return (child.await, false) };
        let mut child = pin!(child);
        tokio::select! {
            biased;
            ended = &mut child => (ended, false),
            () = self.run.timer(limit, abort.clone()) => {
                abort.cancel();
                (child.await, true)
            }
        }
    }

    fn child_id(&self, request: &Request) -> Result<String, Trouble> {
        let (sdk, route) = (&self.run.sdk, &request.route);
        let own = sdk.workflow_id();
        if route.format() == Format::One {
            let id = format!("{own}#{}", request.segment());
            payload::check_id(&id, || format!("the id of the run nested in {}", self.subject))?;
            return Ok(id);
        }
        let outer = if route.path.is_empty() { own } else { names::without_chance(own) };
        // The item goes by its number, since its key is the user's text and an id passes no codec.
        Ok(names::nested_run(outer, &request.node, request.item, sdk.random()))
    }

    async fn child(
        &self,
        inner: &'static Plan,
        assignment: &Assignment,
        id: String,
        start: &Start,
        stops: &Stops,
    ) -> Result<EncodedReport, Interrupted> {
        let subject = &self.subject;
        let message = Message::new(start, || format!("the input of {subject}"))?;
        self.admit(Cost { commands: CHILD_COMMANDS, bytes: message.len() }, &stops.abort).await?;
        let ended = self.start_and_await(inner, assignment, id, message, stops).await;
        self.run.gate.leave();
        ended
    }

    async fn start_and_await(
        &self,
        inner: &'static Plan,
        assignment: &Assignment,
        id: String,
        start: Message,
        stops: &Stops,
    ) -> Result<EncodedReport, Interrupted> {
        let context = &self.run.sdk;
        let trouble = |why| Trouble::backend(format!("the run nested in {} {why}", self.subject));
        // Not `stops.abort` itself: the server loses a cancellation that overtakes the child's start.
        let cancel = WorkflowCancellationToken::new();
        let options = ChildWorkflowOptions::builder()
            .workflow_id(id.clone())
            .parent_close_policy(ParentClosePolicy::RequestCancel)
            .cancellation_token(cancel.clone())
            .build();
        let workflow = UntypedWorkflow::new(inner.workflow_type());
        let child = context.start_child_workflow(workflow, start.into_raw(), options).await;
        let child = child.map_err(|error| trouble(format!("did not start: {error}")))?;
        let run_id = child.run_id.clone();
        let nested = NestedRun {
            id: id.clone(),
            run_id: run_id.clone(),
            plan: inner,
            node: assignment.node,
            item: assignment.request.segment().item,
        };
        self.run.show(Sighting::NestedStarted(nested));

        let pass_on_an_abort = async {
            stops.abort.cancelled().await;
            cancel.cancel();
            pending().await
        };
        let pass_on_a_drain = async {
            stops.drain.cancelled().await;
            self.run.budget.record(Cost { commands: 1, bytes: 0 });
            let options =
                SignalWorkflowOptions::builder().cancellation_token(Default::default()).build();
            let signal = UntypedSignal::<UntypedWorkflow>::new(DRAIN);
            let child = context.external_workflow(id, None);
            // It fails only if the child has ended.
            let _ = child.signal(signal, RawValue::default(), options).await;
            pending().await
        };
        let ended = tokio::select! {
            biased;
            ended = child.result() => ended,
            never = pass_on_an_abort => never,
            never = pass_on_a_drain => never,
        };
        self.run.show(Sighting::NestedEnded { run_id });
        let report: Result<Option<EncodedReport>, _> = match ended {
            Ok(report) => self.run.read(&report.payloads).map(Some),
            Err(error) if error.as_cancelled().is_some() => Ok(None),
            Err(error) => match error.cause().and_then(failure::carried_by) {
                Some(report) => self.run.read(report).map(Some),
                None => {
                    let why = error.cause().map_or_else(|| error.to_string(), ToString::to_string);
                    Err(trouble(format!("was cut short: {why}")))
                }
            },
        };
        let mut report = report.map_err(|trouble| self.lose_nested_run(inner, trouble))?;
        let handover = report.as_mut().map(|report| mem::take(&mut report.handover));
        self.take_back(&assignment.request, handover.unwrap_or_default());
        let is_cancelled = |report: &EncodedReport| {
            matches!((&report.trouble, &report.verdict), (None, Verdict::Cancelled))
        };
        let Some(report) = report.filter(|report| !is_cancelled(report)) else {
            let is_ours = stops.abort.is_cancelled() || stops.drain.is_cancelled();
            let foreign = || trouble("was stopped from outside".to_owned()).into();
            return Err(if is_ours { Interrupted::Aborted } else { foreign() });
        };
        if matches!(report.verdict, Verdict::Succeeded) {
            self.may_have_landed.set(true);
        }
        Ok(report)
    }
}

/// Whether the node feeds a context of `inner` with something that a worker does not have. Its
/// ports then go with every request of the nested run.
fn makes_contexts(node: &Assignment, inner: &Plan) -> bool {
    let is_on_workers = |port: usize| {
        let edges = node.node_plan().inlet().merge_into(port as u16).edges;
        matches!(edges, [only] if node.plan.recorded_source(only.source).is_none())
            && node.request.ports.previous.is_none()
    };
    inner.inputs.iter().enumerate().any(|(port, input)| input.is_context && !is_on_workers(port))
}

fn ports_if(are_needed: bool, request: &Request) -> Ports {
    if are_needed { request.ports.clone() } else { Ports::default() }
}
