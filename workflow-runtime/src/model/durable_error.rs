//! Trouble with the place where a run is recorded.

use std::error::Error;
use std::fmt::{self, Debug, Display, Formatter};
use std::sync::Arc;

/// Trouble with a journal or a cluster, as opposed to the failure of a node.
///
/// No policy, retry or `Result` port sees it, and it changes nothing that is already recorded.
#[derive(Clone, PartialEq, Eq)]
pub struct DurableError(Arc<(DurableErrorKind, String)>);

/// What kind of trouble a [`DurableError`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DurableErrorKind {
    /// Another process or task is executing this id.
    Busy,
    /// The id belongs to another workflow, version, graph or inputs, or no worker has the graph.
    Mismatch,
    /// A value does not encode or decode.
    Codec,
    /// The file is no journal or is damaged, or it or the run comes from a later release.
    Format,
    /// There is no such journal, run or node, or no worker has registered the workflow.
    NotFound,
    /// An I/O error occurred, no server or worker answers, or an operator ended the run.
    Backend,
    /// Workers kept dying under one node, or it panicked on a worker without `catch_panic`.
    Crashed,
    /// A value or a fan-out is past the back end's limit.
    TooLarge,
}

impl DurableError {
    /// What kind of trouble this is.
    #[must_use]
    pub fn kind(&self) -> DurableErrorKind {
        self.0.0
    }
}

impl Debug for DurableError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (kind, message) = &*self.0;
        f.debug_struct("DurableError").field("kind", kind).field("message", message).finish()
    }
}

impl Display for DurableError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl Error for DurableError {}

/// Makes an error. The message is complete: it names the cause, so there is no `source`.
pub fn durable_error(kind: DurableErrorKind, message: impl Into<String>) -> DurableError {
    DurableError(Arc::new((kind, message.into())))
}
