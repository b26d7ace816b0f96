//! The queries.

use std::collections::BTreeMap;

use rusqlite::{Params, Row, params};

use super::File;
use super::columns::{Ron, Time, Word, label, parse_digests, parse_label, parse_names};
use super::trouble::InFile;
use crate::journal::{Result, RunInfo, RunState};
use crate::model::{
    Collection, DurableErrorKind, History, Item, Moment, NodeHistory, Outcome, Path, Record,
    RecordedEnding, Retrying, Rosters, StoredGraph, StoredValue, durable_error,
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

    pub fn inputs(&self, run: i64) -> Result<BTreeMap<String, StoredValue>> {
        self.query("SELECT name, encoding, value FROM inputs WHERE run = ?", [run], |row| {
            let (name, Word(encoding), text) = row.try_into()?;
            Ok((name, StoredValue { encoding, text }))
        })
    }

    /// Unless it is `with_values`, the text of each record is empty.
    pub fn history(&self, run: i64, with_values: bool) -> Result<History> {
        let mut history = History::default();
        let sql = "SELECT scope, stop, counts_from FROM scopes WHERE run = ?";
        self.query::<_, ()>(sql, [run], |row| {
            let (scope, stop, counts_from): (String, Option<Ron<_>>, Option<i64>) =
                row.try_into()?;
            let nested = history.scope(&Path::parse_scope(&scope));
            (nested.stop, nested.counts_from) = (stop.map(|stop| stop.0), counts_from.map(Moment));
            Ok(())
        })?;
        let sql = "SELECT coalesce(counts_from, started_at) FROM runs WHERE run = ?";
        let mut moments: Vec<_> = self.query(sql, [run], |row| row.get(0).map(Moment))?;
        history.counts_from = moments.pop();

        let sql =
            "SELECT sequence, outcome, encoding, iif(?2, value, ''), iif(?2, own_error, NULL),
                          label, scope, node
                   FROM outcomes WHERE run = ?1";
        self.query::<_, ()>(sql, params![run, with_values], |row| {
            node_of(&mut history, row, 6)?.records.insert(item(row, 5)?, record(row)?);
            Ok(())
        })?;
        let sql = "SELECT failed, began_at, next_at, label, scope, node FROM retries WHERE run = ?";
        self.query::<_, ()>(sql, [run], |row| {
            let (failed, began, next) = (row.get(0)?, Moment(row.get(1)?), Moment(row.get(2)?));
            let retrying = Retrying { failed, began, next };
            node_of(&mut history, row, 4)?.retries.insert(item(row, 3)?, retrying);
            Ok(())
        })?;
        let sql = "SELECT count, digest, names, scope, node FROM collections WHERE run = ?";
        self.query::<_, ()>(sql, [run], |row| {
            node_of(&mut history, row, 3)?.collection = Some(collection(row)?);
            Ok(())
        })?;
        Ok(history)
    }

    pub fn rosters(&self, run: i64) -> Result<Rosters> {
        self.query("SELECT path, digests FROM rosters WHERE run = ?", [run], |row| {
            let (path, digests): (String, Vec<u8>) = row.try_into()?;
            Ok((Path::parse(&path), parse_digests(&digests)))
        })
    }

    pub fn record(
        &self,
        run: i64,
        scope: &Path,
        node: &str,
        item: &Option<Item>,
    ) -> Result<Option<Record>> {
        let sql = "SELECT sequence, outcome, encoding, value, own_error FROM outcomes
                   WHERE run = ? AND scope = ? AND node = ? AND label = ?";
        let params = params![run, scope.scope_text(), node, label(item)];
        Ok(self.query::<_, Vec<_>>(sql, params, record)?.pop())
    }

    /// The records and the collection of one node, without its nested runs.
    pub fn node_history(&self, run: i64, scope: &Path, node: &str) -> Result<NodeHistory> {
        let params = params![run, scope.scope_text(), node];
        let sql = "SELECT sequence, outcome, encoding, value, own_error, label FROM outcomes
                   WHERE run = ? AND scope = ? AND node = ?";
        let records = self.query(sql, params, |row| Ok((item(row, 5)?, record(row)?)))?;
        let sql = "SELECT count, digest, names FROM collections
                   WHERE run = ? AND scope = ? AND node = ?";
        let collection = self.query::<_, Vec<_>>(sql, params, collection)?.pop();
        Ok(NodeHistory { records, collection, ..NodeHistory::default() })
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

/// The history of the node whose scope is in the column `scope`, and whose name is in the next.
fn node_of<'h>(
    history: &'h mut History,
    row: &Row<'_>,
    scope: usize,
) -> rusqlite::Result<&'h mut NodeHistory> {
    let (path, node): (String, String) = (row.get(scope)?, row.get(scope + 1)?);
    Ok(history.scope(&Path::parse_scope(&path)).node(&node))
}

fn item(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<Item>> {
    Ok(parse_label(&row.get::<_, String>(column)?))
}

fn record(row: &Row<'_>) -> rusqlite::Result<Record> {
    let (sequence, Word(outcome), Word(encoding), text, own_error) = row.try_into()?;
    Ok(Record { sequence, outcome, value: StoredValue { encoding, text }, own_error })
}

fn collection(row: &Row<'_>) -> rusqlite::Result<Collection> {
    let (count, digest, names): (u32, Vec<u8>, String) = row.try_into()?;
    Ok(Collection {
        count: count as usize,
        digest: parse_digests(&digest).pop(),
        names: parse_names(&names),
    })
}
