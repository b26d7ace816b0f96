//! The queries.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rusqlite::{Params, Row, params};

use super::File;
use super::columns::{Item, Ron, Time, Word};
use super::trouble::InFile;
use crate::journal::{Result, RunInfo, RunState};
use crate::model::{
    DurableErrorKind, History, Outcome, Path, Record, RecordedEnding, StoredGraph, durable_error,
};

pub(in crate::journal) struct StoredRun {
    /// Its key in the other tables.
    pub number: i64,
    pub id: String,
    pub nonce: String,
    pub graph: StoredGraph,
    pub ending: Option<RecordedEnding>,
}

impl File<'_> {
    pub(super) fn query<T, All: FromIterator<T>>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<All> {
        let mut statement = self.connection.prepare_cached(sql).in_file(self.path)?;
        statement
            .query_map(params, read)
            .and_then(Iterator::collect::<Result<All, _>>)
            .in_file(self.path)
    }

    pub fn find_run(&self, id: &str) -> Result<Option<StoredRun>> {
        let sql = "SELECT run, nonce, graph, ending FROM runs WHERE id = ?";
        let mut runs: Vec<_> = self.query(sql, [id], |row| {
            let (number, nonce, Ron(graph), ending): (_, _, _, Option<Ron<_>>) = row.try_into()?;
            Ok(StoredRun {
                number,
                id: id.to_owned(),
                nonce,
                graph,
                ending: ending.map(|ending| ending.0),
            })
        })?;
        Ok(runs.pop())
    }

    pub fn run(&self, id: &str) -> Result<StoredRun> {
        self.find_run(id)?.ok_or_else(|| {
            let message = format!("there is no run {id:?} in the journal {:?}", self.path);
            durable_error(DurableErrorKind::NotFound, message)
        })
    }

    pub fn inputs(&self, run: i64) -> Result<BTreeMap<String, String>> {
        self.query("SELECT name, value FROM inputs WHERE run = ?", [run], |row| row.try_into())
    }

    /// Unless it is `with_values`, the text of each record is empty.
    pub fn history(&self, run: i64, with_values: bool) -> Result<History> {
        let mut history = History::default();
        self.query::<_, ()>("SELECT scope, stop FROM scopes WHERE run = ?", [run], |row| {
            let (scope, stop): (String, Option<Ron<_>>) = row.try_into()?;
            history.scope(&Path::parse_scope(&scope)).stop = stop.map(|stop| stop.0);
            Ok(())
        })?;
        let sql = "SELECT sequence, outcome, iif(?2, value, ''), scope, node, item
                   FROM outcomes WHERE run = ?1";
        self.query::<_, ()>(sql, params![run, with_values], |row| {
            let (scope, node, Item(item)) = (row.get::<_, String>(3)?, row.get(4)?, row.get(5)?);
            history
                .scope(&Path::parse_scope(&scope))
                .nodes
                .entry(node)
                .or_default()
                .records
                .insert(item, record(row)?);
            Ok(())
        })?;
        Ok(history)
    }

    pub fn records(
        &self,
        run: i64,
        scope: &Path,
        node: &str,
        items: RangeInclusive<Option<usize>>,
    ) -> Result<Vec<Record>> {
        let sql = "SELECT sequence, outcome, value FROM outcomes
                   WHERE run = ? AND scope = ? AND node = ? AND item BETWEEN ? AND ? ORDER BY item";
        self.query(
            sql,
            params![run, scope.scope_text(), node, Item(*items.start()), Item(*items.end())],
            record,
        )
    }

    /// The messages of the run's failures, by sequence.
    pub fn messages(&self, run: i64) -> Result<BTreeMap<i64, String>> {
        let sql = "SELECT sequence, message FROM outcomes WHERE run = ? AND message IS NOT NULL";
        self.query(sql, [run], |row| row.try_into())
    }

    pub fn runs(&self) -> Result<Vec<RunInfo>> {
        self.infos(i64::MIN, i64::MAX)
    }

    pub fn info(&self, run: i64) -> Result<RunInfo> {
        Ok(self.infos(run, run)?.pop().expect("the run was found in this transaction"))
    }

    fn infos(&self, first: i64, last: i64) -> Result<Vec<RunInfo>> {
        let sql = "SELECT run, id, workflow, version, state, started_at, ended_at
                   FROM runs WHERE run BETWEEN ? AND ?";
        let mut infos: BTreeMap<i64, _> = self.query(sql, [first, last], |row| {
            let (run, id, workflow, version, Word::<RunState>(state), Time(started_at), ended_at) =
                row.try_into()?;
            let ended_at = Option::map(ended_at, |Time(time)| time);
            let statuses = BTreeMap::new();
            Ok((run, RunInfo { id, workflow, version, state, started_at, ended_at, statuses }))
        })?;
        // Items, and the runs nested in them, can be countless.
        let sql = "SELECT run, scope || node, outcome FROM outcomes
                   WHERE run BETWEEN ? AND ? AND item = -1 AND instr(scope, '[') = 0";
        self.query::<_, ()>(sql, [first, last], |row| {
            let (run, node, Word::<Outcome>(outcome)) = row.try_into()?;
            infos.entry(run).and_modify(|info| _ = info.statuses.insert(node, outcome.status()));
            Ok(())
        })?;
        Ok(infos.into_values().collect())
    }
}

fn record(row: &Row<'_>) -> rusqlite::Result<Record> {
    Ok(Record { sequence: row.get(0)?, outcome: row.get::<_, Word<_>>(1)?.0, text: row.get(2)? })
}
