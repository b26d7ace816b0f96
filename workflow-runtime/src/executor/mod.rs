//! Kahn's algorithm over the static tables, inside one future.
//!
//! Nothing here knows a value's type. `ledger` states the rules, `scheduler` polls nodes by them,
//! `walk` spares a run both while nothing goes wrong, and `run` is the future around them.

mod bits;
mod ledger;
mod run;
mod scheduler;
mod seam;
mod turn;
mod wakers;
mod walk;

pub use ledger::{Entry, Stop};
pub use run::run;
pub use scheduler::{Details, Ending, Scheduler, words_for};
pub use turn::{Nodes, Signal, Step, Turn};
pub(crate) use wakers::{Wakers, has_budget};
pub(crate) use walk::unlikely;
pub use walk::{Cue, Stride, Walk};
