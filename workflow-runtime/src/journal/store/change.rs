//! The rows that each [`Change`] to a run's history writes.

use rusqlite::Row;

use super::columns::{Cells, digests, mark_cells, names, ron};
use super::edit::{Edit, Key, key};
use super::read;
use super::tables::{COLLECTIONS, CURSORS, GENERATIONS, MARKS, OUTCOMES, RETRIES, ROSTERS, SCOPES};
use crate::backend::{Change, Settled};
use crate::journal::Result;
use crate::model::{Generation, Mark, Moment, Path, Retrying, Segment};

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
            Change::Retried { scope, of, retrying, message } => {
                let nested = scope.join(of.clone()).scope_text();
                self.forget_scopes(&nested)?;
                if retrying.failed > 0 {
                    // The next attempt asks again. A value that no attempt waited for is kept for it.
                    self.forget_signals(&nested, "awaited_at IS NOT NULL")?;
                }
                self.put_retrying(&key(scope, of), retrying, message.as_deref())
            }
            Change::Began { scope, of, at } => {
                let key = key(scope, of);
                let (retrying, message) =
                    self.retrying(&key)?.unwrap_or((Retrying::first_at(*at), None));
                let retrying = Retrying { is_running: true, last_error: None, ..retrying };
                self.put_retrying(&key, &retrying, message.as_deref())
            }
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
                self.forget_scopes(&scope.join(of.clone()).scope_text())?;
                previous.iter().try_for_each(|previous| self.forget_outcome(scope, previous))
            }
            Change::Settled { scope, of, index, settled } => {
                self.settle(scope, of, *index, settled, now)
            }
        }
    }

    fn settle(
        &mut self,
        scope: &Path,
        of: &Segment,
        index: Option<usize>,
        settled: &Settled,
        now: Moment,
    ) -> Result<()> {
        let Settled { outcome, value, own_error, message, began, attempts } = settled;
        if outcome.is_own() {
            self.row.note_progress();
        }
        let key = key(scope, of);
        // An earlier call may have made the first attempt, or have begun the wait.
        let retrying = if self.has_retries()? { self.retrying(&key)? } else { None };
        let retrying = retrying.map(|(it, _)| it).filter(|it| *attempts > 0 || it.failed > 0);
        let began = retrying.map(|it| it.began).or(*began);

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
                attempts,
            ],
        )
    }

    /// With the message of the last failed attempt.
    fn retrying(&self, [scope, node, label]: &Key) -> Result<Option<(Retrying, Option<String>)>> {
        let (condition, run) = (format!("run = ? AND {}", RETRIES.key), self.row.number);
        let read = |row: &Row<'_>| Ok((read::retrying(row)?, row.get(7)?));
        Ok(self.file.rows(RETRIES, &condition, &[&run, scope, node, label], read)?.pop())
    }

    fn put_retrying(
        &mut self,
        key: &Key,
        retrying: &Retrying,
        message: Option<&str>,
    ) -> Result<()> {
        let ([scope, node, label], Retrying { failed, began, next, is_running, last_error }) =
            (key, retrying);
        let (value, own) = last_error.as_ref().map(|it| (&it.converted, &it.own)).unzip();
        let (encoding, error) = value.map(|it| (it.encoding, &it.text)).unzip();
        self.put_retry(&[
            scope, node, label, failed, began, next, is_running, &message, &encoding, &own, &error,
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
