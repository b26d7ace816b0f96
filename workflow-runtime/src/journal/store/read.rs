//! The queries.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::time::SystemTime;

use rusqlite::Row;

use super::File;
use super::columns::{
    Cells, Ron, Word, parse_digests, parse_mark, parse_names, parse_ron, system_time,
};
use super::format::Format;
use super::run_row::RunRow;
use super::signals::SignalRow;
use super::tables::{
    COLLECTIONS, CURSORS, GENERATIONS, GRAPHS, INPUTS, MARKS, OUTCOMES, RECORDS, RETRIES, ROSTERS,
    SCOPES, SIGNALS, Table,
};
use super::write::Revision;
use crate::journal::Result;
use crate::model::{
    Collection, Generation, Generations, History, Item, NodeHistory, Outcome, Path, Record,
    RecordedEnding, Retrying, Rosters, StoredError, StoredGraph, StoredValue,
};

pub(in crate::journal) struct StoredRun {
    /// Its key in the other tables.
    pub number: i64,
    pub id: String,
    pub nonce: String,
    pub graph: StoredGraph,
    pub ending: Option<RecordedEnding>,
    pub revision: Revision,
    pub has_inputs: bool,
    pub max_concurrency: Option<NonZero<usize>>,
}

/// The columns of an outcome that no resume needs.
#[derive(Default)]
pub(in crate::journal) struct Remarks {
    pub message: Option<String>,
    pub began_at: Option<SystemTime>,
    pub ended_at: Option<SystemTime>,
    pub attempts: u32,
}

const OF_RUN: &str = "run = ?";
const OF_NODE: &str = "run = ? AND scope = ? AND node = ?";

impl File<'_> {
    pub fn find_run(&self, id: &str) -> Result<Option<StoredRun>> {
        self.find_run_row(id)?.map(|row| self.stored_run(row)).transpose()
    }

    pub fn run(&self, id: &str) -> Result<StoredRun> {
        self.find_run(id)?.ok_or_else(|| self.no_such_run(id))
    }

    fn stored_run(&self, mut row: RunRow) -> Result<StoredRun> {
        if self.format == Format::One {
            // What the upgrade will make of it, unless the release writes to the run meanwhile.
            row.tally = self.sum(row.number, &RECORDS)?;
        }
        let (number, revision) = (row.number, self.revision(&row)?);
        let graph = self.rows(GRAPHS, OF_RUN, &[&number], |row| row.get(0))?.pop();
        let Ron(graph) = graph.ok_or_else(|| self.damaged_run(number, "has lost its graph"))?;
        let ending = row.ending.as_deref().map(parse_ron).transpose();
        let ending = ending.map_err(|_| self.damaged_run(number, "has an unreadable ending"))?;
        let RunRow { id, nonce, has_inputs, max_concurrency, .. } = row;
        Ok(StoredRun { number, id, nonce, graph, ending, revision, has_inputs, max_concurrency })
    }

    /// `Busy` if a call is executing the run.
    pub fn check_vacant(&self, run: &StoredRun) -> Result<()> {
        self.vacate(&mut self.run_row(run.number)?)
    }

    pub fn inputs(&self, run: i64) -> Result<BTreeMap<String, StoredValue>> {
        let inputs = self.rows(INPUTS, OF_RUN, &[&run], |row| {
            let (name, Word(encoding), text) = row.try_into()?;
            Ok((name, StoredValue { encoding, text }))
        });
        inputs.map(BTreeMap::from_iter)
    }

    pub fn rosters(&self, run: i64) -> Result<Rosters> {
        let rosters = self.rows(ROSTERS, OF_RUN, &[&run], |row| {
            let (path, digests): (String, Vec<u8>) = row.try_into()?;
            Ok((Path::parse(&path), parse_digests(&digests)))
        });
        rosters.map(Rosters::from_iter)
    }

    pub fn generations(&self, run: i64) -> Result<Generations> {
        let generations = self.rows(GENERATIONS, OF_RUN, &[&run], |row| {
            let (path, number, is_spent, stands): (String, _, _, _) = row.try_into()?;
            Ok((Path::parse(&path), Generation { number, is_spent, stands }))
        });
        generations.map(Generations::from_iter)
    }

    /// Unless it is `with_values`, the text of each record is empty. It also makes sure that the
    /// run has lost no row, of any table.
    pub fn history(&self, run: i64, with_values: bool) -> Result<History> {
        let (row, of_run): (_, Cells<'_>) = (self.run_row(run)?, &[&run]);
        let mut history = History { counts_from: Some(row.counts_from), ..History::default() };
        let mut sum = self.scan(SCOPES, OF_RUN, of_run, |row| {
            let (scope, counts_from, stop): (String, Option<_>, Option<Ron<_>>) = row.try_into()?;
            let nested = history.scope(&Path::parse_scope(&scope));
            nested.stop = stop.map(|stop| stop.0);
            nested.counts_from = nested.counts_from.or(counts_from);
            Ok(())
        })?;
        sum += self.scan(OUTCOMES, OF_RUN, of_run, |row| {
            let (node, record) = (node_of(&mut history, row)?, record(row, with_values)?);
            if record.outcome == Outcome::Cancelled && node.panic.is_none() {
                node.panic = row.get(7)?;
            }
            node.records.insert(item(row)?, record);
            Ok(())
        })?;
        sum += self.scan(RETRIES, OF_RUN, of_run, |row| {
            node_of(&mut history, row)?.retries.insert(item(row)?, retrying(row)?);
            Ok(())
        })?;
        sum += self.scan(CURSORS, OF_RUN, of_run, |row| {
            let (Word(encoding), text) = (row.get(2)?, row.get(3)?);
            node_of(&mut history, row)?.cursor = Some(StoredValue { encoding, text });
            Ok(())
        })?;
        sum += self.scan(MARKS, OF_RUN, of_run, |row| {
            let mark = parse_mark(&row.get::<_, String>(3)?, row.get(4)?);
            let (node, item) = (node_of(&mut history, row)?, item(row)?);
            mark.into_iter().for_each(|mark| node.mark(item.clone(), mark));
            Ok(())
        })?;
        sum += self.scan(SIGNALS, OF_RUN, of_run, |row| {
            // A value that was sent early must not make it seem that its nested run has begun.
            if let Some(state) = SignalRow::read(row)?.into_state() {
                node_of(&mut history, row)?.signal = Some(state);
            }
            Ok(())
        })?;
        sum += self.scan(COLLECTIONS, OF_RUN, of_run, |row| {
            node_of(&mut history, row)?.collection = Some(collection(row)?);
            Ok(())
        })?;
        self.check_tally(&row, sum, &[GRAPHS, INPUTS, ROSTERS, GENERATIONS])?;
        Ok(history)
    }

    /// Checks the run's rows in the `other` tables, and that they and `sum` make up its tally.
    fn check_tally(&self, row: &RunRow, sum: i64, other: &[&Table]) -> Result<()> {
        if self.format == Format::One || sum + self.sum(row.number, other)? == row.tally {
            return Ok(());
        }
        Err(self.damaged_run(row.number, "has lost a record"))
    }

    pub(super) fn sum(&self, run: i64, tables: &[&Table]) -> Result<i64> {
        tables.iter().map(|table| self.scan(table, OF_RUN, &[&run], |_| Ok(()))).sum()
    }

    /// Only the whole run can tell a record that was lost from one that was never made.
    fn check_complete(&self, run: i64) -> Result<()> {
        self.check_tally(&self.run_row(run)?, 0, &RECORDS)
    }

    pub fn record(
        &self,
        run: i64,
        scope: &Path,
        node: &str,
        item: &Option<Item>,
    ) -> Result<Option<Record>> {
        let key: Cells<'_> = &[&run, &scope.scope_text(), &node, &Item::label(item.as_ref())];
        let condition = format!("{OF_NODE} AND label = ?");
        let record = self.rows(OUTCOMES, &condition, key, |row| record(row, true))?.pop();
        if record.is_none() {
            self.check_complete(run)?;
        }
        Ok(record)
    }

    /// The records and the collection of one node, without its nested runs.
    pub fn node_history(&self, run: i64, scope: &Path, node: &str) -> Result<NodeHistory> {
        self.check_complete(run)?;
        let key: Cells<'_> = &[&run, &scope.scope_text(), &node];
        let records =
            self.rows(OUTCOMES, OF_NODE, key, |row| Ok((item(row)?, record(row, true)?)))?;
        let collection = self.rows(COLLECTIONS, OF_NODE, key, collection)?.pop();
        Ok(NodeHistory {
            records: records.into_iter().collect(),
            collection,
            ..NodeHistory::default()
        })
    }

    /// What people are told of each outcome besides its record, by sequence.
    pub fn remarks(&self, run: i64) -> Result<BTreeMap<i64, Remarks>> {
        let remarks = self.rows(OUTCOMES, OF_RUN, &[&run], |row| {
            let time = |column| row.get::<_, Option<_>>(column).map(|it| it.map(system_time));
            let (message, attempts) = (row.get(7)?, row.get(12)?);
            Ok((
                row.get(3)?,
                Remarks { message, began_at: time(10)?, ended_at: time(11)?, attempts },
            ))
        });
        remarks.map(BTreeMap::from_iter)
    }
}

/// The history of the node whose scope and name are the first two columns.
fn node_of<'h>(history: &'h mut History, row: &Row<'_>) -> rusqlite::Result<&'h mut NodeHistory> {
    let (scope, node): (String, String) = row.try_into()?;
    Ok(history.scope(&Path::parse_scope(&scope)).node(&node))
}

/// The item whose label is the third column.
fn item(row: &Row<'_>) -> rusqlite::Result<Option<Item>> {
    Ok(Item::parse_label(&row.get::<_, String>(2)?))
}

fn record(row: &Row<'_>, with_value: bool) -> rusqlite::Result<Record> {
    let (sequence, Word(outcome), Word(encoding)) = (row.get(3)?, row.get(5)?, row.get(6)?);
    let (own_error, text) =
        if with_value { (row.get(8)?, row.get(9)?) } else { Default::default() };
    Ok(Record { sequence, outcome, value: StoredValue { encoding, text }, own_error })
}

pub(super) fn retrying(row: &Row<'_>) -> rusqlite::Result<Retrying> {
    let (encoding, own): (Option<Word<_>>, _) = (row.get(7)?, row.get(8)?);
    let last_error = encoding.zip(row.get(9)?).map(|(Word(encoding), text)| StoredError {
        converted: StoredValue { encoding, text },
        own,
    });
    let (failed, began, next, is_running) = (row.get(3)?, row.get(4)?, row.get(5)?, row.get(6)?);
    Ok(Retrying { failed, began, next, is_running, last_error })
}

fn collection(row: &Row<'_>) -> rusqlite::Result<Collection> {
    let (count, digest, names): (u32, Vec<u8>, String) = (row.get(2)?, row.get(3)?, row.get(4)?);
    let (digest, names) = (parse_digests(&digest).pop(), parse_names(&names));
    Ok(Collection { count: count as usize, digest, names })
}
