//! Deleting part of a run: for a rerun, or for the next attempt or round.

use super::File;
use super::edit::{Edit, key};
use super::run_row::RunRow;
use super::tables::{COLLECTIONS, CURSORS, MARKS, OUTCOMES, RETRIES, SCOPES, SIGNALS};
use crate::journal::{Result, RunState, Sequel};
use crate::model::{Mark, Moment, Path, Segment};
use crate::rules::rerun::Forget;

impl File<'_> {
    /// Deletes some of a run's records, and makes the run unfinished again, as of `now`. A request to
    /// stop stays, unless the run `has_stopped` for it. `from` is what `rerun_from` was given.
    pub fn reopen(
        &self,
        run: i64,
        forgotten: &[Forget],
        has_stopped: bool,
        from: Option<&str>,
        now: Moment,
    ) -> Result<()> {
        let mut edit = Edit::new(self, self.run_row(run)?);
        self.settle(&mut edit.row)?;
        edit.archive_rerun(from, now)?;
        edit.row.release();
        edit.row.stop_request.take_if(|_| has_stopped);
        forgotten.iter().try_for_each(|forget| edit.forget(forget, now))?;
        let (state, counts_from) = (RunState::Unfinished, now);
        self.update_run(&RunRow { state, counts_from, ending: None, ended_at: None, ..edit.row })
    }
}

impl Edit<'_> {
    fn forget(&mut self, forget: &Forget, now: Moment) -> Result<()> {
        match forget {
            Forget::Stop(scope) => match self.scope_counts_from(scope)? {
                Some(_) => self.put_scope(scope, Some(now), None),
                None => Ok(()),
            },
            Forget::NestedRun(scope) => self.forget_runs(&scope.scope_text()),
            Forget::Outcome(path) => {
                let Some((scope, of)) = path.split_scope() else { return Ok(()) };
                let [scope_text, node, label] = &key(&scope, of);
                // What a nested run has committed still stands, and the items keep their limit.
                let ended =
                    "scope = ? AND node = ? AND label = ? AND mark IN ('failed undo', 'mending')";
                self.delete(MARKS, ended, &[scope_text, node, label])?;
                self.forget_outcome(&scope, of, Sequel::Rerun)?;
                self.delete(SIGNALS, SIGNALS.key, &[scope_text, node])
            }
            Forget::Node(path) => {
                let Some((scope, of)) = path.split_scope() else { return Ok(()) };
                let [scope, node, _] = &key(&scope, of);
                self.archive_outcomes("scope = ? AND node = ?", &[scope, node], Sequel::Rerun)?;
                for table in [OUTCOMES, RETRIES, COLLECTIONS, MARKS, SIGNALS, CURSORS] {
                    self.delete(table, "scope = ? AND node = ?", &[scope, node])?;
                }
                ['/', '[', '@'].iter().try_for_each(|it| self.forget_runs(&format!("{path}{it}")))
            }
            Forget::EndOfNestedRun(path) => {
                let Some((scope, of)) = path.split_scope() else { return Ok(()) };
                self.put_mark(&scope, of, Mark::Mending)
            }
        }
    }

    pub(super) fn forget_outcome(
        &mut self,
        scope: &Path,
        of: &Segment,
        sequel: Sequel,
    ) -> Result<()> {
        let [scope, node, label] = &key(scope, of);
        self.archive_outcomes(OUTCOMES.key, &[scope, node, label], sequel)?;
        self.delete(OUTCOMES, OUTCOMES.key, &[scope, node, label])?;
        self.delete_retry(&[scope, node, label])
    }

    /// Forgets all of every scope that begins with `prefix`.
    fn forget_runs(&mut self, prefix: &str) -> Result<()> {
        self.forget_scopes(prefix, Sequel::Rerun)?;
        self.forget_signals(prefix, "TRUE")
    }

    /// Forgets every scope that begins with `prefix`, but for its signals. A sender may have to be
    /// told that a value came long ago.
    pub(super) fn forget_scopes(&mut self, prefix: &str, sequel: Sequel) -> Result<()> {
        let last = format!("{prefix}{}", char::MAX);
        self.archive_outcomes("scope BETWEEN ? AND ?", &[&prefix, &last], sequel)?;
        [OUTCOMES, RETRIES, COLLECTIONS, MARKS, CURSORS, SCOPES]
            .into_iter()
            .try_for_each(|table| self.delete(table, "scope BETWEEN ? AND ?", &[&prefix, &last]))
    }

    /// Forgets the signals that meet `condition` in every scope that begins with `prefix`.
    pub(super) fn forget_signals(&mut self, prefix: &str, condition: &str) -> Result<()> {
        let last = format!("{prefix}{}", char::MAX);
        self.delete(SIGNALS, &format!("scope BETWEEN ? AND ? AND {condition}"), &[&prefix, &last])
    }
}
