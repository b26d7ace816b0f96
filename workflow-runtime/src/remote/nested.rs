//! A worker's answers for `= workflow Inner`: before, during and after the nested run.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::call::{Answer, Answering, Call};
use super::distributed::Distributed;
use super::encoded_report::EncodedReport;
use super::reply::Reply;
use super::report::typed;
use super::request::ChildEnd;
use super::start::encode_inputs;
use super::trouble::Trouble;
use crate::durable::{InnerWorkflow, OwnCodec};
use crate::model::{OwnError, Panicked, Stop, TimedOut, panicked, timed_out};
use crate::plan::Plan;
use crate::task::{Advice, Exit};

impl<'a> Call<'a> {
    /// Hands the request on to the workflow that is nested in this node.
    pub fn descend<Inner: Distributed>(
        self,
        _: InnerWorkflow<Inner>,
        arguments: Inner::Arguments<'a>,
    ) -> Answering<'a> {
        Inner::serve_nested(arguments, Self { depth: self.depth + 1, ..self })
    }

    /// Makes the inputs of the nested run.
    pub fn enter<Inner: Distributed>(
        self,
        _: InnerWorkflow<Inner>,
        arguments: Inner::Arguments<'_>,
        timeout: Option<Duration>,
    ) -> Answer {
        let inputs =
            Inner::with_inputs(arguments, |inputs| encode_inputs(&inputs, self.writing()))?;
        Ok(Reply::Entered { inputs, timeout })
    }

    /// What a nested run's end means for its node. The functions are those of the node's `timeout`
    /// and `catch_panic`.
    pub fn leave<Inner: Distributed, T, E>(
        _: InnerWorkflow<Inner>,
        end: &ChildEnd,
        node: &'static str,
        judge: impl FnOnce(Inner::Output) -> Exit<T, E>,
        own: OwnCodec<Inner::Output, E>,
        from_timeout: Option<fn(TimedOut) -> E>,
        from_panic: Option<fn(Panicked) -> E>,
    ) -> Result<(Exit<T, E>, Vec<OwnError>), Trouble> {
        let exit = || match end {
            ChildEnd::Expired(limit) => {
                let removed = || format!("node `{node}` timed out, and now has no `timeout`");
                let from = from_timeout.ok_or_else(|| Trouble::mismatch(removed()))?;
                let error = timed_out(node, *limit);
                Ok((
                    Exit::Failed(from(error.clone()), Advice::Retry),
                    vec![OwnError::TimedOut(error)],
                ))
            }
            ChildEnd::Ended(report) => match &report.trouble {
                Some(Trouble { panic: Some(text), .. }) if from_panic.is_some() => {
                    resume_unwind(Box::new(text.clone()))
                }
                Some(trouble) => Err(trouble.clone()),
                None => {
                    let typed = typed::<Inner>(report)?;
                    let stop = typed.result.as_ref().err();
                    let mut own_errors =
                        stop.map_or_else(Vec::new, |stop| own_errors(report, typed.plan, stop));
                    let path = typed.fatal_failure().map(|failure| failure.path().to_owned());
                    own_errors.extend(path.map(OwnError::Within));
                    let output = Inner::output(typed);
                    own_errors.extend(output.as_ref().and_then(|output| own.own_error(output)));
                    Ok((output.map_or(Exit::Cancelled, judge), own_errors))
                }
            },
        };
        // As in a local run, `catch_panic` also covers the conversions and the closures of `retry`.
        let Some(from) = from_panic else { return exit() };
        catch_unwind(AssertUnwindSafe(exit)).unwrap_or_else(|payload| {
            let error = panicked(&*payload);
            Ok((Exit::Failed(from(error.clone()), Advice::GiveUp), vec![OwnError::Panicked(error)]))
        })
    }
}

/// What the error was made from with which a nested run of `plan` ended.
fn own_errors(report: &EncodedReport, plan: &Plan, stop: &Stop) -> Vec<OwnError> {
    OwnError::of_stop(plan, stop, |node| {
        let failure =
            report.failures.iter().find(|failure| failure.node == plan.nodes[node].name)?;
        Some(failure.error.to_error().own_errors())
    })
}
