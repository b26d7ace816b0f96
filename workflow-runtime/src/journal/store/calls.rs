//! The archive's calls and reruns.

use rusqlite::Row;

use super::File;
use super::columns::{Word, system_time};
use super::edit::Edit;
use super::run_row::RunRow;
use super::tables::{CALLS, RERUNS};
use crate::journal::{CallEnd, CallRecord, RerunRecord, Result};
use crate::model::Moment;
use crate::text;

/// How many characters of a message or an error the archive keeps.
const LONGEST_MESSAGE: usize = 10_000;

/// A call as its run's row tells it.
#[derive(Clone, Copy)]
pub(super) struct CallSpan {
    /// 0 if the run has had no call in this format.
    pub number: u32,
    pub began: Moment,
    /// When it last wrote anything.
    pub active: Moment,
}

impl CallSpan {
    pub const NONE: Self = Self { number: 0, began: Moment(0), active: Moment(0) };

    fn record(self, ending: Option<CallEnd>) -> CallRecord {
        let (began_at, ended_at) = (system_time(self.began), system_time(self.active));
        CallRecord { number: self.number, began_at, ended_at, ending, message: None }
    }
}

pub(super) fn abridged(message: &str) -> String {
    text::abridged(message, LONGEST_MESSAGE)
}

impl File<'_> {
    /// Keeps how a call ended, unless that is kept already. So a call that tells its own end is not
    /// taken for a dropped one when it leaves the run.
    pub(super) fn archive_call(
        &self,
        run: i64,
        (call, ending): (CallSpan, CallEnd),
        message: Option<&str>,
    ) -> Result<()> {
        let (CallSpan { number, began, active }, message) = (call, message.map(abridged));
        if number > 0 {
            self.insert(CALLS, run, &[&number, &began, &active, &ending, &message])?;
        }
        Ok(())
    }

    /// The `most` latest calls of a run, from the oldest.
    pub fn calls(&self, run: i64, most: usize) -> Result<Vec<CallRecord>> {
        let mut row = self.run_row(run)?;
        self.settle(&mut row)?;
        let RunRow { latest_call: latest, lost_call, state, .. } = row;
        let skipped = latest.number.saturating_sub(most.try_into().unwrap_or(u32::MAX));
        let condition = "run = ? AND number > ? ORDER BY number";
        let mut calls = self.rows(CALLS, condition, &[&run, &skipped], read_call)?;
        if latest.number > calls.last().map_or(skipped, |call| call.number) {
            calls.push(latest.record(CallEnd::of_run(state).or(lost_call.map(|(_, end)| end))));
        }
        Ok(calls)
    }

    /// From the oldest.
    pub fn reruns(&self, run: i64) -> Result<Vec<RerunRecord>> {
        self.rows(RERUNS, "run = ? ORDER BY sequence", &[&run], |row| {
            let (at, after_call, from) = (system_time(row.get(1)?), row.get(2)?, row.get(3)?);
            Ok(RerunRecord { at, after_call, from })
        })
    }
}

impl Edit<'_> {
    /// The running call tells its own end.
    pub(super) fn end_call(&self, ending: CallEnd, message: Option<&str>) -> Result<()> {
        self.file.archive_call(self.row.number, (self.row.latest_call, ending), message)
    }

    /// Keeps a rerun, and the call that ended the run, which the row will no longer tell.
    pub(super) fn archive_rerun(&mut self, from: Option<&str>, at: Moment) -> Result<()> {
        CallEnd::of_run(self.row.state).into_iter().try_for_each(|it| self.end_call(it, None))?;
        let (sequence, call) = (self.next_sequence()?, self.row.latest_call.number);
        self.file.insert(RERUNS, self.row.number, &[&sequence, &at, &call, &from]).map(drop)
    }
}

fn read_call(row: &Row<'_>) -> rusqlite::Result<CallRecord> {
    let (number, began, active, Word(ending), message) = row.try_into()?;
    Ok(CallRecord { message, ..CallSpan { number, began, active }.record(Some(ending)) })
}
