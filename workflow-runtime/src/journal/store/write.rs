//! The changes.

use std::collections::BTreeMap;

use rusqlite::Row;

use super::columns::{Cells, digests, mark_cells, names, ron, wall_clock};
use super::edit::{Edit, Key, key};
use super::owner::Call;
use super::run_row::RunRow;
use super::signals::Taken;
use super::tables::{
    COLLECTIONS, GENERATIONS, GRAPHS, INPUTS, MARKS, OUTCOMES, RETRIES, ROSTERS, SCOPES, SIGNALS,
};
use super::trouble::{backend, busy};
use super::{File, read};
use crate::backend::{Change, Settled};
use crate::journal::{Result, RunState};
use crate::model::{
    DurableErrorKind, Generation, Mark, Moment, Path, RecordedEnding, Retrying, Segment,
    StoredGraph, StoredValue,
};

/// How many characters of a panic's message are kept. Each commit of the run writes them again.
const LONGEST_PANIC: usize = 2000;

/// One entry in the log of a call. The first is `Begin` or `Resume`, and takes the run.
pub(in crate::journal) enum Write {
    Begin { nonce: String, graph: StoredGraph, at: Moment },
    Resume { graph: StoredGraph, loaded: Revision },
    Inputs(BTreeMap<String, StoredValue>),
    Change(Change),
    Panic(String),
    End(RunState, RecordedEnding),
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

    /// Writes what `call` has recorded in the run `id`. Gives the signals that the call has to take,
    /// if these writes have a bearing on that.
    pub(super) fn apply(
        &self,
        id: &str,
        call: Option<&Call>,
        writes: &[Write],
    ) -> Result<Option<Taken>> {
        let row = match (writes.first(), self.find_run_row(id)?) {
            (Some(Write::Begin { nonce, graph, at, .. }), None) => {
                self.new_run(id, nonce, graph, *at)?
            }
            (Some(Write::Resume { loaded, .. }), Some(mut row))
                if self.revision(&row)? == *loaded =>
            {
                self.vacate(&mut row)?;
                row
            }
            // Another call, or a repair, has come between the load and this commit.
            (Some(Write::Begin { .. } | Write::Resume { .. }), _) => return Err(busy(id)),
            (_, Some(row)) if call.is_some() && row.call.as_ref() == call => row,
            _ => {
                let why = format_args!("run {id:?} was deleted or taken over while it was running");
                return Err(backend(self.path(), why));
            }
        };
        let mut edit = Edit::new(self, row);
        edit.row.call = call.cloned();
        writes.iter().try_for_each(|write| edit.apply(write))?;
        edit.take_early_values()?;
        match writes.first() {
            Some(Write::Begin { .. }) if self.insert_run(&edit.row)? => {}
            Some(Write::Begin { .. }) => return Err(self.damaged_index()),
            _ => self.update_run(&edit.row)?,
        }
        let bears_on_signals = |write: &Write| {
            matches!(
                write,
                Write::Resume { .. }
                    | Write::Change(
                        Change::Awaited { .. } | Change::Closed { .. } | Change::Consumed { .. }
                    )
            )
        };
        writes.iter().any(bears_on_signals).then(|| self.taken(edit.row.number)).transpose()
    }

    fn new_run(&self, id: &str, nonce: &str, graph: &StoredGraph, at: Moment) -> Result<RunRow> {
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
            counts_from: at,
            nonce: nonce.to_owned(),
            call: None,
            is_undecided: true,
            crashes: 0,
            ending: None,
            panic: None,
            tally: 0,
        })
    }

    /// Takes the calls that are over off the runs that meet `condition` for `text`.
    pub(super) fn note_fates(&self, condition: &str, text: &str) -> Result<()> {
        let rows = match self.run_rows(condition, &[&text]) {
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
    fn apply(&mut self, write: &Write) -> Result<()> {
        match write {
            Write::Begin { graph, .. } => self.put(GRAPHS, &[&ron(graph)?])?,
            Write::Inputs(inputs) => {
                for (name, value) in inputs {
                    self.put(INPUTS, &[name, &value.encoding, &value.text])?;
                }
            }
            Write::Resume { graph, .. } => {
                self.put(GRAPHS, &[&ron(graph)?])?;
                (self.row.resumed_at, self.row.is_undecided) = (Some(wall_clock()), true);
            }
            Write::Change(change) => self.change(change)?,
            Write::Panic(message) => {
                self.row.panic = Some(message.chars().take(LONGEST_PANIC).collect());
                self.row.note_crash();
            }
            Write::End(state, ending) => {
                let row = &mut self.row;
                (row.state, row.ending, row.call) = (*state, Some(ron(ending)?), None);
                row.ended_at = Some(wall_clock());
                row.note_progress();
            }
        }
        Ok(())
    }

    fn change(&mut self, change: &Change) -> Result<()> {
        match change {
            Change::Entered { scope, at } => self.put_scope(scope, Some(*at), None),
            Change::Stopped { scope, stop } => {
                let counts_from = self.scope_counts_from(scope)?.flatten();
                self.put_scope(scope, counts_from, Some(ron(stop)?))
            }
            Change::Listed { scope, node, collection, roster } => {
                if let Some((path, roster)) = roster {
                    self.put(ROSTERS, &[&path.to_string(), &digests(roster)])?;
                }
                let (count, names) = (collection.count as i64, names(&collection.names));
                let digest = digests(collection.digest.as_slice());
                self.put(COLLECTIONS, &[&scope.scope_text(), node, &count, &digest, &names])
            }
            Change::Retried { scope, of, retrying, message } => {
                let nested = scope.join(of.clone()).scope_text();
                self.forget_scopes(&nested)?;
                if retrying.failed > 0 {
                    // The next attempt asks again. A value that no attempt waited for is kept for it.
                    self.forget_signals(&nested, "is_awaited")?;
                }
                self.put_retrying(&key(scope, of), retrying, message.as_deref())
            }
            Change::Began { scope, of, at } => {
                let key = key(scope, of);
                let (retrying, message) =
                    self.retrying(&key)?.unwrap_or((Retrying::first_at(*at), None));
                let retrying = Retrying { is_running: true, last_error: None, ..retrying };
                self.put_retrying(&key, &retrying, message.as_deref())
            }
            Change::Marked { scope, of, mark } => self.put_mark(scope, of, *mark),
            Change::Keyed { path, generation: Generation { number, is_spent } } => {
                self.put(GENERATIONS, &[&path.to_string(), number, is_spent])
            }
            Change::Awaited { scope, signal, until } => self.await_signal(scope, *signal, *until),
            Change::Closed { scope, signal } => self.close_signal(scope, *signal, false),
            Change::Consumed { scope, signal } => self.close_signal(scope, *signal, true),
            Change::Repeated { scope, of, previous } => {
                self.forget_scopes(&scope.join(of.clone()).scope_text())?;
                previous.iter().try_for_each(|previous| self.forget_outcome(scope, previous))
            }
            Change::Settled { scope, of, index, settled } => {
                let Settled { outcome, value: StoredValue { encoding, text }, own_error, message } =
                    settled;
                if outcome.is_own() {
                    self.row.note_progress();
                }
                let [scope, node, label] = &key(scope, of);
                self.delete_retry(&[scope, node, label])?;
                let (sequence, item) = (self.next_sequence()?, index.map_or(-1, |it| it as i64));
                // The row replaces at most a status that followed from a graph that has changed since.
                self.put(
                    OUTCOMES,
                    &[
                        scope, node, label, &sequence, &item, outcome, encoding, message,
                        own_error, text,
                    ],
                )
            }
        }
    }

    /// With the message of the last failed attempt.
    fn retrying(&self, [scope, node, label]: &Key) -> Result<Option<(Retrying, Option<String>)>> {
        let (condition, run) = (format!("run = ? AND {}", RETRIES.key), self.row.number);
        let read = |row: &Row<'_>| Ok((read::retrying(row)?, row.get(7)?));
        Ok(self.file.rows(RETRIES, &condition, &[&run, scope, node, label], read)?.pop())
    }

    fn put_retrying(
        &mut self,
        key: &Key,
        retrying: &Retrying,
        message: Option<&str>,
    ) -> Result<()> {
        let ([scope, node, label], Retrying { failed, began, next, is_running, last_error }) =
            (key, retrying);
        let (value, own) = last_error.as_ref().map(|it| (&it.converted, &it.own)).unzip();
        let (encoding, error) = value.map(|it| (it.encoding, &it.text)).unzip();
        self.put_retry(&[
            scope, node, label, failed, began, next, is_running, &message, &encoding, &own, &error,
        ])
    }

    pub(super) fn put_mark(&mut self, scope: &Path, of: &Segment, mark: Mark) -> Result<()> {
        let ([scope, node, label], (mark, number)) = (&key(scope, of), mark_cells(mark));
        self.put(MARKS, &[scope, node, label, &mark, &number])
    }

    /// `None` if the scope has no row.
    pub(super) fn scope_counts_from(&self, scope: &Path) -> Result<Option<Option<Moment>>> {
        let key: Cells<'_> = &[&self.row.number, &scope.scope_text()];
        Ok(self.file.rows(SCOPES, "run = ? AND scope = ?", key, |row| row.get(1))?.pop())
    }

    pub(super) fn put_scope(
        &mut self,
        scope: &Path,
        from: Option<Moment>,
        stop: Option<String>,
    ) -> Result<()> {
        self.put(SCOPES, &[&scope.scope_text(), &from, &stop])
    }
}
