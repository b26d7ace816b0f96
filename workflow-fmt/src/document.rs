//! Formats the contents of a file as it was saved, and keeps on until the text stays the same.

use crate::lexer::Source;
use crate::pass;
use crate::problem::{Formatted, Outcome, Problem};
use crate::promises::{garbled, lost_comment};
use crate::rustfmt::Rustfmt;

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
        let mut last = pass::format(&self.text, rustfmt)?;
        let (original_problems, mut previous) = (last.problems.clone(), self.text.clone());
        for _ in 1..MAX_PASSES {
            if last.text == previous {
                break;
            }
            previous = last.text;
            last = again(&previous, rustfmt)?;
        }
        if last.text != previous {
            return Err(unsettled(&previous, &last.text).into());
        }
        let errors = |problems: &[Problem]| problems.iter().filter(|it| !it.is_warning).count();
        if errors(&last.problems) > errors(&original_problems) {
            return Err(garbled().into());
        }
        let (old, new) = (Source::read(&self.text)?, Source::read(&last.text)?);
        match lost_comment(&old.comments, &new.comments) {
            Some(problem) => Err(problem.into()),
            None => Ok(Revision { formatted: last, original_problems }),
        }
    }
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
