//! Compares random `workflow!` programs with an interpreter of the language's rules.
//!
//! The build script draws graphs from a seed and prints them as programs. What their nodes do
//! comes from a script at run time, so that each compiled graph serves many cases. A long run:
//!
//! ```text
//! MODEL_SEED=2 MODEL_GRAPHS=400 MODEL_CASES=5000 cargo test -p model-tests
//! ```

#![cfg(test)]

mod driver;
mod graph;
mod interpreter;
mod lab;
mod programs;
mod properties;
mod script;
mod trace;
mod values;
