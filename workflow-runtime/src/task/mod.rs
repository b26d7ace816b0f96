//! A node's attributes, each as a small adapter around its body.
//!
//! They nest as `When(Each(Retry(CatchPanic(Timeout(Judged(work))))))`. They are not futures,
//! because a stop cannot simply drop them: a thread or a nested run has to be waited for.

mod attempt;
mod catch_panic;
mod each;
mod in_order;
mod items;
mod keep_going;
mod nested;
mod retry;
mod stand_in;
mod timeout;
mod when;

use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

pub use attempt::{Judged, Work};
pub use catch_panic::CatchPanic;
pub use each::{DEFAULT_LIMIT, Each, cores};
pub use items::{Items, Keyed, key_of};
pub use keep_going::KeepGoing;
pub use nested::Nested;
pub use retry::{Backoff, Retry, advise};
pub use stand_in::{Replaceable, StandInOutput};
pub use timeout::Timeout;
pub use when::When;

use crate::executor::Turn;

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

/// Whether a failed attempt is worth another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    Retry,
    RetryAfter(Duration),
    GiveUp,
}
