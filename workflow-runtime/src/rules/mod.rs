//! The rules of the language, as plain functions: no future, clock, SQL or server is in here.
//!
//! | Question | Answered in |
//! | --- | --- |
//! | What reaches a port? | `arrival` |
//! | Which nodes run, are withdrawn or are undone, and how does the run end? | `ledger` |
//! | May this start under a stop? | `start` |
//! | What does a resumed run owe to its earlier calls? | `past` |
//! | Which idempotency key is this item's? | `items` |
//! | Does a recorded run fit a changed graph? | `fit` |
//! | What does a rerun forget? | `rerun` |
//! | Which signal does a sender mean? | `signals` |

mod arrival;
mod bits;
#[cfg(feature = "journal")]
pub(crate) mod fit;
pub(crate) mod items;
mod ledger;
mod past;
#[cfg(feature = "journal")]
pub(crate) mod rerun;
#[cfg(feature = "durable")]
#[cfg_attr(not(feature = "journal"), allow(dead_code, reason = "only a journal needs all of it"))]
pub(crate) mod signals;
mod start;

pub(crate) use arrival::Arrival;
pub use arrival::Entry;
pub(crate) use bits::Bits;
pub(crate) use ledger::Ledger;
pub(crate) use past::{Past, item_failure_ends_node};
pub use start::{Starting, may_start};
