//! `Name::run_durable`: claim the id, load its history, run, and record the end.

use std::future::poll_fn;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::thread;

use super::claim::{Claim, Loaded, mismatch};
use super::session::Session;
use super::store::Write;
use super::{Journal, RunState, stop};
use crate::backend::{Memory, is_shutting_down};
use crate::durable::Inputs;
use crate::executor::{Details, Logbook, Recall, Scope};
use crate::model::{
    DurableError, DurableErrorKind, NodeEnd, RecordedEnding, Status, Stop, StopCause, panicked,
    resumable,
};
use crate::options::Options;
use crate::plan::Plan;
use crate::report::Report;

/// `inputs` picks from the `arguments` those that are no contexts, and `run` takes them all.
pub async fn run_durable<'o, Arguments, T, E, F: Future<Output = Report<T, E>>>(
    journal: &Journal,
    id: &str,
    plan: &'static Plan,
    mut arguments: Arguments,
    inputs: fn(&Arguments) -> Inputs<'_>,
    mut options: Options<'o>,
    run: impl FnOnce(Options<'o>, Arguments) -> F,
) -> Report<T, E> {
    let limit = options.controls().max_concurrency.and_then(NonZero::new);
    let (claim, past) = match Claim::take(journal, id, (plan, limit), &mut arguments, inputs).await
    {
        Ok(claimed) => claimed,
        Err(trouble) => return refused(plan, trouble),
    };
    let ended = call(&claim, past, options, |options| run(options, arguments)).await;
    ended.unwrap_or_else(|payload| resume_unwind(payload))
}

/// Executes a run that is claimed, and records its end or its panic.
pub(super) async fn call<'o, T, E, F: Future<Output = Report<T, E>>>(
    claim: &Claim,
    mut past: Loaded,
    mut options: Options<'o>,
    run: impl FnOnce(Options<'o>) -> F,
) -> thread::Result<Report<T, E>> {
    let (session, plan, has_ended) = (&claim.session, claim.session.plan, past.ending.is_some());
    options = stop::obey(options, session, &mut past.history);
    let recall = Recall::new(Arc::clone(session) as _, &past.history, past.rosters);
    let mut logbook = Logbook::open(Arc::clone(&recall), plan, past.history, has_ended);
    if options.controls().observers.is_empty() {
        logbook.end_with_last_outcome();
    }
    options.controls().scope = Some(Scope::outermost(&past.nonce, past.generations, Some(logbook)));

    let ended = {
        let mut run = pin!(run(options));
        poll_fn(|cx| {
            session.drive(cx.waker(), || {
                let poll = || run.as_mut().poll(&mut Context::from_waker(cx.waker()));
                let mut ended = match claim.hold(|| catch_unwind(AssertUnwindSafe(poll))) {
                    Ok(polled) => Ok(ready!(polled)),
                    Err(payload) => Err(payload),
                };
                // Within the poll, so that it shares a commit with the last of the run's records.
                record_end(&mut ended, past.ending.take(), session);
                Poll::Ready(ended)
            })
        })
        .await
    };
    claim.flush().await;
    let mut report = ended?;
    if let Some(trouble) = session.trouble() {
        let trouble = if has_ended { resumable(trouble, false) } else { trouble };
        report.result = Err(Stop::Durable(trouble));
    }
    let statuses = recall.take_statuses();
    if !statuses.is_empty() {
        let all_succeeded = || Box::new(Details::new(vec![NodeEnd::SUCCEEDED; plan.nodes.len()]));
        report.details.get_or_insert_with(all_succeeded).statuses = statuses;
    }
    Ok(report)
}

/// Records how the call ended.
fn record_end<T, E>(
    ended: &mut thread::Result<Report<T, E>>,
    ending: Option<RecordedEnding>,
    session: &Session,
) {
    let parting = match ended {
        Ok(report)
            if !session.is_interrupted() && !matches!(report.result, Err(Stop::Suspended)) =>
        {
            return conclude(report, ending, session);
        }
        Ok(_) => Write::Leave(session.trouble().map(|trouble| trouble.to_string())),
        // A worker's threads outlive their runtime for a moment, and its timers then panic.
        Err(_) if session.may_evict() && is_shutting_down() => return,
        Err(payload) => Write::Panic(panicked(&**payload).message().to_owned()),
    };
    if session.call.is_some() {
        session.stage(parting);
    }
}

/// Records how the run ended, or makes the report say what it said the first time.
fn conclude<T, E>(report: &mut Report<T, E>, ending: Option<RecordedEnding>, session: &Session) {
    let plan = report.plan;
    let mut is_faithful = true;
    if let Some(RecordedEnding { cause, failures }) = &ending {
        report.failures.retain(|failure| failures.iter().any(|node| node == failure.node()));
        match cause.as_ref().and_then(|cause| cause.to_stop(plan)) {
            Some(stop) => report.result = Err(stop),
            None => is_faithful = cause.is_none() && report.result.is_ok(),
        }
    }
    if let Err(Stop::Failed(node)) = report.result {
        is_faithful &=
            report.failures.iter().any(|failure| failure.node() == plan.nodes[node].name);
    }
    if !is_faithful {
        let why = "has ended, and the changed graph cannot repeat its result";
        session.interrupt_with(Some(mismatch(&session.id, why, ending.is_some())));
    } else if ending.is_none() {
        let cause = report.result.as_ref().err().map(|stop| StopCause::of(stop, plan));
        let state = match cause {
            None => RunState::Succeeded,
            Some(StopCause::Failed(_) | StopCause::TimedOut(_)) => RunState::Failed,
            Some(StopCause::Cancelled) => RunState::Cancelled,
        };
        let failures = report.failures.iter().map(|failure| failure.node().to_owned()).collect();
        session.stage(Write::End(state, RecordedEnding { cause, failures }));
    }
}

/// The report of a run that could not begin.
pub(super) fn refused<T, E>(plan: &'static Plan, trouble: DurableError) -> Report<T, E> {
    let is_alive_elsewhere = trouble.kind() == DurableErrorKind::Busy;
    let status = if is_alive_elsewhere { Status::Pending } else { Status::Cancelled };
    let ends = (0..plan.nodes.len()).map(|node| NodeEnd::new(status, node));
    let details = Some(Box::new(Details::new(ends.collect())));
    Report { plan, result: Err(Stop::Durable(trouble)), failures: Vec::new(), details }
}
