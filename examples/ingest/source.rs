//! The source of the pipeline: every row of every file, from where the last call stopped.

use crate::common::printable;
use crate::folder::{self, Input};
use crate::sheet::{Row, Sheet};
use crate::tally::{Edition, Tally};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;
use tokio::task::spawn_blocking;
use workflow_runtime::Emitter;

/// How much text is read between two checkpoints.
const CHUNK_BYTES: usize = 32 * 1024;

/// A place in the stream, with what it takes to tell whether that place still exists.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cursor {
    /// The fingerprint of all files.
    folder: u64,
    /// The index of the file that is being read.
    file: usize,
    /// The line of the last row that was sent from that file.
    line: u64,
    reading: Reading,
}

/// What has become of the files. A resumed source does not see the earlier ones, so this travels
/// in its cursor.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    /// The tally that has the rows.
    pub edition: Edition,
    pub files: usize,
    /// One for each file that may have sales which the totals lack.
    pub problems: Vec<String>,
}

pub async fn read(
    tally: Tally,
    directory: &Path,
    delimiter: Option<u8>,
    rows: Emitter<Row, Cursor>,
) -> Result<Reading> {
    let (directory, stored) = (directory.to_owned(), rows.resume_from());
    let (files, mut cursor) = spawn_blocking(move || begin(&tally, &directory, stored)).await??;

    for file in &files[cursor.file..] {
        if let Err(error) = send_file(file, delimiter, &mut cursor, &rows).await {
            cursor.reading.problems.push(format!("{}: {error:#}", file.path.display()));
        }
        (cursor.file, cursor.line) = (cursor.file + 1, 0);
        rows.checkpoint(cursor.clone());
    }
    Ok(cursor.reading)
}

/// Goes on from the stored cursor only if the files and the tally are those that it was made for.
fn begin(tally: &Tally, directory: &Path, stored: Option<Cursor>) -> Result<(Vec<Input>, Cursor)> {
    let files = folder::list(directory)?;
    let folder = folder::fingerprint(&files);
    match stored {
        Some(cursor) if cursor.folder != folder => {
            eprintln!("the files have changed since the run was stopped, so all are read again");
        }
        Some(cursor) if !tally.is(cursor.reading.edition)? => {
            eprintln!("the tally beside the journal is gone, so all files are read again");
        }
        Some(cursor) => {
            if let Some(file) = files.get(cursor.file) {
                let name = printable(file.path.display());
                eprintln!("going on at line {} of {name}", cursor.line + 1);
            }
            return Ok((files, cursor));
        }
        None => {}
    }
    let reading = Reading { edition: tally.start_over()?, files: files.len(), problems: vec![] };
    Ok((files, Cursor { folder, file: 0, line: 0, reading }))
}

async fn send_file(
    file: &Input,
    delimiter: Option<u8>,
    cursor: &mut Cursor,
    rows: &Emitter<Row, Cursor>,
) -> Result<()> {
    let path = file.path.clone();
    let opened = spawn_blocking(move || Sheet::open(&path, delimiter)).await?;
    let mut sheet = opened.context("skipped")?;
    loop {
        let after = cursor.line;
        let chunk;
        (chunk, sheet) = spawn_blocking(move || (next_chunk(&mut sheet, after), sheet)).await?;
        let chunk = chunk.with_context(|| format!("not read past line {after}"))?;
        let Some(last) = chunk.last() else { break };
        cursor.line = last.line;
        for row in chunk {
            rows.send(row).await;
        }
        rows.checkpoint(cursor.clone());
    }
    ensure!(!file.has_changed(), "it changed during the run");
    if let Some(line) = sheet.first_unclosed_quote() {
        bail!("a quote on line {line} is not closed, so the rows after it may have been misread");
    }
    Ok(())
}

/// The rows that follow the line `after`. Decoded text has no offsets to seek to, so a resumed file
/// is read from its top.
fn next_chunk(sheet: &mut Sheet, after: u64) -> Result<Vec<Row>> {
    let (mut chunk, mut bytes) = (Vec::new(), 0);
    while bytes < CHUNK_BYTES
        && let Some(row) = sheet.next_row()?
    {
        if row.line > after {
            bytes += row.text.len();
            chunk.push(row);
        }
    }
    Ok(chunk)
}
