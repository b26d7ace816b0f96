//! Finds the header, and with it the delimiter.

use super::layout::{Columns, Layout};
use super::lines::Lines;
use super::splitter::Splitter;
use anyhow::{Result, bail, ensure};
use std::ops::Range;

const USUAL_DELIMITERS: &[u8] = b",;\t|";

/// How far down the header may stand.
const SEARCHED_LINES: usize = 100;

/// Gives the layout, and the offsets of the header's lines. It takes no line.
pub fn find(lines: &mut Lines, delimiter: Option<u8>) -> Result<(Layout, Range<usize>)> {
    let delimiters = match (delimiter, lines.peek(0)?.and_then(declared_delimiter)) {
        (Some(given), _) => vec![given],
        (None, declared) => declared.into_iter().chain(USUAL_DELIMITERS.iter().copied()).collect(),
    };
    let mut splitters: Vec<_> = delimiters.into_iter().map(Splitter::new).collect();

    let (mut found, mut offset) = (None, 0);
    while offset < SEARCHED_LINES
        && let Some(line) = lines.peek(offset)?
    {
        let has_words = line.contains(char::is_alphanumeric);
        match header_at(lines, offset, &mut splitters)? {
            // Of two in a row, the first was a title, such as "Sales by date, product, quantity".
            Some((layout, end)) => (found, offset) = (Some((layout, offset..end)), end),
            None if found.is_some() && has_words => break,
            None => offset += 1,
        }
    }
    match found {
        Some(found) => Ok(found),
        None => explain(lines, &mut splitters, delimiter.is_some()),
    }
}

/// Excel's `sep=;`.
fn declared_delimiter(line: &str) -> Option<u8> {
    match line.trim_start_matches('"').to_ascii_lowercase().strip_prefix("sep=")?.as_bytes() {
        [delimiter, ..] if delimiter.is_ascii() => Some(*delimiter),
        _ => None,
    }
}

/// Gives the layout, and the offset of the line after the header.
fn header_at(
    lines: &mut Lines,
    offset: usize,
    splitters: &mut [Splitter],
) -> Result<Option<(Layout, usize)>> {
    for splitter in splitters {
        if let Some(record) = splitter.record(lines, offset)?
            && let Some(columns) = Columns::find(&record.cells)?
        {
            let mut layout = Layout { splitter: Splitter::new(splitter.delimiter as u8), columns };
            let is_whole = record.is_well_quoted() && layout.sales_in(&record) == 0;
            ensure!(is_whole, "a quote on line {} is not closed", offset + 1);
            return Ok(Some((layout, offset + record.lines)));
        }
    }
    Ok(None)
}

/// Says why no header was found.
fn explain<T>(
    lines: &mut Lines,
    splitters: &mut [Splitter],
    is_delimiter_given: bool,
) -> Result<T> {
    for offset in 0..SEARCHED_LINES {
        let Some(line) = lines.peek(offset)? else { break };
        for splitter in &mut *splitters {
            let is_header = Columns::find(&splitter.split_unquoted(line))?.is_some();
            ensure!(!is_header, "a quote on line {} is not closed, or is misplaced", offset + 1);
        }
    }
    let Some(first) = lines.peek(0)? else { bail!("it is empty") };
    ensure!(!first.contains('\0'), "it is not UTF-8, nor UTF-16 with a byte order mark");
    let start: String = first.chars().take(80).collect();
    let delimiters: Vec<_> = splitters.iter().map(|it| format!("{:?}", it.delimiter)).collect();
    let hint = if is_delimiter_given { "check" } else { "for another, give" };
    bail!(
        "it begins with {start:?}, and none of its first {SEARCHED_LINES} lines names the columns \
         \"product\" and \"quantity\" when split at {}; {hint} --delimiter",
        delimiters.join(" or ")
    )
}
