//! The file: its connections and its transactions.

mod columns;
mod lock;
mod offload;
mod open;
mod queue;
mod read;
mod trouble;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rusqlite::{Connection, TransactionBehavior};

pub(super) use self::lock::RunLock;
pub(super) use self::offload::offload;
use self::queue::Queue;
pub(super) use self::read::StoredRun;
use self::trouble::{InFile, backend};
pub(super) use self::write::Write;
use super::{Result, lock};

/// The longest encoding of one value, error or input, in bytes.
pub(super) const LARGEST_VALUE: usize = 64 << 20;

pub(super) struct Store {
    path: PathBuf,
    /// Apart, so that loading a long run holds up no commit. Both are `None` once closed.
    reader: Mutex<Option<Connection>>,
    writer: Mutex<Option<Connection>>,
    queue: Mutex<Queue>,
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
    pub fn amend(
        &self,
        id: &str,
        amend: impl FnOnce(&File<'_>, &StoredRun) -> Result<()>,
    ) -> Result<()> {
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
        open::check_version(&transaction, path)?;
        let value = work(&File { connection: &transaction, path })?;
        transaction.commit().in_file(path)?;
        Ok(value)
    }
}

/// The file whose name is that of the journal, and then `suffix`.
fn beside(journal: &Path, suffix: &str) -> PathBuf {
    let mut name = journal.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
