//! What one transaction has found out or put off, so that the many runs in it share the work.

use std::cell::{Cell, RefCell};

use super::File;
use crate::journal::{Result, RunState};

#[derive(Default)]
pub(super) struct Memo {
    /// By how much the number of runs has changed, for each workflow and state.
    pub count_changes: RefCell<Vec<(String, RunState, i64)>>,
    highest_run: Cell<Option<i64>>,
    highest_sequence: Cell<Option<i64>>,
}

impl File<'_> {
    /// The number of a new run.
    pub(super) fn next_run(&self) -> Result<i64> {
        self.next(&self.memo.highest_run, "SELECT max(run) FROM stored_runs", 0)
    }

    /// A `sequence` that is higher than `used`, and than that of any outcome.
    pub(super) fn next_sequence(&self, used: i64) -> Result<i64> {
        self.next(&self.memo.highest_sequence, "SELECT max(sequence) FROM stored_outcomes", used)
    }

    fn next(&self, highest: &Cell<Option<i64>>, sql: &str, used: i64) -> Result<i64> {
        let next =
            highest.get().map_or_else(|| self.number(sql, &[]), Ok)?.max(used).saturating_add(1);
        highest.set(Some(next));
        Ok(next)
    }
}
