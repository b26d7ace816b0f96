//! What a caller can ask of one run.

use std::fmt::{self, Debug, Formatter};
use std::pin::Pin;
use std::task::{Context, Waker};

use crate::executor::{Signal, Stop};
use crate::observe::{Event, Observers};
use crate::task::Link;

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
    // Boxed, so that a run without options carries one null pointer.
    pub(crate) controls: Option<Box<Controls<'a>>>,
    /// Nobody will read the statuses, so they need not be kept.
    pub(crate) unreported: bool,
}

#[derive(Default)]
pub(crate) struct Controls<'a> {
    pub limit: Option<usize>,
    pub observers: Observers<'a>,
    /// The node of the outer run, if this run is nested.
    pub parent: Option<Link>,
    #[cfg(feature = "durable")]
    pub scope: Option<Box<crate::durable::Scope>>,
    triggers: Vec<Trigger<'a>>,
}

/// A future that stops the run when it completes.
struct Trigger<'a> {
    future: Pin<Box<dyn Future<Output = ()> + Send + 'a>>,
    stop: Stop,
    signal: Signal,
}

impl<'a> Options<'a> {
    /// No limit, no way to cancel and no observer.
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
        self.controls().limit = Some(limit);
        self
    }

    /// When `future` completes, drops the running nodes, starts only `finally` nodes, and ends the
    /// run as [`Cancelled`](crate::RunError::Cancelled).
    pub fn cancel_on(self, future: impl Future + Send + 'a) -> Self {
        self.stop_on(future, Stop::Cancelled, Signal::Abort)
    }

    /// Like [`cancel_on`](Self::cancel_on), but running nodes finish first.
    pub fn drain_on(self, future: impl Future + Send + 'a) -> Self {
        self.stop_on(future, Stop::Cancelled, Signal::Drain)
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

    /// Opens the run's span, if a subscriber wants it.
    #[cfg(feature = "tracing")]
    #[inline]
    pub(crate) fn traced(mut self, plan: &'static crate::plan::Plan) -> Self {
        use crate::observe::Spans;
        if Spans::are_wanted() {
            self.controls().observers.spans = Some(Spans::new(plan));
        }
        self
    }

    fn stop_on(mut self, future: impl Future + Send + 'a, stop: Stop, signal: Signal) -> Self {
        let future = Box::pin(async move { drop(future.await) });
        self.controls().triggers.push(Trigger { future, stop, signal });
        self
    }

    pub(crate) fn controls(&mut self) -> &mut Controls<'a> {
        self.controls.get_or_insert_default()
    }
}

impl Controls<'_> {
    /// Whether a stop can come from outside the run.
    #[inline]
    pub fn may_stop(&self) -> bool {
        self.parent.is_some() || !self.triggers.is_empty()
    }

    /// Takes the next stop that is due from outside the run.
    #[inline]
    pub fn next_stop(&mut self, waker: &Waker) -> Option<(Stop, Signal)> {
        let cx = &mut Context::from_waker(waker);
        let due = |trigger: &mut Trigger<'_>| trigger.future.as_mut().poll(cx).is_ready();
        let position = self.triggers.iter_mut().position(due)?;
        let trigger = self.triggers.remove(position);
        Some((trigger.stop, trigger.signal))
    }
}

impl Debug for Options<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let limit = self.controls.as_ref().and_then(|controls| controls.limit);
        f.debug_struct("Options").field("max_concurrency", &limit).finish_non_exhaustive()
    }
}

/// The options of `Name::run`.
#[inline]
pub fn unreported<'a>() -> Options<'a> {
    Options { controls: None, unreported: true }
}

/// Adds the workflow's own `#[timeout]`, which counts from now.
#[cfg(feature = "tokio")]
pub fn with_timeout(options: Options<'_>, limit: std::time::Duration) -> Options<'_> {
    options.stop_on(tokio::time::sleep(limit), Stop::TimedOut(limit), Signal::Abort)
}
