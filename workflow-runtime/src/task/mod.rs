//! A node's attributes, each as a small adapter around its body.
//!
//! From the outside in they nest as `Withdrawable`, `When`, `After`, `Slotted`, `Gathered`,
//! `Each`, `KeepGoing`, `Kept`, `Repeat`, `Round`, `Retry`, `Throttled`, `Uncut`, `CatchPanic`,
//! `Timeout` and `Judged`. They are not futures, because a stop cannot simply drop them: a thread or
//! a nested run has to be waited for.

mod after;
mod attempt;
mod attempt_port;
mod backoff;
mod catch_panic;
mod choose;
mod each;
mod in_order;
mod items;
mod keep_going;
mod nested;
mod repeat;
mod retry;
mod slotted;
mod stand_in;
mod step_items;
#[cfg(feature = "tokio")]
mod throttled;
mod timeout;
mod uncut;
mod undone;
mod until;
mod wait;
mod when;
mod withdrawable;

use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

pub use after::After;
pub use attempt::{Judged, Work};
pub use attempt_port::{Attempt, attempt};
pub use backoff::{Backoff, advise};
pub use catch_panic::CatchPanic;
pub(crate) use choose::done;
pub use choose::{Choose, choose};
pub use each::{DEFAULT_LIMIT, Each, cores};
pub use items::{Keyed, Supply, batches, key_of};
pub use keep_going::KeepGoing;
pub use nested::Nested;
pub use repeat::{Repeat, RoundCodec, RoundRecord, Unrecorded};
pub use retry::{ErrorKeeper, Retry};
pub use slotted::Slotted;
pub use stand_in::{Replaceable, StandInOutput, StandIns, Testable};
pub use step_items::{Gathered, Kept, KeptError, StepItems};
#[cfg(feature = "tokio")]
pub use throttled::Throttled;
pub use timeout::Timeout;
pub use uncut::Uncut;
pub use undone::Undone;
pub use until::{Next, Round, Until, holds};
pub use when::When;
pub use withdrawable::Withdrawable;

use crate::executor::Turn;
use crate::model::Status;

/// How many items or rounds may end as they start, in one poll, before other nodes and tasks get
/// their turn.
const BURST: usize = 256;

/// Work that sees the run's stop level, and ends in its own time.
pub trait Task {
    type Value;
    type Error;

    /// Under an abort this may be called again after it has panicked, and must then wind down.
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Self::Value, Self::Error>>;
}

/// How a task ended.
#[derive(Debug)]
pub enum Exit<T, E> {
    Done(T),
    Failed(E, Advice),
    /// Its `when` was false.
    Skipped,
    Cancelled,
}

impl<T, E> Exit<T, E> {
    /// Goes on from a value, and passes any other exit through.
    #[inline]
    pub fn and_then<U>(self, next: impl FnOnce(T) -> Exit<U, E>) -> Exit<U, E> {
        match self {
            Self::Done(value) => next(value),
            Self::Failed(error, advice) => Exit::Failed(error, advice),
            Self::Skipped => Exit::Skipped,
            Self::Cancelled => Exit::Cancelled,
        }
    }

    fn status(&self) -> Status {
        match self {
            Self::Done(_) => Status::Succeeded,
            Self::Failed(..) => Status::Failed,
            Self::Skipped => Status::Skipped,
            Self::Cancelled => Status::Cancelled,
        }
    }
}

/// Whether a failed attempt is worth another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    Retry,
    RetryAfter(Duration),
    GiveUp,
}
