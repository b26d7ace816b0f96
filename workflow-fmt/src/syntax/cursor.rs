//! A position among the tokens between two delimiters.

use std::ops::Range;

use crate::lexer::{Kind, Source};
use crate::problem::Problem;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub source: &'a Source<'a>,
    pub at: usize,
    /// The closing delimiter, which the cursor never passes.
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn inside(source: &'a Source<'a>, open: usize) -> Self {
        Self { source, at: open + 1, end: source.last_of(open) }
    }

    pub fn is_done(&self) -> bool {
        self.at == self.end
    }

    pub fn peek(&self) -> &'a str {
        self.source.token(self.at)
    }

    /// The token after the next one, which must not be a delimiter.
    pub fn peek_second(&self) -> &'a str {
        self.source.token(self.at + 1)
    }

    /// Passes a token, or a pair of delimiters with all between them. Gives the first token.
    pub fn advance(&mut self) -> usize {
        let first = self.at;
        self.at = self.end.min(self.source.last_of(first) + 1);
        first
    }

    pub fn take(&mut self, text: &str) -> Option<usize> {
        (self.peek() == text).then(|| self.advance())
    }

    pub fn expect(&mut self, text: &str) -> Result<usize, Problem> {
        self.take(text).ok_or_else(|| self.expected(&format!("`{text}`")))
    }

    pub fn name(&mut self) -> Result<usize, Problem> {
        let is_name = self.source.kind(self.at) == Some(Kind::Word) && !self.is_at_item();
        if is_name { Ok(self.advance()) } else { Err(self.expected("a name")) }
    }

    pub fn begins_line(&self) -> bool {
        self.source.breaks_before(self.source.start(self.at)) > 0
    }

    /// Whether a line begins here with a node, a signal or an edge. A half-typed item before it
    /// must not take that for its own rest.
    pub fn is_at_item(&self) -> bool {
        let is_item = match (self.peek(), self.peek_second()) {
            (_, "as" | "where") => false,
            ("edge", "[") => true,
            ("node" | "signal" | "edge", _) => self.source.kind(self.at + 1) == Some(Kind::Word),
            _ => false,
        };
        is_item && self.begins_line()
    }

    /// Passes some Rust, which rustfmt will judge, and stops before `stop`.
    pub fn until(&mut self, stop: &str, what: &str) -> Result<Range<usize>, Problem> {
        let (start, ends_item) = (self.at, stop == ";");
        while !(self.is_done()
            || [stop, ";"].contains(&self.peek())
            || ends_item && self.is_at_item())
        {
            self.advance();
        }
        match self.peek() == stop {
            _ if self.at == start => Err(self.expected(what)),
            true => Ok(start..self.at),
            false => Err(self.expected(&format!("`{stop}`"))),
        }
    }

    pub fn expected(&self, what: &str) -> Problem {
        let found = match self.source.kind(self.at) {
            Some(Kind::Quoted) => "a literal".to_owned(),
            _ => format!("`{}`", self.peek()),
        };
        Problem::at(self.source.start(self.at), format!("expected {what}, found {found}"))
    }
}
