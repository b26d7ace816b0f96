//! All that the rules ask of the world. A back end supplies these effects, and holds no rule.
//!
//! | Trait | Says | In a plain run | On a journal | On Temporal |
//! | --- | --- | --- | --- | --- |
//! | [`Runner`] | where an attempt runs | this task, or a thread | the same | an activity |
//! | [`Memory`] | what is remembered | nothing | a SQLite file | not needed: it replays |
//! | [`Clock`] | the time, and chance | tokio's | the same | the history's |

#[cfg(feature = "tokio")]
mod activity;
mod agenda;
mod clock;
#[cfg(any(feature = "tokio", feature = "journal"))]
mod hold;
mod memory;
mod runner;
#[cfg(feature = "tokio")]
mod thread;

pub(crate) use agenda::{Agenda, Booking};
#[cfg(feature = "tokio")]
pub use clock::TokioClock;
pub use clock::{Clock, Limit};
#[cfg(feature = "journal")]
pub(crate) use hold::Hold;
pub(crate) use memory::{Change, FailedAttempt, Memory, Settled, SignalName, Ticket};
pub use runner::{Inline, Runner};
#[cfg(feature = "tokio")]
pub use thread::{blocking, spawned};

/// Whether the caller's tokio runtime is shutting down, which makes its I/O and its tasks fail.
pub(crate) fn is_shutting_down() -> bool {
    #[cfg(feature = "tokio")]
    return thread::refuses_tasks();
    #[cfg(not(feature = "tokio"))]
    false
}
