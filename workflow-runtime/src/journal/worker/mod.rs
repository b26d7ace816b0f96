//! A process's part in executing a journal's runs.
//!
//! The *dispatcher* takes due runs from the file, and hands each to a *crew*: a thread, or the
//! caller's task. There an `execution` makes one call of the run.

mod crew;
mod dispatch;
mod execution;

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join;

use self::dispatch::Dispatcher;
use self::execution::{Registered, Workflow};
use super::{Journal, Result};
use crate::model::{DurableError, DurableErrorKind, durable_error};
use crate::remote::Distributed;

/// Executes the unfinished runs of a [`Journal`], however they were started.
///
/// Start any number, in any processes on the journal's machine. A run that only waits leaves
/// memory, and comes back when its moment, a signal or a stop arrives.
///
/// ```
/// use workflow_runtime::worker::Worker;
/// use workflow_runtime::{Journal, Options, workflow};
///
/// workflow! {
///     #[distributed]
///     workflow Greet(name: &str) -> String {
///         node greet(name: &str) -> String { format!("Hello, {name}") }
///         edge name -> greet -> return;
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let journal = Journal::in_memory()?;
/// let shutdown = std::future::pending::<()>();
/// tokio::spawn(Worker::new(&journal).register::<Greet>(()).run(shutdown));
///
/// let run = journal.start::<Greet>("first", Options::new(), ("Ada".to_owned(),)).await?;
/// assert_eq!(run.report().await.into_result()?, "Hello, Ada");
/// # Ok(()) }
/// ```
#[must_use = "a worker does nothing until `run` is awaited"]
pub struct Worker {
    journal: Journal,
    workflows: Vec<Arc<dyn Workflow>>,
    capacity: usize,
    grace: Duration,
}

impl Worker {
    /// A worker with no workflows yet.
    pub fn new(journal: &Journal) -> Self {
        let grace = Duration::from_secs(20);
        Self { journal: journal.clone(), workflows: Vec::new(), capacity: 1000, grace }
    }

    /// Adds the workflow `W`, in its version.
    ///
    /// `contexts` is a tuple of its `#[context]` inputs, in order, with `Arc<T>` for `&T`. Each call
    /// of a run gets a clone.
    pub fn register<W>(mut self, contexts: W::Contexts) -> Self
    where
        W: Distributed<Contexts: Clone + Send + Sync>,
    {
        self.workflows.push(Arc::new(Registered::<W>(contexts)));
        self
    }

    /// Executes at most so many `runs` at once. Those that only wait do not count. The default is 1,000.
    ///
    /// # Panics
    ///
    /// If `runs` is 0.
    #[track_caller]
    pub fn capacity(mut self, runs: usize) -> Self {
        assert!(runs > 0, "a worker's `capacity` must be at least 1");
        self.capacity = runs;
        self
    }

    /// How long running nodes may go on after `shutdown`. Then they are dropped, and start again on
    /// the next worker. The default is 20 seconds.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
        self
    }

    /// Works until `shutdown` completes, and the runs have been suspended or dropped.
    ///
    /// Runs execute on threads of the worker's own, within the tokio runtime that this is called in.
    /// It outlasts a full disk. Dropping the future drops the runs at once, as a kill would.
    ///
    /// # Errors
    ///
    /// `NotFound` if nothing was registered, and `Mismatch` if two workflows have one name and
    /// version. `Backend` if the file cannot be written at the start, and `Format` if it turns out
    /// to be damaged or to come from a later release.
    pub async fn run(self, shutdown: impl Future) -> Result<(), DurableError> {
        self.check_workflows()?;
        let (crews, gone) = crew::spawn()?;
        Dispatcher::new(self, crews).serve(shutdown, gone).await
    }

    /// Like [`run`](Self::run), but the runs execute on the caller's task, so that tokio's clock can
    /// be paused.
    ///
    /// # Errors
    ///
    /// As for `run`.
    pub async fn run_local(self, shutdown: impl Future) -> Result<(), DurableError> {
        self.check_workflows()?;
        let (crew, work, gone) = crew::local();
        join(Dispatcher::new(self, vec![crew]).serve(shutdown, gone), work).await.0
    }

    fn names(&self) -> Vec<String> {
        self.workflows.iter().map(|workflow| workflow.plan().workflow_type()).collect()
    }

    fn check_workflows(&self) -> Result<()> {
        let mut names = self.names();
        names.sort_unstable();
        let (kind, message) = match names.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => {
                (DurableErrorKind::Mismatch, format!("workflow `{}` is registered twice", pair[0]))
            }
            None if names.is_empty() => (
                DurableErrorKind::NotFound,
                "the worker has no workflow; call `register`".to_owned(),
            ),
            None => return Ok(()),
        };
        Err(durable_error(kind, message))
    }
}

impl Debug for Worker {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut worker = f.debug_struct("Worker");
        worker.field("journal", &self.journal).field("workflows", &self.names());
        worker.finish_non_exhaustive()
    }
}
