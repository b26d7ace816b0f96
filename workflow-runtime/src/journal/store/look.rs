//! Looking for the commits of other processes.
//!
//! The writer's thread does it between commits, so it sets no timer of tokio's. While nothing is
//! committed elsewhere, a look reads one number.

use std::time::{Duration, Instant};

use rusqlite::{Connection, TransactionBehavior};

use super::connection::pragma;
use super::format::Format;
use super::listeners::{News, Work};
use super::trouble::InFile;
use super::{Call, Durability, File, Store};
use crate::journal::{Result, lock};

const PERIOD: Duration = Duration::from_millis(25);
/// How often workers are sent to see whether a process has died.
const PATROL: Duration = Duration::from_millis(500);
/// However many runs are watched, the writer has this many times as long for commits as for looks.
const LEISURE: u32 = 4;

#[derive(Default)]
pub(super) struct Looks {
    /// SQLite's count of other connections' commits, unless the next look is to find a change.
    version: Option<i64>,
    next: Option<Instant>,
    last_patrol: Option<Instant>,
}

impl Store {
    /// Has the next look behave as if another process had committed.
    pub(super) fn look_again(&self) {
        lock(&self.looks).version = None;
    }

    /// Looks if it is time. Gives the pause before the next look, unless nobody listens.
    pub(super) fn look(&self) -> Option<Duration> {
        let began = Instant::now();
        if let Some(pause) =
            lock(&self.looks).next.and_then(|next| next.checked_duration_since(began))
        {
            return Some(pause);
        }
        if !self.listeners().prune() {
            return None;
        }
        let mut writer = lock(&self.writer);
        if self.find_changes(&mut writer).is_err() {
            // Those who listen will meet the same trouble, and can report it.
            self.look_again();
            let mut listeners = self.listeners();
            listeners.watched_runs().into_iter().for_each(|run| listeners.note_change(run, true));
        }
        let pause = PERIOD.max(began.elapsed() * LEISURE);
        let mut looks = lock(&self.looks);
        looks.next = Some(began + pause);
        let wants_patrol = looks.last_patrol.is_none_or(|last| began - last >= PATROL);
        looks.last_patrol = if wants_patrol { Some(began) } else { looks.last_patrol };
        drop(looks);
        if wants_patrol {
            self.listeners().note_work(Work::Patrol);
        }
        self.tell(writer, News::default());
        Some(pause)
    }

    fn find_changes(&self, writer: &mut Option<Connection>) -> Result<()> {
        let Some(connection) = writer else { return Ok(()) };
        let version = pragma(connection, "data_version").in_file(&self.path)?;
        if lock(&self.looks).version.replace(version) == Some(version) {
            return Ok(());
        }
        self.listeners().note_work(Work::Possible);
        let has_offers = self.transact(writer, TransactionBehavior::Deferred, |file| {
            if file.format == Format::One {
                return file
                    .find_watched_changes("SELECT state = 'unfinished' FROM runs WHERE run = ?")
                    .map(|()| false);
            }
            file.find_mail()?;
            file.find_watched_changes(
                "SELECT state = 'unfinished' AND held_for IS NULL FROM stored_runs WHERE run = ?",
            )?;
            Ok(!file.offers_to_judge()?.is_empty())
        })?;
        if has_offers {
            self.write_on(writer, Durability::Fsync, |file| file.judge_offers())?;
        }
        Ok(())
    }
}

impl File<'_> {
    fn find_mail(&self) -> Result<()> {
        let owners = lock(&self.store.leases).owners();
        for owner in owners {
            let sql = "SELECT call, mail, run FROM stored_runs WHERE owner = ? AND mail > 0";
            let rows: Vec<(u32, i64, i64)> = self.query(sql, &[&owner], |row| row.try_into())?;
            let mut listeners = self.store.listeners();
            for (number, mail, run) in rows {
                let call = Call { owner: owner.clone(), number };
                if listeners.session(&call).is_some_and(|session| session.heard() != mail) {
                    listeners.note_mail(&call, run);
                }
            }
        }
        Ok(())
    }

    /// `goes_on` asks whether a run can still go on by itself.
    fn find_watched_changes(&self, goes_on: &str) -> Result<()> {
        let runs = self.store.listeners().watched_runs();
        for run in runs {
            let is_over = self.number(goes_on, &[&run])? == 0;
            self.store.listeners().note_change(run, is_over);
        }
        Ok(())
    }
}
