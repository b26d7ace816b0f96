//! Closes a run so that Temporal shows it as completed, failed or cancelled, with its outcome
//! attached in each case.

use temporalio_common::data_converters::RawValue;
use temporalio_common::error::{ApplicationFailure, IncomingError};
use temporalio_common::protos::temporal::api::common::v1::Payload;
use temporalio_sdk::{WorkflowResult, WorkflowTermination};
use workflow_runtime::__private::backend::{Outcome, Plan, Ports, Verdict};

use crate::payload::Message;

pub(crate) fn close(plan: &Plan, mut outcome: Outcome) -> WorkflowResult<RawValue> {
    let message = Message::new(&outcome, || contents(plan, &outcome)).unwrap_or_else(|why| {
        (outcome.output, outcome.failures) = (Ports::default(), Vec::new());
        outcome.trouble.get_or_insert(why);
        Message::new(&outcome, String::new).expect("the statuses of 2,048 nodes fit")
    });
    // No error's text goes here: a payload codec encrypts only the details.
    let (kind, why) = match (outcome.trouble, outcome.verdict) {
        (None, Verdict::Succeeded) => return Ok(message.into_raw()),
        (None, Verdict::Cancelled) => {
            return Err(WorkflowTermination::cancelled_with_details(message.into_raw()));
        }
        (None, Verdict::Failed(node)) => ("Failed".to_owned(), format!("node `{node}` failed")),
        (None, Verdict::TimedOut(limit)) => {
            ("TimedOut".to_owned(), format!("the run timed out after {limit:?}"))
        }
        (Some(trouble), _) => (format!("{:?}", trouble.kind), trouble.message),
    };
    Err(failure(kind, why, message).into())
}

/// A failure that Temporal will not retry, and that carries `details`.
pub(crate) fn failure(kind: String, why: String, details: Message) -> ApplicationFailure {
    let failure = ApplicationFailure::builder(why).type_name(kind).non_retryable(true);
    failure.details(details.into_raw()).build()
}

/// The outcome of a run that [`close`] failed.
pub(crate) fn carried_by(error: &IncomingError) -> Option<&[Payload]> {
    let IncomingError::Application(failure) = error else { return None };
    failure.raw_details().filter(|details| !details.is_empty())
}

/// Names the largest part of an outcome.
fn contents(plan: &Plan, outcome: &Outcome) -> String {
    let errors = outcome.failures.iter().map(|fault| (fault.error.len(), "error", &fault.node));
    let values = outcome.output.values.iter().map(|(node, value)| (value.size(), "value", node));
    let largest = errors.chain(values).max();
    let part = largest.map(|(_, part, node)| format!(", with the {part} of node `{node}`,"));
    format!("the report of `{}`{}", plan.workflow_type(), part.unwrap_or_default())
}
