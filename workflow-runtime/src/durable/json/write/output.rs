//! A text that does not grow past a limit.

use std::io;

use serde::Serialize;

use super::{EncodeError, Written};

pub struct Output {
    bytes: Vec<u8>,
    limit: usize,
    /// Kept here because a `Serialize` impl may turn the error into one of its own.
    has_overflowed: bool,
}

impl Output {
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::with_capacity(limit.min(128)), limit, has_overflowed: false }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn since(&self, start: usize) -> &[u8] {
        &self.bytes[start..]
    }

    #[inline]
    pub fn push(&mut self, text: impl AsRef<[u8]>) -> Written {
        let text = text.as_ref();
        if self.bytes.len() + text.len() > self.limit {
            self.has_overflowed = true;
            return Err(EncodeError::TooLarge);
        }
        self.bytes.extend_from_slice(text);
        Ok(())
    }

    pub fn insert(&mut self, at: usize, text: &str) -> Written {
        self.push(text)?;
        self.bytes[at..].rotate_right(text.len());
        Ok(())
    }

    pub fn split_off(&mut self, start: usize) -> Vec<u8> {
        self.bytes.split_off(start)
    }

    /// Writes a number, a boolean or a string, for which only the limit can fail.
    #[inline]
    pub fn scalar<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        serde_json::to_writer(self, value).map_err(|_| EncodeError::TooLarge)
    }

    pub fn finish(self, written: Written) -> Written<String> {
        if self.has_overflowed {
            return Err(EncodeError::TooLarge);
        }
        written.map(|()| String::from_utf8(self.bytes).expect("only whole strings are written"))
    }
}

impl io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.push(bytes).map_err(|_| io::ErrorKind::FileTooLarge.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
