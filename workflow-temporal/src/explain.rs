//! The words for an error of the SDK.

use std::error::Error;

use temporalio_client::tonic::Status;
use workflow_runtime::__private::backend::Trouble;
use workflow_runtime::DurableError;

/// `Backend`, for what the client could not do, as in "cannot start run 7".
pub(crate) fn backend_error(what: &str, error: impl Error + Send + Sync + 'static) -> DurableError {
    Trouble::backend(format!("{what}: {}", explain(&error))).caused_by(error)
}

/// An error of the SDK with its root cause, which is the part that says what to repair.
pub(crate) fn explain(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    let Some(root) = causes.last() else { return error.to_string() };
    root.downcast_ref::<Status>().map_or_else(|| root.to_string(), |status| status.message().into())
}
