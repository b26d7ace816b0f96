//! What a caller can ask of one run.

mod generated;

use std::fmt::{self, Debug, Formatter};

#[cfg(feature = "tracing")]
pub(crate) use generated::traced;
#[cfg(feature = "tokio")]
pub use generated::with_timeout;
pub use generated::{assert_recorded, nested_options, unreported};

use crate::executor::{Controls, Settings};
use crate::model::{Stop, StopLevel};
use crate::observe::Event;

/// Settings for one run: `Name::run_with(options, inputs…)`.
///
/// ```
/// # use workflow_runtime::{Options, RunError, workflow};
/// workflow! {
///     workflow Wait() {
///         node forever() { std::future::pending().await }
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let patience = tokio::time::sleep(std::time::Duration::from_secs(5));
/// let report = Wait::run_with(Options::new().cancel_on(patience)).await;
/// assert_eq!(report.into_result(), Err(RunError::Cancelled));
/// # }
/// ```
#[derive(Default)]
#[must_use]
pub struct Options<'a> {
    pub(crate) settings: Settings<'a>,
}

impl<'a> Options<'a> {
    /// No limit, no way to cancel and no observer.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs at most `limit` nodes of this run at once. An `each` or a nested workflow counts as
    /// one node, and testing a `when` does not count.
    ///
    /// # Panics
    ///
    /// If `limit` is 0.
    #[track_caller]
    pub fn max_concurrency(mut self, limit: usize) -> Self {
        assert!(limit > 0, "`max_concurrency` must be at least 1");
        self.controls().max_concurrency = Some(limit);
        self
    }

    /// When `future` completes, drops the running nodes, starts only `finally` nodes, and ends the
    /// run as [`Cancelled`](crate::RunError::Cancelled).
    #[inline]
    pub fn cancel_on(mut self, future: impl Future + Send + 'a) -> Self {
        self.controls().triggers.add(future, Stop::Cancelled, StopLevel::Abort);
        self
    }

    /// Like [`cancel_on`](Self::cancel_on), but running nodes finish first.
    #[inline]
    pub fn drain_on(mut self, future: impl Future + Send + 'a) -> Self {
        self.controls().triggers.add(future, Stop::Cancelled, StopLevel::Drain);
        self
    }

    /// When `future` completes, ends the call and leaves the run unfinished, as for a redeploy.
    ///
    /// Bodies that are running finish, and are recorded. No other node, item or attempt starts, and
    /// no `finally` node. The result is [`Suspended`](crate::RunError::Suspended), and the next call
    /// goes on from there. A real stop, before or after, outranks the suspension.
    ///
    /// A run without a journal cannot go on later, so there this is [`drain_on`](Self::drain_on).
    #[inline]
    pub fn suspend_on(mut self, future: impl Future + Send + 'a) -> Self {
        self.controls().triggers.add(future, Stop::Suspended, StopLevel::Suspend);
        self
    }

    /// Calls `observer` as each node or item starts, is retried and settles. It runs on the run's
    /// own task, so it should be quick. Several observers are called in the order they were added.
    ///
    /// An observer that panics is not called again. The run goes on, and unwinds when it has ended.
    pub fn on_event(mut self, observer: impl FnMut(&Event<'_>) + Send + 'a) -> Self {
        self.controls().observers.add(observer);
        self
    }

    /// Records when each node and item ran, which gives the [`Report`](crate::Report) its times and
    /// its critical path. It takes memory for each of them.
    pub fn timed(mut self) -> Self {
        self.controls().observers.recorder.get_or_insert_default();
        self
    }

    /// Shows the run on standard error: live bars on a terminal, and plain lines anywhere else.
    #[cfg(feature = "progress")]
    pub fn progress(self) -> Self {
        let mut progress = None;
        self.on_event(move |event| {
            progress.get_or_insert_with(|| crate::observe::Progress::new(event)).show(event);
        })
    }

    #[inline]
    pub(crate) fn controls(&mut self) -> &mut Controls<'a> {
        self.settings.controls.get_or_insert_with(Controls::boxed)
    }
}

impl Debug for Options<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let limit = self.settings.controls.as_ref().and_then(|controls| controls.max_concurrency);
        f.debug_struct("Options").field("max_concurrency", &limit).finish_non_exhaustive()
    }
}
