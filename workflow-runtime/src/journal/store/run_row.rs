//! The row of a run: how far it has come, who executes it, and how often it has crashed.

use std::sync::LazyLock;

use rusqlite::Row;

use super::File;
use super::columns::{Cell, Cells, Word};
use super::format::Format;
use super::owner::{Call, Fate};
use super::tables::RUNS;
use super::trouble::{InFile, busy, damaged};
use crate::journal::{Result, RunState, lock};
use crate::model::{DurableError, DurableErrorKind, Moment, durable_error};

/// schema.sql describes the fields.
pub(super) struct RunRow {
    pub number: i64,
    pub id: String,
    pub workflow: String,
    pub version: u32,
    pub state: RunState,
    pub started_at: Moment,
    pub resumed_at: Option<Moment>,
    pub ended_at: Option<Moment>,
    pub counts_from: Moment,
    pub nonce: String,
    pub call: Option<Call>,
    pub is_undecided: bool,
    pub crashes: u32,
    pub ending: Option<String>,
    pub panic: Option<String>,
    pub tally: i64,
}

/// The count of crashes. Each call decides once what becomes of it.
impl RunRow {
    /// The call has recorded an outcome, or has ended the run.
    pub fn note_progress(&mut self) {
        (self.crashes, self.is_undecided) = (0, false);
    }

    pub fn note_crash(&mut self) {
        self.crashes = self.crashes.saturating_add(self.is_undecided.into());
        self.is_undecided = false;
    }

    /// Takes the call off the row, unless it is still running.
    pub fn note_fate(&mut self, fate: Fate) {
        match fate {
            Fate::Running => return,
            Fate::Left if self.is_undecided => self.note_progress(),
            Fate::Left => {}
            Fate::Died => self.note_crash(),
        }
        self.call = None;
    }
}

impl RunRow {
    fn read(row: &Row<'_>, format: Format) -> rusqlite::Result<Self> {
        let (id, state): (String, _) = (row.get(0)?, row.get::<_, Word<_>>(3)?.0);
        let (owner, number): (Option<String>, Option<u32>) = (row.get(9)?, row.get(10)?);
        let call = match (format, state) {
            (Format::One, RunState::Unfinished) => Some(Call::of_format_1(&id)),
            _ => owner.zip(number).map(|(owner, number)| Call { owner, number }),
        };
        Ok(Self {
            id,
            workflow: row.get(1)?,
            version: row.get(2)?,
            state,
            started_at: row.get(4)?,
            resumed_at: row.get(5)?,
            ended_at: row.get(6)?,
            counts_from: row.get(7)?,
            nonce: row.get(8)?,
            call,
            is_undecided: row.get(11)?,
            crashes: row.get(12)?,
            ending: row.get(13)?,
            panic: row.get(14)?,
            tally: row.get(15)?,
            number: row.get(16)?,
        })
    }

    fn with_cells<T>(&self, write: impl FnOnce(Cells<'_>) -> T) -> T {
        let cells: [&dyn Cell; RUNS.width] = [
            &self.id,
            &self.workflow,
            &self.version,
            &self.state,
            &self.started_at,
            &self.resumed_at,
            &self.ended_at,
            &self.counts_from,
            &self.nonce,
            &self.call.as_ref().map(|call| &call.owner),
            &self.call.as_ref().map(|call| call.number),
            &self.is_undecided,
            &self.crashes,
            &self.ending,
            &self.panic,
            &self.tally,
        ];
        write(&cells)
    }
}

impl File<'_> {
    pub(super) fn run_rows(&self, condition: &str, cells: Cells<'_>) -> Result<Vec<RunRow>> {
        self.rows(RUNS, condition, cells, |row| RunRow::read(row, self.format))
    }

    /// The row of a run that was found in this transaction.
    pub(super) fn run_row(&self, run: i64) -> Result<RunRow> {
        let row = self.run_rows("run = ?", &[&run])?.pop();
        row.ok_or_else(|| self.damaged_run(run, "is missing from its table"))
    }

    pub(super) fn find_run_row(&self, id: &str) -> Result<Option<RunRow>> {
        let Some(run) = self.find_number(id)? else { return Ok(None) };
        let row = self.run_row(run)?;
        if row.id == id { Ok(Some(row)) } else { Err(self.damaged_index()) }
    }

    pub(super) fn no_such_run(&self, id: &str) -> DurableError {
        let message = format!("there is no run {id:?} in the journal {:?}", self.path());
        durable_error(DurableErrorKind::NotFound, message)
    }

    pub(super) fn find_number(&self, id: &str) -> Result<Option<i64>> {
        let find = |sql| Ok(self.query::<_, Vec<_>>(sql, &[&id], |row| row.get(0))?.pop());
        if self.format == Format::One {
            return find("SELECT run FROM runs WHERE id = ?");
        }
        let run = find("SELECT run FROM stored_runs INDEXED BY run_ids WHERE id = ?")?;
        let spare = find("SELECT run FROM stored_runs INDEXED BY spare_run_ids WHERE id = ?")?;
        if run == spare { Ok(run) } else { Err(self.damaged_index()) }
    }

    pub(super) fn damaged_index(&self) -> DurableError {
        damaged(self.path(), "its index of runs disagrees with the runs")
    }

    /// Says whether the id was free.
    pub(super) fn insert_run(&self, row: &RunRow) -> Result<bool> {
        Ok(row.with_cells(|cells| self.insert(RUNS, row.number, cells))?.is_some())
    }

    pub(super) fn update_run(&self, row: &RunRow) -> Result<()> {
        // Assigning the id or the number, even unchanged, would write to both indexes.
        static UPDATE: LazyLock<String> = LazyLock::new(|| {
            let columns = RUNS.columns.split(", ").zip(1..);
            let changed = columns.filter(|(column, _)| !matches!(*column, "id" | "run"));
            let changes = Vec::from_iter(changed.map(|(column, at)| format!("{column} = ?{at}")));
            format!(
                "UPDATE {} SET {} WHERE run = ?{}",
                RUNS.name,
                changes.join(", "),
                RUNS.width + 1
            )
        });
        row.with_cells(|cells| self.write_row(&UPDATE, RUNS, row.number, cells)).map(drop)
    }

    pub(super) fn fate(&self, call: &Call) -> Result<Fate> {
        let own = lock(&self.store.leases).fate(call);
        own.map_or_else(|| call.fate(self.path()).in_file(self.path()), Ok)
    }

    /// Brings a row, but not the file, up to date with the fate of its call.
    pub(super) fn settle(&self, row: &mut RunRow) -> Result<()> {
        if let Some(call) = &row.call {
            row.note_fate(self.fate(call)?);
        }
        Ok(())
    }

    /// [`settle`](Self::settle), and then `Busy` if a call is executing the run.
    pub(super) fn vacate(&self, row: &mut RunRow) -> Result<()> {
        self.settle(row)?;
        if row.call.is_some() { Err(busy(&row.id)) } else { Ok(()) }
    }
}
