//! The words for an error of the SDK.

use std::error::Error;

use temporalio_client::tonic::Status;

/// An error of the SDK with its root cause, which is the part that says what to repair.
pub(crate) fn explain(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    let Some(root) = causes.last() else { return error.to_string() };
    root.downcast_ref::<Status>().map_or_else(|| root.to_string(), |status| status.message().into())
}
