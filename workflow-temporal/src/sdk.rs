//! Registers workflows and activities whose names are known only at run time.
//!
//! The SDK wants a Rust type for each name, and asks the type for it. One type serves for all of
//! them here: it answers with the name that is being registered.

use std::any::Any;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::future::ready;
use std::pin::Pin;
use std::sync::Arc;

use temporalio_common::data_converters::{PayloadConverter, RawValue};
use temporalio_common::protos::temporal::api::common::v1::Payloads;
use temporalio_common::{ActivityDefinition, WorkflowDefinition};
use temporalio_sdk::activities::{
    ActivityContext, ActivityDefinitions, ActivityError, ActivityImplementer, ExecutableActivity,
};
use temporalio_sdk::workflow_interceptors::WorkflowOutputValue;
use temporalio_sdk::workflows::{
    UpdateDefinitionDescriptor, WorkflowDefinitionDescriptor, WorkflowError, WorkflowImplementation,
};
use temporalio_sdk::{WorkerOptions, WorkflowContext, WorkflowContextView, WorkflowResult};
use workflow_runtime::__private::backend::{Plan, Receipt, Trouble};

use crate::activity::Services;
use crate::driver::{self, DRAIN, DRAINING, Letter, SIGNAL, Settings, Workflow};
use crate::payload::Message;

type LocalBoxFuture<T> = Pin<Box<dyn Future<Output = T>>>;
type Output = Box<dyn WorkflowOutputValue>;

thread_local! {
    static REGISTERING: Cell<String> = const { Cell::new(String::new()) };
}

/// The workflows and those nested in them, once each.
pub(crate) fn with_nested(
    workflows: impl IntoIterator<Item = &'static Plan>,
) -> Result<Vec<&'static Plan>, Trouble> {
    let mut left: Vec<_> = workflows.into_iter().collect();
    let mut found = BTreeMap::<String, &Plan>::new();
    while let Some(plan) = left.pop() {
        match found.insert(plan.workflow_type(), plan) {
            None => left.extend(plan.nested()),
            Some(known) if known.fingerprint() == plan.fingerprint() => {}
            Some(known) => {
                return Err(Trouble::mismatch(format!(
                    "two graphs are both workflow `{}`; give one another `name` or `version`",
                    known.workflow_type()
                )));
            }
        }
    }
    Ok(found.into_values().collect())
}

/// Calls `register` with the function that makes a [`Workflow`], under the name of `plan`.
pub(crate) fn with_workflow<R>(
    plan: &'static Plan,
    settings: Settings,
    register: impl FnOnce(Box<dyn Fn() -> Workflow + Send + Sync>) -> R,
) -> R {
    REGISTERING.set(plan.workflow_type());
    register(Box::new(move || Workflow::new(plan, settings.clone())))
}

pub(crate) fn register_activity(options: &mut WorkerOptions, name: String, with: &Arc<Services>) {
    REGISTERING.set(name);
    options.register_activity::<Activity>(Arc::clone(with));
}

impl WorkflowDefinition for Workflow {
    type Input = RawValue;
    type Output = RawValue;

    #[allow(clippy::misnamed_getters, reason = "Temporal knows a workflow by its stored name")]
    fn name(&self) -> &str {
        self.plan.stored_name
    }
}

impl WorkflowImplementation for Workflow {
    type Run = Self;

    const HAS_INIT: bool = false;
    const INIT_TAKES_INPUT: bool = false;

    fn name() -> &'static str {
        "workflow!"
    }

    fn definition() -> WorkflowDefinitionDescriptor {
        WorkflowDefinitionDescriptor {
            workflow_type: REGISTERING.take(),
            has_init: false,
            init_takes_input: false,
            signals: vec![DRAIN.to_owned()],
            queries: vec![SIGNAL.to_owned(), DRAINING.to_owned()],
            updates: vec![UpdateDefinitionDescriptor {
                name: SIGNAL.to_owned(),
                has_validator: true,
            }],
        }
    }

    fn init(_: WorkflowContextView, _: Option<RawValue>) -> Self {
        unreachable!("it is registered with a factory")
    }

    fn run(
        context: WorkflowContext<Self>,
        input: Option<RawValue>,
    ) -> LocalBoxFuture<WorkflowResult<Output>> {
        Box::pin(async move {
            let ending = driver::run(context, input.unwrap_or_default()).await?;
            Ok(Box::new(ending) as Output)
        })
    }

    fn decode_signal_input(
        name: &str,
        _: Payloads,
        _: &PayloadConverter,
    ) -> Result<Option<Box<dyn Any>>, WorkflowError> {
        Ok((name == DRAIN).then(|| Box::new(()) as Box<dyn Any>))
    }

    fn dispatch_signal(
        context: WorkflowContext<Self>,
        _: &str,
        _: Box<dyn Any>,
    ) -> LocalBoxFuture<Result<(), WorkflowError>> {
        context.state_mut(|workflow| workflow.drain.cancel());
        Box::pin(ready(Ok(())))
    }

    fn decode_query_input(
        name: &str,
        input: &Payloads,
        _: &PayloadConverter,
    ) -> Result<Option<Box<dyn Any>>, WorkflowError> {
        if name == DRAINING {
            return Ok(Some(Box::new(())));
        }
        (name == SIGNAL).then(|| read_letter(input)).transpose()
    }

    fn dispatch_query(
        &self,
        _: WorkflowContextView,
        name: &str,
        input: Box<dyn Any>,
    ) -> Result<Output, WorkflowError> {
        let answer = match name {
            DRAINING => Message::new(&self.draining.sources(), String::new),
            _ => Message::new(&self.inbox.judge(&letter(input)), String::new),
        };
        Ok(Box::new(answer.map_err(|trouble| rejection(&trouble.message))?.into_raw()))
    }

    fn decode_update_input(
        name: &str,
        input: Payloads,
        _: &PayloadConverter,
    ) -> Result<Option<Box<dyn Any>>, WorkflowError> {
        (name == SIGNAL).then(|| read_letter(&input)).transpose()
    }

    fn dispatch_update(
        context: WorkflowContext<Self>,
        _: &str,
        input: Box<dyn Any>,
    ) -> LocalBoxFuture<Result<Output, WorkflowError>> {
        // Not in the future: the next update of this task is validated before that is polled.
        context.state_mut(|workflow| workflow.inbox.accept(letter(input)));
        let done = Message::new(&(), String::new).expect("it is four bytes");
        Box::pin(ready(Ok(Box::new(done.into_raw()) as Output)))
    }

    fn validate_update(
        &self,
        _: WorkflowContextView,
        _: &str,
        input: Box<dyn Any>,
    ) -> Result<(), WorkflowError> {
        match self.inbox.judge(&letter(input)) {
            Receipt::Open => Ok(()),
            _ => {
                Err(rejection("the value is not kept; the query `signal` with this input says why"))
            }
        }
    }
}

fn read_letter(input: &Payloads) -> Result<Box<dyn Any>, WorkflowError> {
    let form = r#"the input is not like {"path":"approval","value":{"json":true}}, or needs a payload codec"#;
    Ok(Box::new(Letter::read(&input.payloads).ok_or_else(|| rejection(form))?))
}

fn letter(input: Box<dyn Any>) -> Letter {
    *input.downcast().expect("`read_letter` has made it")
}

/// No payload codec covers this text, so it never quotes a path or a value.
fn rejection(why: &str) -> WorkflowError {
    WorkflowError::Execution(why.into())
}

/// Any job of any node.
struct Activity(String);

impl ActivityDefinition for Activity {
    type Input = RawValue;
    type Output = RawValue;

    fn name(&self) -> &str {
        &self.0
    }
}

impl ExecutableActivity for Activity {
    type Implementer = Services;

    const REQUIRES_INSTANCE: bool = true;

    fn definition() -> Self {
        Self(REGISTERING.take())
    }

    fn execute(
        services: Option<Arc<Services>>,
        context: ActivityContext,
        input: RawValue,
    ) -> Pin<Box<dyn Future<Output = Result<RawValue, ActivityError>> + Send>> {
        Box::pin(services.expect("it requires an instance").execute(context, input))
    }
}

impl ActivityImplementer for Services {
    // Activities are registered one by one, with `register_activity`.
    fn register_all(self: Arc<Self>, _: &mut ActivityDefinitions) {}
}
