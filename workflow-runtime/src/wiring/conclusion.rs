//! From the end of a run to what its caller gets.

use std::convert::Infallible;

use super::failures::Failures;
use crate::executor::Ending;
use crate::model::{RunError, TimedOut};
use crate::plan::Plan;
use crate::report::Report;

/// Spares the usual run the making and dropping of a report.
pub enum Conclusion<T, E> {
    Uneventful(T),
    Eventful(Box<Report<T, E>>),
}

impl<T, E> Conclusion<T, E> {
    /// Joins what the executor knows with the typed values of the run.
    #[inline]
    pub fn new(
        plan: &'static Plan,
        ending: Option<Box<Ending>>,
        failures: Failures<E>,
        output: Option<T>,
    ) -> Self {
        match (output, ending) {
            (Some(output), None) if failures.is_empty() => Self::Uneventful(output),
            (output, ending) => Self::Eventful(eventful(plan, ending, failures, output)),
        }
    }

    #[inline]
    pub fn report(self, plan: &'static Plan) -> Report<T, E> {
        match self {
            Self::Uneventful(output) => {
                Report { plan, result: Ok(output), failures: Vec::new(), details: None }
            }
            Self::Eventful(report) => *report,
        }
    }

    /// The declared output of `Name::run`, which has no way to say that it was cancelled.
    #[inline]
    pub fn output(self, from_timeout: Option<fn(TimedOut) -> E>) -> Result<T, E> {
        match self {
            Self::Uneventful(output) => Ok(output),
            Self::Eventful(report) => uncancelled(nested_output(*report, from_timeout)),
        }
    }
}

/// The output of a run that nothing could stop from outside.
#[inline]
pub fn uncancelled<T>(output: Option<T>) -> T {
    output.expect("a node's task was cancelled because its tokio runtime is shutting down")
}

#[cold]
fn eventful<T, E>(
    plan: &'static Plan,
    ending: Option<Box<Ending>>,
    failures: Failures<E>,
    output: Option<T>,
) -> Box<Report<T, E>> {
    let Ending { stop, details, parent } = ending.map(|ending| *ending).unwrap_or_default();
    let result = match stop {
        None => Ok(output.expect("a run that succeeds has fed `return`")),
        Some(stop) => Err(stop),
    };
    let report = Report { plan, result, failures: failures.into_vec(), details };
    if let Some((parent, failure)) = parent.zip(report.fatal_failure()) {
        parent.blame(failure.path());
    }
    Box::new(report)
}

/// The declared output of a nested run, or `None` if it was cut short.
pub fn nested_output<T, E>(
    report: Report<T, E>,
    from_timeout: Option<fn(TimedOut) -> E>,
) -> Option<Result<T, E>> {
    match report.into_result() {
        Ok(value) => Some(Ok(value)),
        Err(RunError::Failed(failure)) => Some(Err(failure.into_error())),
        Err(RunError::TimedOut(timed_out)) => from_timeout.map(|from| Err(from(timed_out))),
        Err(_) => None,
    }
}

/// The output of a workflow that has no error type.
#[inline]
pub fn infallible<T>(result: Result<T, Infallible>) -> T {
    let Ok(value) = result;
    value
}
