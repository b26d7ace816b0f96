//! Formats Rust files as rustfmt does, and the `workflow!` blocks in them too.
//!
//! `job` reads and writes, and `document` repeats a `pass` until the text stays the same. A pass
//! finds the `invocations`, reads their `syntax`, and has rustfmt format each `piece` of Rust in
//! them, all in one `batch`, until the answers `settle`. It then has `print` lay out the rest,
//! and checks the `promises`.

mod arguments;
mod batch;
mod collage;
mod document;
mod edition;
mod files;
mod invocations;
mod job;
mod lexer;
mod pass;
mod piece;
mod print;
mod problem;
mod promises;
mod report;
mod rustfmt;
mod settle;
mod style;
mod syntax;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::Arguments;

/// As with rustfmt, every failure has exit code 1, a wrong flag too.
fn main() -> ExitCode {
    let has_succeeded = match Arguments::try_parse() {
        Ok(arguments) => job::run(&arguments),
        Err(error) => error.print().is_ok() && !error.use_stderr(),
    };
    if has_succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
