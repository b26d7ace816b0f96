//! Trouble with the place where a run is recorded.

use std::error::Error;
use std::fmt::{self, Debug, Display, Formatter};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

/// Trouble with a journal or a cluster, as opposed to the failure of a node.
///
/// No policy, retry or `Result` port sees it, and it changes nothing that is already recorded.
#[derive(Clone)]
pub struct DurableError(Arc<Parts>);

struct Parts {
    kind: DurableErrorKind,
    message: String,
    is_resumable: bool,
    /// Nothing changes an error after it is made, so a panic cannot leave one half changed.
    source: AssertUnwindSafe<Option<Arc<dyn Error + Send + Sync>>>,
}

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
    /// The run is in no state for the request: a signal is no longer awaited or has another value,
    /// or a rerun or a cancellation could leave a step neither done nor undone.
    Refused,
}

impl DurableError {
    /// What kind of trouble this is.
    #[must_use]
    pub fn kind(&self) -> DurableErrorKind {
        self.0.kind
    }

    /// Whether the run can still go on: by itself, or in a later call once the cause is mended.
    ///
    /// It is false if the run has ended, does not exist, or cannot be read.
    #[must_use]
    pub fn is_resumable(&self) -> bool {
        self.0.is_resumable
    }

    /// The same error, with the error of a library that its message quotes.
    #[must_use]
    pub(crate) fn caused_by(self, source: impl Error + Send + Sync + 'static) -> Self {
        self.with(self.is_resumable(), Some(Arc::new(source)))
    }

    fn with(&self, is_resumable: bool, source: Option<Arc<dyn Error + Send + Sync>>) -> Self {
        let (kind, message, source) = (self.kind(), self.to_string(), AssertUnwindSafe(source));
        Self(Arc::new(Parts { kind, message, is_resumable, source }))
    }
}

/// Compares the kinds and the messages.
impl PartialEq for DurableError {
    fn eq(&self, other: &Self) -> bool {
        (self.0.kind, &self.0.message) == (other.0.kind, &other.0.message)
    }
}

impl Eq for DurableError {}

impl Debug for DurableError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Parts { kind, message, .. } = &*self.0;
        f.debug_struct("DurableError").field("kind", kind).field("message", message).finish()
    }
}

impl Display for DurableError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// The source is the error of SQLite, the file system or the cluster's client, if there is one. The
/// message is complete without it.
impl Error for DurableError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

/// Makes an error, which is resumable unless its kind says that there is no run to go on with.
pub fn durable_error(kind: DurableErrorKind, message: impl Into<String>) -> DurableError {
    let is_resumable = !matches!(kind, DurableErrorKind::NotFound | DurableErrorKind::Format);
    let source = AssertUnwindSafe(None);
    DurableError(Arc::new(Parts { kind, message: message.into(), is_resumable, source }))
}

/// The same error, from a back end that knows whether the run can go on.
pub fn resumable(error: DurableError, is_resumable: bool) -> DurableError {
    error.with(is_resumable, error.0.source.clone())
}
