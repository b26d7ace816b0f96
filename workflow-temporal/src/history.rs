//! Reads the end of a run's history.

use std::ops::ControlFlow::{self, Break, Continue};

use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{IntoRequest, Status};
use temporalio_client::{NamespacedClient, UntypedWorkflowHandle};
use temporalio_common::protos::temporal::api::common::v1::WorkflowExecution;
use temporalio_common::protos::temporal::api::enums::v1::WorkflowTaskFailedCause;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_common::protos::temporal::api::history::v1::{
    HistoryEvent, WorkflowExecutionTerminatedEventAttributes, WorkflowTaskFailedEventAttributes,
};
use temporalio_common::protos::temporal::api::workflowservice::v1::GetWorkflowExecutionHistoryReverseRequest;

pub(crate) type Handle = UntypedWorkflowHandle<temporalio_client::Client>;

/// For a search. It is small, since an event may take megabytes.
const PAGE_SIZE: i32 = 16;

/// How a worker turned the run down, if one has since it last moved.
pub(crate) async fn last_refusal(run: &Handle) -> Option<WorkflowTaskFailedEventAttributes> {
    use WorkflowTaskFailedCause::{
        FailoverCloseCommand, ForceCloseCommand, ResetWorkflow, UnhandledCommand,
    };

    search_backwards(run, |_, event| match event {
        // The server also fails tasks for reasons of its own, which say nothing of the workers.
        Attributes::WorkflowTaskFailedEventAttributes(failed) => match failed.cause() {
            ResetWorkflow => Break(None),
            FailoverCloseCommand | ForceCloseCommand | UnhandledCommand => Continue(()),
            _ => Break(Some(failed)),
        },
        Attributes::WorkflowTaskCompletedEventAttributes(_) => Break(None),
        _ => Continue(()),
    })
    .await
}

pub(crate) async fn termination(
    run: &Handle,
) -> Option<WorkflowExecutionTerminatedEventAttributes> {
    search_backwards(run, |_, event| match event {
        Attributes::WorkflowExecutionTerminatedEventAttributes(last) => Break(Some(last)),
        _ => Break(None),
    })
    .await
}

/// The node that gave the last value or error.
pub(crate) async fn last_to_reply(run: &Handle) -> Option<String> {
    let mut scheduled_in = None;
    let name = search_backwards(run, |id, event| {
        match event {
            Attributes::ActivityTaskCompletedEventAttributes(reply) => {
                scheduled_in.get_or_insert(reply.scheduled_event_id);
            }
            Attributes::ActivityTaskFailedEventAttributes(reply) => {
                scheduled_in.get_or_insert(reply.scheduled_event_id);
            }
            Attributes::ActivityTaskScheduledEventAttributes(call) if scheduled_in == Some(id) => {
                return Break(call.activity_type.map(|activity| activity.name));
            }
            Attributes::ChildWorkflowExecutionCompletedEventAttributes(child)
                if scheduled_in.is_none() =>
            {
                let id = child.workflow_execution.unwrap_or_default().workflow_id;
                return Break(id.rsplit('#').next().map(str::to_owned));
            }
            _ => {}
        }
        Continue(())
    });
    name.await?.split([':', '[', '~']).next().map(str::to_owned)
}

/// The events that follow the first `known`, of which there are about `expected`.
pub(crate) async fn events_after(
    run: &Handle,
    known: usize,
    expected: usize,
) -> Result<Vec<HistoryEvent>, Status> {
    let mut events = Vec::new();
    // Events are numbered from 1, without gaps.
    visit_backwards(run, expected.clamp(1, 256) as i32, |event| {
        if event.event_id as usize <= known {
            return Break(());
        }
        events.push(event);
        Continue(())
    })
    .await?;
    events.reverse();
    Ok(events)
}

/// Shows `visit` each event with its id, from the last. Gives `None` if the server does not answer.
async fn search_backwards<T>(
    run: &Handle,
    mut visit: impl FnMut(i64, Attributes) -> ControlFlow<Option<T>>,
) -> Option<T> {
    let visit = |event: HistoryEvent| {
        event.attributes.map_or(Continue(()), |what| visit(event.event_id, what))
    };
    visit_backwards(run, PAGE_SIZE, visit).await.ok()??
}

async fn visit_backwards<T>(
    run: &Handle,
    page_size: i32,
    mut visit: impl FnMut(HistoryEvent) -> ControlFlow<T>,
) -> Result<Option<T>, Status> {
    let (mut client, info) = (run.client().clone(), run.info().clone());
    let (workflow_id, run_id) = (info.workflow_id, info.run_id.unwrap_or_default());
    let mut request = GetWorkflowExecutionHistoryReverseRequest {
        namespace: client.namespace(),
        execution: Some(WorkflowExecution { workflow_id, run_id }),
        maximum_page_size: page_size,
        next_page_token: Vec::new(),
    };
    loop {
        let page = client.get_workflow_execution_history_reverse(request.clone().into_request());
        let page = page.await?.into_inner();
        let found = page.history.unwrap_or_default().events.into_iter().try_for_each(&mut visit);
        if found.is_break() || page.next_page_token.is_empty() {
            return Ok(found.break_value());
        }
        request.next_page_token = page.next_page_token;
    }
}
