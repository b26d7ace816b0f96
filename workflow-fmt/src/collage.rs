//! A text for rustfmt, made of parts of the user's text and of words of ours.

use std::ops::Range;

use crate::problem::Problem;

/// Remembers where its parts came from, so that an error can be shown in the user's text.
#[derive(Default)]
pub struct Collage {
    pub text: String,
    /// Where each part begins in `text`, and its bytes in the original.
    parts: Vec<(usize, Range<usize>)>,
}

impl Collage {
    pub fn add(&mut self, ours: &str) {
        self.text.push_str(ours);
    }

    pub fn copy(&mut self, original: &str, bytes: Range<usize>) {
        self.parts.push((self.text.len(), bytes.clone()));
        self.text.push_str(&original[bytes]);
    }

    /// Moves a problem to the original. One in our words goes to the end of the part before them.
    pub fn trace(&self, problem: Problem) -> Problem {
        let at = problem.at.and_then(|at| {
            let (start, bytes) = self.parts.iter().rfind(|(start, _)| *start <= at)?;
            Some(bytes.end.min(bytes.start + (at - start)))
        });
        Problem { at, ..problem }
    }
}
