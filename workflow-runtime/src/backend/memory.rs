//! What is remembered of a run, and whether that is committed.

use std::sync::Arc;
use std::task::{Poll, Waker};

use super::Agenda;
use crate::model::{
    Collection, Digest, DurableErrorKind, Generation, Mark, Moment, Outcome, Path, RecordedStop,
    Retrying, Segment, StoredValue,
};

/// The number of a call's changes, up to and including one of them.
pub(crate) type Ticket = u64;

/// One addition to the history of the run in `scope`.
pub(crate) enum Change {
    /// A nested run began.
    Entered {
        scope: Arc<Path>,
        at: Moment,
    },
    /// The run stopped, or its stop became harder.
    Stopped {
        scope: Arc<Path>,
        stop: RecordedStop,
    },
    /// An `each` has its items. Its roster, if that may have grown, is under the path of its keys.
    Listed {
        scope: Arc<Path>,
        node: &'static str,
        collection: Collection,
        roster: Option<(Path, Vec<Digest>)>,
    },
    /// An attempt failed, and another is to follow. That attempt runs a nested workflow from its
    /// start, so what the failed one recorded there is forgotten.
    Retried {
        scope: Arc<Path>,
        of: Segment,
        retrying: Retrying,
        /// `None` for the wait before a first attempt.
        attempt: Option<FailedAttempt>,
    },
    /// An attempt of a node that is never cut short is about to begin.
    Began {
        scope: Arc<Path>,
        of: Segment,
        at: Moment,
    },
    Marked {
        scope: Arc<Path>,
        of: Segment,
        mark: Mark,
    },
    /// The keys that spell `path` have been spent, or renewed.
    Keyed {
        path: Path,
        generation: Generation,
    },
    /// The run waits for a signal. A value that was sent earlier is now taken, unless a rival's is.
    Awaited {
        scope: Arc<Path>,
        signal: SignalName,
        until: Option<Moment>,
    },
    /// The run is about to go on without a signal. From here on no value is taken, and
    /// [`Memory::poll_signal`] gives any that was taken before.
    Closed {
        scope: Arc<Path>,
        signal: SignalName,
    },
    /// The value that was taken has become the signal's outcome.
    Consumed {
        scope: Arc<Path>,
        signal: SignalName,
    },
    /// Every part of the pipeline of this `source` has finished with all that came before the cursor.
    Advanced {
        scope: Arc<Path>,
        source: &'static str,
        cursor: StoredValue,
    },
    /// A round has been recorded. What ran nested in it, and the record of the round before it, are
    /// of no more use to a resume, which therefore costs the same in any round.
    Repeated {
        scope: Arc<Path>,
        of: Segment,
        previous: Option<Segment>,
    },
    /// A node, or its item at `index`, ended, and is no longer retrying.
    Settled {
        scope: Arc<Path>,
        of: Segment,
        index: Option<usize>,
        settled: Settled,
    },
}

/// A signal within its scope.
#[derive(Clone, Copy)]
pub(crate) struct SignalName {
    pub node: &'static str,
    /// The first node of its race, or else its own name.
    pub race: &'static str,
}

/// What people are told of an attempt that is followed by another.
pub(crate) struct FailedAttempt {
    pub began: Moment,
    /// The messages of the error and its sources, or else the encoded error.
    pub description: Option<String>,
}

/// How a node or an item ended. It is read back as a [`Record`](crate::model::Record).
#[derive(Clone)]
pub(crate) struct Settled {
    pub outcome: Outcome,
    pub value: StoredValue,
    pub own_error: Option<String>,
    /// Words an error for readers that lack the error's type.
    pub message: Option<String>,
    /// When this call began to work on it, if that is known.
    pub began: Option<Moment>,
    /// The number of its last attempt, or 0 if it never started.
    pub attempts: u32,
    /// The start of that attempt, unless `began` tells it.
    pub tried: Option<Moment>,
    /// The round in which that attempt was made. The last round has no record of its own.
    pub last_round: Option<u32>,
    /// It is a signal, or is made of items or rounds. Their records tell when it began.
    pub makes_no_attempts: bool,
}

impl Settled {
    /// Of something that never started.
    pub fn new(outcome: Outcome, value: StoredValue) -> Self {
        let (own_error, message, began, attempts, tried, last_round) = Default::default();
        let makes_no_attempts = false;
        Self {
            outcome,
            value,
            own_error,
            message,
            began,
            attempts,
            tried,
            last_round,
            makes_no_attempts,
        }
    }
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

    /// The value of the signal at `path`, once it is on disk and the run is bound to take it.
    fn poll_signal(&self, path: &Path, waker: &Waker) -> Poll<StoredValue>;

    /// Where the runs say what they are busy with, and what they wait for.
    fn agenda(&self) -> &Arc<Agenda>;

    /// Whether the call may end as soon as its run only waits. No limit may then count from the call.
    fn may_evict(&self) -> bool;

    /// Ends the call and leaves the run unfinished: for some trouble, or else for a panic.
    fn interrupt(&self, trouble: Option<(DurableErrorKind, String)>);

    /// Whether [`Self::interrupt`] has been called, or a commit has failed.
    fn is_interrupted(&self) -> bool;

    /// The id that the caller gave the run.
    fn run_id(&self) -> &str;

    /// The time, as it is recorded.
    fn now(&self) -> Moment;

    /// The longest encoding of one value or error, in bytes.
    fn value_limit(&self) -> usize;
}
