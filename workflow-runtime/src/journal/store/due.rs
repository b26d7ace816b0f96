//! The runs that wait for a worker.
//!
//! The file is the queue. A run that waits is one entry in an index at most, and takes no memory.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::columns::{Cells, Word};
use super::format::Format;
use super::owner::{Fate, Neighbour};
use super::run_row::{NOW, RunRow};
use super::trouble::InFile;
use super::{Call, File, Lease, Store, Work};
use crate::journal::held::{Held, HeldFor, SUSPECT};
use crate::journal::{CallEnd, Result, lock};
use crate::model::{DurableErrorKind, Moment};
use crate::plan::Plan;

/// The runs of one workflow and version in the index `due_runs`.
const WAITING: &str = "FROM stored_runs INDEXED BY due_runs WHERE workflow = ?1 AND version = ?2
    AND due_at IS NOT NULL AND owner IS NULL AND held_for IS NULL AND has_inputs";

/// How many runs of one workflow a commit finds due, so that it holds up no other for long.
const MOST_WOKEN: i64 = 2000;

/// What a worker could take.
#[derive(Clone)]
pub(in crate::journal) struct Demand {
    pub plans: Vec<&'static Plan>,
    pub room: usize,
    pub now: Moment,
}

/// What the file has for a worker.
#[derive(Default)]
pub(in crate::journal) struct Outlook {
    /// [`File::grant`] has something to do.
    pub has_work: bool,
    /// [`File::next_due`].
    pub next: Option<Moment>,
    /// The runs whose rows name a call that is over.
    pub abandoned: Vec<i64>,
}

/// A run whose row names a call of this journal. Dropping it leaves the run.
pub(in crate::journal) struct Grant {
    store: Arc<Store>,
    pub id: String,
    /// The position of its plan in the demand.
    pub workflow: usize,
    lease: Option<Lease>,
}

impl Grant {
    /// Hands over the duty to end the call.
    pub fn into_lease(mut self) -> Lease {
        self.lease.take().expect("only this takes the lease")
    }
}

impl Drop for Grant {
    fn drop(&mut self) {
        self.lease.iter().for_each(|lease| self.store.end_call(lease, Some(&self.id)));
    }
}

impl File<'_> {
    /// Only a worker that `is_on_patrol` asks after the calls of other processes.
    pub fn outlook(&self, demand: &Demand, is_on_patrol: bool) -> Result<Outlook> {
        if self.format == Format::One {
            return Ok(Outlook::default());
        }
        let abandoned = if is_on_patrol { self.abandoned_runs()? } else { Vec::new() };
        let next = self.next_due(demand)?;
        let has_left = !lock(&self.store.leases).left.is_empty();
        let has_work = has_left
            || !abandoned.is_empty()
            || next.is_some_and(|next| next <= demand.now)
            || !self.oldest_due(&demand.plans, demand.room.min(1))?.is_empty();
        Ok(Outlook { has_work, next, abandoned })
    }

    /// When the next run that waits is due, if the worker has room for it.
    pub fn next_due(&self, demand: &Demand) -> Result<Option<Moment>> {
        let sql = format!("SELECT due_at {WAITING} AND due_at > 0 ORDER BY due_at LIMIT 1");
        let mut firsts = Vec::new();
        for plan in demand.plans.iter().filter(|_| demand.room > 0) {
            let cells: Cells<'_> = &[&plan.stored_name, &plan.version];
            firsts.append(&mut self.query(&sql, cells, |row| row.get::<_, Moment>(0))?);
        }
        Ok(firsts.into_iter().min())
    }

    /// Frees the `abandoned` runs, and takes the oldest of all that are due.
    pub fn grant(
        &self,
        store: &Arc<Store>,
        demand: &Demand,
        abandoned: &[i64],
    ) -> Result<Vec<Grant>> {
        abandoned.iter().try_for_each(|run| self.note_fates("run = ?", run))?;
        for plan in demand.plans.iter().filter(|_| demand.room > 0) {
            let sql = format!("SELECT run {WAITING} AND due_at BETWEEN 1 AND ?3 LIMIT ?4");
            let cells: Cells<'_> = &[&plan.stored_name, &plan.version, &demand.now, &MOST_WOKEN];
            for run in self.query::<i64, Vec<_>>(&sql, cells, |row| row.get(0))? {
                if let Some(row) = self.sound_row(run)? {
                    self.update_run(&RunRow { due_at: Some(NOW), ..row })?;
                }
            }
        }
        let mut grants = Vec::new();
        for (run, workflow) in self.oldest_due(&demand.plans, demand.room)? {
            let Some(mut row) = self.sound_row(run)? else { continue };
            let lease = store.begin_call()?;
            row.begin_call(Some(lease.call.clone()), demand.now);
            let id = row.id.clone();
            grants.push(Grant { store: Arc::clone(store), id, workflow, lease: Some(lease) });
            self.update_run(&row)?;
        }
        Ok(grants)
    }

    /// Up to `most` runs, each with the position of its plan. Of those that have crashed twice, this
    /// journal has one at a time.
    fn oldest_due(&self, plans: &[&Plan], most: usize) -> Result<Vec<(i64, usize)>> {
        let oldest = |crashes: &str, most: usize| -> Result<Vec<(i64, usize, bool)>> {
            let (mut all, limit) = (Vec::new(), i64::try_from(most).unwrap_or(i64::MAX));
            let sql = format!(
                "SELECT run, crashes >= ?3 {WAITING} AND due_at = 0 AND {crashes} ORDER BY run LIMIT ?4"
            );
            for (position, plan) in plans.iter().enumerate().filter(|_| most > 0) {
                let cells: Cells<'_> = &[&plan.stored_name, &plan.version, &SUSPECT, &limit];
                all.append(
                    &mut self.query(&sql, cells, |row| Ok((row.get(0)?, position, row.get(1)?)))?,
                );
            }
            all.sort_unstable();
            all.truncate(most);
            Ok(all)
        };
        let mut runs = oldest("TRUE", most)?;
        if let Some(&suspect) = runs.iter().find(|(.., is_suspect)| *is_suspect) {
            runs = oldest("crashes < ?3", most)?;
            if !self.executes_a_suspect()? {
                runs.insert(runs.partition_point(|run| *run < suspect), suspect);
            }
        }
        Ok(runs.into_iter().take(most).map(|(run, position, _)| (run, position)).collect())
    }

    fn executes_a_suspect(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT * FROM stored_runs WHERE owner = ? AND crashes >= ?)";
        let owners = lock(&self.store.leases).owners();
        owners
            .iter()
            .try_fold(false, |does, owner| Ok(does || self.number(sql, &[owner, &SUSPECT])? != 0))
    }

    /// The row of a run. One that is damaged cannot be held, and is taken out of the queue instead.
    fn sound_row(&self, run: i64) -> Result<Option<RunRow>> {
        match self.run_row(run) {
            Err(error) if error.kind() == DurableErrorKind::Format => {
                // Another run can have its place.
                self.store.listeners().note_work(Work::Possible);
                let sql = "UPDATE stored_runs SET due_at = NULL WHERE run = ?";
                self.execute(sql, &[&run]).map(|_| None)
            }
            row => row.map(Some),
        }
    }

    fn abandoned_runs(&self) -> Result<Vec<i64>> {
        let sql = "SELECT owner, call, run FROM stored_runs INDEXED BY owned_runs WHERE owner IS NOT NULL";
        let rows: Vec<(String, u32, i64)> = self.query(sql, &[], |row| row.try_into())?;
        let (own, mut abandoned) = (lock(&self.store.leases).owners(), Vec::new());
        for calls in rows.chunk_by(|a, b| a.0 == b.0).filter(|calls| !own.contains(&calls[0].0)) {
            let mut owner = Neighbour::open(self.path(), &calls[0].0).in_file(self.path())?;
            let over = calls.iter().filter(|(_, call, _)| owner.fate(*call) != Fate::Running);
            abandoned.extend(over.map(|(.., run)| run));
        }
        if !abandoned.is_empty() {
            self.store.has_swept.store(false, Ordering::Relaxed);
        }
        Ok(abandoned)
    }
}

/// Held runs.
impl File<'_> {
    /// Holds the run that `call` is executing.
    pub fn hold(&self, id: &str, call: &Call, held: &Held) -> Result<()> {
        let row = self.find_run_row(id)?.filter(|row| row.call.as_ref() == Some(call));
        let Some(row) = row else { return Ok(()) };
        self.archive_call(row.number, (row.latest_call, CallEnd::Trouble), Some(&held.reason))?;
        self.update_run(&RunRow { held: Some(held.clone()), ..row })
    }

    /// The runs of `plan` that another build may be able to resume, by id.
    pub fn held_for_their_build(&self, plan: &Plan) -> Result<Vec<(String, Held)>> {
        if self.format == Format::One {
            return Ok(Vec::new());
        }
        let sql = "SELECT id, held_for, held_because FROM stored_runs INDEXED BY held_runs
                   WHERE workflow = ? AND version = ? AND held_for IS NOT NULL AND held_for IN (?, ?)";
        let cells: Cells<'_> =
            &[&plan.stored_name, &plan.version, &HeldFor::Mismatch, &HeldFor::Record];
        self.query(sql, cells, |row| {
            let (id, Word(cause), reason) = row.try_into()?;
            Ok((id, Held { cause, reason }))
        })
    }

    /// Releases a run that is held: for any reason, or else `only_if` for this one. Says whether it did.
    pub fn release(&self, id: &str, only_if: Option<&Held>) -> Result<bool> {
        let Some(mut row) = self.find_run_row(id)? else { return Ok(false) };
        self.settle(&mut row)?;
        if row.held.as_ref().is_none_or(|held| only_if.is_some_and(|it| it != held)) {
            return Ok(false);
        }
        row.release();
        self.update_run(&row).map(|()| true)
    }

    /// Why a run is held, once no call has it any more.
    pub fn held(&self, run: i64) -> Result<Option<Held>> {
        let mut row = self.run_row(run)?;
        self.settle(&mut row)?;
        Ok(row.held.filter(|_| row.call.is_none()))
    }
}
