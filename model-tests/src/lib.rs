//! Random `workflow!` programs, and an interpreter of the language's rules to compare them with.
//!
//! A build script draws [graphs](graph) from a seed and [prints](mod@print) them as programs. What
//! their nodes do comes from a [script] at run time, so that each compiled graph serves many cases.
//! The [lab] plays the script and writes a [trace], which the [interpreter] and the [audit] check.
//! None of this knows a back end: this package's tests call `run`, `run_with` and `run_durable`.
//! A long run:
//!
//! ```text
//! MODEL_SEED=2 MODEL_GRAPHS=400 MODEL_WOVEN=100 MODEL_SAGAS=100 MODEL_CASES=5000 cargo test -p model-tests
//! ```

#![allow(missing_docs, reason = "only this workspace's tests use the crate")]

pub mod audit;
pub mod graph;
pub mod interpreter;
pub mod lab;
pub mod path;
pub mod print;
pub mod script;
pub mod trace;
pub mod values;

/// The names that printed workflows use.
pub mod prelude {
    pub use workflow_runtime::{Attempt, Failure, workflow};

    pub use crate::lab::{Lab, infallible};
    pub use crate::path::Path;
    pub use crate::values::{Cloneable, Error, Unique, Value, Visible};
}
