//! Statements within a transaction, and the checksums of the rows that they read and write.

use std::ops::ControlFlow;
use std::path::Path;

use rusqlite::types::{Null, ValueRef};
use rusqlite::{CachedStatement, Connection, Row};

use super::Store;
use super::columns::Cells;
use super::format::Format;
use super::memo::Memo;
use super::tables::{RUNS, Table};
use super::trouble::{InFile, damaged};
use crate::journal::Result;
use crate::model::DurableError;

/// The file, within a transaction.
pub(in crate::journal) struct File<'a> {
    pub(super) store: &'a Store,
    pub(super) connection: &'a Connection,
    pub(super) format: Format,
    pub(super) memo: &'a Memo,
}

impl File<'_> {
    pub(super) fn path(&self) -> &Path {
        self.store.path()
    }

    fn bind<'c>(
        &self,
        sql: &str,
        cells: impl IntoIterator<Item = ValueRef<'c>>,
    ) -> rusqlite::Result<CachedStatement<'_>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        for (cell, index) in cells.into_iter().zip(1_usize..) {
            match cell {
                ValueRef::Null => statement.raw_bind_parameter(index, Null),
                ValueRef::Integer(number) => statement.raw_bind_parameter(index, number),
                ValueRef::Real(number) => statement.raw_bind_parameter(index, number),
                ValueRef::Blob(bytes) => statement.raw_bind_parameter(index, bytes),
                // Only damaged text of format 1 is no UTF-8, and its copy fails its checksum.
                ValueRef::Text(text) => match str::from_utf8(text) {
                    Ok(text) => statement.raw_bind_parameter(index, text),
                    Err(_) => statement.raw_bind_parameter(index, ""),
                },
            }?;
        }
        Ok(statement)
    }

    /// Says how many rows it changed.
    pub(super) fn execute(&self, sql: &str, cells: Cells<'_>) -> Result<usize> {
        self.bind(sql, values(cells)).and_then(|mut it| it.raw_execute()).in_file(self.path())
    }

    /// Checks nothing: it is for what decides nothing, or what is checked another way.
    pub(super) fn query<T, All: FromIterator<T>>(
        &self,
        sql: &str,
        cells: Cells<'_>,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<All> {
        let all = |mut statement: CachedStatement<'_>| statement.raw_query().mapped(read).collect();
        self.bind(sql, values(cells)).and_then(all).in_file(self.path())
    }

    /// [`query`](Self::query), until `visit` breaks off with a value.
    pub(super) fn visit<T>(
        &self,
        sql: &str,
        cells: Cells<'_>,
        visit: impl FnMut(&Row<'_>) -> rusqlite::Result<ControlFlow<T>>,
    ) -> Result<Option<T>> {
        let first = |mut statement: CachedStatement<'_>| {
            let mut flows = statement.raw_query().mapped(visit);
            flows.find_map(|flow| flow.map(ControlFlow::break_value).transpose()).transpose()
        };
        self.bind(sql, values(cells)).and_then(first).in_file(self.path())
    }

    /// The number that `sql` gives; 0 for none.
    pub(super) fn number(&self, sql: &str, cells: Cells<'_>) -> Result<i64> {
        let mut numbers: Vec<Option<i64>> = self.query(sql, cells, |row| row.get(0))?;
        Ok(numbers.pop().flatten().unwrap_or(0))
    }

    /// What a query of the table selects from, unless this format has no such rows.
    pub(super) fn source(&self, table: &Table) -> Option<&'static str> {
        match self.format {
            Format::One => table.format_1,
            Format::Two => Some(table.name),
        }
    }

    /// Checks and visits the rows that meet `condition`. Gives the sum of their checksums.
    pub(super) fn scan(
        &self,
        table: &Table,
        condition: &str,
        cells: Cells<'_>,
        mut visit: impl FnMut(&Row<'_>) -> rusqlite::Result<()>,
    ) -> Result<i64> {
        let Some(source) = self.source(table) else { return Ok(0) };
        let sql = format!("SELECT {} FROM {source} WHERE {condition}", table.columns);
        let mut statement = self.bind(&sql, values(cells)).in_file(self.path())?;
        let (mut rows, mut sum) = (statement.raw_query(), 0);
        while let Some(row) = rows.next().in_file(self.path())? {
            let checksum = checksum(table, own_cells(table, row).chain([run_of(table, row)]));
            let stored = row.get_ref_unwrap(table.width + 1);
            if self.format != Format::One && stored != ValueRef::Integer(checksum) {
                let run = run_of(table, row).as_i64().unwrap_or(0);
                return Err(self.damaged_run(run, "has a record that fails its checksum"));
            }
            sum += checksum;
            visit(row).in_file(self.path())?;
        }
        Ok(sum)
    }

    /// [`scan`](Self::scan), for a value of each row.
    pub(super) fn rows<T>(
        &self,
        table: &Table,
        condition: &str,
        cells: Cells<'_>,
        mut read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.scan(table, condition, cells, |row| read(row).map(|one| all.push(one)))?;
        Ok(all)
    }

    /// Gives the row's checksum, or `None` if its key is taken.
    pub(super) fn insert(&self, table: &Table, run: i64, cells: Cells<'_>) -> Result<Option<i64>> {
        let (count, checksum) = self.write_row(table.insert, table, run, cells)?;
        Ok((count == 1).then_some(checksum))
    }

    /// Executes `sql` with the columns of a row as its parameters. Gives the number of rows that it
    /// changed, and the checksum.
    pub(super) fn write_row(
        &self,
        sql: &str,
        table: &Table,
        run: i64,
        cells: Cells<'_>,
    ) -> Result<(usize, i64)> {
        debug_assert_eq!(cells.len(), table.width);
        let cells = || values(cells).chain([ValueRef::Integer(run)]);
        let checksum = checksum(table, cells());
        let statement = self.bind(sql, cells().chain([ValueRef::Integer(checksum)]));
        Ok((statement.and_then(|mut it| it.raw_execute()).in_file(self.path())?, checksum))
    }

    /// Names the run as well as it can, so that the user can remove it.
    pub(super) fn damaged_run(&self, run: i64, why: &str) -> DurableError {
        let sql = format!("SELECT id FROM {} WHERE run = ?", self.source(RUNS).unwrap_or_default());
        let ids = self.query::<String, Vec<_>>(&sql, &[&run], |row| row.get(0));
        match ids.unwrap_or_default().pop() {
            Some(id) => damaged(self.path(), format_args!("run {id:?} {why}")),
            None => damaged(self.path(), format_args!("a run {why}")),
        }
    }
}

fn values(cells: Cells<'_>) -> impl Iterator<Item = ValueRef<'_>> {
    cells.iter().map(|cell| cell.value())
}

/// The columns of a row that [`File::scan`] visits, without its run and its checksum.
pub(super) fn own_cells<'r>(table: &Table, row: &'r Row<'_>) -> impl Iterator<Item = ValueRef<'r>> {
    (0..table.width).map(|column| row.get_ref_unwrap(column))
}

fn run_of<'r>(table: &Table, row: &'r Row<'_>) -> ValueRef<'r> {
    row.get_ref_unwrap(table.width)
}

/// CRC-32 of the table's name, and of the type, length and bytes of each cell.
fn checksum<'c>(table: &Table, cells: impl Iterator<Item = ValueRef<'c>>) -> i64 {
    const GATHERED: usize = 512;
    let mut crc = crc32fast::Hasher::new();
    // The CRC is many times quicker on one long slice than on many short ones.
    let mut gathered = Vec::with_capacity(GATHERED);
    gathered.extend_from_slice(table.name.as_bytes());
    for cell in cells {
        let (kind, number, bytes) = match cell {
            ValueRef::Null => (0, 0, &[][..]),
            ValueRef::Integer(number) => (1, number.cast_unsigned(), &[][..]),
            ValueRef::Real(number) => (2, number.to_bits(), &[][..]),
            ValueRef::Text(bytes) => (3, bytes.len() as u64, bytes),
            ValueRef::Blob(bytes) => (4, bytes.len() as u64, bytes),
        };
        gathered.push(kind);
        gathered.extend_from_slice(&number.to_le_bytes());
        if gathered.len() + bytes.len() <= GATHERED {
            gathered.extend_from_slice(bytes);
        } else {
            crc.update(&gathered);
            crc.update(bytes);
            gathered.clear();
        }
    }
    crc.update(&gathered);
    crc.finalize().into()
}
