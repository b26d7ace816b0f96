//! The rows that each [`Change`] to a run's history writes.

use super::attempts::AttemptRow;
use super::columns::{Cells, digests, mark_cells, names, ron};
use super::edit::{Edit, Key, key};
use super::effort::{Effort, has_begun};
use super::read;
use super::tables::{COLLECTIONS, CURSORS, GENERATIONS, MARKS, OUTCOMES, RETRIES, ROSTERS, SCOPES};
use crate::backend::{Change, FailedAttempt, Settled};
use crate::journal::{Result, Sequel};
use crate::model::{Generation, Mark, Moment, Outcome, Path, Retrying, Segment};

impl Edit<'_> {
    pub(super) fn change(&mut self, change: &Change, now: Moment) -> Result<()> {
        match change {
            Change::Entered { scope, at } => self.put_scope(scope, Some(*at), None),
            Change::Stopped { scope, stop } => {
                let counts_from = self.scope_counts_from(scope)?.flatten();
                self.put_scope(scope, counts_from, Some(ron(stop)?))
            }
            Change::Listed { scope, node, collection, roster } => {
                if let Some((path, roster)) = roster {
                    self.put(ROSTERS, &[&path.to_string(), &digests(roster)])?;
                }
                let (count, names) = (collection.count as i64, names(&collection.names));
                let digest = digests(collection.digest.as_slice());
                self.put(COLLECTIONS, &[&scope.scope_text(), node, &count, &digest, &names])
            }
            Change::Retried { scope, of, retrying, attempt } => {
                self.retry(scope, of, retrying, attempt.as_ref(), now)
            }
            Change::Began { scope, of, at } => self.begin_step(key(scope, of), *at),
            Change::Advanced { scope, source, cursor } => {
                self.row.note_progress();
                self.put(CURSORS, &[&scope.scope_text(), source, &cursor.encoding, &cursor.text])
            }
            Change::Marked { scope, of, mark } => self.put_mark(scope, of, *mark),
            Change::Keyed { path, generation: Generation { number, is_spent, stands } } => {
                self.put(GENERATIONS, &[&path.to_string(), number, is_spent, stands])
            }
            Change::Awaited { scope, signal, until } => {
                self.await_signal(scope, *signal, (now, *until))
            }
            Change::Closed { scope, signal } => self.close_signal(scope, *signal, false),
            Change::Consumed { scope, signal } => self.close_signal(scope, *signal, true),
            Change::Repeated { scope, of, previous } => {
                self.forget_scopes(&scope.join(of.clone()).scope_text(), Sequel::NextRound)?;
                previous.iter().try_for_each(|it| self.forget_outcome(scope, it, Sequel::NextRound))
            }
            Change::Settled { scope, of, index, settled } => {
                self.settle(scope, of, *index, settled, now)
            }
        }
    }

    fn retry(
        &mut self,
        scope: &Path,
        of: &Segment,
        retrying: &Retrying,
        attempt: Option<&FailedAttempt>,
        now: Moment,
    ) -> Result<()> {
        let (key, nested) = (key(scope, of), scope.join(of.clone()).scope_text());
        self.forget_scopes(&nested, Sequel::OuterRetry)?;
        let Some(FailedAttempt { began, description }) = attempt else {
            return self.put_retrying(&key, retrying);
        };
        // The next attempt asks again. A value that no attempt waited for is kept for it.
        self.forget_signals(&nested, "awaited_at IS NOT NULL")?;
        self.put_retrying(&key, retrying)?;
        let attempt = AttemptRow::new(key, retrying.failed, self.true_start(*began)?);
        self.archive_attempt(
            attempt.ended(Outcome::Failed, now, description.clone()),
            Sequel::Retry,
        )
    }

    fn begin_step(&mut self, key: Key, at: Moment) -> Result<()> {
        let before = self.retrying(&key)?.filter(has_begun).unwrap_or(Retrying::first_at(at));
        if before.is_running {
            let interrupted =
                AttemptRow::new(key.clone(), before.failed.saturating_add(1), before.next);
            self.archive_attempt(interrupted, Sequel::Resume)?;
        }
        let retrying = Retrying { next: at, is_running: true, last_error: None, ..before };
        self.put_retrying(&key, &retrying)
    }

    fn settle(
        &mut self,
        scope: &Path,
        of: &Segment,
        index: Option<usize>,
        settled: &Settled,
        now: Moment,
    ) -> Result<()> {
        let Settled { outcome, value, own_error, message, .. } = settled;
        if outcome.is_own() {
            self.row.note_progress();
        }
        let key = key(scope, of);
        let Effort { began, tried, attempts } = self.effort(scope, &key, settled)?;
        if let (Some(began), true) = (began, of.item.is_some()) {
            self.rank(&key, (of.item.as_ref(), index), now.0.saturating_sub(began.0))?;
        }
        self.archive_last_round((scope, of, index), settled, now)?;

        let [scope, node, label] = &key;
        self.delete_retry(&[scope, node, label])?;
        let (sequence, item) = (self.next_sequence()?, index.map_or(-1, |it| it as i64));
        // The row replaces at most a status that followed from a graph that has changed since.
        self.put(
            OUTCOMES,
            &[
                scope,
                node,
                label,
                &sequence,
                &item,
                outcome,
                &value.encoding,
                message,
                own_error,
                &value.text,
                &began,
                &now,
                &attempts,
                &tried,
            ],
        )
    }

    pub(super) fn retrying(&self, [scope, node, label]: &Key) -> Result<Option<Retrying>> {
        let (condition, run) = (format!("run = ? AND {}", RETRIES.key), self.row.number);
        Ok(self.file.rows(RETRIES, &condition, &[&run, scope, node, label], read::retrying)?.pop())
    }

    fn put_retrying(&mut self, key: &Key, retrying: &Retrying) -> Result<()> {
        let ([scope, node, label], Retrying { failed, began, next, is_running, last_error }) =
            (key, retrying);
        let (value, own) = last_error.as_ref().map(|it| (&it.converted, &it.own)).unzip();
        let (encoding, error) = value.map(|it| (it.encoding, &it.text)).unzip();
        self.put_retry(&[
            scope, node, label, failed, began, next, is_running, &encoding, &own, &error,
        ])
    }

    pub(super) fn put_mark(&mut self, scope: &Path, of: &Segment, mark: Mark) -> Result<()> {
        let ([scope, node, label], (mark, number)) = (&key(scope, of), mark_cells(mark));
        self.put(MARKS, &[scope, node, label, &mark, &number])
    }

    /// `None` if the scope has no row.
    pub(super) fn scope_counts_from(&self, scope: &Path) -> Result<Option<Option<Moment>>> {
        let key: Cells<'_> = &[&self.row.number, &scope.scope_text()];
        Ok(self.file.rows(SCOPES, "run = ? AND scope = ?", key, |row| row.get(1))?.pop())
    }

    pub(super) fn put_scope(
        &mut self,
        scope: &Path,
        from: Option<Moment>,
        stop: Option<String>,
    ) -> Result<()> {
        self.put(SCOPES, &[&scope.scope_text(), &from, &stop])
    }
}
