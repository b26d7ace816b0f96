//! Which format a file has, making a new file, and upgrading an old one.

use std::path::Path;

use rusqlite::{Connection, TransactionBehavior};

use super::File;
use super::columns::Cell;
use super::connection::pragma;
use super::edit::Edit;
use super::file::own_cells;
use super::tables::RECORDS;
use super::trouble::{InFile, damaged};
use crate::journal::Result;
use crate::model::{DurableErrorKind, durable_error};

pub(super) const APPLICATION_ID: i64 = i32::from_be_bytes(*b"wkfl") as i64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    /// It is only read. The first write upgrades it.
    One = 1,
    Two = 2,
}

impl Format {
    /// Every transaction asks anew, since another process may upgrade the file at any time.
    pub fn of(connection: &Connection, path: &Path) -> Result<Self> {
        match pragma(connection, "user_version").in_file(path)? {
            ..=0 => Err(damaged(path, "it has no format")),
            1 => Ok(Self::One),
            2 => Ok(Self::Two),
            later => {
                let message = format!(
                    "the journal {path:?} comes from a later release: it has format {later}, and this one reads 2"
                );
                Err(durable_error(DurableErrorKind::Format, message))
            }
        }
    }
}

pub(super) fn create(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have got here first.
    if pragma(&transaction, "schema_version")? == 0 {
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        add_tables(&transaction)?;
        add_views(&transaction)?;
    }
    transaction.commit()
}

fn add_tables(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(include_str!("schema.sql"))?;
    connection.pragma_update(None, "user_version", Format::Two as i64)
}

fn add_views(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(include_str!("views.sql"))
}

/// Copies a file of format 1 into the tables of format 2. It is part of the transaction of the
/// first write, so a kill or an error leaves format 1 as it was.
pub(super) fn upgrade(old: &File<'_>) -> Result<()> {
    let (connection, path) = (old.connection, old.path());
    add_tables(connection).in_file(path)?;
    let runs: Vec<i64> = old.query("SELECT run FROM runs ORDER BY run", &[], |row| row.get(0))?;
    for run in runs {
        let mut edit = Edit::new(old, old.run_row(run)?);
        edit.row.last_sequence =
            old.number("SELECT max(sequence) FROM outcomes WHERE run = ?", &[&run])?;
        for table in RECORDS {
            let mut copied = Ok(());
            old.scan(table, "run = ?", &[&run], |row| {
                let values = Vec::from_iter(own_cells(table, row));
                let cells = Vec::from_iter(values.iter().map(|value| value as &dyn Cell));
                copied = copied.clone().and_then(|()| edit.put(table, &cells));
                Ok(())
            })?;
            copied?;
        }
        if old.insert_run(&edit.row)?.is_none() {
            return Err(old.damaged_run(run, "is there twice"));
        }
    }
    let tidy = "DROP TABLE runs; DROP TABLE inputs; DROP TABLE scopes; DROP TABLE outcomes";
    connection.execute_batch(tidy).and_then(|()| add_views(connection)).in_file(path)
}
