//! Formats the contents of a file as it was saved, and keeps on until the text stays the same.

use crate::lexer::Source;
use crate::problem::{Formatted, Outcome, Problem};
use crate::promises::{garbled, is_same_code, lost_comment};
use crate::rustfmt::Rustfmt;
use crate::{invocations, pass};

/// rustfmt sometimes needs a second or a third run to settle, mostly around comments.
const MAX_PASSES: usize = 6;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A text as rustc reads it: without a byte order mark, and with LF for CRLF, in strings too.
pub struct Document {
    pub text: String,
    has_mark: bool,
    /// The first line ends in CRLF.
    is_crlf: bool,
}

/// What the formatter makes of a document.
pub struct Revision {
    /// Its problems point into its own text.
    pub formatted: Formatted,
    /// The same problems, pointing into the document.
    pub original_problems: Vec<Problem>,
}

impl Revision {
    pub fn unchanged(document: &Document) -> Self {
        let formatted = Formatted { text: document.text.clone(), problems: Vec::new() };
        Self { formatted, original_problems: Vec::new() }
    }
}

impl Document {
    pub fn new(saved: &str) -> Self {
        let text = saved.strip_prefix(BYTE_ORDER_MARK);
        Self {
            text: text.unwrap_or(saved).replace("\r\n", "\n"),
            has_mark: text.is_some(),
            is_crlf: saved.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')),
        }
    }

    /// Gives a text the document's mark, and the line ends that the settings ask for.
    pub fn encode(&self, text: &str, rustfmt: &Rustfmt) -> String {
        let mark = if self.has_mark { BYTE_ORDER_MARK } else { "" };
        let line_end = if rustfmt.style.crlf.unwrap_or(self.is_crlf) { "\r\n" } else { "\n" };
        format!("{mark}{}", text.replace('\n', line_end))
    }

    /// The result is one that a pass has left as it was, so a second run changes nothing.
    pub fn format(&self, rustfmt: &Rustfmt) -> Result<Revision, Vec<Problem>> {
        let first = pass::format(&self.text, rustfmt)?;
        let original_problems = first.problems.clone();
        let mut formatted = until_stable(&self.text, first, rustfmt)?;
        let errors = |problems: &[Problem]| problems.iter().filter(|it| !it.is_warning).count();
        if errors(&formatted.problems) > errors(&original_problems) {
            return Err(garbled().into());
        }
        let old = Source::read(&self.text)?;
        // A part that is said to be left as it is must not even be shifted.
        if formatted.problems.is_empty() && !invocations::find(&old).is_empty() {
            formatted = agreed_with_rustfmt(&formatted.text, rustfmt).unwrap_or(formatted);
        }
        match lost_comment(&old.comments, &Source::read(&formatted.text)?.comments) {
            Some(problem) => Err(problem.into()),
            None => Ok(Revision { formatted, original_problems }),
        }
    }
}

/// Repeats the pass that made `last` of `text`, until it changes nothing.
fn until_stable(text: &str, mut last: Formatted, rustfmt: &Rustfmt) -> Outcome {
    let (mut previous, mut passes) = (text.to_owned(), 1);
    while last.text != previous {
        if passes == MAX_PASSES {
            return Err(unsettled(&previous, &last.text).into());
        }
        previous = last.text;
        last = again(&previous, rustfmt)?;
        passes += 1;
    }
    Ok(last)
}

/// A text that both a pass and `cargo fmt` leave as it is, unless there is none with the same code.
///
/// rustfmt trims the lines of a macro's input, and shifts them all if one stands left of the macro.
/// Such a line can be in a comment, in a string, or in code that rustfmt has given up on.
fn agreed_with_rustfmt(text: &str, rustfmt: &Rustfmt) -> Option<Formatted> {
    let mut text = text.to_owned();
    for _ in 0..MAX_PASSES {
        let shifted = rustfmt.format(&text).ok()?;
        if shifted == text {
            return Some(Formatted { text, problems: Vec::new() });
        }
        if !is_same_code(&text, &shifted) {
            return None;
        }
        let next = until_stable(&shifted, again(&shifted, rustfmt).ok()?, rustfmt).ok()?;
        if next.text == text || !next.problems.is_empty() {
            return None;
        }
        text = next.text;
    }
    None
}

/// The user never sees this text, so an error cannot point into it.
fn again(text: &str, rustfmt: &Rustfmt) -> Outcome {
    let unplaced = |error: Problem| {
        Problem::new(format!("the formatted text could not be read again: {}", error.message))
    };
    pass::format(text, rustfmt).map_err(|errors| errors.into_iter().map(unplaced).collect())
}

fn unsettled(one: &str, other: &str) -> Problem {
    let differing = one.lines().zip(other.lines()).find(|(one, other)| one != other);
    let line = differing.map_or("", |(line, _)| line.trim());
    Problem::new(format!("each run would change the text again, at `{line}`"))
}
