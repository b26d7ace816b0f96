//! What a run has recorded of its progress, for a caller that follows it from elsewhere.

use std::mem;

use super::File;
use super::columns::Word;
use super::edit::Key;
use super::format::Format;
use super::tables::OUTCOMES;
use crate::journal::Result;
use crate::model::{Moment, Outcome, Path};

/// A node, an item or a round that has settled.
pub(in crate::journal) struct Ended {
    pub sequence: i64,
    pub path: Path,
    pub index: Option<usize>,
    pub outcome: Outcome,
    /// Format 1 has no times.
    pub began: Option<Moment>,
    pub at: Option<Moment>,
    pub attempts: u32,
    pub message: Option<String>,
    /// The value of an outcome that is not the node's own, which names its origin.
    pub origin: String,
    pub setbacks: Vec<Setback>,
}

/// A step, a signal, a nested run or a node with failed attempts, which may have ended since.
pub(in crate::journal) struct Begun {
    pub path: Path,
    pub at: Moment,
    pub setbacks: Vec<Setback>,
}

/// An attempt that failed, and was to be followed by another.
pub(in crate::journal) struct Setback {
    pub attempt: u32,
    pub at: Moment,
    pub message: Option<String>,
    /// When the next attempt began, is due, or was called off.
    pub next: Moment,
}

impl File<'_> {
    /// The outcomes that have come since the one at `sequence`, in order.
    pub fn ended_since(&self, run: i64, sequence: i64) -> Result<Vec<Ended>> {
        let sql = format!(
            "SELECT scope, node, label, sequence, item, outcome, began_at, tried_at, ended_at, attempts, message,
                    iif(outcome IN ('succeeded', 'failed'), '', value)
             FROM {} WHERE run = ? AND sequence > ? ORDER BY sequence",
            self.source(OUTCOMES).unwrap_or_default()
        );
        let rows: Vec<_> = self.query(&sql, &[&run, &sequence], |row| {
            let (
                scope,
                node,
                label,
                sequence,
                index,
                Word(outcome),
                began,
                tried,
                at,
                attempts,
                message,
                origin,
            ) = row.try_into()?;
            let (key, index): (Key, i64) = ([scope, node, label], index);
            let (path, index, setbacks) =
                (Path::parse(&key.concat()), index.try_into().ok(), Vec::new());
            let ended = Ended {
                sequence,
                path,
                index,
                outcome,
                began,
                at,
                attempts,
                message,
                origin,
                setbacks,
            };
            Ok((ended, key, tried))
        })?;
        let with_setbacks = |(ended, key, tried): (Ended, _, Option<_>)| {
            let setbacks = match (tried, ended.at) {
                (Some(tried), _) => {
                    self.setbacks(run, &key, ended.attempts.saturating_sub(1), tried)?
                }
                // It may have been stopped while it waited for another attempt.
                (None, Some(at)) => self.setbacks(run, &key, ended.attempts, at)?,
                (None, None) => Vec::new(),
            };
            Ok(Ended { setbacks, ..ended })
        };
        rows.into_iter().map(with_setbacks).collect()
    }

    pub fn begun(&self, run: i64) -> Result<Vec<Begun>> {
        if self.format == Format::One {
            return Ok(Vec::new());
        }
        let sql = "SELECT scope, node, label, began_at, failed, next_at FROM stored_retries
                   WHERE run = ?1 AND (failed > 0 OR is_running)
                   UNION ALL SELECT scope, node, '', awaited_at, 0, 0 FROM stored_signals
                   WHERE run = ?1 AND awaited_at IS NOT NULL
                   UNION ALL SELECT rtrim(scope, '/'), '', '', counts_from, 0, 0 FROM stored_scopes
                   WHERE run = ?1 AND scope <> '' AND counts_from IS NOT NULL";
        let rows: Vec<_> = self.query(sql, &[&run], |row| row.try_into())?;
        let begun = |(scope, node, label, at, failed, next)| {
            let key: Key = [scope, node, label];
            let setbacks = self.setbacks(run, &key, failed, next)?;
            Ok(Begun { path: Path::parse(&key.concat()), at, setbacks })
        };
        rows.into_iter().map(begun).collect()
    }

    /// The `count` latest failed attempts before the one at `next`, in order.
    fn setbacks(&self, run: i64, key: &Key, count: u32, mut next: Moment) -> Result<Vec<Setback>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let sql = "SELECT attempt, began_at, ended_at, error FROM stored_attempts
                   WHERE run = ? AND scope = ? AND node = ? AND label = ? AND sequel = 'retry'
                   ORDER BY sequence DESC LIMIT ?";
        let mut setbacks: Vec<_> =
            self.query(sql, &[&run, &key[0], &key[1], &key[2], &count], |row| {
                let (attempt, began, at, message) = row.try_into()?;
                Ok(Setback { attempt, at, message, next: mem::replace(&mut next, began) })
            })?;
        setbacks.reverse();
        Ok(setbacks)
    }

    /// The moment from which the run's times count.
    pub fn counts_from(&self, run: i64) -> Result<Moment> {
        Ok(self.run_row(run)?.counts_from)
    }
}
