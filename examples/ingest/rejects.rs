//! The file of rejects.

use crate::common::printable;
use crate::tally::{Reject, Tally};
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

const HEADER: &[u8] = b"file,line,reason,row\n";

/// Whether `path` is a file of rejects. No other file is overwritten, and no such file is ingested.
pub fn are_in(path: &Path) -> bool {
    let mut start = [0; HEADER.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == HEADER
}

/// Where the rejects go.
#[derive(Clone)]
pub enum Destination {
    Named(PathBuf),
    /// A new file in the temporary folder, which is made only if a row is rejected.
    Temporary,
}

impl Destination {
    /// Fails now if writing would fail afterwards, or would do harm.
    pub fn new(named: Option<&Path>, input: &Path) -> Result<Self> {
        let Some(path) = named else {
            let temporary = std::env::temp_dir().canonicalize().ok();
            let is_input = temporary.is_some() && temporary == input.canonicalize().ok();
            ensure!(
                !is_input,
                "the rejects would go among the input files; say where with --rejects"
            );
            return Ok(Self::Temporary);
        };
        claim(path).with_context(|| cannot_write(path))?;
        Ok(Self::Named(std::path::absolute(path)?))
    }

    /// Writes the whole file anew, so that to do it twice repeats no row. Gives its path.
    pub fn write(&self, tally: &Tally, has_rejects: bool) -> Result<Option<PathBuf>> {
        let path = match self {
            Self::Named(path) => path.clone(),
            Self::Temporary if !has_rejects => return Ok(None),
            Self::Temporary => {
                let folder = tempfile::Builder::new().prefix("ingest-").tempdir();
                folder.context("cannot make a folder for the rejects")?.keep().join("rejects.csv")
            }
        };
        write(&path, tally).with_context(|| cannot_write(&path))?;
        Ok(Some(path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the rejects to {}", path.display())
}

fn claim(path: &Path) -> Result<()> {
    let mut file = File::options().create(true).append(true).open(path)?;
    let metadata = file.metadata()?;
    if metadata.len() > 0 {
        ensure!(are_in(path), "it holds something else");
    } else if metadata.is_file() {
        file.write_all(HEADER)?;
    }
    Ok(())
}

fn write(path: &Path, tally: &Tally) -> Result<()> {
    let mut file = File::create(path)?;
    file.write_all(HEADER)?;
    let mut writer = csv::Writer::from_writer(&file);
    tally.visit_rejects(|Reject { file, line, reason, row }| {
        Ok(writer.write_record([inert(&file), line.to_string(), inert(&reason), inert(&row)])?)
    })?;
    writer.flush()?;
    if file.metadata()?.is_file() {
        file.sync_all()?;
    }
    Ok(())
}

/// Escapes control characters, and puts a `'` before what a spreadsheet would run as a formula. In
/// many countries a spreadsheet splits at semicolons, so a cell may also begin after one.
fn inert(text: &str) -> String {
    let (mut inert, mut begins_cell) = (String::new(), true);
    for character in printable(text).chars() {
        if begins_cell && matches!(character, '=' | '+' | '-' | '@') {
            inert.push('\'');
        }
        inert.push(character);
        let is_padding = character == '"' || character.is_whitespace();
        begins_cell = character == ';' || begins_cell && is_padding;
    }
    inert
}
