//! The markup that the console and the `timeline` command share. `templates/` has the rest of it.
//!
//! askama escapes all text, and [`words`] makes control characters visible before that.

mod chart;
pub mod frame;
pub mod links;
mod rows;
pub mod run;
mod stretches;
pub mod words;
