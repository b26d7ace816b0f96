//! The tokens of a JSON text.

use std::borrow::Cow;

use serde::de::{Deserialize, Error as _, IgnoredAny};

use super::super::marks;
use super::error::{Error, Read};

/// A place in a text. A copy looks ahead.
#[derive(Clone, Copy)]
pub struct Cursor<'de> {
    text: &'de str,
    at: usize,
}

impl<'de> Cursor<'de> {
    pub fn new(text: &'de str) -> Self {
        Self { text, at: 0 }
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.at
    }

    #[inline]
    pub fn go_to(&mut self, position: usize) {
        self.at = position;
    }

    /// Passes white space, and gives the next byte.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    pub fn is_at(&mut self, token: &str) -> bool {
        self.peek() == token.bytes().next()
            && self.text.as_bytes()[self.at..].starts_with(token.as_bytes())
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.is_at(token);
        if is_there {
            self.at += token.len();
        }
        is_there
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Read {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn end(&mut self) -> Read {
        self.peek().map_or(Ok(()), |_| Err(self.expected("the end")))
    }

    #[cold]
    fn expected(&self, what: &str) -> Error {
        Error::custom(format_args!("expected {what} at byte {} of the JSON", self.at))
    }

    /// Whether another member comes before the closing bracket. Passes the comma, not the bracket.
    #[inline]
    pub fn has_member(&mut self, is_first: bool, bracket: u8) -> Read<bool> {
        match self.peek() {
            Some(b',') if !is_first => {
                self.at += 1;
                Ok(true)
            }
            Some(byte) if byte == bracket => Ok(false),
            Some(_) if is_first => Ok(true),
            _ => Err(self.expected("a comma or a closing bracket")),
        }
    }

    /// The next value, if it is an integer from 0 that is too short to overflow.
    #[inline]
    pub fn short_integer(&mut self) -> Option<u64> {
        let bytes = self.text.as_bytes();
        let first = self.peek().filter(u8::is_ascii_digit)?;
        let (mut value, mut end) = (u64::from(first - b'0'), self.at + 1);
        loop {
            match bytes.get(end) {
                Some(digit @ b'0'..=b'9') if value != 0 && value < u64::MAX / 10 => {
                    value = value * 10 + u64::from(digit - b'0');
                    end += 1;
                }
                Some(b'0'..=b'9' | b'.' | b'e' | b'E') => return None,
                _ => break,
            }
        }
        self.at = end;
        Some(value)
    }

    pub fn string(&mut self) -> Read<Cow<'de, str>> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a string"));
        }
        // `fold` has no early exit, so the compiler checks many bytes at once.
        let is_plain =
            |text: &str| text.bytes().fold(true, |is, b| is & (b >= b' ') & (b != b'\\'));
        match self.text[self.at + 1..].split_once('"') {
            Some((text, _)) if is_plain(text) => {
                self.at += text.len() + 2;
                Ok(Cow::Borrowed(text))
            }
            _ => self.parse("a string").map(Cow::Owned),
        }
    }

    /// Passes one value of any depth, and gives its text.
    pub fn skip(&mut self) -> Read<&'de str> {
        self.peek();
        let start = self.at;
        self.parse::<IgnoredAny>("a value")?;
        Ok(&self.text[start..self.at])
    }

    fn parse<T: Deserialize<'de>>(&mut self, what: &str) -> Read<T> {
        let mut values = serde_json::Deserializer::from_str(&self.text[self.at..]).into_iter();
        let Some(Ok(value)) = values.next() else { return Err(self.expected(what)) };
        self.at += values.byte_offset();
        Ok(value)
    }

    /// Whether the next value is marked as a whole.
    pub fn is_at_mark(mut self) -> bool {
        self.eat("{")
            && self.is_at(marks::RESERVED)
            && [marks::NULL, marks::FLOAT, marks::RAW].iter().any(|key| self.is_at(key))
    }

    /// The string in the next value, if that is a mark with this key.
    pub fn mark(&mut self, key: &str) -> Read<Option<Cow<'de, str>>> {
        let mut ahead = *self;
        if !(ahead.eat("{") && ahead.eat(key)) {
            return Ok(None);
        }
        ahead.expect(":")?;
        let text = ahead.string()?;
        ahead.expect("}")?;
        *self = ahead;
        Ok(Some(text))
    }

    /// Passes what stands before the key of a marked entry, if the next member is one.
    pub fn opens_entry(&mut self) -> Read<bool> {
        if !self.is_at(marks::ENTRY) {
            return Ok(false);
        }
        self.string()?;
        self.expect(":")?;
        self.expect("[").map(|()| true)
    }

    /// The next value, if it is an array of bytes.
    pub fn bytes(&mut self) -> Option<Vec<u8>> {
        let (mut ahead, mut bytes) = (*self, Vec::new());
        ahead.eat("[").then_some(())?;
        while ahead.has_member(bytes.is_empty(), b']').ok()? {
            bytes.push(ahead.short_integer()?.try_into().ok()?);
        }
        self.at = ahead.at + 1;
        Some(bytes)
    }
}
