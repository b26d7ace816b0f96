//! Starts a run, or joins the one that has its id.

use futures_util::StreamExt;
use temporalio_client::errors::WorkflowStartError;
use temporalio_client::{UntypedWorkflow, WorkflowIdReusePolicy, WorkflowStartOptions};
use temporalio_common::protos::temporal::api::history::v1::WorkflowExecutionStartedEventAttributes;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use workflow_runtime::__private::backend::{Distributed, Plan, Start, Trouble};
use workflow_runtime::{DurableError, Options};

use crate::client::Client;
use crate::explain::{backend_error, explain};
use crate::history::Handle;
use crate::payload::{self, MAX_BYTES, Message};
use crate::run::Run;
use crate::{codec, names};

impl Client {
    /// Starts the run `id` of `W`, or joins it if the server knows the id, running or ended.
    ///
    /// `inputs` is a tuple of the inputs that are not contexts, in order and owned: `T` for `&T`,
    /// `String` for `&str`, `Vec<T>` for `&[T]` and `PathBuf` for `&Path`.
    ///
    /// A run keeps the `max_concurrency` that it started with. The futures of `cancel_on`,
    /// `drain_on` and `suspend_on` are watched here and during [`Run::report`], which also feeds the
    /// observers.
    ///
    /// # Errors
    ///
    /// `Mismatch` if the id belongs to another workflow, version, graph or inputs; `Codec` or
    /// `TooLarge` for the inputs, and `TooLarge` for the id; `Format` if the id belongs to a run in
    /// a later release's format; `Codec` if a payload codec keeps failing; `Backend` if the server
    /// does not answer or refuses.
    pub async fn start<'a, W: Distributed>(
        &self,
        id: &str,
        mut options: Options<'a>,
        inputs: W::Inputs,
    ) -> Result<Run<'a, W>, DurableError> {
        let plan = W::plan();
        if self.queue.is_empty() {
            Err(Trouble::backend(format!("cannot start run {id:?}: the queue has no name")))?;
        }
        payload::check_id(id, || "the run's id".to_owned())?;
        let start = Start::new(plan, &W::inputs(&inputs), MAX_BYTES, &mut options)?;
        let message = Message::new(&start, || {
            let largest = start.inputs.iter().max_by_key(|(_, text)| text.size());
            let name = largest.map_or("", |(name, _)| name);
            format!("the start of `{}`, with its input `{name}`,", plan.workflow_type())
        })?;

        let queue = names::graph_queue(&self.queue, plan);
        let is_the_codecs = |error: &_| matches!(error, WorkflowStartError::PayloadConversion(_));
        let started = codec::persist(is_the_codecs, || {
            let workflow = UntypedWorkflow::new(plan.workflow_type());
            let settings = WorkflowStartOptions::new(&queue, id)
                .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate)
                .build();
            Box::pin(self.sdk.start_workflow(workflow, message.clone().into_raw(), settings))
        });
        let is_joined = match started.await {
            Ok(_) => false,
            Err(WorkflowStartError::AlreadyStarted { .. }) => {
                let run = self.handle(id);
                let is_same = known_start(&run, plan, &start).await.and_then(|known| {
                    known.compare_inputs(id, plan, &W::inputs(&inputs), MAX_BYTES)
                });
                if let Err(trouble) = is_same {
                    let described = Box::pin(run.describe(Default::default())).await;
                    return Err(trouble.of_run(described.is_ok_and(|it| it.close_time().is_none())));
                }
                true
            }
            Err(WorkflowStartError::PayloadConversion(error)) => Err(codec::trouble(id, &error))?,
            Err(error) => Err(backend_error(&format!("cannot start run {id:?}"), error))?,
        };
        Ok(Run::new(self.clone(), id, options, start.stop, is_joined))
    }
}

/// The start of the known `run`, if that run is of the workflow and the graph that are `wanted`.
async fn known_start(run: &Handle, plan: &Plan, wanted: &Start) -> Result<Start, Trouble> {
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
    let (converter, context) = (&run.client().options().data_converter, codec::context());
    let input = started.input.unwrap_or_default().payloads;
    let input =
        codec::persist(|_| true, || converter.codec().decode(&context, input.clone())).await;
    let known: Start = payload::decode(&input.map_err(|error| codec::trouble(id, &error))?)?;
    if known.fingerprint != wanted.fingerprint {
        return mismatch(format!("started with another graph of `{name}`"));
    }
    Ok(known)
}

async fn first_event(run: &Handle) -> Result<WorkflowExecutionStartedEventAttributes, String> {
    let first = run.fetch_history(Default::default()).next().await.transpose();
    match first.map_err(|error| explain(&error))?.and_then(|event| event.attributes) {
        Some(Attributes::WorkflowExecutionStartedEventAttributes(started)) => Ok(started),
        _ => Err("its history has no beginning".to_owned()),
    }
}
