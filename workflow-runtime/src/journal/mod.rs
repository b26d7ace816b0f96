//! Runs that survive their process, on SQLite.
//!
//! The journal is a [`Memory`](crate::backend::Memory): `session` implements that trait for one
//! call, over `store`, which is the file. `claim` and `run` begin and end a call, and `tenure`
//! keeps its id until the last of its bodies has ended. `start`, `send` and `stop` reach a run from
//! outside, and a `worker` makes the calls that nobody else does.

mod archive;
mod bell;
mod check;
mod claim;
mod clock;
mod find;
mod follow;
mod handle;
mod held;
mod info;
mod inspect;
mod offer;
mod preview;
mod recap;
mod rerun;
pub mod review;
mod run;
mod send;
mod session;
mod start;
mod stop;
mod store;
mod tenure;
mod worker;

use std::fmt::{self, Debug, Formatter};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;

pub use archive::{CallEnd, CallRecord, EarlierAttempt, RerunRecord, RunCount, Sequel};
pub use find::{RunCursor, RunFilter, RunPage};
pub use handle::Run;
pub use info::{RunInfo, RunState};
pub use inspect::{Inspection, Recording, counts, inspect};
pub use offer::offer;
pub use preview::{RerunPreview, UndoneStep, preview_rerun};
pub use rerun::{RerunEffect, apply_rerun};
pub use run::run_durable;
use store::Store;
pub use worker::Worker;

use crate::model::{DurableError, DurableErrorKind, durable_error};

type Result<T, E = DurableError> = std::result::Result<T, E>;

/// A file in which `#[durable]` workflows record their runs.
///
/// Clones share their connections, and any number of processes on one machine may open the same
/// file. The methods that are not `async` block the calling thread; runs never wait for the disk on
/// theirs.
///
/// A node is named as in `fetch`; an item as `fetch[3]`, from 0; and a node of a nested workflow as
/// `outer/inner` or `outer[3]/inner`.
#[derive(Clone)]
pub struct Journal(Arc<Opened>);

/// Closes the file with the last clone, not whenever a thread of the writer lets go of it.
struct Opened(Arc<Store>);

impl Drop for Opened {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Journal {
    /// Opens the journal at `path`, and creates it if the file is missing or empty.
    ///
    /// # Errors
    ///
    /// `Format` if the file is no journal, is damaged or comes from a later release, in which case
    /// it is left untouched. `Backend` if it cannot be opened or created.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Store::open(path.as_ref(), true).map(Self::new)
    }

    /// Like [`open`](Self::open), but never creates a journal.
    ///
    /// # Errors
    ///
    /// As for `open`, and `NotFound` if there is no such file.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self> {
        Store::open(path.as_ref(), false).map(Self::new)
    }

    /// A journal without a file, for tests. It lasts as long as its clones.
    ///
    /// # Errors
    ///
    /// `Backend` if SQLite cannot make one.
    pub fn in_memory() -> Result<Self> {
        Store::in_memory().map(Self::new)
    }

    fn new(store: Store) -> Self {
        Self(Arc::new(Opened(Arc::new(store))))
    }

    fn store(&self) -> &Arc<Store> {
        &self.0.0
    }

    /// Every run, from the oldest to the newest.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn runs(&self) -> Result<Vec<RunInfo>> {
        self.store().read(|file| file.runs())
    }

    /// One run, without reading the others, or `None` if there is no such run.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn run_info(&self, id: &str) -> Result<Option<RunInfo>> {
        self.store().read(|file| file.find_info(id))
    }

    /// The recorded value of a node or an item, or `None` if it has none.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such run or node; `Codec` if the value is no `T`.
    pub fn value<T: DeserializeOwned>(&self, id: &str, node: &str) -> Result<Option<T>> {
        let found = self.store().read(|file| inspect::value(file, id, node))?;
        found.map(inspect::Value::decode).transpose().map_err(|why| {
            let message = format!("the value of `{node}` in run {id:?} does not decode: {why}");
            durable_error(DurableErrorKind::Codec, message)
        })
    }

    /// Forgets the run's failures, its stop and all that followed from them, so that the next call
    /// runs only those, and then its `finally` nodes. The items that succeeded are kept.
    ///
    /// Steps that were undone run anew. If an undo has failed, only that is tried again. A run that
    /// is [held](RunInfo::held) is released instead, and forgets nothing.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such run; `Busy` while it is being executed; `Refused` while an undo
    /// or a teardown is due, and if it would forget a step or a `commit` that was interrupted.
    pub fn rerun_failed(&self, id: &str) -> Result<()> {
        apply_rerun(self, id, None).map(drop)
    }

    /// Forgets a node or an item, all that is downstream of it and the run's stop, so that the next
    /// call runs those, and then the `finally` nodes.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such run, node or recorded item; `Busy` while the run is being executed.
    /// `Refused` while an undo or a teardown is due, after an undo has failed, and if an unfinished
    /// run would forget a step or a `commit` that has begun.
    pub fn rerun_from(&self, id: &str, node: &str) -> Result<()> {
        apply_rerun(self, id, Some(node)).map(drop)
    }

    /// Deletes a run, ended or not, and wipes it from the file. Its id is then free for a new run.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such run; `Busy` while it is being executed.
    pub fn remove(&self, id: &str) -> Result<()> {
        self.store().remove_if(id, |_| Ok(()))
    }

    /// Deletes the runs that ended at least `older_than` ago, and says how many there were.
    ///
    /// It works in short turns, between which runs go on.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. Some runs may be gone by then, each of them whole.
    pub fn prune(&self, older_than: Duration) -> Result<usize> {
        let Some(cutoff) = SystemTime::now().checked_sub(older_than) else { return Ok(0) };
        self.store().prune(cutoff)
    }
}

impl Debug for Journal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").field("path", &self.store().path()).finish_non_exhaustive()
    }
}

/// No user's code runs under these locks, and an open transaction rolls back as a panic unwinds.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
