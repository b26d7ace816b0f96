//! Splits lines into cells.
//!
//! `csv::Reader` would read an unclosed quote to the end of the file, and call that a cell. Its core
//! takes what it is given, and tells whether the record is complete.

use super::lines::{Lines, MAX_BYTES};
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use std::io;

/// The most lines that a row may have.
const MAX_LINES: usize = 1000;

/// One line, or several if a quoted cell has line breaks.
pub struct Record {
    pub text: String,
    pub lines: usize,
    pub cells: Vec<String>,
}

impl Record {
    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.trim().is_empty())
    }

    /// Whether each cell with a line break ends at its closing quote. The parser forgives one that
    /// goes on, as when an unclosed quote meets the opening quote of a later row.
    pub fn is_well_quoted(&self) -> bool {
        let mut broken = self.cells.iter().filter(|cell| cell.contains('\n'));
        broken.all(|cell| self.text.contains(&format!("\"{}\"", cell.replace('"', "\"\""))))
    }
}

pub struct Splitter {
    pub delimiter: char,
    parser: Box<Reader>,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let parser = Box::new(ReaderBuilder::new().delimiter(delimiter).build());
        Self { delimiter: delimiter.into(), parser }
    }

    /// The record that begins `offset` lines ahead. `None` if a quote is not closed within the limits.
    pub fn record(&mut self, lines: &mut Lines, offset: usize) -> io::Result<Option<Record>> {
        let mut text = String::new();
        for count in 1..=MAX_LINES {
            let Some(line) = lines.peek(offset + count - 1)? else { break };
            if text.len() + line.len() > MAX_BYTES {
                break;
            }
            text.extend([line, "\n"]);
            let may_end = count == 1 || line.contains('"');
            if may_end && let Some(cells) = self.split(&text) {
                return Ok(Some(Record { text, lines: count, cells }));
            }
        }
        Ok(None)
    }

    /// The cells of a text that ends with a line break. `None` if that is inside quotes.
    pub fn split(&mut self, text: &str) -> Option<Vec<String>> {
        let (mut bytes, mut ends) = (vec![0; text.len()], vec![0; text.len()]);
        self.parser.reset();
        let (result, _, _, count) = self.parser.read_record(text.as_bytes(), &mut bytes, &mut ends);
        // The parser also waits for more after an empty line.
        if result != ReadRecordResult::Record && text.contains('"') {
            return None;
        }
        let mut start = 0;
        let ranges = ends[..count].iter().map(|&end| std::mem::replace(&mut start, end)..end);
        Some(ranges.map(|range| String::from_utf8_lossy(&bytes[range]).into_owned()).collect())
    }

    /// The cells of a line, if its quotes meant nothing.
    pub fn split_unquoted(&mut self, line: &str) -> Vec<String> {
        self.split(&(line.replace('"', "") + "\n")).unwrap_or_default()
    }
}
