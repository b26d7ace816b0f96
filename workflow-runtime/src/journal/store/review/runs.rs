//! Which runs there are, how each stands, and whether one has changed.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::ControlFlow::{self, Break};
use std::time::SystemTime;

use crate::journal::review::{Condition, Summary};
use crate::journal::store::File;
use crate::journal::store::columns::{Word, parse_ron, system_time};
use crate::journal::store::format::Format;
use crate::journal::store::owner::{Call, Fate};
use crate::journal::store::tables::{RECORDS, RUNS};
use crate::journal::{Result, RunState};
use crate::model::{Path, RecordedEnding, StopCause};

use super::Key;

impl File<'_> {
    pub fn keeps_times(&self) -> bool {
        self.format != Format::One
    }

    /// `NotFound` if there is no such run.
    pub fn number_of(&self, id: &str) -> Result<i64> {
        Ok(self.find_run_row(id)?.ok_or_else(|| self.no_such_run(id))?.number)
    }

    pub fn id_of(&self, run: i64) -> Result<Option<String>> {
        let sql = format!("SELECT id FROM {} WHERE run = ?", self.source(RUNS).unwrap_or_default());
        Ok(self.query::<_, Vec<_>>(&sql, &[&run], |row| row.get(0))?.pop())
    }

    pub fn summary(&self, run: i64) -> Result<Summary> {
        let mut row = self.run_row(run)?;
        self.settle(&mut row)?;
        let may_wait = row.state == RunState::Unfinished && self.keeps_times();
        let (waiting_for, wakes_at) = if may_wait { self.waits(&row)? } else { Default::default() };
        let cause = match row.ending.as_deref().map(parse_ron::<RecordedEnding>) {
            Some(Ok(ending)) => ending.cause,
            Some(Err(_)) => return Err(self.damaged_run(run, "has an unreadable ending")),
            None => self.stop_of(run, &Path::default())?.map(|stop| stop.cause),
        };
        let failure = match &cause {
            Some(StopCause::Failed(node)) => {
                self.outcome_row(&Key::new(run, &Path::parse(node)))?
            }
            _ => None,
        };
        let revision =
            (row.tally, row.mail, row.last_sequence, row.latest_call.number, row.crashes);
        // Format 1 has none of those.
        let latest = match self.format {
            Format::One => self.number("SELECT max(sequence) FROM outcomes", &[])?,
            Format::Two => 0,
        };
        let condition = Condition::of(row.state, row.call.is_some(), row.held.is_some());
        Ok(Summary {
            number: run,
            revision: digest((&row.nonce, condition, revision, latest, row.due_at.map(|it| it.0))),
            condition,
            started_at: system_time(row.started_at),
            ended_at: row.ended_at.map(system_time),
            waiting_for,
            wakes_at: wakes_at.map(system_time),
            held: row.held.map(|held| held.reason),
            crashes: row.crashes,
            stop_request: row.stop_request,
            cause: cause.map(|cause| cause.to_string()),
            error: failure.map(|failure| self.outcome_excerpt(&failure)).transpose()?,
            last_panic: row.panic,
            id: row.id,
            workflow: row.workflow,
            version: row.version,
        })
    }

    /// The runs that a call has in memory, of one `workflow` or of all.
    pub fn running_runs(&self, workflow: Option<&str>) -> Result<BTreeSet<i64>> {
        let sql = match self.format {
            Format::One => "SELECT run, id, NULL FROM runs WHERE state = 'unfinished'",
            Format::Two => {
                "SELECT run, owner, call FROM stored_runs INDEXED BY owned_runs WHERE owner NOTNULL"
            }
        };
        let sql = format!("{sql} AND (?1 ISNULL OR workflow = ?1)");
        let calls: Vec<(i64, Call)> = self.query(&sql, &[&workflow], |row| {
            Ok(match <(i64, String, Option<u32>)>::try_from(row)? {
                (run, owner, Some(number)) => (run, Call { owner, number }),
                (run, id, None) => (run, Call::of_format_1(&id)),
            })
        })?;
        let running = calls
            .iter()
            .map(|(run, call)| self.fate(call).map(|fate| (fate == Fate::Running).then_some(*run)));
        running.filter_map(Result::transpose).collect()
    }

    pub fn held_runs(&self, workflow: Option<&str>) -> Result<BTreeSet<i64>> {
        let sql = "SELECT run FROM stored_runs INDEXED BY held_runs
                   WHERE held_for NOTNULL AND (?1 ISNULL OR workflow = ?1)";
        match self.format {
            Format::One => Ok(BTreeSet::new()),
            Format::Two => self.query(sql, &[&workflow], |row| row.get(0)),
        }
    }

    /// Visits the runs whose ids begin with `prefix`, in the order of those, beginning `from` an id.
    /// `visit` gets the number, the workflow, the state and the start of each.
    pub fn visit_ids(
        &self,
        (prefix, from): (&str, &str),
        mut visit: impl FnMut(i64, &str, RunState, SystemTime) -> ControlFlow<()>,
    ) -> Result<()> {
        let sql = format!(
            "SELECT id, run, workflow, state, started_at FROM {} WHERE id >= ? ORDER BY id",
            self.source(RUNS).unwrap_or_default()
        );
        self.visit(&sql, &[&from.max(prefix)], |row| {
            let (id, run, workflow, Word(state), started): (String, _, String, _, _) =
                row.try_into()?;
            Ok(match id.starts_with(prefix) {
                true => visit(run, &workflow, state, system_time(started)),
                false => Break(()),
            })
        })
        .map(drop)
    }

    /// Changes when the run is replaced, is rerun, ends, is held or released, gets mail, or settles a
    /// node. If it is to cover `every_record`, it also changes with each item, round and attempt.
    /// An upgrade of the file leaves it as it is.
    pub fn seal(&self, run: i64, every_record: bool) -> Result<u64> {
        let row = self.run_row(run)?;
        let mut settled = Vec::new();
        self.visit_nodes(run, "sequence", |_, row| {
            row.get::<_, i64>(0).map(|it| settled.push(it))
        })?;
        let tally = match (every_record, self.format) {
            (false, _) => 0,
            (true, Format::One) => self.sum(run, &RECORDS)?,
            (true, Format::Two) => row.tally,
        };
        let standing = (row.state, row.counts_from.0, row.mail, row.held.is_some());
        Ok(digest((row.nonce, standing, settled, tally)))
    }
}

/// It means something only to the program that made it.
fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
