//! Reads from a run's history why it is not going on.

use std::ops::ControlFlow::{self, Break, Continue};

use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::IntoRequest;
use temporalio_client::{NamespacedClient, UntypedWorkflowHandle};
use temporalio_common::protos::temporal::api::common::v1::WorkflowExecution;
use temporalio_common::protos::temporal::api::history::v1::WorkflowTaskFailedEventAttributes;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_common::protos::temporal::api::workflowservice::v1::GetWorkflowExecutionHistoryReverseRequest;

pub(crate) type Handle = UntypedWorkflowHandle<temporalio_client::Client>;

/// Small, since an event may take megabytes.
const PAGE_SIZE: i32 = 16;

/// How a worker turned the run down, if one has since it last moved.
pub(crate) async fn last_refusal(run: &Handle) -> Option<WorkflowTaskFailedEventAttributes> {
    search_backwards(run, |_, event| match event {
        Attributes::WorkflowTaskFailedEventAttributes(failed) => Break(Some(failed)),
        Attributes::WorkflowTaskCompletedEventAttributes(_) => Break(None),
        _ => Continue(()),
    })
    .await
}

pub(crate) async fn reason_for_termination(run: &Handle) -> Option<String> {
    search_backwards(run, |_, event| match event {
        Attributes::WorkflowExecutionTerminatedEventAttributes(last) => Break(Some(last.reason)),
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
    name.await?.split([':', '[']).next().map(str::to_owned)
}

/// Shows `visit` each event with its id, from the last. Gives `None` if the server does not answer.
async fn search_backwards<T>(
    run: &Handle,
    mut visit: impl FnMut(i64, Attributes) -> ControlFlow<Option<T>>,
) -> Option<T> {
    let mut client = run.client().clone();
    let workflow_id = run.info().workflow_id.clone();
    let mut request = GetWorkflowExecutionHistoryReverseRequest {
        namespace: client.namespace(),
        execution: Some(WorkflowExecution { workflow_id, run_id: String::new() }),
        maximum_page_size: PAGE_SIZE,
        next_page_token: Vec::new(),
    };
    loop {
        let page = client.get_workflow_execution_history_reverse(request.clone().into_request());
        let page = page.await.ok()?.into_inner();
        for event in page.history?.events {
            if let Some(Break(found)) = event.attributes.map(|what| visit(event.event_id, what)) {
                return found;
            }
        }
        request.next_page_token = Some(page.next_page_token).filter(|token| !token.is_empty())?;
    }
}
