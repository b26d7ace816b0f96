//! All that the tables have of one node, item or round.

use std::time::SystemTime;

use super::Excerpt;
use crate::journal::store::File;
use crate::journal::store::columns::{Cells, Ron, Word, system_time};
use crate::journal::store::format::Format;
use crate::journal::store::tables::{GRAPHS, OUTCOMES, SCOPES, SIGNALS};
use crate::journal::{EarlierAttempt, Result};
use crate::model::{Item, Outcome, Path, RecordedStop, StoredGraph};

/// How many of its latest earlier attempts are read of one node, item or round.
const MOST_ATTEMPTS: i64 = 30;

/// A path as the tables spell it.
pub(in crate::journal) struct Key {
    pub(super) run: i64,
    pub(super) scope: String,
    pub(super) node: String,
    pub(super) label: String,
}

#[derive(Default)]
pub(in crate::journal) struct Records {
    pub outcome: Option<OutcomeRow>,
    pub retry: Option<RetryRow>,
    pub signal: Option<SignalRow>,
    /// The latest, from the oldest.
    pub earlier: Vec<EarlierAttempt>,
    /// How many there are before those.
    pub unread: u64,
    /// When the run nested in it began, if one has.
    pub entered: Option<Option<SystemTime>>,
}

pub(in crate::journal) struct OutcomeRow {
    sequence: i64,
    encoding: String,
    has_message: bool,
    pub outcome: Outcome,
    pub began: Option<SystemTime>,
    /// The start of its last attempt.
    pub tried: Option<SystemTime>,
    pub ended: Option<SystemTime>,
    pub attempts: u32,
}

pub(in crate::journal) struct RetryRow {
    pub failed: u32,
    /// When the next attempt is due, or began.
    pub next: SystemTime,
    pub is_running: bool,
}

pub(in crate::journal) struct SignalRow {
    pub is_open: bool,
    pub awaited: Option<SystemTime>,
    pub until: Option<SystemTime>,
    pub sent: Option<Excerpt>,
}

impl Key {
    pub fn new(run: i64, path: &Path) -> Self {
        let [scope, node, label] = match path.split_scope() {
            Some((scope, of)) => crate::journal::store::edit::key(&scope, of),
            None => Default::default(),
        };
        Self { run, scope, node, label }
    }

    pub(super) fn path(&self) -> String {
        format!("{}{}{}", self.scope, self.node, self.label)
    }
}

impl Records {
    pub fn is_empty(&self) -> bool {
        self.outcome.is_none()
            && self.retry.is_none()
            && self.earlier.is_empty()
            && self.entered.is_none()
    }
}

impl File<'_> {
    pub fn graph(&self, run: i64) -> Result<StoredGraph> {
        let graph = self.rows(GRAPHS, "run = ?", &[&run], |row| row.get(0))?.pop();
        graph.map(|Ron(graph)| graph).ok_or_else(|| self.damaged_run(run, "has lost its graph"))
    }

    /// The stop of the run in `scope`.
    pub fn stop_of(&self, run: i64, scope: &Path) -> Result<Option<RecordedStop>> {
        let cells: Cells<'_> = &[&run, &scope.scope_text()];
        let mut stops: Vec<Option<Ron<_>>> =
            self.rows(SCOPES, "run = ? AND scope = ?", cells, |row| row.get(2))?;
        Ok(stops.pop().flatten().map(|Ron(stop)| stop))
    }

    pub fn records(&self, key: &Key, is_signal: bool, may_nest: bool) -> Result<Records> {
        let mut records = Records { outcome: self.outcome_row(key)?, ..Records::default() };
        if may_nest {
            let (condition, scope) = ("run = ? AND scope = ?", key.path() + "/");
            let read = |row: &rusqlite::Row<'_>| time(row, 1);
            records.entered = self.rows(SCOPES, condition, &[&key.run, &scope], read)?.pop();
        }
        if self.format == Format::One {
            return Ok(records);
        }
        (records.earlier, records.unread) = self.latest_attempts(key)?;
        if records.outcome.is_none() {
            records.retry = self.retry_row(key)?;
        }
        if is_signal {
            records.signal = self.signal_row(key)?;
        }
        Ok(records)
    }

    pub fn outcome_row(&self, key: &Key) -> Result<Option<OutcomeRow>> {
        let item = match Item::parse_label(&key.label) {
            Some(Item::Number(item)) => item.try_into().unwrap_or(i64::MAX),
            _ => -1,
        };
        // The index of format 1 has the item, and no label.
        let indexed = if self.format == Format::One { "item = ?" } else { "? NOTNULL" };
        let sql = format!(
            "SELECT sequence, encoding, typeof(message) = 'text', outcome, attempts, began_at, tried_at, ended_at
             FROM {} WHERE run = ? AND {} AND {indexed}",
            self.source(OUTCOMES).unwrap_or_default(),
            OUTCOMES.key
        );
        let cells: Cells<'_> = &[&key.run, &key.scope, &key.node, &key.label, &item];
        let mut rows: Vec<_> = self.query(&sql, cells, |row| {
            let (sequence, encoding, has_message, Word(outcome), attempts) = row.try_into()?;
            let (began, tried, ended) = (time(row, 5)?, time(row, 6)?, time(row, 7)?);
            Ok(OutcomeRow {
                sequence,
                encoding,
                has_message,
                outcome,
                began,
                tried,
                ended,
                attempts,
            })
        })?;
        Ok(rows.pop())
    }

    /// The value, or the messages of the error, or else the encoded error.
    pub fn outcome_excerpt(&self, row: &OutcomeRow) -> Result<Excerpt> {
        let (column, encoding) =
            if row.has_message { ("message", "text") } else { ("value", &*row.encoding) };
        self.excerpt((OUTCOMES, column), row.sequence, encoding.to_owned())
    }

    fn latest_attempts(&self, key: &Key) -> Result<(Vec<EarlierAttempt>, u64)> {
        let Key { run, scope, node, label } = key;
        let condition = "scope = ? AND node = ? AND label = ? ORDER BY sequence DESC LIMIT ?";
        let mut attempts =
            self.earlier_attempts(*run, condition, &[scope, node, label, &MOST_ATTEMPTS])?;
        attempts.reverse();
        let mut unread = 0;
        if attempts.len() as i64 == MOST_ATTEMPTS {
            let sql = "SELECT count(*) FROM stored_attempts
                       WHERE run = ? AND scope = ? AND node = ? AND label = ?";
            unread = self.number(sql, &[run, scope, node, label])? - MOST_ATTEMPTS;
        }
        Ok((attempts, unread.unsigned_abs()))
    }

    fn retry_row(&self, Key { run, scope, node, label }: &Key) -> Result<Option<RetryRow>> {
        let sql = "SELECT failed, next_at, is_running FROM stored_retries
                   WHERE run = ? AND scope = ? AND node = ? AND label = ?";
        let mut rows: Vec<_> = self.query(sql, &[run, scope, node, label], |row| {
            let (failed, next, is_running) = row.try_into()?;
            Ok(RetryRow { failed, next: system_time(next), is_running })
        })?;
        Ok(rows.pop())
    }

    fn signal_row(&self, key: &Key) -> Result<Option<SignalRow>> {
        let sql = "SELECT state = 'open', awaited_at, until FROM stored_signals
                   WHERE run = ? AND scope = ? AND node = ?";
        let mut rows: Vec<_> = self.query(sql, &[&key.run, &key.scope, &key.node], |row| {
            Ok((row.get(0)?, time(row, 1)?, time(row, 2)?))
        })?;
        let Some((is_open, awaited, until)) = rows.pop() else { return Ok(None) };
        Ok(Some(SignalRow { is_open, awaited, until, sent: self.node_excerpt(SIGNALS, key)? }))
    }

    /// Whether the archive has an attempt of a node or of its parts that ended, and one that failed.
    pub fn earlier_fate(&self, key: &Key) -> Result<(bool, bool)> {
        if self.format == Format::One {
            return Ok((false, false));
        }
        let attempts = "SELECT * FROM stored_attempts WHERE run = ?1 AND scope = ?2 AND node = ?3";
        let sql = format!(
            "SELECT EXISTS ({attempts} AND outcome IN ('succeeded', 'failed')),
                    EXISTS ({attempts} AND outcome = 'failed')"
        );
        let cells: Cells<'_> = &[&key.run, &key.scope, &key.node];
        Ok(self.query::<_, Vec<_>>(&sql, cells, |row| row.try_into())?.pop().unwrap_or_default())
    }

    /// Whether a `commit` has succeeded in a run that was nested in this node.
    pub fn has_nested_commit(&self, key: &Key) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT * FROM stored_marks
                   WHERE run = ? AND scope = ? AND node = ? AND mark = 'commit')";
        Ok(self.format != Format::One && self.number(sql, &[&key.run, &key.scope, &key.node])? != 0)
    }
}

fn time(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<Option<SystemTime>> {
    Ok(row.get::<_, Option<_>>(column)?.map(system_time))
}
