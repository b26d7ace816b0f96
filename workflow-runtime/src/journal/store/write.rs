//! The writes of a call, from its first to the end of its run.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::num::NonZero;
use std::ptr;
use std::sync::Arc;

use super::File;
use super::calls::CallSpan;
use super::columns::{Cell, ron, wall_clock};
use super::edit::Edit;
use super::mail::Mail;
use super::owner::Call;
use super::run_row::{NOW, RunRow};
use super::tables::{GRAPHS, INPUTS, SIGNALS};
use super::trouble::{backend, busy};
use crate::backend::Change;
use crate::journal::{CallEnd, Result, RunState, lock};
use crate::model::{DurableErrorKind, Moment, RecordedEnding, StoredGraph, StoredValue};
use crate::plan::Plan;

/// How many characters of a panic's message are kept. Each commit of the run writes them again.
const LONGEST_PANIC: usize = 2000;

/// One entry in the log of a call. The first is `Begin` or `Resume`, and takes the run.
pub(in crate::journal) enum Write {
    Begin(Beginning),
    Resume {
        plan: &'static Plan,
        loaded: Revision,
    },
    Inputs(BTreeMap<String, StoredValue>),
    Change(Change),
    Panic(String),
    /// The call is suspended, or has met the trouble that has this message.
    Leave(Option<String>),
    /// The run only waits, and leaves memory `until` then, or until it has more mail than it has `heard`.
    Evict {
        until: Option<Moment>,
        heard: i64,
    },
    End(RunState, RecordedEnding),
}

/// A write, with the moment at which it was made.
pub(in crate::journal) type Staged = (Write, Moment);

/// What a new run is made from.
pub(in crate::journal) struct Beginning {
    pub nonce: String,
    pub plan: &'static Plan,
    pub at: Moment,
    pub max_concurrency: Option<NonZero<usize>>,
}

impl Write {
    /// Whether it has to survive a power cut. Who executes a run means nothing after one.
    pub(super) fn needs_fsync(&self) -> bool {
        !matches!(self, Self::Resume { .. } | Self::Leave(_) | Self::Evict { .. })
    }
}

/// Tells whether a run is still as it was when it was loaded.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::journal) struct Revision(String, RunState, Moment, i64);

/// The row of a run as its call last wrote it, which spares the next commit reading it.
pub(in crate::journal) struct LastRow {
    row: RunRow,
    checksum: i64,
    has_retries: Option<bool>,
}

impl File<'_> {
    /// Signals are left out, since anyone may send one at any time.
    pub(super) fn revision(&self, row: &RunRow) -> Result<Revision> {
        let tally = row.tally - self.sum(row.number, &[SIGNALS])?;
        Ok(Revision(row.nonce.clone(), row.state, row.counts_from, tally))
    }

    /// Writes what `call` has recorded in the run `id`. Gives the run's mail, if there is more than
    /// the call has `heard` or these writes have a bearing on it.
    pub(super) fn apply(
        &self,
        (id, call): (&str, Option<&Call>),
        heard: i64,
        writes: &[Staged],
        last: &mut Option<LastRow>,
    ) -> Result<Option<Mail>> {
        let mut edit = match last.take() {
            Some(last) if last.row.call.as_ref() == call && self.is_current(&last)? => {
                Edit { has_retries: last.has_retries, ..Edit::new(self, last.row) }
            }
            _ => Edit::new(self, self.take_run(id, call, writes.first())?),
        };
        writes.iter().try_for_each(|(write, at)| edit.apply(write, *at))?;
        edit.take_early_values()?;
        let checksum = self.put_run(&edit.row)?;
        let bears_on_signals = |(write, _): &Staged| {
            use Change::{Awaited, Closed, Consumed, Retried};
            matches!(
                write,
                Write::Change(Awaited { .. } | Closed { .. } | Consumed { .. } | Retried { .. })
                    | Write::Resume { .. }
            )
        };
        let has_news = edit.row.mail != heard || writes.iter().any(bears_on_signals);
        let mail = has_news.then(|| self.mail_of(&edit.row)).transpose();
        *last = Some(LastRow { row: edit.row.written(), checksum, has_retries: edit.has_retries });
        mail
    }

    /// Whether nobody has changed the row since, and its commit was not rolled back.
    fn is_current(&self, LastRow { row, checksum, .. }: &LastRow) -> Result<bool> {
        let sql = "SELECT checksum = ? AND mail = ? FROM stored_runs WHERE run = ?";
        Ok(self.number(sql, &[checksum, &row.mail, &row.number])? != 0)
    }

    /// The row of a run that `call` has, or takes with its `first` write.
    fn take_run(&self, id: &str, call: Option<&Call>, first: Option<&Staged>) -> Result<RunRow> {
        Ok(match (first, self.find_run_row(id)?) {
            (Some((Write::Begin(beginning), _)), None) => {
                let mut row = self.new_run(id, beginning)?;
                row.begin_call(call.cloned(), beginning.at);
                row
            }
            (_, Some(row)) if call.is_some() && row.call.as_ref() == call => row,
            (Some((Write::Resume { loaded, .. }, at)), Some(mut row))
                if self.revision(&row)? == *loaded =>
            {
                self.vacate(&mut row)?;
                row.begin_call(call.cloned(), *at);
                row
            }
            // Another call, or a repair, has come between the load and this commit.
            (Some((Write::Begin(_) | Write::Resume { .. }, _)), _) => return Err(busy(id)),
            _ => {
                let why = format_args!("run {id:?} was deleted or taken over while it was running");
                return Err(backend(self.path(), why));
            }
        })
    }

    /// Adds a run that no call executes.
    pub fn enqueue(
        &self,
        id: &str,
        beginning: &Beginning,
        inputs: &BTreeMap<String, StoredValue>,
    ) -> Result<()> {
        let mut edit = Edit::new(self, self.new_run(id, beginning)?);
        edit.put_graph(beginning.plan)?;
        edit.put_inputs(inputs)?;
        self.update_run(&edit.row)
    }

    /// Replaces inputs of format 1, so that a worker can decode them.
    pub fn renew_inputs(&self, run: i64, inputs: &BTreeMap<String, StoredValue>) -> Result<()> {
        let mut edit = Edit::new(self, self.run_row(run)?);
        edit.put_inputs(inputs)?;
        self.update_run(&RunRow { has_inputs: true, ..edit.row })
    }

    fn new_run(&self, id: &str, beginning: &Beginning) -> Result<RunRow> {
        let Beginning { nonce, plan, at, max_concurrency } = beginning;
        Ok(RunRow {
            number: self.next_run()?,
            id: id.to_owned(),
            workflow: plan.stored_name.to_owned(),
            version: plan.version,
            state: RunState::Unfinished,
            started_at: wall_clock(),
            resumed_at: None,
            ended_at: None,
            counts_from: *at,
            nonce: nonce.to_owned(),
            call: None,
            latest_call: CallSpan::NONE,
            lost_call: None,
            is_undecided: true,
            crashes: 0,
            ending: None,
            panic: None,
            tally: 0,
            last_sequence: 0,
            has_inputs: true,
            max_concurrency: *max_concurrency,
            due_at: Some(NOW),
            mail: 0,
            stop_request: None,
            held: None,
            stored: None,
        })
    }

    /// Takes the calls that are over off the runs that meet `condition` for `cell`.
    pub(super) fn note_fates(&self, condition: &str, cell: &dyn Cell) -> Result<()> {
        let rows = match self.run_rows(condition, &[cell]) {
            // A damaged run is no concern of the commit that this shares.
            Err(error) if error.kind() == DurableErrorKind::Format => Vec::new(),
            rows => rows?,
        };
        rows.into_iter().try_for_each(|mut row| {
            self.settle(&mut row)?;
            self.update_run(&row)
        })
    }
}

impl Edit<'_> {
    fn apply(&mut self, write: &Write, at: Moment) -> Result<()> {
        self.row.latest_call.active = self.row.latest_call.active.max(at);
        match write {
            Write::Begin(Beginning { plan, .. }) => {
                self.has_retries = Some(false);
                self.put_graph(plan)?;
            }
            Write::Inputs(inputs) => self.put_inputs(inputs)?,
            Write::Resume { plan, .. } => {
                self.put_graph(plan)?;
                let row = &mut self.row;
                (row.resumed_at, row.is_undecided) = (Some(wall_clock()), true);
                (row.has_inputs, row.due_at, row.held) = (true, Some(NOW), None);
            }
            Write::Change(change) => self.change(change, at)?,
            Write::Leave(None) => self.end_call(CallEnd::Suspended, None)?,
            Write::Leave(Some(trouble)) => self.end_call(CallEnd::Trouble, Some(trouble))?,
            Write::Evict { until, heard } => {
                self.end_call(CallEnd::Evicted, None)?;
                let row = &mut self.row;
                row.due_at = if row.mail == *heard { *until } else { Some(NOW) };
                row.call = None;
                row.note_progress();
            }
            Write::Panic(message) => {
                self.end_call(CallEnd::Panicked, Some(message))?;
                self.row.panic = Some(message.chars().take(LONGEST_PANIC).collect());
                self.row.note_crash();
            }
            Write::End(state, ending) => {
                let row = &mut self.row;
                (row.state, row.ending, row.call) = (*state, Some(ron(ending)?), None);
                (row.ended_at, row.due_at, row.stop_request) = (Some(wall_clock()), None, None);
                row.note_progress();
            }
        }
        Ok(())
    }

    fn put_graph(&mut self, plan: &'static Plan) -> Result<()> {
        let mut graphs = lock(&self.file.store.graphs);
        let graph = match graphs.entry(ptr::from_ref(plan).addr()) {
            Entry::Occupied(known) => Arc::clone(known.get()),
            Entry::Vacant(new) => Arc::clone(new.insert(ron(&StoredGraph::of(plan))?.into())),
        };
        self.put(GRAPHS, &[&&*graph])
    }

    fn put_inputs(&mut self, inputs: &BTreeMap<String, StoredValue>) -> Result<()> {
        inputs.iter().try_for_each(|(name, it)| self.put(INPUTS, &[name, &it.encoding, &it.text]))
    }
}
