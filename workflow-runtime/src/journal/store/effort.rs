//! When the work on an outcome began, and how many attempts it took.
//!
//! A call knows only of its own share. What earlier calls did is in the rows that they left.

use super::columns::Cells;
use super::edit::{Edit, Key};
use crate::backend::Settled;
use crate::journal::Result;
use crate::model::{Moment, Outcome, Path, Retrying};

pub(super) struct Effort {
    /// The start of the first attempt, item or round, or of the wait for a signal.
    pub began: Option<Moment>,
    /// The start of the attempt that ends with the outcome, if one does.
    pub tried: Option<Moment>,
    pub attempts: u32,
}

/// Whether the row tells of an attempt, and not just of the wait before the first.
pub(super) fn has_begun(retrying: &Retrying) -> bool {
    retrying.failed > 0 || retrying.is_running
}

impl Edit<'_> {
    pub(super) fn effort(&mut self, scope: &Path, key: &Key, settled: &Settled) -> Result<Effort> {
        let Settled { outcome, mut began, attempts, tried, makes_no_attempts, .. } = *settled;
        let is_cut_short = matches!(outcome, Outcome::Cancelled | Outcome::Withdrawn);
        let may_be_older = began.is_some() && self.row.latest_call.number > 1;
        if makes_no_attempts && (may_be_older || is_cut_short) {
            began = began.into_iter().chain(self.first_start_within(scope, key)?).min();
        }
        let retrying = if self.has_retries()? { self.retrying(key)? } else { None };
        let failed = retrying.as_ref().map_or(0, |it| it.failed);
        match retrying {
            Some(earlier) if has_begun(&earlier) => began = Some(earlier.began),
            // The wait is no part of it, and the process may have been down when that ended.
            Some(wait) if attempts > 0 || began > Some(wait.next) => {
                began = began.max(Some(wait.next));
            }
            _ => {}
        }
        // The first attempt of an item begins with the item, and is not noted apart from it.
        let tried = tried.or(settled.began.filter(|_| attempts == 1 && failed == 0));
        let tried = tried.filter(|_| !makes_no_attempts);
        let [began, tried] = [began, tried].map(|it| it.map(|it| self.true_start(it)).transpose());
        Ok(Effort { began: began?, tried: tried?, attempts: attempts.max(failed) })
    }

    /// A nested run that a rerun has reopened counts from the rerun, but nothing ran until a call came.
    pub(super) fn true_start(&self, start: Moment) -> Result<Moment> {
        let latest = self.row.latest_call.began;
        if start != self.row.counts_from || start >= latest {
            return Ok(start);
        }
        let sql = "SELECT began_at FROM stored_calls WHERE run = ? AND began_at >= ? ORDER BY number LIMIT 1";
        let mut first: Vec<_> =
            self.file.query(sql, &[&self.row.number, &start], |row| row.get(0))?;
        Ok(first.pop().unwrap_or(latest))
    }

    /// The start of the first item or round of a node or an item, or of a signal's wait, since the
    /// run in `scope` began or was last rerun.
    fn first_start_within(&self, scope: &Path, key: &Key) -> Result<Option<Moment>> {
        let nested = if scope.is_empty() { None } else { self.scope_counts_from(scope)?.flatten() };
        let (since, [scope, node, label]) = (nested.unwrap_or(self.row.counts_from), key);
        let parts =
            "run = ?1 AND scope = ?2 AND node = ?3 AND label > ?4 AND label < ?4 || char(1114111)";
        let sql = format!(
            "SELECT min(began_at) FROM (
                 SELECT began_at FROM stored_outcomes WHERE {parts}
                 UNION ALL SELECT began_at FROM stored_attempts
                 WHERE {parts} AND sequel NOT IN ('rerun', 'outer retry')
                 UNION ALL SELECT awaited_at FROM stored_signals WHERE run = ?1 AND scope = ?2 AND node = ?3
             ) WHERE began_at >= ?5"
        );
        let cells: Cells<'_> = &[&self.row.number, scope, node, label, &since];
        let mut first: Vec<Option<Moment>> = self.file.query(&sql, cells, |row| row.get(0))?;
        Ok(first.pop().flatten())
    }
}
