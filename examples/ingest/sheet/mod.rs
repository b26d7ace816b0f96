//! Reads a CSV file of sales row by row, as people and spreadsheets save it.

mod header;
mod layout;
mod lines;
mod row;
mod splitter;

pub use row::{Row, Sale, Totals};

use anyhow::{Context, Result};
use layout::Layout;
use lines::{Lines, MAX_BYTES};
use std::collections::VecDeque;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The CSV files of a directory, in order.
pub fn list(directory: &Path) -> Result<Vec<PathBuf>> {
    let paths = directory.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        paths.with_context(|| format!("cannot read {}", directory.display()))?;
    paths.retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("csv")));
    // On a stick or in an archive, macOS keeps the attributes of `a.csv` in `._a.csv`.
    paths
        .retain(|path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"._"));
    paths.sort();
    Ok(paths)
}

pub struct Sheet {
    name: Arc<OsStr>,
    lines: Lines,
    layout: Layout,
    /// Lines that might be a title, or might be sales. They are rejected, so that none is lost unseen.
    above_header: VecDeque<Row>,
    first_unclosed_quote: Option<u64>,
}

impl Sheet {
    /// Reads up to the header. Without a `delimiter`, that line tells which it is.
    pub fn open(path: &Path, delimiter: Option<u8>) -> Result<Self> {
        let name = Arc::from(path.file_name().unwrap_or_default());
        let mut lines = Lines::open(path)?;
        let (mut layout, header) = header::find(&mut lines, delimiter)?;
        let mut above_header = VecDeque::new();
        for offset in 0..header.end {
            let (line, text) = lines.take(1);
            if offset < header.start && layout.looks_like_a_sale(&text) {
                let cells = Err("it stands above the header".to_owned());
                above_header.push_back(Row { file: Arc::clone(&name), line, text, cells });
            }
        }
        Ok(Self { name, lines, layout, above_header, first_unclosed_quote: None })
    }

    /// The next row that is not blank.
    pub fn next_row(&mut self) -> Result<Option<Row>> {
        if let Some(row) = self.above_header.pop_front() {
            return Ok(Some(row));
        }
        while let Some(first) = self.lines.peek(0)? {
            if first.len() > MAX_BYTES {
                let reason = format!("it is longer than {} KiB", MAX_BYTES / 1024);
                return Ok(Some(self.take(1, Err(reason))));
            }
            let record = self.layout.splitter.record(&mut self.lines, 0)?;
            let Some(record) = record.filter(|record| self.layout.is_one_row(record)) else {
                // Only the first line is given up, which spares the rows that the quote would swallow.
                let row = self.take(1, Err("a quote is not closed".to_owned()));
                self.first_unclosed_quote.get_or_insert(row.line);
                return Ok(Some(row));
            };
            if !record.is_blank() {
                return Ok(Some(self.take(record.lines, self.layout.pick(&record.cells))));
            }
            self.lines.take(record.lines);
        }
        Ok(None)
    }

    /// The line of the first row so far whose end had to be guessed.
    pub fn first_unclosed_quote(&self) -> Option<u64> {
        self.first_unclosed_quote
    }

    fn take(&mut self, lines: usize, cells: Result<row::Cells, String>) -> Row {
        let (line, text) = self.lines.take(lines);
        Row { file: Arc::clone(&self.name), line, text, cells }
    }
}
