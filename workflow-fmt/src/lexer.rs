//! Splits Rust into tokens and comments. Unlike a procedural macro's lexer, it keeps the comments.

use std::ops::Range;

use crate::problem::Problem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A name, a keyword, or a macro's `$variable`.
    Word,
    Number,
    /// A string, a character or a lifetime.
    Quoted,
    /// `->`, `=>`, `::`, or a single character.
    Punctuation,
    /// An opening delimiter, with the index of the token that closes it.
    Open(usize),
    Close,
}

pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
}

pub struct Comment<'a> {
    pub start: usize,
    pub text: &'a str,
}

impl Comment<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it begins with `//`, and so ends its line.
    pub fn is_line(&self) -> bool {
        self.text.starts_with("//")
    }

    pub fn is_doc(&self) -> bool {
        let begins = |starts: &[&str]| starts.iter().any(|start| self.text.starts_with(start));
        begins(&["///", "//!", "/**", "/*!"]) && !begins(&["////", "/***", "/**/"])
    }
}

/// A text with its tokens. They are a flat list, so that no depth of nesting overflows the stack.
pub struct Source<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token>,
    /// Doc comments are among them.
    pub comments: Vec<Comment<'a>>,
}

impl<'a> Source<'a> {
    pub fn read(text: &'a str) -> Result<Self, Problem> {
        let mut source = Self { text, tokens: Vec::new(), comments: Vec::new() };
        let mut open = Vec::new();
        let mut at = shebang_length(text);
        while let Some(start) = text[at..].find(|c| !is_space(c)).map(|spaces| at + spaces) {
            let rest = &text[start..];
            let unclosed = |what| Problem::at(start, format!("this {what} is never closed"));
            if rest.starts_with("//") || rest.starts_with("/*") {
                at = start + comment_length(rest).ok_or_else(|| unclosed("comment"))?;
                source.comments.push(Comment { start, text: &text[start..at] });
                continue;
            }
            let (kind, length) = token(rest).ok_or_else(|| unclosed("quote"))?;
            let index = source.tokens.len();
            at = start + length;
            source.tokens.push(Token { kind, span: start..at });
            match kind {
                Kind::Open(_) => open.push(index),
                Kind::Close => source.close(open.pop(), index)?,
                _ => {}
            }
        }
        match open.pop() {
            Some(index) => Err(source.never_closed(index)),
            None => Ok(source),
        }
    }

    fn close(&mut self, open: Option<usize>, close: usize) -> Result<(), Problem> {
        let Some(open) = open else {
            let message = format!("this `{}` closes nothing", self.token(close));
            return Err(Problem::at(self.start(close), message));
        };
        if !matches!((self.token(open), self.token(close)), ("(", ")") | ("[", "]") | ("{", "}")) {
            return Err(self.never_closed(open));
        }
        self.tokens[open].kind = Kind::Open(close);
        Ok(())
    }

    fn never_closed(&self, open: usize) -> Problem {
        Problem::at(self.start(open), format!("this `{}` is never closed", self.token(open)))
    }

    /// The text of a token, which is empty past the last one.
    pub fn token(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| &self.text[token.span.clone()])
    }

    pub fn texts(&self, tokens: Range<usize>) -> impl DoubleEndedIterator<Item = &'a str> {
        tokens.map(|index| self.token(index))
    }

    pub fn kind(&self, index: usize) -> Option<Kind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    pub fn start(&self, index: usize) -> usize {
        self.tokens[index].span.start
    }

    /// The bytes from the first of some tokens to the last.
    pub fn span(&self, tokens: Range<usize>) -> Range<usize> {
        self.start(tokens.start)..self.tokens[tokens.end - 1].span.end
    }

    /// The bytes between a pair of delimiters.
    pub fn inside(&self, open: usize) -> Range<usize> {
        self.tokens[open].span.end..self.start(self.last_of(open))
    }

    /// The closing delimiter of an opening one. Any other token is its own last.
    pub fn last_of(&self, index: usize) -> usize {
        match self.kind(index) {
            Some(Kind::Open(close)) => close,
            _ => index,
        }
    }

    pub fn comments_in(&self, bytes: Range<usize>) -> &[Comment<'a>] {
        let before = |offset| self.comments.partition_point(|comment| comment.start < offset);
        &self.comments[before(bytes.start)..before(bytes.end)]
    }

    /// How many line breaks the white space before an offset holds.
    pub fn breaks_before(&self, offset: usize) -> usize {
        let spaces = self.text[..offset].chars().rev().take_while(|&c| is_space(c));
        spaces.filter(|&c| c == '\n').count()
    }

    /// The white space at the start of an offset's line.
    pub fn indentation_at(&self, offset: usize) -> &'a str {
        let line = self.text[..offset].rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}

fn is_space(c: char) -> bool {
    matches!(c, '\t'..='\r' | ' ' | '\u{85}' | '\u{200e}' | '\u{200f}' | '\u{2028}' | '\u{2029}')
}

/// Outside quotes and comments, only names and spaces can be other than ASCII.
fn is_in_word(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || is_space(c))
}

fn word_length(text: &str) -> usize {
    text.find(|c| !is_in_word(c)).unwrap_or(text.len())
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

fn shebang_length(text: &str) -> usize {
    let is_path = |rest: &str| {
        let rest = rest.trim_start();
        !["[", "//", "/*"].iter().any(|start| rest.starts_with(start))
    };
    if text.strip_prefix("#!").is_some_and(is_path) { line_length(text) } else { 0 }
}

fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("//") {
        return Some(line_length(text));
    }
    let (mut depth, mut at) = (1_usize, 2);
    while depth > 0 {
        (depth, at) = match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth + 1, at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}

/// The first token and its length, unless it is a quote without an end.
fn token(text: &str) -> Option<(Kind, usize)> {
    let (word, after_word) = text.split_at(word_length(text));
    let is_raw = matches!(word, "r" | "br" | "cr");
    Some(match text.as_bytes()[0] {
        b'(' | b'[' | b'{' => (Kind::Open(0), 1),
        b')' | b']' | b'}' => (Kind::Close, 1),
        b'0'..=b'9' => (Kind::Number, number_length(text)),
        b'"' => (Kind::Quoted, quoted_length(text)?),
        b'\'' => match word_length(&text[1..]) {
            name if name > 0 && !text[1 + name..].starts_with('\'') => (Kind::Quoted, 1 + name),
            _ => (Kind::Quoted, quoted_length(text)?),
        },
        b'$' if word_length(&text[1..]) > 0 => (Kind::Word, 1 + word_length(&text[1..])),
        _ if is_raw && after_word.trim_start_matches('#').starts_with('"') => {
            (Kind::Quoted, word.len() + raw_string_length(after_word)?)
        }
        _ if text.starts_with("r#") => (Kind::Word, 2 + word_length(&text[2..])),
        _ if matches!(word, "b" | "c") && after_word.starts_with(['"', '\'']) => {
            (Kind::Quoted, 1 + quoted_length(after_word)?)
        }
        _ if !word.is_empty() => (Kind::Word, word.len()),
        _ if matches!(text.get(..2), Some("->" | "=>" | "::")) => (Kind::Punctuation, 2),
        _ => (Kind::Punctuation, 1),
    })
}

/// `1.5s` and `1.` are one token each, while `1..2` and `1.max` end at the dot.
fn number_length(text: &str) -> usize {
    let whole = word_length(text);
    let Some(fraction) = text[whole..].strip_prefix('.') else { return whole };
    match fraction.chars().next() {
        Some('0'..='9') => whole + 1 + word_length(fraction),
        Some(next) if next == '.' || is_in_word(next) => whole,
        _ => whole + 1,
    }
}

fn quoted_length(text: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

fn raw_string_length(text: &str) -> Option<usize> {
    let (hashes, content) = text.split_once('"')?;
    Some(content.find(&format!("\"{hashes}"))? + 2 * (hashes.len() + 1))
}
