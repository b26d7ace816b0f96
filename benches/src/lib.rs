//! What the benchmarks share: a node body, a way to time a run, and a table.

mod body;
mod table;
mod timing;

pub use body::{step, wait};
pub use table::{Table, cell};
pub use timing::{Case, Timer};
