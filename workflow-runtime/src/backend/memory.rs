//! What is remembered of a run, and whether that is committed.

use std::sync::Arc;
use std::task::{Poll, Waker};

use crate::model::{DurableErrorKind, Outcome, Path, RecordedStop, Segment};

/// The number of a call's changes, up to and including one of them.
pub(crate) type Ticket = u64;

/// One addition to the history of the run in `scope`.
pub(crate) enum Change {
    /// A nested run began. What an earlier attempt of its node recorded there is forgotten.
    Entered { scope: Arc<Path>, has_earlier_attempt: bool },
    /// The run stopped, or its stop became harder.
    Stopped { scope: Arc<Path>, stop: RecordedStop },
    /// A node or an item ended. `message` words an error for readers that lack the error's type.
    Settled {
        scope: Arc<Path>,
        of: Segment,
        outcome: Outcome,
        text: String,
        message: Option<String>,
    },
}

/// Where one call of a durable workflow, with all the runs nested in it, records what happens.
///
/// Changes are committed in the order of their tickets, so a crash leaves a prefix of them.
pub(crate) trait Memory: Send + Sync {
    /// Queues a change. No user's code may start until a change that `is_barrier` is committed.
    fn record(&self, change: Change, is_barrier: bool) -> Ticket;

    /// The ticket of the latest barrier.
    fn barrier(&self) -> Ticket;

    /// Whether the change is committed, once that is known.
    fn poll_commit(&self, ticket: Ticket, waker: &Waker) -> Poll<bool>;

    /// Ends the call and leaves the run unfinished: for some trouble, or else for a panic.
    fn interrupt(&self, trouble: Option<(DurableErrorKind, String)>);

    /// Whether [`Self::interrupt`] has been called, or a commit has failed.
    fn is_interrupted(&self) -> bool;

    /// The longest encoding of one value or error, in bytes.
    fn value_limit(&self) -> usize;
}
