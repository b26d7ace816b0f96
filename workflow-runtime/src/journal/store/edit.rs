//! Changing the records of one run, and keeping its tally.

use super::File;
use super::attempts::Slowest;
use super::columns::{Cell, Cells};
use super::run_row::RunRow;
use super::tables::{RETRIES, Table};
use crate::journal::Result;
use crate::model::{Item, Path, Segment};

/// A run that is being changed. Its row has to be written last.
pub(super) struct Edit<'a> {
    pub file: &'a File<'a>,
    pub row: RunRow,
    /// Whether the run may have a row in `RETRIES`, once that is known.
    pub has_retries: Option<bool>,
    /// The scope and the race of each signal that is newly awaited, and has had a value since before.
    pub early_values: Vec<(String, String)>,
    /// Those of the node whose item or round was last ranked.
    pub slowest: Option<Slowest>,
}

impl<'a> Edit<'a> {
    pub fn new(file: &'a File<'a>, row: RunRow) -> Self {
        Self { file, row, has_retries: None, early_values: Vec::new(), slowest: None }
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

    pub fn put_retry(&mut self, cells: Cells<'_>) -> Result<()> {
        self.has_retries = Some(true);
        self.put(RETRIES, cells)
    }

    /// Most runs have no retries, and their items need not look for one each.
    pub fn has_retries(&mut self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT * FROM stored_retries WHERE run = ?)";
        let look = || self.file.number(sql, &[&self.row.number]).map(|exists| exists != 0);
        let has_retries = self.has_retries.map_or_else(look, Ok)?;
        Ok(*self.has_retries.insert(has_retries))
    }

    pub fn delete_retry(&mut self, key: Cells<'_>) -> Result<()> {
        if self.has_retries()? { self.delete(RETRIES, RETRIES.key, key) } else { Ok(()) }
    }

    pub fn next_sequence(&mut self) -> Result<i64> {
        self.row.last_sequence = self.file.next_sequence(self.row.last_sequence)?;
        Ok(self.row.last_sequence)
    }
}

/// The scope, the node and the label.
pub(super) type Key = [String; 3];

pub(super) fn key(scope: &Path, of: &Segment) -> Key {
    [scope.scope_text(), of.node.to_string(), Item::label(of.item.as_ref())]
}
