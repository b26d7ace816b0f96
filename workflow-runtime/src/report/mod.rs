//! How a run ended.

#[cfg(feature = "html")]
mod chrome;
#[cfg(feature = "html")]
pub(crate) mod html;
mod table;
mod timing;

use std::fmt::{self, Debug, Formatter};

pub use timing::Timing;

use crate::executor::Details;
use crate::model::{Cause, Failure, Path, RunError, Status, Stop, timed_out};
use crate::plan::Plan;

/// The result of a run, and what became of each node. It prints as a table.
///
/// ```
/// # use workflow_runtime::{Options, Status, workflow};
/// workflow! {
///     workflow Double(text: &str) -> Result<u8, std::num::ParseIntError> {
///         node parse(text: &str) -> Result<u8, std::num::ParseIntError> { text.parse() }
///         node double(parse: u8) -> u8 { 2 * parse }
///         edge text -> parse -> double -> return;
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// assert_eq!(Double::run_with(Options::new(), "2").await.output(), Some(&4));
///
/// let report = Double::run_with(Options::new(), "two").await;
/// assert_eq!(report.output(), None);
/// assert_eq!(report.failures()[0].node(), "parse");
/// assert_eq!(report.status("double"), Some(Status::UpstreamFailed));
/// # }
/// ```
#[must_use = "the run may have failed; call `into_result`"]
pub struct Report<T, E> {
    pub(crate) plan: &'static Plan,
    pub(crate) result: Result<T, Stop>,
    pub(crate) failures: Vec<Failure<E>>,
    /// Absent when there is nothing to tell: every node succeeded.
    pub(crate) details: Option<Box<Details>>,
}

impl<T, E> Report<T, E> {
    /// The workflow's output.
    ///
    /// # Errors
    ///
    /// If the run was stopped, or a failure was left unhandled.
    #[inline]
    pub fn into_result(self) -> Result<T, RunError<E>> {
        match self {
            // Nothing here owns memory, but dropping the report would take two calls to learn that.
            Self { result: Ok(output), failures, details: None, .. }
                if failures.capacity() == 0 =>
            {
                std::mem::forget(failures);
                Ok(output)
            }
            Self { result, failures, plan, .. } => {
                result.map_err(|stop| run_error(plan, stop, failures))
            }
        }
    }

    /// The workflow's output, or `None` if [`into_result`](Self::into_result) would give an error.
    #[must_use]
    pub fn output(&self) -> Option<&T> {
        self.result.as_ref().ok()
    }

    /// How `node` ended, or `None` if the workflow has no such node.
    ///
    /// The report of a durable or [`timed`](crate::Options::timed) run also takes the path of an item,
    /// a round or a nested node, such as `outer[3]@0/inner`, and gives `None` if the run never got
    /// there.
    #[must_use]
    pub fn status(&self, node: &str) -> Option<Status> {
        // The name of every match has a space, and no other path has one.
        if node.contains(' ') {
            return None;
        }
        match self.plan.node_named(node) {
            Some(node) => Some(self.status_at(node)),
            None => self.inner_status(&Path::parse(node)),
        }
    }

    fn inner_status(&self, path: &Path) -> Option<Status> {
        let details = self.details.as_ref()?;
        let timed = || Some(details.timeline.as_ref()?.find(path)?.status());
        let pending = || {
            let outer = self.status_at(self.plan.node_named(&path.first()?.node)?);
            (outer == Status::Pending && path.lies_in(self.plan)).then_some(outer)
        };
        details.statuses.get(path).or_else(timed).or_else(pending)
    }

    /// Why `node` did not run, or did not finish; `None` if it ran to its end.
    #[must_use]
    pub fn cause(&self, node: &str) -> Option<Cause> {
        self.cause_at(self.plan.declared().find(|&it| self.plan.nodes[it].name == node)?)
    }

    /// Each node's own failure, in the order they happened, less those that were moved into a port.
    ///
    /// A run that succeeded can have some, and one that was stopped none.
    #[must_use]
    pub fn failures(&self) -> &[Failure<E>] {
        &self.failures
    }

    /// The failure that has failed the run.
    pub(crate) fn fatal_failure(&self) -> Option<&Failure<E>> {
        let Err(Stop::Failed(node)) = self.result else { return None };
        self.failure_of(node)
    }

    fn failure_of(&self, node: usize) -> Option<&Failure<E>> {
        self.failures.iter().find(|failure| failure.node() == self.plan.nodes[node].name)
    }

    fn cause_at(&self, node: usize) -> Option<Cause> {
        let ends = self.details.as_ref()?.ends(self.plan);
        Cause::of(self.plan, |node| ends[node], node)
    }

    pub(crate) fn status_at(&self, node: usize) -> Status {
        self.details
            .as_ref()
            .map_or(Status::Succeeded, |details| details.ends(self.plan)[node].status)
    }
}

impl<T: Debug, E: Debug> Debug for Report<T, E> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let nodes = self.plan.nodes.iter().enumerate().skip(self.plan.declared().start);
        let statuses: Vec<_> =
            nodes.map(|(index, node)| (node.name, self.status_at(index))).collect();
        f.debug_struct("Report")
            .field("workflow", &self.plan.name)
            .field("output", &self.output())
            .field("statuses", &statuses)
            .field("failures", &self.failures)
            .finish()
    }
}

#[cold]
fn run_error<E>(plan: &'static Plan, stop: Stop, failures: Vec<Failure<E>>) -> RunError<E> {
    match stop {
        Stop::Failed(node) => {
            let name = plan.nodes[node].name;
            let failure = failures.into_iter().find(|failure| failure.node() == name);
            RunError::Failed(failure.expect("only a handled failure is moved into a port"))
        }
        Stop::TimedOut(limit) => RunError::TimedOut(timed_out(plan.name, limit)),
        Stop::Cancelled => RunError::Cancelled,
        Stop::Suspended => RunError::Suspended,
        #[cfg(feature = "durable")]
        Stop::Durable(error) => RunError::Durable(error),
    }
}
