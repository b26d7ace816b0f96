//! The failures that activities and runs give to Temporal.
//!
//! A payload codec covers only a failure's details, so its message never quotes an error or a value.

use temporalio_common::error::{ApplicationFailure, IncomingError};
use temporalio_common::protos::temporal::api::common::v1::Payload;
use workflow_runtime::__private::backend::Trouble;

use crate::payload::Message;

/// The SDK's own name for an activity that a worker lacks.
pub(crate) const NOT_SERVED: &str = "NotFoundError";
/// The SDK's own name for an activity that its worker's shutdown cut short.
pub(crate) const WORKER_LEFT: &str = "WorkerShutdown";

/// The SDK's own name for a result that the server would refuse, as a codec may make it.
pub(crate) const TOO_LARGE: &str = "PayloadsTooLarge";

/// Why a worker turns down a message that it cannot decode.
pub(crate) const UNREADABLE: &str =
    "this worker cannot read the message, which needs a payload codec or a later release";

/// A failure that Temporal will not retry, and that carries `details`.
pub(crate) fn carrying(kind: String, why: String, details: Message) -> ApplicationFailure {
    let failure = ApplicationFailure::builder(why).type_name(kind).non_retryable(true);
    failure.details(details.into_raw()).build()
}

/// The failure of `subject`, such as "the run", whose `details` hold `trouble`.
pub(crate) fn of_trouble(subject: &str, trouble: &Trouble, details: Message) -> ApplicationFailure {
    let why = format!("{subject} met trouble, which the details describe");
    carrying(format!("{:?}", trouble.kind), why, details)
}

/// The details of a failure that [`carrying`] made.
pub(crate) fn carried_by(error: &IncomingError) -> Option<&[Payload]> {
    let IncomingError::Application(failure) = error else { return None };
    failure.raw_details().filter(|details| !details.is_empty())
}
