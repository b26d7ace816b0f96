//! What reaches a run from outside: the values that it has to take, and requests to stop.

use super::run_row::RunRow;
use super::signals::Taken;
use super::{File, StoredRun};
use crate::journal::Result;
use crate::journal::held::HeldFor;
use crate::model::{DurableErrorKind, durable_error};
use crate::remote::StopRequest;

/// All that a call has to know of it, as of one commit.
pub(in crate::journal) struct Mail {
    /// Rises with each value and each request.
    pub count: i64,
    pub taken: Taken,
    pub stop: Option<StopRequest>,
}

impl File<'_> {
    pub fn mail(&self, run: i64) -> Result<Mail> {
        self.mail_of(&self.run_row(run)?)
    }

    pub(super) fn mail_of(&self, row: &RunRow) -> Result<Mail> {
        Ok(Mail { count: row.mail, taken: self.taken(row.number)?, stop: row.stop_request })
    }

    /// What an unfinished run has been asked from outside.
    pub fn stop_request(&self, run: i64) -> Result<Option<StopRequest>> {
        Ok(self.run_row(run)?.stop_request)
    }

    /// Asks a run to stop, unless it has ended. A cancellation releases one that is held for crashes.
    pub fn request_stop(&self, run: &StoredRun, stop: StopRequest) -> Result<()> {
        if run.ending.is_some() {
            return Ok(());
        }
        let mut row = self.run_row(run.number)?;
        self.settle(&mut row)?;
        let has_crashed = row.held.as_ref().is_some_and(|held| held.cause == HeldFor::Crashes);
        if has_crashed && stop == StopRequest::Cancel {
            self.check_no_step_is_interrupted(&row)?;
            row.release();
        } else if row.stop_request >= Some(stop) {
            return Ok(());
        }
        row.stop_request = Some(stop);
        row.note_mail();
        self.update_run(&row)
    }

    fn check_no_step_is_interrupted(&self, row: &RunRow) -> Result<()> {
        let sql = "SELECT scope || node || label FROM stored_retries WHERE run = ? AND is_running";
        let mut steps: Vec<String> = self.query(sql, &[&row.number], |row| row.get(0))?;
        let Some(step) = steps.pop() else { return Ok(()) };
        let message = format!(
            "run {:?} cannot be cancelled: it crashed in `{step}`, which may have landed; mend the \
             cause, and release the run with `rerun_failed`",
            row.id
        );
        Err(durable_error(DurableErrorKind::Refused, message))
    }
}
