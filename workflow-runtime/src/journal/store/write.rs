//! The changes.

use std::collections::BTreeMap;

use super::File;
use super::columns::{Cells, digests, names, ron, wall_clock};
use super::edit::Edit;
use super::owner::Call;
use super::run_row::RunRow;
use super::tables::{COLLECTIONS, GRAPHS, INPUTS, OUTCOMES, RETRIES, ROSTERS, SCOPES};
use super::trouble::{backend, busy};
use crate::backend::{Change, Settled};
use crate::journal::{Result, RunState};
use crate::model::{
    DurableErrorKind, Item, Moment, Path, RecordedEnding, Retrying, Segment, StoredGraph,
    StoredValue,
};
use crate::rules::rerun::Forget;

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

impl RunRow {
    pub(super) fn revision(&self) -> Revision {
        Revision(self.nonce.clone(), self.state, self.counts_from, self.tally)
    }
}

impl File<'_> {
    /// Writes what `call` has recorded in the run `id`.
    pub(super) fn apply(&self, id: &str, call: Option<&Call>, writes: &[Write]) -> Result<()> {
        let row = match (writes.first(), self.find_run_row(id)?) {
            (Some(Write::Begin { nonce, graph, at, .. }), None) => {
                self.new_run(id, nonce, graph, *at)?
            }
            (Some(Write::Resume { loaded, .. }), Some(mut row)) if row.revision() == *loaded => {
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
        match writes.first() {
            Some(Write::Begin { .. }) if self.insert_run(&edit.row)? => Ok(()),
            Some(Write::Begin { .. }) => Err(self.damaged_index()),
            _ => self.update_run(&edit.row),
        }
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

    /// Deletes some of a run's records, and makes the run unfinished again, as of `now`.
    pub fn reopen(&self, run: i64, forgotten: &[Forget], now: Moment) -> Result<()> {
        let mut edit = Edit::new(self, self.run_row(run)?);
        forgotten.iter().try_for_each(|forget| edit.forget(forget, now))?;
        let (state, counts_from) = (RunState::Unfinished, now);
        self.update_run(&RunRow { state, counts_from, ending: None, ended_at: None, ..edit.row })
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
            Change::Retried { scope, of, retrying: Retrying { failed, began, next }, message } => {
                self.forget_scopes(&scope.join(of.clone()).scope_text())?;
                let [scope, node, label] = &key(scope, of);
                self.put_retry(&[scope, node, label, failed, began, next, message])
            }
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

    /// `None` if the scope has no row.
    fn scope_counts_from(&self, scope: &Path) -> Result<Option<Option<Moment>>> {
        let key: Cells<'_> = &[&self.row.number, &scope.scope_text()];
        Ok(self.file.rows(SCOPES, "run = ? AND scope = ?", key, |row| row.get(1))?.pop())
    }

    fn put_scope(
        &mut self,
        scope: &Path,
        from: Option<Moment>,
        stop: Option<String>,
    ) -> Result<()> {
        self.put(SCOPES, &[&scope.scope_text(), &from, &stop])
    }

    fn forget(&mut self, forget: &Forget, now: Moment) -> Result<()> {
        match forget {
            Forget::Stop(scope) => match self.scope_counts_from(scope)? {
                Some(_) => self.put_scope(scope, Some(now), None),
                None => Ok(()),
            },
            Forget::NestedRun(scope) => self.forget_scopes(&scope.scope_text()),
            Forget::Outcome(path) => {
                let Some((scope, of)) = path.split_scope() else { return Ok(()) };
                self.forget_outcome(&scope, of)
            }
            Forget::Node(path) => {
                let Some((scope, of)) = path.split_scope() else { return Ok(()) };
                let [scope, node, _] = &key(&scope, of);
                for table in [OUTCOMES, RETRIES, COLLECTIONS] {
                    self.delete(table, "scope = ? AND node = ?", &[scope, node])?;
                }
                ['/', '[', '@'].iter().try_for_each(|it| self.forget_scopes(&format!("{path}{it}")))
            }
        }
    }

    fn forget_outcome(&mut self, scope: &Path, of: &Segment) -> Result<()> {
        let [scope, node, label] = &key(scope, of);
        self.delete(OUTCOMES, OUTCOMES.key, &[scope, node, label])?;
        self.delete_retry(&[scope, node, label])
    }

    /// Forgets every scope that begins with `prefix`.
    fn forget_scopes(&mut self, prefix: &str) -> Result<()> {
        let last = format!("{prefix}{}", char::MAX);
        [OUTCOMES, RETRIES, COLLECTIONS, SCOPES]
            .into_iter()
            .try_for_each(|table| self.delete(table, "scope BETWEEN ? AND ?", &[&prefix, &last]))
    }
}

/// The scope, the node and the label.
fn key(scope: &Path, of: &Segment) -> [String; 3] {
    [scope.scope_text(), of.node.to_string(), Item::label(of.item.as_ref())]
}
