//! One call of a run under a worker: until the run ends, only waits, or meets trouble.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_channel::mpsc::UnboundedSender;
use futures_channel::oneshot;
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};

use crate::backend::Memory;
use crate::durable::StoredInputs;
use crate::journal::bell::Bell;
use crate::journal::check::{check, decode_inputs};
use crate::journal::claim::Claim;
use crate::journal::held::Held;
use crate::journal::session::Session;
use crate::journal::store::{Durability, File, Grant, Write};
use crate::journal::{Journal, Result, clock, run};
use crate::model::{DurableError, DurableErrorKind, Failure, History, Stop};
use crate::options::Options;
use crate::plan::Plan;
use crate::remote::Distributed;
use crate::report::Report;

/// A run stays in memory for a wait that is shorter than leaving and coming back would take.
const SHORTEST_ABSENCE: Duration = Duration::from_millis(2);
/// About what each of its records adds to that.
const LOAD_OF_A_RECORD: Duration = Duration::from_micros(5);

/// A registered workflow, without its types.
pub(super) trait Workflow: Send + Sync {
    fn plan(&self) -> &'static Plan;

    /// Fails if this build could not resume the run.
    fn check(&self, file: &File<'_>, id: &str) -> Result<()>;

    /// The records say how the run ended, so the report keeps only whether and why it stopped.
    fn execute(
        &self,
        session: &Session,
        inputs: StoredInputs,
        options: Options<'static>,
    ) -> LocalBoxFuture<'static, Report<(), ()>>;
}

pub(super) struct Registered<W: Distributed>(pub W::Contexts);

impl<W: Distributed<Contexts: Clone + Send + Sync>> Workflow for Registered<W> {
    fn plan(&self) -> &'static Plan {
        W::plan()
    }

    fn check(&self, file: &File<'_>, id: &str) -> Result<()> {
        check::<W>(file, id)
    }

    fn execute(
        &self,
        session: &Session,
        inputs: StoredInputs,
        options: Options<'static>,
    ) -> LocalBoxFuture<'static, Report<(), ()>> {
        match decode_inputs::<W>(&session.id, inputs) {
            Ok(inputs) => {
                W::execute(self.0.clone(), inputs, options).map(without_types).boxed_local()
            }
            Err(trouble) => {
                session.interrupt_with(Some(trouble.clone()));
                std::future::ready(run::refused(W::plan(), trouble)).boxed_local()
            }
        }
    }
}

fn without_types<T, E>(Report { plan, result, failures, .. }: Report<T, E>) -> Report<(), ()> {
    let failures = failures.iter().map(|failure| Failure::new(failure.node(), ()));
    Report { plan, result: result.map(drop), failures: failures.collect(), details: None }
}

/// A run on its way to a crew.
pub(super) struct Assignment {
    pub grant: Grant,
    pub journal: Journal,
    pub workflow: Arc<dyn Workflow>,
    /// Completes when the worker shuts down.
    pub shutdown: Shared<oneshot::Receiver<()>>,
    pub receipt: Receipt,
}

/// Tells the dispatcher, as it is dropped, that a crew has one run fewer.
pub(super) struct Receipt {
    pub done: Option<Done>,
    pub dispatcher: UnboundedSender<Done>,
}

/// A call that is over.
pub(super) struct Done {
    pub crew: usize,
    pub id: String,
    pub end: End,
}

/// How a call ended, as far as it concerns the worker.
pub(super) enum End {
    Well,
    Held(Held),
    /// The run is due again, and the trouble may well be there still.
    Troubled,
}

impl Drop for Receipt {
    fn drop(&mut self) {
        let _ = self.done.take().map(|done| self.dispatcher.unbounded_send(done));
    }
}

impl Assignment {
    pub async fn execute(self) {
        let Self { grant, journal, workflow, shutdown, mut receipt } = self;
        let execution = async move {
            let claim = Claim::granted(&journal, grant, workflow.plan());
            match call(&claim, &*workflow, Options::new().suspend_on(shutdown)).await {
                Ok(()) => End::Well,
                Err(trouble) => hold(&journal, &claim.session, workflow, &trouble)
                    .await
                    .map_or(End::Troubled, End::Held),
            }
        };
        // A panic of the run is recorded as a crash. What arrives here is that of a destructor.
        let end = AssertUnwindSafe(execution).catch_unwind().await;
        if let (Ok(end), Some(done)) = (end, &mut receipt.done) {
            done.end = end;
        }
    }
}

async fn call(claim: &Claim, workflow: &dyn Workflow, mut options: Options<'static>) -> Result<()> {
    let (session, mut past) = (&claim.session, claim.resume().await?);
    let (inputs, loaded) = (past.inputs.take().unwrap_or_default(), count_records(&past.history));
    options.controls().max_concurrency = past.max_concurrency.map(usize::from);

    let execute = |options| async { workflow.execute(session, inputs, options).await };
    let mut call = Box::pin(run::call(claim, past, options, execute));
    let bell = Arc::new(Bell::default());
    let waker = Waker::from(Arc::clone(&bell));
    session.agenda().watch(&waker);
    let eviction = poll_fn(|cx| {
        let _ = bell.poll(cx);
        match call.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(ended) => Poll::Ready(Err(ended)),
            Poll::Pending => {
                eviction(session, &bell, loaded).map_or(Poll::Pending, |it| Poll::Ready(Ok(it)))
            }
        }
    });
    match eviction.await {
        Ok(eviction) => {
            drop(call);
            claim.evict(eviction).await;
        }
        Err(Ok(Report { result: Err(Stop::Durable(trouble)), .. })) => return Err(trouble),
        Err(_) => {}
    }
    session.trouble().map_or(Ok(()), Err)
}

/// The write that evicts a run that is pending, if all that it waits for is on disk.
///
/// A run that is nested on another task may be at work meanwhile. It is booked for as long as it is,
/// and rings the bell when it stops, so the bell is asked last.
fn eviction(session: &Session, bell: &Bell, loaded: u64) -> Option<Write> {
    let agenda = session.agenda();
    if agenda.has_attempts() {
        return None;
    }
    let until = agenda.next_moment();
    let heard = session.heard_if_idle(until.is_some())?;
    let records = u32::try_from(loaded + session.issued()).unwrap_or(u32::MAX);
    let absence = SHORTEST_ABSENCE + LOAD_OF_A_RECORD * records;
    // The run's timers miss a jump of the system's clock, and the next call sets them anew.
    let (now, jump) = (clock::now(), clock::TOLERANCE);
    let is_worth_it =
        until.is_none_or(|until| until.since(now) > absence || now.since(until) > jump);
    (is_worth_it && !agenda.has_attempts() && !bell.has_rung())
        .then_some(Write::Evict { until, heard })
}

fn count_records(history: &History) -> u64 {
    let nodes = history.nodes.values();
    nodes
        .map(|it| it.records.len() as u64 + it.nested.values().map(count_records).sum::<u64>())
        .sum()
}

/// Holds the run if its `trouble` would come again. `None` if it does not, or cannot.
async fn hold(
    journal: &Journal,
    session: &Session,
    workflow: Arc<dyn Workflow>,
    trouble: &DurableError,
) -> Option<Held> {
    let (store, id, call) = (journal.store(), session.id.clone(), session.call.clone()?);
    let of_a_record = trouble.kind() == DurableErrorKind::Codec && {
        let id = id.clone();
        store
            .load(move |file| workflow.check(file, &id))
            .await
            .is_err_and(|it| it.kind() == trouble.kind())
    };
    let held = Held::for_trouble(trouble, of_a_record)?;
    store
        .ask(Durability::Fsync, move |file| file.hold(&id, &call, &held).map(|()| held.clone()))
        .await
        .ok()
}
