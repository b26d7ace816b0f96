//! A worker's answers for `= workflow Inner`: before, during and after the nested run.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::call::{Answer, Answering, Call};
use super::distributed::Distributed;
use super::reply::Reply;
use super::report::typed;
use super::request::ChildEnd;
use super::trouble::Trouble;
use crate::durable::InnerWorkflow;
use crate::model::{Panicked, TimedOut, panicked, timed_out};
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
        Ok(Reply::Entered { inputs: Inner::encode_arguments(arguments)?, timeout })
    }

    /// What a nested run's end means for its node. The functions are those of the node's `timeout`
    /// and `catch_panic`.
    pub fn leave<Inner: Distributed, T, E>(
        _: InnerWorkflow<Inner>,
        end: &ChildEnd,
        node: &'static str,
        judge: impl FnOnce(Inner::Output) -> Exit<T, E>,
        from_timeout: Option<fn(TimedOut) -> E>,
        from_panic: Option<fn(Panicked) -> E>,
    ) -> Result<Exit<T, E>, Trouble> {
        let exit = || match end {
            ChildEnd::Expired(limit) => {
                let removed = || format!("node `{node}` timed out, and now has no `timeout`");
                let from = from_timeout.ok_or_else(|| Trouble::mismatch(removed()))?;
                Ok(Exit::Failed(from(timed_out(node, *limit)), Advice::Retry))
            }
            ChildEnd::Ended(report) => match &report.trouble {
                Some(Trouble { panic: Some(text), .. }) if from_panic.is_some() => {
                    resume_unwind(Box::new(text.clone()))
                }
                Some(trouble) => Err(trouble.clone()),
                None => Ok(Inner::output(typed::<Inner>(report)?).map_or(Exit::Cancelled, judge)),
            },
        };
        // As in a local run, `catch_panic` also covers the conversions and the closures of `retry`.
        let Some(from) = from_panic else { return exit() };
        catch_unwind(AssertUnwindSafe(exit))
            .unwrap_or_else(|payload| Ok(Exit::Failed(from(panicked(&*payload)), Advice::GiveUp)))
    }
}
