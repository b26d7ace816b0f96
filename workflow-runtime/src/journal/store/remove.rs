//! Deleting runs, without a trace and without holding up those that are being executed.

use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use super::columns::moment;
use super::connection::{PAUSE, be_patient, pragma};
use super::tables::{ARCHIVE, RECORDS, RUNS};
use super::trouble::InFile;
use super::{File, Store};
use crate::journal::{Result, lock};
use crate::model::DurableErrorKind;

/// How long a removal keeps other writers waiting before it lets them in.
const TURN: Duration = Duration::from_millis(20);
/// Long enough for a writer of another process to notice its turn.
const BREAK: Duration = PAUSE.saturating_mul(5);
/// How many pages in use can be written anew in about one turn.
const SMALL_FILE: i64 = 512;
/// How long to wait for readers that still use the log.
const PATIENCE_WITH_READERS: Duration = Duration::from_secs(2);

impl Store {
    /// `check` shares the transaction, and may refuse.
    pub fn remove_if(&self, id: &str, check: impl FnOnce(&File<'_>) -> Result<()>) -> Result<()> {
        self.write(|file| {
            check(file)?;
            let run = file.find_number(id)?.ok_or_else(|| file.no_such_run(id))?;
            match file.run_row(run) {
                // No call can execute such a run, and removing it is the cure.
                Err(error) if error.kind() == DurableErrorKind::Format => {}
                row => file.vacate(&mut row?)?,
            }
            file.delete_run(run)
        })?;
        self.wipe()
    }

    pub fn prune(&self, cutoff: SystemTime) -> Result<usize> {
        let cutoff = moment(cutoff);
        let runs: Vec<i64> = self.read(|file| {
            let runs = file.source(RUNS).unwrap_or_default();
            let sql = format!("SELECT run FROM {runs} WHERE ended_at <= ?");
            file.query(&sql, &[&cutoff], |row| row.get(0))
        })?;
        let (mut runs, mut count) = (runs.into_iter(), 0);
        while runs.len() > 0 {
            self.write(|file| {
                let began = Instant::now();
                for run in runs.by_ref() {
                    // The run may have been rerun or removed since it was chosen.
                    for row in file.run_rows("run = ? AND ended_at <= ?", &[&run, &cutoff])? {
                        file.delete_run(row.number)?;
                        count += 1;
                    }
                    if began.elapsed() > TURN {
                        break;
                    }
                }
                Ok(())
            })?;
            sleep(BREAK);
        }
        if count > 0 {
            self.wipe()?;
        }
        Ok(count)
    }

    /// Deleting wipes the latest copy of each row. Earlier copies are in the log and in the file,
    /// until the log is moved into the file and cut to nothing.
    fn wipe(&self) -> Result<()> {
        // The runs are gone, so a disk that is too full for this is no reason to stop.
        let _ = self.rebuild_if_small();
        let began = Instant::now();
        while !self.try_to_empty_log().in_file(&self.path)?
            && began.elapsed() < PATIENCE_WITH_READERS
        {
            sleep(TURN);
        }
        Ok(())
    }

    /// When SQLite moves rows between pages, it now and then leaves a copy in a page's spare room.
    /// Only a rebuild reaches those, and that of a large file would hold up every run.
    fn rebuild_if_small(&self) -> rusqlite::Result<()> {
        let Some(writer) = &*lock(&self.writer) else { return Ok(()) };
        let in_use = pragma(writer, "page_count")? - pragma(writer, "freelist_count")?;
        if in_use <= SMALL_FILE { writer.execute_batch("VACUUM") } else { Ok(()) }
    }

    fn try_to_empty_log(&self) -> rusqlite::Result<bool> {
        let Some(writer) = &mut *lock(&self.writer) else { return Ok(true) };
        writer.busy_timeout(TURN)?;
        let is_busy = writer.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        be_patient(writer)?;
        is_busy.map(|is_busy: bool| !is_busy)
    }
}

impl File<'_> {
    fn delete_run(&self, run: i64) -> Result<()> {
        self.store.listeners().note_change(run, true);
        self.uncount(run)?;
        let tables = RECORDS.iter().chain(&ARCHIVE).chain([&RUNS]).map(|table| table.name);
        tables.chain(["stored_offers"]).try_for_each(|table| {
            self.execute(&format!("DELETE FROM {table} WHERE run = ?"), &[&run]).map(drop)
        })
    }
}
