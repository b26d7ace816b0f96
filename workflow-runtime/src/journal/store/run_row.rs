//! The row of a run: how far it has come, who executes it, and how often it has crashed.

use std::num::NonZero;
use std::sync::LazyLock;

use rusqlite::Row;

use super::File;
use super::calls::CallSpan;
use super::columns::{Cell, Cells, Word};
use super::format::Format;
use super::listeners::Work;
use super::owner::{Call, Fate, Neighbour};
use super::tables::RUNS;
use super::trouble::{InFile, busy, damaged};
use crate::journal::held::{Held, MOST_CRASHES, SUSPECT};
use crate::journal::{CallEnd, Result, RunState, lock};
use crate::model::{DurableError, DurableErrorKind, Moment, durable_error};
use crate::remote::StopRequest;

/// The `due_at` of a run that need not wait.
pub(super) const NOW: Moment = Moment(0);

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
    pub latest_call: CallSpan,
    /// A call that has left without a word, and is archived when the row is written.
    pub lost_call: Option<(CallSpan, CallEnd)>,
    pub is_undecided: bool,
    pub crashes: u32,
    pub ending: Option<String>,
    pub panic: Option<String>,
    pub tally: i64,
    pub last_sequence: i64,
    pub has_inputs: bool,
    pub max_concurrency: Option<NonZero<usize>>,
    pub due_at: Option<Moment>,
    pub mail: i64,
    pub stop_request: Option<StopRequest>,
    pub held: Option<Held>,
    /// As the file has it. `None` for a new row.
    pub stored: Option<Standing>,
}

/// What indexes and listeners know of a row.
#[derive(PartialEq, Eq)]
pub(super) struct Standing {
    state: RunState,
    call: Option<Call>,
    has_inputs: bool,
    due_at: Option<Moment>,
    mail: i64,
    held: Option<Held>,
    is_suspect: bool,
}

/// Where the run stands for workers.
impl RunRow {
    /// The run has something to hear, from a call that is running or else from a worker.
    pub fn note_mail(&mut self) {
        (self.mail, self.due_at) = (self.mail + 1, Some(NOW));
    }

    /// Makes the run due, and gives a run that was held a fresh start.
    pub fn release(&mut self) {
        if self.held.take().is_some() {
            self.crashes = 0;
        }
        self.due_at = Some(NOW);
    }

    /// The row as it will be read, now that it has been written.
    pub fn written(self) -> Self {
        Self { stored: Some(self.standing()), lost_call: None, ..self }
    }

    fn standing(&self) -> Standing {
        let Self { state, has_inputs, due_at, mail, .. } = *self;
        let (call, held, is_suspect) =
            (self.call.clone(), self.held.clone(), self.crashes >= SUSPECT);
        Standing { state, call, has_inputs, due_at, mail, held, is_suspect }
    }
}

/// The count of crashes. Each call decides once what becomes of it.
impl RunRow {
    pub fn begin_call(&mut self, call: Option<Call>, at: Moment) {
        let number = self.latest_call.number.saturating_add(1);
        (self.call, self.is_undecided) = (call, true);
        self.latest_call = CallSpan { number, began: at, active: at };
    }

    /// The call has recorded an outcome, or has ended the run.
    pub fn note_progress(&mut self) {
        (self.crashes, self.is_undecided) = (0, false);
    }

    pub fn note_crash(&mut self) {
        self.crashes = self.crashes.saturating_add(self.is_undecided.into());
        self.is_undecided = false;
        if self.crashes >= MOST_CRASHES {
            self.held = Some(Held::for_crashes(&self.id, self.crashes, self.panic.as_deref()));
        }
    }

    /// Takes the call off the row, unless it is still running.
    pub fn note_fate(&mut self, fate: Fate) {
        match fate {
            Fate::Running => return,
            Fate::Left if self.is_undecided => self.note_progress(),
            Fate::Left => {}
            Fate::Died => self.note_crash(),
        }
        let ending = if fate == Fate::Died { CallEnd::Died } else { CallEnd::Dropped };
        (self.call, self.lost_call) = (None, Some((self.latest_call, ending)));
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
        let held = row.get::<_, Option<Word<_>>>(22)?.zip(row.get(23)?);
        let limit = row.get::<_, Option<i64>>(18)?.map(|it| it.try_into().unwrap_or(usize::MAX));
        let mut row = Self {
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
            latest_call: CallSpan {
                number: row.get(24)?,
                began: row.get(25)?,
                active: row.get(26)?,
            },
            lost_call: None,
            is_undecided: row.get(11)?,
            crashes: row.get(12)?,
            ending: row.get(13)?,
            panic: row.get(14)?,
            tally: row.get(15)?,
            last_sequence: row.get(16)?,
            has_inputs: row.get(17)?,
            max_concurrency: limit.and_then(NonZero::new),
            due_at: row.get(19)?,
            mail: row.get(20)?,
            stop_request: row.get::<_, Option<Word<_>>>(21)?.map(|word| word.0),
            held: held.map(|(Word(cause), reason)| Held { cause, reason }),
            number: row.get(RUNS.width)?,
            stored: None,
        };
        row.stored = Some(row.standing());
        Ok(row)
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
            &self.last_sequence,
            &self.has_inputs,
            &self.max_concurrency.map(|limit| limit.get().try_into().unwrap_or(i64::MAX)),
            &self.due_at,
            &self.mail,
            &self.stop_request,
            &self.held.as_ref().map(|held| held.cause),
            &self.held.as_ref().map(|held| &held.reason),
            &self.latest_call.number,
            &self.latest_call.began,
            &self.latest_call.active,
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

    pub fn find_number(&self, id: &str) -> Result<Option<i64>> {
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

    /// Gives the row's checksum, or `None` if its id is taken.
    pub(super) fn insert_run(&self, row: &RunRow) -> Result<Option<i64>> {
        self.announce(row);
        self.count(&row.workflow, row.state, 1);
        row.with_cells(|cells| self.insert(RUNS, row.number, cells))
    }

    pub(super) fn update_run(&self, row: &RunRow) -> Result<()> {
        self.put_run(row).map(drop)
    }

    /// Writes a row, new or not, and gives its checksum.
    pub(super) fn put_run(&self, row: &RunRow) -> Result<i64> {
        // Assigning a column, even unchanged, would write to each index that has it.
        const FIXED: &str = "id run workflow version started_at";
        const STATE: &str = "state";
        const QUEUE: &str = "owner call has_inputs due_at mail held_for";
        static UPDATES: LazyLock<[String; 3]> = LazyLock::new(|| {
            [&[FIXED, STATE, QUEUE][..], &[FIXED, STATE], &[FIXED]].map(update_without)
        });
        let update = match &row.stored {
            None => return self.insert_run(row)?.ok_or_else(|| self.damaged_index()),
            Some(stored) if *stored == row.standing() => &UPDATES[0],
            Some(stored) if stored.state == row.state => &UPDATES[1],
            Some(stored) => {
                self.count(&row.workflow, stored.state, -1);
                self.count(&row.workflow, row.state, 1);
                &UPDATES[2]
            }
        };
        self.announce(row);
        row.lost_call.into_iter().try_for_each(|call| self.archive_call(row.number, call, None))?;
        row.with_cells(|cells| self.write_row(update, RUNS, row.number, cells)).map(|it| it.1)
    }

    /// Notes who is to hear of this change once it is committed.
    fn announce(&self, row: &RunRow) {
        let (mut listeners, stored) = (self.store.listeners(), row.stored.as_ref());
        let is_vacant = row.call.is_none();
        listeners.note_change(row.number, row.ending.is_some() || row.held.is_some());
        if let Some(call) =
            row.call.as_ref().filter(|_| stored.is_some_and(|it| it.mail != row.mail))
        {
            listeners.note_mail(call, row.number);
        }
        let is_cleared = stored.is_some_and(|it| it.is_suspect) && row.crashes < SUSPECT;
        if is_vacant && row.due_at.is_some() || is_cleared {
            listeners.note_work(match row.held {
                Some(_) => Work::Patrol,
                None if is_vacant && row.due_at == Some(NOW) => Work::Due,
                None => Work::Possible,
            });
        }
    }

    pub(super) fn fate(&self, call: &Call) -> Result<Fate> {
        let own = lock(&self.store.leases).fate(call);
        let ask = || Neighbour::open(self.path(), &call.owner).map(|mut it| it.fate(call.number));
        own.map_or_else(|| ask().in_file(self.path()), Ok)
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

/// The statement that writes all columns of a row, but for those in the `groups`.
fn update_without(groups: &[&str]) -> String {
    let is_kept = |column| groups.iter().flat_map(|group| group.split(' ')).any(|it| it == column);
    let changed = RUNS.columns.split(", ").zip(1..).filter(|&(column, _)| !is_kept(column));
    let changes = Vec::from_iter(changed.map(|(column, at)| format!("{column} = ?{at}")));
    format!("UPDATE {} SET {} WHERE run = ?{}", RUNS.name, changes.join(", "), RUNS.width + 1)
}
