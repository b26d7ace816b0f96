//! The changes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use rusqlite::{Params, params};

use super::File;
use super::columns::{Item, Ron, Time, Word};
use super::trouble::{InFile, backend};
use crate::journal::history::{Outcome, RecordedEnding, RecordedStop};
use crate::journal::shape::Shape;
use crate::journal::{Result, RunState};

/// One entry in the log of a run.
pub(in crate::journal) enum Write {
    Begin {
        nonce: String,
        shape: Shape,
        inputs: BTreeMap<String, String>,
    },
    Resume(Shape),
    /// A nested run began, or any run stopped.
    Scope(Arc<str>, Option<RecordedStop>),
    ForgetScope(Arc<str>),
    Outcome {
        scope: Arc<str>,
        node: &'static str,
        item: Option<usize>,
        outcome: Outcome,
        text: String,
        message: Option<String>,
    },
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
        if let [Write::Begin { nonce, shape, .. }, ..] = writes {
            let level = shape.level("").expect("a shape holds its own workflow");
            self.execute(
                "INSERT INTO runs (id, workflow, version, state, started_at, nonce, graph)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![
                    id,
                    level.workflow,
                    level.version,
                    Word(RunState::Unfinished),
                    now(),
                    nonce,
                    Ron(shape)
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
            Write::Resume(shape) => self.execute(
                "UPDATE runs SET graph = ?, resumed_at = ? WHERE run = ?",
                params![Ron(shape), now(), run],
            ),
            Write::Scope(scope, stop) => self.execute(
                "REPLACE INTO scopes (run, scope, stop) VALUES (?, ?, ?)",
                params![run, scope, stop.as_ref().map(Ron)],
            ),
            Write::ForgetScope(scope) => self.forget_scope(run, scope),
            // It replaces at most a status that was derived from a graph that has changed since.
            Write::Outcome { scope, node, item, outcome, text, message } => self.execute(
                "REPLACE INTO outcomes (run, scope, node, item, outcome, message, value)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![run, scope, node, Item(*item), Word(*outcome), message, text],
            ),
            Write::End(state, ending) => self.execute(
                "UPDATE runs SET state = ?, ending = ?, ended_at = ? WHERE run = ?",
                params![Word(*state), Ron(ending), now(), run],
            ),
        }
    }

    /// Makes an ended run unfinished again.
    pub fn reopen(&self, run: i64) -> Result<()> {
        let sql = "UPDATE runs SET state = ?, ending = NULL, ended_at = NULL WHERE run = ?";
        self.execute(sql, params![Word(RunState::Unfinished), run])
    }

    pub fn forget_stop(&self, run: i64, scope: &str) -> Result<()> {
        self.execute(
            "UPDATE scopes SET stop = NULL WHERE run = ? AND scope = ?",
            params![run, scope],
        )
    }

    pub fn forget_outcome(
        &self,
        run: i64,
        scope: &str,
        node: &str,
        item: Option<usize>,
    ) -> Result<()> {
        let sql = "DELETE FROM outcomes WHERE run = ? AND scope = ? AND node = ? AND item = ?";
        self.execute(sql, params![run, scope, node, Item(item)])
    }

    /// Forgets a node with its items and the runs nested in them.
    pub fn forget_node(&self, run: i64, scope: &str, node: &str) -> Result<()> {
        let sql = "DELETE FROM outcomes WHERE run = ? AND scope = ? AND node = ?";
        self.execute(sql, params![run, scope, node])?;
        self.forget_scope(run, &format!("{scope}{node}/"))?;
        self.forget_scope(run, &format!("{scope}{node}["))
    }

    /// Forgets every scope that begins with `prefix`.
    pub fn forget_scope(&self, run: i64, prefix: &str) -> Result<()> {
        let range = params![run, prefix, format!("{prefix}{}", char::MAX)];
        self.execute("DELETE FROM outcomes WHERE run = ? AND scope BETWEEN ? AND ?", range)?;
        self.execute("DELETE FROM scopes WHERE run = ? AND scope BETWEEN ? AND ?", range)
    }

    pub fn remove(&self, run: i64) -> Result<()> {
        self.forget_scope(run, "")?;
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
