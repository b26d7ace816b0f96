//! What a run has recorded of its progress, for a caller that follows it from elsewhere.

use super::File;
use super::columns::Word;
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
}

/// A step, a signal, a nested run or a node with failed attempts, which may have ended since.
pub(in crate::journal) struct Begun {
    pub path: Path,
    pub at: Moment,
    /// How many attempts have failed, the message of the last, and when the next is due.
    pub failed: u32,
    pub message: Option<String>,
    pub next: Moment,
}

impl File<'_> {
    /// The outcomes that have come since the one at `sequence`, in order.
    pub fn ended_since(&self, run: i64, sequence: i64) -> Result<Vec<Ended>> {
        let sql = format!(
            "SELECT sequence, scope || node || label, item, outcome, began_at, ended_at, attempts, message,
                    iif(outcome IN ('succeeded', 'failed'), '', value)
             FROM {} WHERE run = ? AND sequence > ? ORDER BY sequence",
            self.source(OUTCOMES).unwrap_or_default()
        );
        self.query(&sql, &[&run, &sequence], |row| {
            let (sequence, path, index, Word(outcome), began, at, attempts, message, origin) =
                row.try_into()?;
            let (path, index): (String, i64) = (path, index);
            let (path, index) = (Path::parse(&path), index.try_into().ok());
            Ok(Ended { sequence, path, index, outcome, began, at, attempts, message, origin })
        })
    }

    pub fn begun(&self, run: i64) -> Result<Vec<Begun>> {
        if self.format == Format::One {
            return Ok(Vec::new());
        }
        let sql =
            "SELECT scope || node || label, began_at, failed, message, next_at FROM stored_retries
                   WHERE run = ?1 AND (failed > 0 OR is_running)
                   UNION ALL SELECT scope || node, awaited_at, 0, NULL, 0 FROM stored_signals
                   WHERE run = ?1 AND awaited_at IS NOT NULL
                   UNION ALL SELECT rtrim(scope, '/'), counts_from, 0, NULL, 0 FROM stored_scopes
                   WHERE run = ?1 AND scope <> '' AND counts_from IS NOT NULL";
        self.query(sql, &[&run], |row| {
            let (path, at, failed, message, next): (String, _, _, _, _) = row.try_into()?;
            Ok(Begun { path: Path::parse(&path), at, failed, message, next })
        })
    }

    /// The moment from which the run's times count.
    pub fn counts_from(&self, run: i64) -> Result<Moment> {
        Ok(self.run_row(run)?.counts_from)
    }
}
