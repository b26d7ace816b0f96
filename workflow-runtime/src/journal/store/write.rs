//! The changes.

use std::collections::BTreeMap;
use std::time::SystemTime;

use rusqlite::{Params, params};

use super::File;
use super::columns::{Item, Ron, Time, Word};
use super::trouble::{InFile, backend};
use crate::backend::Change;
use crate::journal::{Result, RunState};
use crate::model::{Path, RecordedEnding, RecordedStop, Segment, StoredGraph};
use crate::rules::rerun::Forget;

/// One entry in the log of a run.
pub(in crate::journal) enum Write {
    Begin { nonce: String, graph: StoredGraph, inputs: BTreeMap<String, String> },
    Resume(StoredGraph),
    Change(Change),
    End(RunState, RecordedEnding),
}

fn now() -> Time {
    Time(SystemTime::now())
}

impl File<'_> {
    fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        let statement = self.connection.prepare_cached(sql);
        statement.and_then(|mut statement| statement.execute(params)).map(drop).in_file(self.path)
    }

    pub(super) fn apply(&self, id: &str, writes: &[Write]) -> Result<()> {
        if let [Write::Begin { nonce, graph, .. }, ..] = writes {
            let stored = graph.workflow(&Path::default()).expect("a graph holds its own workflow");
            self.execute(
                "INSERT INTO runs (id, workflow, version, state, started_at, nonce, graph)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![
                    id,
                    stored.workflow,
                    stored.version,
                    Word(RunState::Unfinished),
                    now(),
                    nonce,
                    Ron(graph)
                ],
            )?;
        }
        let mut runs: Vec<i64> =
            self.query("SELECT run FROM runs WHERE id = ?", [id], |row| row.get(0))?;
        let gone =
            || backend(self.path, format_args!("run {id:?} was deleted while it was running"));
        let run = runs.pop().ok_or_else(gone)?;
        writes.iter().try_for_each(|write| self.apply_one(run, write))
    }

    fn apply_one(&self, run: i64, write: &Write) -> Result<()> {
        match write {
            Write::Begin { inputs, .. } => inputs.iter().try_for_each(|(name, value)| {
                let sql = "INSERT INTO inputs (run, name, value) VALUES (?, ?, ?)";
                self.execute(sql, params![run, name, value])
            }),
            Write::Resume(graph) => self.execute(
                "UPDATE runs SET graph = ?, resumed_at = ? WHERE run = ?",
                params![Ron(graph), now(), run],
            ),
            Write::Change(change) => self.change(run, change),
            Write::End(state, ending) => self.execute(
                "UPDATE runs SET state = ?, ending = ?, ended_at = ? WHERE run = ?",
                params![Word(*state), Ron(ending), now(), run],
            ),
        }
    }

    fn change(&self, run: i64, change: &Change) -> Result<()> {
        let put_scope = |scope: &Path, stop: Option<&RecordedStop>| {
            let sql = "REPLACE INTO scopes (run, scope, stop) VALUES (?, ?, ?)";
            self.execute(sql, params![run, scope.scope_text(), stop.map(Ron)])
        };
        match change {
            Change::Entered { scope, has_earlier_attempt } => {
                if *has_earlier_attempt {
                    self.forget_scopes(run, &scope.scope_text())?;
                }
                put_scope(scope, None)
            }
            Change::Stopped { scope, stop } => put_scope(scope, Some(stop)),
            // The row replaces at most a status that followed from a graph that has changed since.
            Change::Settled { scope, of: Segment { node, item }, outcome, text, message } => self
                .execute(
                    "REPLACE INTO outcomes (run, scope, node, item, outcome, message, value)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
                    params![
                        run,
                        scope.scope_text(),
                        node,
                        Item(*item),
                        Word(*outcome),
                        message,
                        text
                    ],
                ),
        }
    }

    /// Deletes some of a run's records, and makes the run unfinished again.
    pub fn reopen(&self, run: i64, forgotten: &[Forget]) -> Result<()> {
        forgotten.iter().try_for_each(|forget| self.forget(run, forget))?;
        let sql = "UPDATE runs SET state = ?, ending = NULL, ended_at = NULL WHERE run = ?";
        self.execute(sql, params![Word(RunState::Unfinished), run])
    }

    fn forget(&self, run: i64, forget: &Forget) -> Result<()> {
        match forget {
            Forget::Stop(scope) => {
                let sql = "UPDATE scopes SET stop = NULL WHERE run = ? AND scope = ?";
                self.execute(sql, params![run, scope.scope_text()])
            }
            Forget::NestedRun(scope) => self.forget_scopes(run, &scope.scope_text()),
            Forget::Outcome(path) => {
                let Some((scope, Segment { node, item })) = path.split_scope() else {
                    return Ok(());
                };
                let sql =
                    "DELETE FROM outcomes WHERE run = ? AND scope = ? AND node = ? AND item = ?";
                self.execute(sql, params![run, scope.scope_text(), node, Item(*item)])
            }
            Forget::Node(path) => {
                let Some((scope, Segment { node, .. })) = path.split_scope() else { return Ok(()) };
                let sql = "DELETE FROM outcomes WHERE run = ? AND scope = ? AND node = ?";
                self.execute(sql, params![run, scope.scope_text(), node])?;
                self.forget_scopes(run, &path.scope_text())?;
                self.forget_scopes(run, &format!("{path}["))
            }
        }
    }

    /// Forgets every scope that begins with `prefix`.
    fn forget_scopes(&self, run: i64, prefix: &str) -> Result<()> {
        let range = params![run, prefix, format!("{prefix}{}", char::MAX)];
        self.execute("DELETE FROM outcomes WHERE run = ? AND scope BETWEEN ? AND ?", range)?;
        self.execute("DELETE FROM scopes WHERE run = ? AND scope BETWEEN ? AND ?", range)
    }

    pub fn remove(&self, run: i64) -> Result<()> {
        self.forget_scopes(run, "")?;
        self.execute("DELETE FROM inputs WHERE run = ?", [run])?;
        self.execute("DELETE FROM runs WHERE run = ?", [run])
    }

    pub fn prune(&self, cutoff: SystemTime) -> Result<usize> {
        let sql = "SELECT run FROM runs WHERE ended_at <= ?";
        let runs: Vec<i64> = self.query(sql, [Time(cutoff)], |row| row.get(0))?;
        runs.iter().try_for_each(|&run| self.remove(run))?;
        Ok(runs.len())
    }
}
