//! `Name::run_durable`: claim the id, load its history, run, and record the end.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::pin;
use std::sync::Arc;

use super::history::{Cause, History, RecordedEnding};
use super::session::Session;
use super::shape::Shape;
use super::store::{File, LARGEST_VALUE, RunLock, Store, Write, offload, too_large};
use super::{Journal, Log, Result, RunState};
use crate::durable::{
    CodecResult, DurableError, DurableErrorKind, Inputs, Outline, Scope, durable_error,
};
use crate::executor::{Details, Entry, Stop};
use crate::options::Options;
use crate::plan::Plan;
use crate::report::{Report, Status};

pub async fn run_durable<'o, T, E, F: Future<Output = Report<T, E>>>(
    journal: &Journal,
    id: &str,
    outline: &'static Outline,
    inputs: Inputs,
    mut options: Options<'o>,
    run: impl FnOnce(Options<'o>) -> F,
) -> Report<T, E> {
    let (claim, past) = match Claim::take(journal.store(), id, outline, inputs).await {
        Ok(claimed) => claimed,
        Err(trouble) => return refused(outline.plan, trouble),
    };
    let session = &claim.session;
    let mut log = Log::new(Arc::clone(session), outline, "".into(), past.history);
    log.has_ended = past.ending.is_some();
    log.needs_replay |= log.has_ended;
    let scope = Scope { key_prefix: format!("{}:", past.nonce), log: Some(log) };
    options.controls().scope = Some(Box::new(scope));

    let ended = {
        let mut run = pin!(run(options));
        poll_fn(|cx| {
            let waker = cx.waker();
            let poll = || match catch_unwind(AssertUnwindSafe(|| run.as_mut().poll(cx))) {
                Ok(polled) => polled.map(Ok),
                Err(payload) => Err(payload).into(),
            };
            session.drive(waker, poll)
        })
        .await
    };
    let ended = ended.map(|mut report| {
        if !session.is_suspended() {
            conclude(&mut report, past.ending, session);
        }
        report
    });
    claim.flush().await;
    let mut report = ended.unwrap_or_else(|payload| resume_unwind(payload));
    if let Some(trouble) = session.trouble() {
        report.result = Err(Stop::Durable(trouble));
    }
    report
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
        session.suspend(Some(mismatch(&session.id, why)));
    } else if ending.is_none() {
        let cause = report.result.as_ref().err().map(|stop| Cause::of(stop, plan));
        let state = match cause {
            None => RunState::Succeeded,
            Some(Cause::Failed(_) | Cause::TimedOut(_)) => RunState::Failed,
            Some(Cause::Cancelled) => RunState::Cancelled,
        };
        let failures = report.failures.iter().map(|failure| failure.node().to_owned()).collect();
        session.stage(Write::End(state, RecordedEnding { cause, failures }));
    }
}

/// The report of a run that could not begin.
fn refused<T, E>(plan: &'static Plan, trouble: DurableError) -> Report<T, E> {
    let entries = (0..plan.nodes.len()).map(|node| Entry::reported(Status::Cancelled, node as u16));
    let details = Some(Box::new(Details::new(entries.collect())));
    Report { plan, result: Err(Stop::Durable(trouble)), failures: Vec::new(), details }
}

fn mismatch(id: &str, why: &str) -> DurableError {
    durable_error(DurableErrorKind::Mismatch, format!("run {id:?} {why}"))
}

/// The right to execute a run.
struct Claim {
    store: Arc<Store>,
    session: Arc<Session>,
    /// A run that has ended is only read, which any number of callers may do at once.
    _lock: Option<RunLock>,
}

/// What the journal held when the run was claimed.
struct Past {
    nonce: String,
    history: History,
    ending: Option<RecordedEnding>,
}

impl Claim {
    async fn take(
        store: &Arc<Store>,
        id: &str,
        outline: &'static Outline,
        inputs: Inputs,
    ) -> Result<(Self, Past)> {
        let inputs = check_inputs(id, inputs)?;
        // Here and not on the other thread, so that dropping this future frees the id at once.
        let lock = store.lock_run(id);
        let (reader, owned_id, refusal) =
            (Arc::clone(store), id.to_owned(), lock.as_ref().err().cloned());
        let (past, begin) = offload(move || {
            reader.read(|file| load(file, &owned_id, Shape::of(outline), inputs, refusal))
        })
        .await?;

        let session = Session::new(Arc::clone(store), id);
        let claim = Self {
            store: Arc::clone(store),
            session,
            _lock: lock.ok().filter(|_| begin.is_some()),
        };
        if let Some(begin) = begin {
            // Also on a resume, so that no node runs whose outcome the file would refuse.
            claim.session.stage(begin);
            claim.flush().await;
        }
        claim.session.trouble().map_or(Ok((claim, past)), Err)
    }

    async fn flush(&self) {
        let (session, last) = (&self.session, self.session.issued());
        poll_fn(|cx| session.drive(cx.waker(), || session.poll_commit(last, cx.waker()))).await;
    }
}

impl Drop for Claim {
    /// A run that is dropped during a commit waits for it: the next owner has to see it whole.
    fn drop(&mut self) {
        if self.session.is_writing() {
            self.store.commit_queued();
        }
    }
}

fn check_inputs(id: &str, inputs: Inputs) -> Result<BTreeMap<String, String>> {
    let check = |(name, text): (&str, CodecResult<String>)| {
        let (kind, why) = match text {
            Ok(text) if text.len() <= LARGEST_VALUE => return Ok((name.to_owned(), text)),
            Ok(text) => (DurableErrorKind::TooLarge, too_large(text.len())),
            Err(why) => (DurableErrorKind::Codec, format!("does not encode: {why}")),
        };
        Err(durable_error(kind, format!("run {id:?}: the input `{name}` {why}")))
    };
    inputs.into_iter().map(check).collect()
}

/// Gives the run's past, and the write that begins or resumes it, unless it has ended.
fn load(
    file: &File<'_>,
    id: &str,
    shape: Shape,
    inputs: BTreeMap<String, String>,
    no_lock: Option<DurableError>,
) -> Result<(Past, Option<Write>)> {
    let run = file.find_run(id)?;
    if let Some(trouble) = no_lock.filter(|_| run.as_ref().is_none_or(|run| run.ending.is_none())) {
        return Err(trouble);
    }
    let Some(run) = run else {
        let past = Past { nonce: file.nonce()?, history: History::default(), ending: None };
        let nonce = past.nonce.clone();
        return Ok((past, Some(Write::Begin { nonce, shape, inputs })));
    };
    let history = file.history(run.number, true)?;
    run.shape.fits(&shape, &history, "").map_err(|why| mismatch(id, &why))?;
    let known = file.inputs(run.number)?;
    for name in known.keys().chain(inputs.keys()) {
        let why = match (known.get(name), inputs.get(name)) {
            (known, given) if known == given => continue,
            (Some(_), Some(_)) => format!("began with another value of the input `{name}`"),
            (Some(_), None) => format!("began with the input `{name}`, which is gone"),
            (None, _) => format!("began without the input `{name}`"),
        };
        return Err(mismatch(id, &why));
    }
    let [old, new] = [&run.shape, &shape].map(|shape| shape.level("").map(|level| &level.output));
    if old != new && run.ending.as_ref().is_some_and(|ending| ending.cause.is_none()) {
        return Err(mismatch(id, "has ended, with another edge to `return`"));
    }
    let resume = run.ending.is_none().then_some(Write::Resume(shape));
    Ok((Past { nonce: run.nonce, history, ending: run.ending }, resume))
}
