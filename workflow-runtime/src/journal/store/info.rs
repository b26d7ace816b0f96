//! The queries that list runs.

use std::collections::BTreeMap;
use std::ops::ControlFlow::{Break, Continue};

use rusqlite::Row;

use super::File;
use super::columns::{Cell, Word, moment, system_time};
use super::edit::Key;
use super::format::Format;
use super::run_row::{NOW, RunRow};
use super::tables::{OUTCOMES, RUNS};
use crate::journal::{Result, RunCursor, RunFilter, RunInfo, RunPage, RunState, clock};
use crate::model::{Moment, Outcome, Status};
use crate::plan::Plan;

impl File<'_> {
    pub fn runs(&self) -> Result<Vec<RunInfo>> {
        self.run_rows("TRUE ORDER BY run", &[])?.into_iter().map(|row| self.info_of(row)).collect()
    }

    pub fn find_info(&self, id: &str) -> Result<Option<RunInfo>> {
        self.find_run_row(id)?.map(|row| self.info_of(row)).transpose()
    }

    pub fn info(&self, run: i64) -> Result<RunInfo> {
        self.info_of(self.run_row(run)?)
    }

    /// The ids of the unfinished runs of a workflow and version, from the oldest.
    pub fn unfinished(&self, plan: &Plan) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT id FROM {} WHERE workflow = ? AND state = 'unfinished' AND version = ? ORDER BY started_at, run",
            self.source(RUNS).unwrap_or_default()
        );
        self.query(&sql, &[&plan.stored_name, &plan.version], |row| row.get(0))
    }

    pub fn find(&self, filter: &RunFilter) -> Result<RunPage> {
        let found = self.find_cursors(filter)?;
        let next = found.get(filter.limit).map(|_| found[filter.limit - 1]);
        let runs = found.iter().take(filter.limit).map(|cursor| self.info(cursor.run));
        Ok(RunPage { runs: runs.collect::<Result<_>>()?, next })
    }

    /// The runs of a page, from the newest, and then at least one more unless it is the last.
    ///
    /// Each state is one range of an index, so a page costs the same however many runs there are.
    pub fn find_cursors(&self, filter: &RunFilter) -> Result<Vec<RunCursor>> {
        use RunState::{Cancelled, Failed, Succeeded, Unfinished};

        let since = filter.since.map_or(Moment(i64::MIN), moment);
        let before =
            filter.before.map(|time| RunCursor { started_at: moment(time).0, run: i64::MIN });
        let last = RunCursor { started_at: i64::MAX, run: i64::MAX };
        let end = before.into_iter().chain(filter.after).min().unwrap_or(last);
        let limit = i64::try_from(filter.limit).unwrap_or(i64::MAX).saturating_add(1);
        let sql = format!(
            "SELECT started_at, run FROM {}
             WHERE state = ? AND started_at >= ? AND (started_at, run) < (?, ?) AND {}
             ORDER BY started_at DESC, run DESC LIMIT ?",
            self.source(RUNS).unwrap_or_default(),
            if filter.workflow.is_some() { "workflow = ?" } else { "? IS NULL" }
        );
        let mut found = Vec::new();
        for state in [Unfinished, Succeeded, Failed, Cancelled] {
            if filter.state.is_none_or(|wanted| wanted == state) {
                let cells: [&dyn Cell; 6] =
                    [&state, &since, &end.started_at, &end.run, &filter.workflow, &limit];
                found.append(&mut self.query(&sql, &cells, |row| {
                    Ok(RunCursor { started_at: row.get(0)?, run: row.get(1)? })
                })?);
            }
        }
        found.sort_unstable_by(|a, b| b.cmp(a));
        Ok(found)
    }

    fn info_of(&self, mut row: RunRow) -> Result<RunInfo> {
        self.settle(&mut row)?;
        let may_wait = row.state == RunState::Unfinished && self.format != Format::One;
        let (waiting_for, wakes_at) = if may_wait { self.waits(&row)? } else { Default::default() };
        Ok(RunInfo {
            statuses: self.statuses(row.number)?,
            id: row.id,
            workflow: row.workflow,
            version: row.version,
            state: row.state,
            started_at: system_time(row.started_at),
            ended_at: row.ended_at.map(system_time),
            is_running: row.call.is_some(),
            crashes: row.crashes,
            last_panic: row.panic,
            // Until its call has let go, the run could not be released.
            held: row.held.filter(|_| row.call.is_none()).map(|held| held.reason),
            waiting_for,
            wakes_at: wakes_at.map(system_time),
        })
    }

    fn statuses(&self, run: i64) -> Result<BTreeMap<String, Status>> {
        let mut statuses = BTreeMap::new();
        // Checksums would need every value.
        self.visit_nodes(run, "outcome", |path, row| {
            statuses.insert(path, row.get::<_, Word<Outcome>>(0)?.0.status());
            Ok(())
        })?;
        Ok(statuses)
    }

    /// Visits the path and the `columns` of each outcome that is not of an item or a round, nor
    /// nested in one. Those can be countless, so the index is searched anew past the first of them.
    pub(super) fn visit_nodes(
        &self,
        run: i64,
        columns: &str,
        mut visit: impl FnMut(String, &Row<'_>) -> rusqlite::Result<()>,
    ) -> Result<()> {
        let sql = format!(
            "SELECT {columns}, scope, node, label FROM {}
             WHERE run = ? AND (scope, node, label) > (?, ?, ?) ORDER BY scope, node, label",
            self.source(OUTCOMES).unwrap_or_default()
        );
        let mut visit = |row: &Row<'_>| {
            let text = |from_end| row.get::<_, String>(row.as_ref().column_count() - from_end);
            let (scope, node, label) = (text(3)?, text(2)?, text(1)?);
            Ok(match scope.find(['[', '@']) {
                Some(at) => Break([format!("{}{}", &scope[..=at], char::MAX), node, label]),
                None if !label.is_empty() => Break([scope, node, char::MAX.into()]),
                None => Continue(visit(scope + &node, row)?),
            })
        };
        let mut from = Key::default();
        loop {
            match self.visit(&sql, &[&run, &from[0], &from[1], &from[2]], &mut visit)? {
                // Only a damaged index leads back.
                Some(next) if next > from => from = next,
                _ => return Ok(()),
            }
        }
    }

    /// The signals that an unfinished run waits for, and the end of the first of its waits.
    pub(super) fn waits(&self, row: &RunRow) -> Result<(Vec<String>, Option<Moment>)> {
        let unsettled = "NOT EXISTS (SELECT * FROM stored_outcomes AS it
            WHERE (it.run, it.scope, it.node, it.label) = (wait.run, wait.scope, wait.node, ''))";
        let sql = format!(
            "SELECT scope || node, until FROM stored_signals AS wait
             WHERE run = ? AND state = 'open' AND awaited_at IS NOT NULL AND sent_at IS NULL AND {unsettled}
             ORDER BY scope, node"
        );
        let (signals, limits): (Vec<String>, Vec<Option<Moment>>) =
            self.query(&sql, &[&row.number], |row| <(String, Option<Moment>)>::try_from(row))?;
        if row.due_at != Some(NOW) {
            // The worker that evicted the run knew of its deadlines too.
            return Ok((signals, row.due_at));
        }
        // A run in memory is past every moment that has come, and so is a node that has nested a run.
        let passed = if row.call.is_some() { clock::now() } else { NOW };
        let sql = format!(
            r"SELECT min(next_at) FROM (SELECT *, scope || node || label AS path FROM stored_retries) AS wait
              WHERE run = ? AND NOT is_running AND next_at > ? AND {unsettled}
              AND NOT EXISTS (SELECT * FROM stored_scopes AS it WHERE it.run = wait.run AND (
                  it.scope = path || '/'
                  OR it.scope BETWEEN path || '[' AND path || '\'
                  OR it.scope BETWEEN path || '@' AND path || 'A'))"
        );
        let pauses: Vec<Option<Moment>> =
            self.query(&sql, &[&row.number, &passed], |row| row.get(0))?;
        Ok((signals, limits.into_iter().chain(pauses).flatten().min()))
    }
}
