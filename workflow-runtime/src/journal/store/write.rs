//! The writes of a call, from its first to the end of its run.

use std::collections::BTreeMap;
use std::num::NonZero;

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
use crate::journal::{CallEnd, Result, RunState};
use crate::model::{DurableErrorKind, Moment, Path, RecordedEnding, StoredGraph, StoredValue};

/// How many characters of a panic's message are kept. Each commit of the run writes them again.
const LONGEST_PANIC: usize = 2000;

/// One entry in the log of a call. The first is `Begin` or `Resume`, and takes the run.
pub(in crate::journal) enum Write {
    Begin(Beginning),
    Resume {
        graph: StoredGraph,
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
    pub graph: StoredGraph,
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
    ) -> Result<Option<Mail>> {
        let row = match (writes.first(), self.find_run_row(id)?) {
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
        };
        let mut edit = Edit::new(self, row);
        writes.iter().try_for_each(|(write, at)| edit.apply(write, *at))?;
        edit.take_early_values()?;
        self.put_run(&edit.row)?;
        let bears_on_signals = |(write, _): &Staged| {
            use Change::{Awaited, Closed, Consumed, Retried};
            matches!(
                write,
                Write::Change(Awaited { .. } | Closed { .. } | Consumed { .. } | Retried { .. })
                    | Write::Resume { .. }
            )
        };
        let has_news = edit.row.mail != heard || writes.iter().any(bears_on_signals);
        has_news.then(|| self.mail_of(&edit.row)).transpose()
    }

    /// Adds a run that no call executes.
    pub fn enqueue(
        &self,
        id: &str,
        beginning: &Beginning,
        inputs: &BTreeMap<String, StoredValue>,
    ) -> Result<()> {
        let mut edit = Edit::new(self, self.new_run(id, beginning)?);
        edit.put(GRAPHS, &[&ron(&beginning.graph)?])?;
        edit.put_inputs(inputs)?;
        self.put_run(&edit.row)
    }

    /// Replaces inputs of format 1, so that a worker can decode them.
    pub fn renew_inputs(&self, run: i64, inputs: &BTreeMap<String, StoredValue>) -> Result<()> {
        let mut edit = Edit::new(self, self.run_row(run)?);
        edit.put_inputs(inputs)?;
        self.update_run(&RunRow { has_inputs: true, ..edit.row })
    }

    fn put_run(&self, row: &RunRow) -> Result<()> {
        match row.stored {
            Some(_) => self.update_run(row),
            None if self.insert_run(row)? => Ok(()),
            None => Err(self.damaged_index()),
        }
    }

    fn new_run(&self, id: &str, beginning: &Beginning) -> Result<RunRow> {
        let Beginning { nonce, graph, at, max_concurrency } = beginning;
        let stored = graph.workflow(&Path::default()).expect("a graph holds its own workflow");
        Ok(RunRow {
            number: self.number("SELECT max(run) FROM stored_runs", &[])?.saturating_add(1),
            id: id.to_owned(),
            workflow: stored.workflow.clone(),
            version: stored.version,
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
            Write::Begin(Beginning { graph, .. }) => self.put(GRAPHS, &[&ron(graph)?])?,
            Write::Inputs(inputs) => self.put_inputs(inputs)?,
            Write::Resume { graph, .. } => {
                self.put(GRAPHS, &[&ron(graph)?])?;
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

    fn put_inputs(&mut self, inputs: &BTreeMap<String, StoredValue>) -> Result<()> {
        inputs.iter().try_for_each(|(name, it)| self.put(INPUTS, &[name, &it.encoding, &it.text]))
    }
}
