//! Kahn's algorithm over the static tables, inside one future.
//!
//! Nothing here knows a value's type. `ledger` states the rules, `scheduler` polls nodes by them,
//! and `walk` spares a run both while nothing goes wrong. `run` goes from one to the other.

mod bits;
mod cue;
mod ledger;
mod run;
mod scheduler;
mod seam;
mod turn;
mod wakers;
mod walk;

pub use cue::{Cue, Halt};
pub(crate) use cue::{LEAF, Members, Round, member};
pub use ledger::{Entry, Stop};
pub use run::Run;
pub use scheduler::{Details, Ending, Scheduler, words_for};
pub use turn::{Nodes, Signal, Step, Turn};
pub(crate) use wakers::{Wakers, has_budget};
pub use walk::Levels;
pub(crate) use walk::Path;
