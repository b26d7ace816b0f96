//! Whether a known id is the run that the caller means.

use temporalio_common::data_converters::{SerializationContextData, WorkflowSerializationContext};
use temporalio_common::protos::temporal::api::history::v1::WorkflowExecutionStartedEventAttributes;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use tokio_stream::StreamExt;
use workflow_runtime::__private::backend::{Plan, Start, Trouble};

use crate::history::Handle;
use crate::{explain, payload};

/// `same_input` compares two encodings of the named input as values.
pub(crate) async fn check(
    run: &Handle,
    plan: &Plan,
    wanted: &Start,
    same_input: fn(&str, &str, &str) -> bool,
) -> Result<(), Trouble> {
    let id = &run.info().workflow_id;
    let unreadable = |why| Trouble::backend(format!("cannot read run {id:?}: {why}"));
    let mismatch = |why| Err(Trouble::mismatch(format!("run {id:?} {why}")));

    let started = first_event(run).await.map_err(unreadable)?;
    let (known, name) = (started.workflow_type.unwrap_or_default().name, plan.workflow_type());
    if known != name {
        return mismatch(format!(
            "belongs to another workflow or version: `{known}`, not `{name}`"
        ));
    }
    let context = SerializationContextData::Workflow(WorkflowSerializationContext::new());
    let codec = run.client().options().data_converter.codec();
    let input = codec.decode(&context, started.input.unwrap_or_default().payloads).await;
    let known: Start = payload::decode(&input.map_err(|error| unreadable(explain(&error)))?)?;
    if known.shape != wanted.shape {
        return mismatch(format!("started with another graph of `{name}`"));
    }
    let differs = |(input, text): &(&String, &String)| {
        known
            .inputs
            .get(*input)
            .is_none_or(|known| known != *text && !same_input(input, known, text))
    };
    match wanted.inputs.iter().find(differs) {
        Some((input, _)) => mismatch(format!("started with another value of the input `{input}`")),
        None => Ok(()),
    }
}

async fn first_event(run: &Handle) -> Result<WorkflowExecutionStartedEventAttributes, String> {
    let first = run.fetch_history(Default::default()).next().await.transpose();
    match first.map_err(|error| explain(&error))?.and_then(|event| event.attributes) {
        Some(Attributes::WorkflowExecutionStartedEventAttributes(started)) => Ok(started),
        _ => Err("its history has no beginning".to_owned()),
    }
}
