//! The file: its connections and its transactions.

mod attempts;
mod brakes;
mod calls;
mod change;
mod columns;
mod connection;
mod counts;
mod due;
mod edit;
mod effort;
mod file;
mod forget;
mod format;
mod identify;
mod info;
mod lane;
mod listeners;
mod look;
mod mail;
mod memo;
mod offers;
mod open;
mod owner;
mod progress;
mod queue;
mod read;
mod remove;
mod review;
mod run_row;
mod signals;
mod tables;
mod trouble;
mod write;

use std::collections::HashMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};

pub(super) use self::attempts::{FIRST_PARTS, SLOWEST_PARTS};
pub(super) use self::columns::system_time;
pub(super) use self::due::{Demand, Grant, Outlook};
pub(super) use self::file::File;
use self::format::Format;
use self::lane::Lane;
use self::listeners::{Listeners, News};
pub(super) use self::listeners::{Work, WorkerBells};
use self::look::Looks;
pub(super) use self::mail::Mail;
use self::memo::Memo;
pub(super) use self::offers::Offer;
use self::open::{Opened, Unlocked};
pub(super) use self::owner::{Call, Lease};
use self::owner::{Leases, Litter};
pub(super) use self::progress::{Begun, Ended, Setback};
pub(super) use self::queue::Durability;
use self::queue::{Errand, Job};
pub(super) use self::read::{Remarks, StoredRun};
pub use self::review::{Excerpt, Subject};
pub(super) use self::review::{Key, OutcomeRow, Records};
pub(super) use self::signals::Taken;
use self::trouble::{InFile, backend};
pub(super) use self::write::{Beginning, LastRow, Staged, Write};
use super::{Result, lock};
use crate::durable::new_nonce;

/// The longest encoding of one value, error or input, in bytes.
pub(super) const LARGEST_VALUE: usize = 64 << 20;

const PATIENCE_AT_CLOSE: Duration = Duration::from_secs(1);

pub(super) struct Store {
    path: PathBuf,
    /// Three connections, so that listing holds up no run, and loading a long run no commit. Each
    /// is `None` once closed. A journal in memory has only the first.
    writer: Mutex<Option<Connection>>,
    loader: Mutex<Option<Connection>>,
    reader: Mutex<Option<Connection>>,
    unlocked: Option<Unlocked>,
    is_in_memory: bool,
    /// Whether the writer's commits wait for the disk, as it is set now.
    syncs: AtomicBool,
    commits: Arc<Lane<Job>>,
    loads: Arc<Lane<Box<dyn Errand>>>,
    leases: Mutex<Leases>,
    has_swept: AtomicBool,
    listeners: Mutex<Listeners>,
    looks: Mutex<Looks>,
    /// The stored graph of each plan that has begun a run, by the address of that plan.
    graphs: Mutex<HashMap<usize, Arc<str>>>,
}

impl Store {
    pub fn open(path: &Path, may_create: bool) -> Result<Self> {
        let Opened { path, connections, unlocked } = open::connect(path, may_create)?;
        Ok(Self::new(path, connections.map(Some), unlocked))
    }

    pub fn in_memory() -> Result<Self> {
        let path = PathBuf::from(format!(":memory:{}", new_nonce()));
        let mut connection = connection::open_in_memory().in_file(&path)?;
        format::create(&mut connection).in_file(&path)?;
        Ok(Self::new(path, [Some(connection), None, None], None))
    }

    fn new(
        path: PathBuf,
        connections: [Option<Connection>; 3],
        unlocked: Option<Unlocked>,
    ) -> Self {
        let is_in_memory = connections[1].is_none();
        let [writer, loader, reader] = connections.map(Mutex::new);
        Self {
            path,
            writer,
            loader,
            reader,
            unlocked,
            is_in_memory,
            syncs: AtomicBool::new(true),
            commits: Lane::new("journal-writer"),
            loads: Lane::new("journal-loader"),
            leases: Mutex::default(),
            has_swept: AtomicBool::new(false),
            listeners: Mutex::default(),
            looks: Mutex::default(),
            graphs: Mutex::default(),
        }
    }

    /// No call may be left that could submit a job.
    pub fn close(&self) {
        if !lock(&self.leases).left.is_empty() {
            // If this commit fails, the lock file stays behind with the marks of those calls.
            let mut writer = lock(&self.writer);
            let _ = writer.as_mut().map(|writer| writer.busy_timeout(PATIENCE_AT_CLOSE));
            let _ = self.write_on(&mut writer, Durability::Fsync, |_| Ok(()));
        }
        self.loads.close();
        self.commits.close();
        for connection in [&self.reader, &self.loader, &self.writer] {
            lock(connection).take();
        }
        lock(&self.leases).close();
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the file could only be opened for reading, and has changed since.
    pub fn is_outdated(&self) -> bool {
        self.unlocked.as_ref().is_some_and(|unlocked| unlocked.check_unchanged(&self.path).is_err())
    }

    pub fn begin_call(&self) -> Result<Lease> {
        self.check_writable()?;
        let file = Some(&*self.path).filter(|_| !self.is_in_memory);
        lock(&self.leases).begin(file).in_file(&self.path)
    }

    /// `unfinished` is the id of the run whose row still names the call, if one does.
    pub fn end_call(&self, lease: &Lease, unfinished: Option<&str>) {
        lock(&self.leases).end(lease, unfinished);
        self.listeners().forget_call(&lease.call);
    }

    fn listeners(&self) -> MutexGuard<'_, Listeners> {
        lock(&self.listeners)
    }

    /// Reads one consistent state of the file.
    pub fn read<T>(&self, read: impl FnOnce(&File<'_>) -> Result<T>) -> Result<T> {
        self.read_on(&self.reader, read)
    }

    /// Changes a run that nobody is executing.
    pub fn amend<T>(
        &self,
        id: &str,
        amend: impl FnOnce(&File<'_>, &StoredRun) -> Result<T>,
    ) -> Result<T> {
        self.write(|file| {
            let run = file.run(id)?;
            file.check_vacant(&run)?;
            amend(file, &run)
        })
    }

    pub fn write<T>(&self, write: impl FnOnce(&File<'_>) -> Result<T>) -> Result<T> {
        let mut writer = lock(&self.writer);
        let result = self.write_on(&mut writer, Durability::Fsync, write);
        self.tell(writer, News::default());
        result
    }

    fn read_on<T>(
        &self,
        reader: &Mutex<Option<Connection>>,
        read: impl FnOnce(&File<'_>) -> Result<T>,
    ) -> Result<T> {
        let reader = if self.is_in_memory { &self.writer } else { reader };
        let result = self.transact(&mut lock(reader), TransactionBehavior::Deferred, read);
        self.unlocked.iter().try_for_each(|unlocked| unlocked.check_unchanged(&self.path))?;
        result
    }

    /// Besides its own work, a write upgrades the file, and takes calls that have left off their runs.
    fn write_on<T>(
        &self,
        writer: &mut Option<Connection>,
        durability: Durability,
        write: impl FnOnce(&File<'_>) -> Result<T>,
    ) -> Result<T> {
        self.check_writable()?;
        writer.iter().try_for_each(|writer| self.set_durability(writer, durability))?;
        let left = mem::take(&mut lock(&self.leases).left);
        let result = self.transact(writer, TransactionBehavior::Immediate, |file| {
            let is_old = file.format == Format::One;
            if is_old {
                format::upgrade(file)?;
            }
            let file = &File { format: Format::Two, ..*file };
            let litter = self.sweep(file)?;
            left.iter().try_for_each(|(id, _)| file.note_fates("id = ?", id))?;
            let value = write(file)?;
            file.write_counts().map(|()| (value, litter, is_old))
        });
        let (value, litter, was_old) =
            result.inspect_err(|_| lock(&self.leases).left.extend(left))?;
        self.has_swept.store(true, Ordering::Relaxed);
        litter.into_iter().for_each(Litter::remove);
        if let (true, Some(writer)) = (was_old, writer) {
            // The old tables have left as much space as the new ones take, and format 1 wiped
            // nothing that it deleted. The journal is whole without this.
            let _ = writer.execute_batch("VACUUM");
        }
        Ok(value)
    }

    fn set_durability(&self, writer: &Connection, durability: Durability) -> Result<()> {
        let syncs = durability == Durability::Fsync;
        if self.syncs.load(Ordering::Relaxed) != syncs {
            let level = if syncs { "FULL" } else { "NORMAL" };
            writer.pragma_update(None, "synchronous", level).in_file(&self.path)?;
            self.syncs.store(syncs, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Deletes the lock files of dead processes, once. Gives those that have to outlast the commit,
    /// which takes over their marks.
    fn sweep(&self, file: &File<'_>) -> Result<Vec<Litter>> {
        let mut marked = Vec::new();
        if !self.has_swept.load(Ordering::Relaxed) && !self.is_in_memory {
            for litter in Litter::beside(&self.path) {
                if litter.has_marks {
                    file.note_fates("owner = ?", &litter.owner)?;
                    marked.push(litter);
                } else {
                    litter.remove();
                }
            }
        }
        Ok(marked)
    }

    fn check_writable(&self) -> Result<()> {
        self.unlocked.as_ref().map_or(Ok(()), |unlocked| Err(unlocked.refusal.clone()))
    }

    fn transact<T>(
        &self,
        connection: &mut Option<Connection>,
        behavior: TransactionBehavior,
        work: impl FnOnce(&File<'_>) -> Result<T>,
    ) -> Result<T> {
        let path = &self.path;
        let connection = connection.as_mut().ok_or_else(|| backend(path, "it is closed"))?;
        let transaction = connection.transaction_with_behavior(behavior).in_file(path)?;
        let format = Format::of(&transaction, path)?;
        let value =
            work(&File { store: self, connection: &transaction, format, memo: &Memo::default() })?;
        transaction.commit().in_file(path)?;
        Ok(value)
    }
}
