//! The failures that activities and runs give to Temporal.

use temporalio_common::error::{ApplicationFailure, IncomingError};
use temporalio_common::protos::temporal::api::common::v1::Payload;

use crate::payload::Message;

/// The SDK's own name for an activity that a worker lacks.
pub(crate) const NOT_SERVED: &str = "NotFoundError";
/// The SDK's own name for an activity that its worker's shutdown cut short.
pub(crate) const WORKER_LEFT: &str = "WorkerShutdown";

/// A failure that Temporal will not retry, and that carries `details`.
pub(crate) fn carrying(kind: String, why: String, details: Message) -> ApplicationFailure {
    let failure = ApplicationFailure::builder(why).type_name(kind).non_retryable(true);
    failure.details(details.into_raw()).build()
}

/// The details of a failure that [`carrying`] made.
pub(crate) fn carried_by(error: &IncomingError) -> Option<&[Payload]> {
    let IncomingError::Application(failure) = error else { return None };
    failure.raw_details().filter(|details| !details.is_empty())
}
