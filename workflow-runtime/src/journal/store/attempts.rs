//! The archive's attempts.
//!
//! Items and rounds can be countless. So once their outcomes are deleted, only those of a node's
//! first parts are kept, and of the others the failed, the retried and the slowest.

use std::ops::ControlFlow::Continue;

use rusqlite::Row;

use super::File;
use super::calls::abridged;
use super::columns::{Cell, Cells, Word, system_time};
use super::edit::{Edit, Key, key};
use super::tables::{ATTEMPTS, SLOWEST};
use crate::backend::Settled;
use crate::journal::{EarlierAttempt, Result, Sequel};
use crate::model::{Item, Moment, Outcome, Path, Segment};

/// How many of a node's first items or rounds are all kept.
pub(in crate::journal) const FIRST_PARTS: usize = 100;
/// How many of its later ones are kept for being slow.
pub(in crate::journal) const SLOWEST_PARTS: usize = 10;

/// A row of `stored_attempts`.
pub(super) struct AttemptRow {
    key: Key,
    sequence: i64,
    number: u32,
    began: Option<Moment>,
    /// `None` if it was interrupted.
    outcome: Option<Outcome>,
    ended: Option<Moment>,
    error: Option<String>,
}

impl AttemptRow {
    /// An attempt that has not ended.
    pub fn new(key: Key, number: u32, began: Moment) -> Self {
        let (sequence, outcome, ended, error) = Default::default();
        Self { key, sequence, number, began: Some(began), outcome, ended, error }
    }

    pub fn ended(self, outcome: Outcome, at: Moment, error: Option<String>) -> Self {
        Self { outcome: Some(outcome), ended: Some(at), error, ..self }
    }
}

/// The rows of `stored_slowest` for one node: how long each part took, and its label.
pub(super) struct Slowest {
    scope: String,
    node: String,
    parts: Vec<(i64, String)>,
}

/// Whether a node, or the item at `index`, or a round, lies past the [`FIRST_PARTS`].
fn is_late(part: Option<&Item>, index: Option<usize>) -> bool {
    let (item, round) = Item::split_round(part);
    let position = index.or(if let Some(&Item::Number(it)) = item { Some(it) } else { None });
    position.max(round.map(|round| round as usize)) >= Some(FIRST_PARTS)
}

/// Whether an attempt is kept for its place or its fate, however quick it was.
fn is_notable(
    (scope, part, index): (&Path, Option<&Item>, Option<usize>),
    outcome: Outcome,
    attempts: u32,
) -> bool {
    let is_late = is_late(part, index) || scope.iter().any(|it| is_late(it.item.as_ref(), None));
    !is_late || outcome == Outcome::Failed || attempts > 1
}

impl File<'_> {
    /// The earlier attempts of a run that meet `condition`, which may end in an order and a limit.
    pub(super) fn earlier_attempts(
        &self,
        run: i64,
        condition: &str,
        cells: Cells<'_>,
    ) -> Result<Vec<EarlierAttempt>> {
        let cells = [&[&run as &dyn Cell], cells].concat();
        self.rows(ATTEMPTS, &format!("run = ? AND {condition}"), &cells, read_attempt)
    }

    /// In the order of their ends.
    pub fn all_earlier_attempts(&self, run: i64) -> Result<Vec<EarlierAttempt>> {
        self.earlier_attempts(run, "TRUE ORDER BY sequence", &[])
    }

    fn archive_attempt(&self, run: i64, attempt: &AttemptRow, sequel: Sequel) -> Result<()> {
        let AttemptRow { key: [scope, node, label], sequence, number, began, outcome, .. } =
            attempt;
        let (ended, error) = (attempt.ended, attempt.error.as_deref().map(abridged));
        let cells: Cells<'_> =
            &[scope, node, label, sequence, number, began, &ended, outcome, &sequel, &error];
        self.insert(ATTEMPTS, run, cells).map(drop)
    }
}

impl Edit<'_> {
    /// Keeps an attempt that has no outcome to tell of it. It takes the next `sequence`.
    pub(super) fn archive_attempt(&mut self, attempt: AttemptRow, sequel: Sequel) -> Result<()> {
        let attempt = AttemptRow { sequence: self.next_sequence()?, ..attempt };
        self.file.archive_attempt(self.row.number, &attempt, sequel)
    }

    /// Keeps the round with which a node or an item ends, if one does. It has no outcome of its own.
    pub(super) fn archive_last_round(
        &mut self,
        (scope, of, index): (&Path, &Segment, Option<usize>),
        settled: &Settled,
        now: Moment,
    ) -> Result<()> {
        let Settled { outcome, attempts, tried, last_round, .. } = *settled;
        let (Some(tried), Some(_)) = (tried, last_round) else { return Ok(()) };
        if !is_notable((scope, of.item.as_ref(), index), outcome, attempts) {
            return Ok(());
        }
        let round = Segment::new(of.node.clone(), Item::in_round(of.item.clone(), last_round));
        let error = (outcome == Outcome::Failed)
            .then(|| settled.message.as_ref().unwrap_or(&settled.value.text).clone());
        let attempt = AttemptRow::new(key(scope, &round), attempts, self.true_start(tried)?);
        self.archive_attempt(attempt.ended(outcome, now, error), Sequel::EndOfLoop)
    }

    /// Keeps the last attempts of the outcomes that meet `condition`, and are about to be deleted.
    pub(super) fn archive_outcomes(
        &self,
        condition: &str,
        cells: Cells<'_>,
        sequel: Sequel,
    ) -> Result<()> {
        // The wait for a signal may have begun in an earlier call than its outcome tells.
        let awaited_at = "SELECT awaited_at FROM stored_signals AS wait
                          WHERE (wait.run, wait.scope, wait.node) = (it.run, it.scope, it.node)";
        let sql = format!(
            "SELECT scope, node, label, sequence, attempts, coalesce(({awaited_at}), tried_at, began_at), outcome, ended_at,
                    iif(outcome = 'failed', coalesce(message, value), NULL), item,
                    tried_at NOTNULL OR began_at ISNULL,
                    EXISTS (SELECT * FROM stored_slowest AS slow
                        WHERE (slow.run, slow.scope, slow.node, slow.label) = (it.run, it.scope, it.node, it.label))
             FROM stored_outcomes AS it WHERE run = ? AND {condition} AND (attempts > 0 OR began_at NOTNULL)"
        );
        let (run, mut kept) = (self.row.number, Vec::new());
        self.file.visit::<()>(&sql, &[&[&run as &dyn Cell], cells].concat(), |row| {
            let (scope, node, label, sequence, attempts, began, Word(outcome), ended, error) =
                row.try_into()?;
            let (key, index): (Key, i64) = ([scope, node, label], row.get(9)?);
            let (is_an_attempt, is_slow) = (row.get(10)?, row.get(11)?);
            let (scope, part) = (Path::parse_scope(&key[0]), Item::parse_label(&key[2]));
            if is_slow
                || is_notable((&scope, part.as_ref(), index.try_into().ok()), outcome, attempts)
            {
                let (number, outcome) = (if is_an_attempt { attempts } else { 0 }, Some(outcome));
                kept.push(AttemptRow { key, sequence, number, began, outcome, ended, error });
            }
            Ok(Continue(()))
        })?;
        kept.iter().try_for_each(|attempt| self.file.archive_attempt(run, attempt, sequel))
    }

    /// Puts an item or a round that `took` so many microseconds among its node's slowest, if it is.
    pub(super) fn rank(
        &mut self,
        [scope, node, label]: &Key,
        (part, index): (Option<&Item>, Option<usize>),
        took: i64,
    ) -> Result<()> {
        if !is_late(part, index) {
            return Ok(());
        }
        let (file, run) = (self.file, self.row.number);
        let known = self.slowest.take().filter(|it| (&it.scope, &it.node) == (scope, node));
        let read = || {
            let sql =
                "SELECT took, label FROM stored_slowest WHERE run = ? AND scope = ? AND node = ?";
            let parts = file.query(sql, &[&run, scope, node], |row| row.try_into())?;
            Result::<_>::Ok(Slowest { scope: scope.clone(), node: node.clone(), parts })
        };
        let parts = &mut self.slowest.insert(known.map_or_else(read, Ok)?).parts;
        let quickest = || parts.iter().min().filter(|_| parts.len() >= SLOWEST_PARTS);
        let rival = parts.iter().find(|(_, known)| known == label).or_else(quickest).cloned();
        if let Some((its_time, its_label)) = rival {
            if its_time >= took {
                return Ok(());
            }
            let sql = format!("DELETE FROM {} WHERE run = ? AND {}", SLOWEST.name, SLOWEST.key);
            file.execute(&sql, &[&run, scope, node, &its_label])?;
            parts.retain(|(_, known)| *known != its_label);
        }
        parts.push((took, label.clone()));
        file.insert(SLOWEST, run, &[scope, node, label, &took]).map(drop)
    }
}

fn read_attempt(row: &Row<'_>) -> rusqlite::Result<EarlierAttempt> {
    let (scope, node, label, sequence, number): (String, String, String, _, _) = row.try_into()?;
    let time = |column| row.get::<_, Option<_>>(column).map(|moment| moment.map(system_time));
    Ok(EarlierAttempt {
        path: scope + &node + &label,
        sequence,
        number,
        began_at: time(5)?,
        ended_at: time(6)?,
        status: row.get::<_, Option<Word<Outcome>>>(7)?.map(|Word(outcome)| outcome.status()),
        sequel: row.get::<_, Word<_>>(8)?.0,
        error: row.get(9)?,
    })
}
