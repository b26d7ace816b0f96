//! What an example prints.

use std::fmt::Display;
use std::process::ExitCode;

/// Escapes control characters, so that text from a file cannot drive the terminal.
pub fn printable(text: impl Display) -> String {
    let mut printable = String::new();
    for character in format!("{text:#}").chars() {
        match character.is_control() {
            true => printable.extend(character.escape_default()),
            false => printable.push(character),
        }
    }
    printable
}

/// Turns an error into one line on standard error and a failing exit code.
pub fn exit(result: anyhow::Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {}", printable(error));
    ExitCode::FAILURE
}
