//! The lines of a file, with a view of those ahead.

use encoding_rs_io::DecodeReaderBytes;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Bytes, Read};
use std::path::Path;

/// The most text that a row may have. Of a longer line, one more byte is kept.
pub const MAX_BYTES: usize = 256 * 1024;

pub struct Lines {
    bytes: Bytes<BufReader<DecodeReaderBytes<File, Vec<u8>>>>,
    follows_cr: bool,
    ahead: VecDeque<String>,
    taken: u64,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        let bytes = BufReader::new(DecodeReaderBytes::new(File::open(path)?)).bytes();
        Ok(Self { bytes, follows_cr: false, ahead: VecDeque::new(), taken: 0 })
    }

    /// The line that has `offset` others before it which are not yet taken.
    pub fn peek(&mut self, offset: usize) -> io::Result<Option<&str>> {
        while self.ahead.len() <= offset
            && let Some(line) = self.read_line()?
        {
            self.ahead.push_back(line);
        }
        Ok(self.ahead.get(offset).map(String::as_str))
    }

    /// Takes lines that have been peeked at. Gives the number of the first, and the text of all.
    pub fn take(&mut self, count: usize) -> (u64, String) {
        let first = self.taken + 1;
        self.taken += count as u64;
        let text = self.ahead.drain(..count).reduce(|text, line| text + "\n" + &line);
        (first, text.unwrap_or_default())
    }

    /// Unlike the standard library's, this line may end with a lone CR, and has a bounded length.
    fn read_line(&mut self) -> io::Result<Option<String>> {
        let (mut line, mut has_ended) = (Vec::new(), false);
        while !has_ended && let Some(byte) = self.bytes.next().transpose()? {
            match byte {
                b'\n' if self.follows_cr => {}
                b'\n' | b'\r' => has_ended = true,
                _ if line.len() <= MAX_BYTES => line.push(byte),
                _ => {}
            }
            self.follows_cr = byte == b'\r';
        }
        Ok((has_ended || !line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
    }
}
