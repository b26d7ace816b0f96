//! Messages and differences, as text that is safe to show in a terminal.

use std::path::Path;
use std::time::Duration;

use similar::TextDiff;

use crate::problem::Problem;

/// `error: src/main.rs:3:9: message`, for a problem in `text`.
pub fn message(path: &Path, text: &str, problem: &Problem) -> String {
    let level = if problem.is_warning { "warning" } else { "error" };
    let place = problem.at.and_then(|at| text.get(..at)).map(|before| {
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        format!(":{}:{column}", before.matches('\n').count() + 1)
    });
    let place = place.unwrap_or_default();
    printable(&format!("{level}: {}{place}: {}", path.display(), problem.message))
}

/// A unified diff of two texts whose lines end in LF.
pub fn difference(path: &Path, old: &str, new: &str) -> String {
    let name = printable(&path.display().to_string());
    if old == new {
        return format!("{name} has the wrong line ends\n");
    }
    // Past this time the diff is still right, but may be longer than it has to be.
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    let diff = diff.unified_diff().header(&name, &name).to_string();
    diff.split_terminator('\n').map(|line| printable(line) + "\n").collect()
}

/// Escapes control characters, apart from tabs.
pub fn printable(line: &str) -> String {
    let escape = |c: char| match c.is_control() && c != '\t' {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    line.chars().map(escape).collect()
}
