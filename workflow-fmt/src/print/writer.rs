//! Writes tokens in their order, each after the comments that stood before it.

use std::ops::Range;

use crate::lexer::{Comment, Source};
use crate::piece::Answers;
use crate::style::Style;

/// What comes before a token, unless a comment needs more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    None,
    Space,
    Line,
    /// A new line, and the empty ones before it that the user had.
    Paragraph,
}

/// A state of the writer to which it can go back.
#[derive(Clone, Copy)]
pub struct Mark {
    length: usize,
    written: usize,
}

/// The `depth` that a method takes is the indentation of any line that it begins.
pub struct Writer<'a> {
    pub source: &'a Source<'a>,
    pub style: &'a Style,
    answers: &'a Answers,
    text: String,
    /// The comments before this offset of the source have been written.
    written: usize,
}

impl<'a> Writer<'a> {
    /// Begins after the token `open`.
    pub fn new(
        source: &'a Source<'a>,
        style: &'a Style,
        answers: &'a Answers,
        open: usize,
    ) -> Self {
        Self { source, style, answers, text: String::new(), written: source.start(open) }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn token(&mut self, gap: Gap, token: usize, depth: usize) {
        self.replace(gap, token..token + 1, self.source.token(token), depth);
    }

    /// Writes tokens with nothing between them, such as `a.b` or `~>`.
    pub fn joined(&mut self, gap: Gap, tokens: Range<usize>, depth: usize) {
        let is_number = |at| self.source.token(at).starts_with(|c: char| c.is_ascii_digit());
        self.token(gap, tokens.start, depth);
        for at in tokens.start + 1..tokens.end {
            // `pair.0 .1` has other tokens than `pair.0.1`.
            let would_fuse = is_number(at - 1) && is_number(at + 1);
            self.token(if would_fuse { Gap::Space } else { Gap::None }, at, depth);
        }
    }

    /// Writes an arrow, a `|` or a `=`. No line ends with one, so comments that would break the
    /// line after it come before it.
    pub fn operator(&mut self, gap: Gap, tokens: Range<usize>, depth: usize) {
        let (start, next) = (self.mark(), self.source.start(tokens.end));
        self.joined(gap, tokens.clone(), depth);
        if self.would_comments_break(next) {
            self.rewind(start);
            self.comments(gap, next, depth);
            self.new_line(Gap::Line, next, depth);
            self.text.extend(self.source.texts(tokens));
        }
    }

    /// Writes what rustfmt made of some tokens, or else their text as it is.
    pub fn piece(&mut self, gap: Gap, tokens: &Range<usize>, depth: usize) {
        let original = &self.source.text[self.source.span(tokens.clone())];
        self.replace(gap, tokens.clone(), self.answer(tokens).unwrap_or(original), depth);
    }

    pub fn answer(&self, tokens: &Range<usize>) -> Option<&'a str> {
        self.answers.get(&tokens.start).map(|answer| &*answer.text)
    }

    /// Writes an answer as the one line that `join` makes of it, if that fits and has no comment.
    pub fn compact_piece(
        &mut self,
        tokens: &Range<usize>,
        depth: usize,
        join: impl FnOnce(&str) -> Option<String>,
    ) {
        let has_comments = !self.source.comments_in(self.source.span(tokens.clone())).is_empty();
        let line = self.answer(tokens).filter(|_| !has_comments).and_then(join);
        let write = |line: String| {
            self.try_on_line(|out| out.replace(Gap::None, tokens.clone(), &line, depth))
        };
        if !line.is_some_and(write) {
            self.piece(Gap::None, tokens, depth);
        }
    }

    /// Writes `text` for some tokens and the comments among them.
    fn replace(&mut self, gap: Gap, tokens: Range<usize>, text: &str, depth: usize) {
        let (span, length) = (self.source.span(tokens), self.text.len());
        if self.comments(gap, span.start, depth) || matches!(gap, Gap::Line | Gap::Paragraph) {
            self.new_line(gap, span.start, depth);
        } else if gap == Gap::Space || self.text.len() > length && text != "]" {
            self.text.push(' ');
        }
        self.text.push_str(text);
        self.written = span.end;
    }

    /// Writes a `,` or a `;`, which the source may have at `token`. No line begins with one, so
    /// comments that would break the line come after it.
    pub fn punctuate(&mut self, punctuation: &str, token: usize) {
        let start = self.source.start(token);
        if self.source.token(token) == punctuation && !self.would_comments_break(start) {
            self.comments(Gap::None, start, 0);
        }
        self.text.push_str(punctuation);
    }

    /// Whether the comments that are yet to be written before an offset would end the line.
    fn would_comments_break(&mut self, until: usize) -> bool {
        let mark = self.mark();
        let would = self.comments(Gap::None, until, 0) || self.has_broken(mark);
        self.rewind(mark);
        would
    }

    /// Writes the comments at the end of a block, and its delimiter on a line of its own.
    pub fn close(&mut self, token: usize, depth: usize) {
        self.comments(Gap::Paragraph, self.source.start(token), depth + 1);
        self.token(if self.is_after_opening() { Gap::None } else { Gap::Line }, token, depth);
    }

    /// Whether the last thing written is the delimiter that opens a block or a list.
    fn is_after_opening(&self) -> bool {
        let is_last = |comment: &Comment<'_>| comment.end() == self.written;
        let after_comment = self.source.comments_in(0..self.written).last().is_some_and(is_last);
        self.text.is_empty() || self.text.ends_with(['{', '[']) && !after_comment
    }

    /// Writes the comments before an offset. Returns whether the line has to end after them.
    pub fn comments(&mut self, gap: Gap, until: usize, depth: usize) -> bool {
        let (mut has_own_line, mut has_ended_line) = (false, false);
        // The offset of a `//` after some code, and its column as it is written.
        let mut trailing = None;
        for comment in self.source.comments_in(self.written..until) {
            let Comment { start, text } = *comment;
            if let Some((_, column)) = trailing.filter(|&(first, _)| self.continues(first, comment))
            {
                self.text.extend(["\n", &self.style.padding(column), text]);
            } else if has_ended_line || comment.is_doc() || self.source.breaks_before(start) > 0 {
                self.new_line(gap, start, depth);
                let old = self.source.indentation_at(start);
                self.text.push_str(&indented(text, old, &self.style.indentation(depth)));
                (has_own_line, trailing) = (true, None);
            } else {
                if gap != Gap::None || !self.is_after_opening() || comment.is_line() {
                    self.text.push(' ');
                }
                trailing = comment.is_line().then(|| (start, self.style.column(&self.text)));
                self.text.push_str(text);
            }
            // In a doc comment, spaces at the end of a line are Markdown.
            if !comment.is_doc() {
                self.text.truncate(self.text.trim_end().len());
            }
            has_ended_line = comment.is_line();
            self.written = comment.end();
        }
        has_own_line || has_ended_line
    }

    /// Whether a comment goes on with the one at the offset `first`, by standing right under it.
    fn continues(&self, first: usize, comment: &Comment<'_>) -> bool {
        let column = |offset| self.style.column(&self.source.text[..offset]);
        let is_on_next_line = self.source.breaks_before(comment.start) == 1;
        comment.is_line()
            && !comment.is_doc()
            && is_on_next_line
            && column(first) == column(comment.start)
    }

    fn new_line(&mut self, gap: Gap, offset: usize, depth: usize) {
        if gap == Gap::Paragraph && !self.is_after_opening() {
            let empty_lines = self.source.breaks_before(offset).saturating_sub(1);
            self.text.push_str(&"\n".repeat(empty_lines.min(self.style.max_empty_lines)));
        }
        self.text.extend(["\n", &self.style.indentation(depth)]);
    }

    pub fn mark(&self) -> Mark {
        Mark { length: self.text.len(), written: self.written }
    }

    pub fn rewind(&mut self, mark: Mark) {
        self.text.truncate(mark.length);
        self.written = mark.written;
    }

    fn has_broken(&self, since: Mark) -> bool {
        self.text[since.length..].contains('\n')
    }

    /// Keeps what `write` writes if it all fits on the current line. Returns whether it did.
    pub fn try_on_line(&mut self, write: impl FnOnce(&mut Self)) -> bool {
        let mark = self.mark();
        write(self);
        let fits = !self.has_broken(mark) && self.style.column(&self.text) <= self.style.max_width;
        if !fits {
            self.rewind(mark);
        }
        fits
    }
}

/// Moves the later lines of a comment along with its first, unless one stands further left.
fn indented(comment: &str, old: &str, new: &str) -> String {
    let mut lines = comment.split('\n');
    let first = lines.next().map(str::to_owned);
    let moved = lines.map(|line| match line.trim() {
        "" => Some(String::new()),
        _ => line.strip_prefix(old).map(|rest| format!("{new}{rest}")),
    });
    let lines: Option<Vec<_>> = std::iter::once(first).chain(moved).collect();
    lines.map_or_else(|| comment.to_owned(), |lines| lines.join("\n"))
}
