//! The file: its connections, its transactions, and the queue that runs share commits through.

mod columns;
mod lock;
mod offload;
mod open;
mod read;
mod write;

use std::fmt::Display;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

pub(super) use self::lock::RunLock;
pub(super) use self::offload::offload;
pub(super) use self::read::Run;
pub(super) use self::write::Write;
use super::session::Session;
use super::{Result, lock};
use crate::durable::{DurableError, DurableErrorKind, durable_error};

/// The longest encoding of one value, error or input, in bytes.
pub(super) const LARGEST_VALUE: usize = 64 << 20;

/// How long the writer stays awake after a commit. A quick successor submits the next within this,
/// and on a fast disk waking a thread for it would be a good part of the commit's cost.
const LINGER: Duration = Duration::from_micros(100);

pub(super) fn too_large(size: usize) -> String {
    format!("takes {size} bytes, and the journal's limit is {} MiB", LARGEST_VALUE >> 20)
}

pub(super) struct Store {
    path: PathBuf,
    /// Apart, so that loading a long run holds up no commit. Both are `None` once closed.
    reader: Mutex<Option<Connection>>,
    writer: Mutex<Option<Connection>>,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    batches: Vec<(Arc<Session>, Vec<Write>)>,
    has_worker: bool,
}

/// The file, within a transaction.
pub(super) struct File<'a> {
    connection: &'a Connection,
    path: &'a Path,
}

impl Store {
    pub fn open(path: &Path, may_create: bool) -> Result<Self> {
        let (path, [writer, reader]) = open::connect(path, may_create)?;
        let (reader, writer) = (Mutex::new(Some(reader)), Mutex::new(Some(writer)));
        Ok(Self { path, reader, writer, queue: Mutex::default() })
    }

    pub fn close(&self) {
        lock(&self.reader).take();
        lock(&self.writer).take();
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn lock_run(&self, id: &str) -> Result<RunLock> {
        RunLock::take(&self.path, id)
    }

    /// Reads one consistent state of the file.
    pub fn read<T>(&self, read: impl FnOnce(&File<'_>) -> Result<T>) -> Result<T> {
        self.transact(&mut lock(&self.reader), TransactionBehavior::Deferred, read)
    }

    pub fn write<T>(&self, write: impl FnOnce(&File<'_>) -> Result<T>) -> Result<T> {
        self.transact(&mut lock(&self.writer), TransactionBehavior::Immediate, write)
    }

    /// Changes a run that nobody is executing.
    pub fn amend(&self, id: &str, amend: impl FnOnce(&File<'_>, &Run) -> Result<()>) -> Result<()> {
        let _lock = self.lock_run(id)?;
        self.write(|file| amend(file, &file.run(id)?))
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
        let value = work(&File { connection: &transaction, path })?;
        transaction.commit().in_file(path)?;
        Ok(value)
    }

    /// Queues writes for another thread, which tells the session what became of them.
    pub fn submit(self: &Arc<Self>, session: Arc<Session>, writes: Vec<Write>) {
        let mut queue = lock(&self.queue);
        queue.batches.push((session, writes));
        if !mem::replace(&mut queue.has_worker, true) {
            drop(queue);
            let store = Arc::clone(self);
            offload::detach(move || store.work());
        }
    }

    fn work(&self) {
        loop {
            self.commit_queued();
            self.linger();
            let mut queue = lock(&self.queue);
            if queue.batches.is_empty() {
                queue.has_worker = false;
                return;
            }
        }
    }

    /// It does not yield, which on a busy machine would hold up the next commit for a time slice.
    fn linger(&self) {
        let start = Instant::now();
        while lock(&self.queue).batches.is_empty() && start.elapsed() < LINGER {
            (0..16).for_each(|_| std::hint::spin_loop());
        }
    }

    /// Commits all that is queued, of every run, as one. All that was submitted is then settled.
    pub fn commit_queued(&self) {
        // The queue is emptied only under this lock, which keeps commits and reports in order.
        let mut connection = lock(&self.writer);
        let mut batches = mem::take(&mut lock(&self.queue).batches);
        batches.retain(|(session, _)| !session.is_broken());
        if batches.is_empty() {
            return;
        }
        let result = self.transact(&mut connection, TransactionBehavior::Immediate, |file| {
            batches.iter().try_for_each(|(session, writes)| file.apply(&session.id, writes))
        });
        let tasks = batches
            .iter()
            .map(|(session, writes)| session.note_commit(writes.len(), result.clone()));
        let tasks = Vec::from_iter(tasks.flatten());
        // A waker runs foreign code, which may even drop a run.
        drop(connection);
        tasks.into_iter().for_each(std::task::Waker::wake);
    }
}

/// The file whose name is that of the journal, and then `suffix`.
fn beside(journal: &Path, suffix: &str) -> PathBuf {
    let mut name = journal.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn backend(path: &Path, why: impl Display) -> DurableError {
    durable_error(DurableErrorKind::Backend, format!("cannot use the journal {path:?}: {why}"))
}

fn damaged(path: &Path, why: impl Display) -> DurableError {
    durable_error(DurableErrorKind::Format, format!("the journal {path:?} is damaged: {why}"))
}

fn foreign(path: &Path) -> DurableError {
    durable_error(DurableErrorKind::Format, format!("the file {path:?} is no journal"))
}

/// Tells what is wrong with the file's contents from what is wrong around it.
trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T> InFile<T> for rusqlite::Result<T> {
    fn in_file(self, path: &Path) -> Result<T> {
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType,
        };
        self.map_err(|error| match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::NotADatabase), _) => foreign(path),
            (Some(ErrorCode::DatabaseCorrupt), _)
            | (
                _,
                FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..),
            ) => damaged(path, error),
            _ => backend(path, error),
        })
    }
}
