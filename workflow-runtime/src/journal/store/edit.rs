//! Changing the records of one run, and keeping its tally.

use super::File;
use super::columns::{Cell, Cells};
use super::run_row::RunRow;
use super::tables::Table;
use crate::journal::Result;

/// A run that is being changed. Its row has to be written last.
pub(super) struct Edit<'a> {
    pub file: &'a File<'a>,
    pub row: RunRow,
    /// The highest `sequence` that is in use, once that is known.
    sequence: Option<i64>,
}

impl<'a> Edit<'a> {
    pub fn new(file: &'a File<'a>, row: RunRow) -> Self {
        Self { file, row, sequence: None }
    }

    /// Adds a row, in place of any that has its key.
    pub fn put(&mut self, table: &Table, cells: Cells<'_>) -> Result<()> {
        let (file, run) = (self.file, self.row.number);
        let mut checksum = file.insert(table, run, cells)?;
        if checksum.is_none() {
            self.delete(table, table.key, &cells[..table.key_width])?;
            checksum = file.insert(table, run, cells)?;
        }
        let stuck = || file.damaged_run(run, "has a record that cannot be replaced");
        self.row.tally += checksum.ok_or_else(stuck)?;
        Ok(())
    }

    /// Deletes the run's rows that meet `condition`.
    pub fn delete(&mut self, table: &Table, condition: &str, cells: Cells<'_>) -> Result<()> {
        let rows = format!("FROM {} WHERE run = ? AND {condition}", table.name);
        let run = self.row.number;
        let cells = [&[&run as &dyn Cell], cells].concat();
        let checksums: Vec<u32> =
            self.file.query(&format!("SELECT checksum {rows}"), &cells, |row| row.get(0))?;
        if !checksums.is_empty() {
            self.file.execute(&format!("DELETE {rows}"), &cells)?;
            self.row.tally -= checksums.into_iter().map(i64::from).sum::<i64>();
        }
        Ok(())
    }

    pub fn next_sequence(&mut self) -> Result<i64> {
        let highest = || self.file.number("SELECT max(sequence) FROM stored_outcomes", &[]);
        let next = self.sequence.map_or_else(highest, Ok)?.saturating_add(1);
        Ok(*self.sequence.insert(next))
    }
}
