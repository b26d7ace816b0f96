//! Kahn's algorithm over the static tables, inside one future.
//!
//! Nothing here knows a value's type. `ledger` states the rules, `scheduler` polls nodes by them,
//! and `run` is the future around both.

mod bits;
mod ledger;
mod run;
mod scheduler;
mod seam;
mod turn;
mod wakers;

pub use ledger::{Entry, Stop};
pub use run::{Stride, run};
pub use scheduler::{Details, Ending, Scheduler, words_for};
pub use turn::{Nodes, Signal, Step, Turn};
pub(crate) use wakers::{Wakers, has_budget};
