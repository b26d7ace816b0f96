//! The changes.

use std::collections::BTreeMap;
use std::time::SystemTime;

use rusqlite::{Params, params};

use super::File;
use super::columns::{Ron, Time, Word, digests, label, names};
use super::trouble::{InFile, backend};
use crate::backend::{Change, Settled};
use crate::journal::{Result, RunState};
use crate::model::{Moment, Path, RecordedEnding, Retrying, Segment, StoredGraph, StoredValue};
use crate::rules::rerun::Forget;

/// One entry in the log of a run.
pub(in crate::journal) enum Write {
    Begin { nonce: String, graph: StoredGraph, inputs: BTreeMap<String, StoredValue>, at: Moment },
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
        if let [Write::Begin { nonce, graph, at, .. }, ..] = writes {
            let stored = graph.workflow(&Path::default()).expect("a graph holds its own workflow");
            self.execute(
                "INSERT INTO runs (id, workflow, version, state, started_at, nonce, graph, counts_from)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    id,
                    stored.workflow,
                    stored.version,
                    Word(RunState::Unfinished),
                    now(),
                    nonce,
                    Ron(graph),
 at.0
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
                let sql = "INSERT INTO inputs (run, name, encoding, value) VALUES (?, ?, ?, ?)";
                self.execute(sql, params![run, name, Word(value.encoding), value.text])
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
        match change {
            Change::Entered { scope, at } => self.execute(
                "REPLACE INTO scopes (run, scope, counts_from) VALUES (?, ?, ?)",
                params![run, scope.scope_text(), at.0],
            ),
            Change::Stopped { scope, stop } => self.execute(
                "INSERT INTO scopes (run, scope, stop) VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET stop = ?3",
                params![run, scope.scope_text(), Ron(stop)],
            ),
            Change::Listed { scope, node, collection, roster } => {
                if let Some((path, roster)) = roster {
                    let sql = "REPLACE INTO rosters (run, path, digests) VALUES (?, ?, ?)";
                    self.execute(sql, params![run, path.to_string(), digests(roster)])?;
                }
                let (count, digest) =
                    (collection.count as i64, digests(collection.digest.as_slice()));
                self.execute(
                    "REPLACE INTO collections (run, scope, node, count, digest, names)
                     VALUES (?, ?, ?, ?, ?, ?)",
                    params![run, scope.scope_text(), node, count, digest, names(&collection.names)],
                )
            }
            Change::Retried { scope, of, retrying: Retrying { failed, began, next }, message } => {
                self.forget_scopes(run, &scope.join(of.clone()).scope_text())?;
                self.execute(
                    "REPLACE INTO retries (run, scope, node, label, failed, began_at, next_at, message)
                     VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    params![run, scope.scope_text(), of.node, label(&of.item), failed, began.0, next.0, message],
                )
            }
            Change::Settled {
                scope,
                of,
                index,
                settled: Settled { outcome, value, own_error, message },
            } => {
                self.delete("retries", run, scope, of)?;
                let (index, label) = (index.map_or(-1, |index| index as i64), label(&of.item));
                // The row replaces at most a status that followed from a graph that has changed since.
                self.execute(
                    "REPLACE INTO outcomes
                     (run, scope, node, item, label, outcome, message, encoding, value, own_error)
                     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    params![
                        run,
                        scope.scope_text(),
                        of.node,
                        index,
                        label,
                        Word(*outcome),
                        message,
                        Word(value.encoding),
                        value.text,
                        own_error
                    ],
                )
            }
        }
    }

    /// Deletes the row of one node or item.
    fn delete(&self, table: &str, run: i64, scope: &Path, of: &Segment) -> Result<()> {
        let sql =
            format!("DELETE FROM {table} WHERE run = ? AND scope = ? AND node = ? AND label = ?");
        self.execute(&sql, params![run, scope.scope_text(), of.node, label(&of.item)])
    }

    /// Deletes some of a run's records, and makes the run unfinished again, as of `now`.
    pub fn reopen(&self, run: i64, forgotten: &[Forget], now: Moment) -> Result<()> {
        forgotten.iter().try_for_each(|forget| self.forget(run, forget, now))?;
        self.execute(
            "UPDATE runs SET state = ?, ending = NULL, ended_at = NULL, counts_from = ? WHERE run = ?",
            params![Word(RunState::Unfinished), now.0, run],
        )
    }

    fn forget(&self, run: i64, forget: &Forget, now: Moment) -> Result<()> {
        match forget {
            Forget::Stop(scope) => self.execute(
                "UPDATE scopes SET stop = NULL, counts_from = ? WHERE run = ? AND scope = ?",
                params![now.0, run, scope.scope_text()],
            ),
            Forget::NestedRun(scope) => self.forget_scopes(run, &scope.scope_text()),
            Forget::Outcome(path) => {
                let Some((scope, of)) = path.split_scope() else { return Ok(()) };
                self.delete("outcomes", run, &scope, of)?;
                self.delete("retries", run, &scope, of)
            }
            Forget::Node(path) => {
                let Some((scope, of)) = path.split_scope() else { return Ok(()) };
                for table in ["outcomes", "retries", "collections"] {
                    let sql =
                        format!("DELETE FROM {table} WHERE run = ? AND scope = ? AND node = ?");
                    self.execute(&sql, params![run, scope.scope_text(), of.node])?;
                }
                self.forget_scopes(run, &path.scope_text())?;
                self.forget_scopes(run, &format!("{path}["))
            }
        }
    }

    /// Forgets every scope that begins with `prefix`.
    fn forget_scopes(&self, run: i64, prefix: &str) -> Result<()> {
        let range = params![run, prefix, format!("{prefix}{}", char::MAX)];
        ["outcomes", "retries", "collections", "scopes"].iter().try_for_each(|table| {
            self.execute(
                &format!("DELETE FROM {table} WHERE run = ? AND scope BETWEEN ? AND ?"),
                range,
            )
        })
    }

    pub fn remove(&self, run: i64) -> Result<()> {
        self.forget_scopes(run, "")?;
        self.execute("DELETE FROM rosters WHERE run = ?", [run])?;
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
