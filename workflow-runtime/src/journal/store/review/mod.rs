//! The queries of `journal::review`.
//!
//! Each reads a bounded number of rows, or else only an index. They decide nothing for a run, so
//! most leave checksums alone, which would need every value in full.

mod parts;
mod records;
mod runs;
mod texts;

pub(in crate::journal) use records::{Key, OutcomeRow, Records};
pub use texts::{Excerpt, Subject};
