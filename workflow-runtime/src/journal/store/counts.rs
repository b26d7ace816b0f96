//! How many runs each workflow has in each state.

use super::File;
use super::columns::Word;
use super::format::Format;
use crate::journal::{Result, RunCount, RunState};

impl File<'_> {
    /// By workflow.
    pub fn counts(&self) -> Result<Vec<RunCount>> {
        let sql = match self.format {
            Format::One => "SELECT workflow, state, count(*) FROM runs GROUP BY workflow, state",
            Format::Two => "SELECT workflow, state, runs FROM stored_counts WHERE runs > 0",
        };
        self.query(sql, &[], |row| {
            let (workflow, Word(state), runs): (_, _, i64) = row.try_into()?;
            Ok(RunCount { workflow, state, runs: runs.unsigned_abs() })
        })
    }

    pub(super) fn count(&self, workflow: &str, state: RunState, change: i64) {
        let mut changes = self.memo.count_changes.borrow_mut();
        match changes.iter_mut().find(|it| (&*it.0, it.1) == (workflow, state)) {
            Some((.., sum)) => *sum += change,
            None => changes.push((workflow.to_owned(), state, change)),
        }
    }

    /// Takes a run that is about to be deleted out of its count. Its row may be damaged.
    pub(super) fn uncount(&self, run: i64) -> Result<()> {
        // An upgrade in this transaction has yet to write the count.
        self.write_counts()?;
        let sql = "UPDATE stored_counts SET runs = runs - 1
                   WHERE (workflow, state) = (SELECT workflow, state FROM stored_runs WHERE run = ?)";
        self.execute(sql, &[&run]).map(drop)
    }

    /// Writes what this transaction has counted.
    pub(super) fn write_counts(&self) -> Result<()> {
        let sql = "INSERT INTO stored_counts VALUES (?, ?, ?)
                   ON CONFLICT DO UPDATE SET runs = runs + excluded.runs";
        for (workflow, state, change) in self.memo.count_changes.take() {
            if change != 0 {
                self.execute(sql, &[&workflow, &state, &change])?;
            }
        }
        Ok(())
    }
}
