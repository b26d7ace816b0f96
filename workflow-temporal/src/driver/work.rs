//! A node's work, built from the runtime's own `When`, `Each` and `Retry` around remote calls.

use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use temporalio_sdk::WorkflowCancellationToken;
use workflow_runtime::__private::backend::Gathers;
use workflow_runtime::__private::backend::{
    Advice, Backoff, Each, Exit, Judged, KeepGoing, NodePlan, Retry, Runner, StopLevel, Task, Turn,
    When,
};
use workflow_runtime::__private::backend::{Encoded, Job, Plan, Reply, Request, Split, Trouble};

use super::budget::Cost;
use super::gate::MAX_PENDING;
use super::link::{Caller, HistoryClock, Interrupted, Link};
use super::nest::NESTED_STEPS;
use super::nodes::BoxedTask;

/// A node, or one item of it, with what its ports were given.
#[derive(Clone)]
pub(super) struct Assignment {
    pub(super) link: Rc<Link>,
    pub(super) plan: &'static Plan,
    pub(super) node: usize,
    pub(super) request: Request,
}

/// The executor's signal, in a form that the SDK can wait for.
#[derive(Clone, Default)]
pub(super) struct Stops {
    pub(super) drain: WorkflowCancellationToken,
    pub(super) abort: WorkflowCancellationToken,
}

impl Stops {
    pub(super) fn level(&self) -> StopLevel {
        match (self.abort.is_cancelled(), self.drain.is_cancelled()) {
            (true, _) => StopLevel::Abort,
            (false, true) => StopLevel::Drain,
            (false, false) => StopLevel::Go,
        }
    }
}

pub(super) fn node(assignment: Assignment) -> BoxedTask {
    if !assignment.plan().attributes.has_when && assignment.each().is_none() {
        return Box::pin(attempts(assignment));
    }
    let preparing = Remote::new(Rc::clone(&assignment.link), |stops| prepare(assignment, stops));
    Box::pin(Prepared { preparing, task: None })
}

/// Has a worker test the `when` and split the collection. Gives no task if the node is skipped.
async fn prepare(assignment: Assignment, stops: Stops) -> Result<Option<BoxedTask>, Interrupted> {
    let request = Request { job: Job::Prepare, ..assignment.request.clone() };
    match assignment.caller().ask(&request, &stops.abort).await {
        Ok(Reply::Skip) => Ok(None),
        Ok(Reply::Run) => Ok(Some(Box::pin(attempts(assignment)))),
        Ok(Reply::Split(split)) => Ok(Some(items(assignment, split)?)),
        other => Err(unexpected(other)),
    }
}

fn items(mut node: Assignment, split: Split) -> Result<BoxedTask, Trouble> {
    node.request.ports = split.shared;
    let steps = if node.plan().attributes.inner.is_some() { NESTED_STEPS } else { 1 };
    let shared = node.request.ports.size();
    let costs = split.items.iter().map(|item| Cost { steps, bytes: shared + item.len() });
    let room =
        node.link.budget.reserve(costs.collect(), node.plan().attributes.is_finally, || {
            format!("the {} items of node `{}`", split.items.len(), node.plan().name)
        })?;

    let keeps_going = node.each() == Some(Gathers::Results);
    let limit = split.limit.get().min(MAX_PENDING);
    let items = split.items.into_iter().zip(room).enumerate().map(move |(index, (item, _room))| {
        let mut assignment = node.clone();
        (assignment.request.item, assignment.request.ports.item) = (Some(index), Some(item));
        attempts(assignment)
    });
    Ok(if keeps_going {
        let each = Each::new(items, limit, no_message, |item| KeepGoing::new(item, no_message));
        let kept = |item: Result<Encoded, String>| item.unwrap_or_else(Encoded::error);
        Box::pin(Gather(each, kept))
    } else {
        Box::pin(Gather(Each::new(items, limit, no_message, |item| item), |item| item))
    })
}

/// The attempts of one node or item. A failed one brings the settings of its `retry`, if any.
fn attempts(assignment: Assignment) -> impl Task<Value = Encoded, Error = String> {
    let backoff = Rc::new(Cell::new(Backoff::DEFAULT));
    let clock = HistoryClock(Rc::clone(&assignment.link));
    let settings = Rc::clone(&backoff);
    let shared = Rc::new((assignment.caller(), assignment, backoff));
    Retry::new(
        move || settings.get(),
        clock,
        no_message,
        move || {
            let shared = Rc::clone(&shared);
            let remote = Remote::new(Rc::clone(&shared.0.link), |stops| async move {
                let (caller, assignment, backoff) = &*shared;
                let reply = match assignment.plan().attributes.inner {
                    Some(inner) => caller.nest(inner(), assignment, &stops).await,
                    None => caller.ask(&assignment.request, &stops.abort).await,
                };
                match reply {
                    Ok(Reply::Value(value)) => Ok(Exit::Done(Encoded::Value(value))),
                    Ok(Reply::Failed { error, retry: None }) => {
                        Ok(Exit::Failed(error, Advice::GiveUp))
                    }
                    Ok(Reply::Failed { error, retry: Some(again) }) => {
                        let (settings, advice) = again.into_parts();
                        backoff.set(settings);
                        Ok(Exit::Failed(error, advice))
                    }
                    other => Err(unexpected(other)),
                }
            });
            Judged::new(remote, |exit| exit)
        },
    )
}

/// Nobody observes a run from inside its workflow.
fn no_message<E>(_: &E) -> Option<String> {
    None
}

/// Why a call did not give the kind of reply that its job has.
pub(super) fn unexpected(reply: Result<Reply, Interrupted>) -> Interrupted {
    reply.err().unwrap_or_else(|| Trouble::format("a worker gave the wrong kind of reply").into())
}

impl Assignment {
    pub(super) fn plan(&self) -> &'static NodePlan {
        &self.plan.nodes[self.node]
    }

    fn each(&self) -> Option<Gathers> {
        self.plan().attributes.each
    }

    fn caller(&self) -> Caller {
        Caller::new(&self.link, &self.request, self.plan().attributes.is_finally)
    }
}

/// Calls to Temporal, which hear of a stop and end in their own time.
struct Remote<T> {
    calls: Pin<Box<dyn Future<Output = Result<T, Interrupted>>>>,
    stops: Stops,
    link: Rc<Link>,
}

impl<T> Remote<T> {
    fn new<F>(link: Rc<Link>, calls: impl FnOnce(Stops) -> F) -> Self
    where
        F: Future<Output = Result<T, Interrupted>> + 'static,
    {
        let stops = Stops::default();
        Self { calls: Box::pin(calls(stops.clone())), stops, link }
    }
}

impl<T> Runner for Remote<T> {
    type Output = T;

    /// Gives `None` if the calls were aborted or met trouble.
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>, level: StopLevel) -> Poll<Option<T>> {
        match level {
            StopLevel::Go => {}
            StopLevel::Drain => self.stops.drain.cancel(),
            StopLevel::Abort => self.stops.abort.cancel(),
        }
        let result = ready!(self.calls.as_mut().poll(cx));
        Poll::Ready(result.map_err(|interrupted| self.link.note(interrupted)).ok())
    }
}

/// Waits for [`prepare`], and hands its answer to a `When`.
struct Prepared {
    preparing: Remote<Option<BoxedTask>>,
    task: Option<BoxedTask>,
}

impl Task for Prepared {
    type Value = Encoded;
    type Error = String;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Encoded, String>> {
        let this = &mut *self;
        let task = match &mut this.task {
            Some(task) => task,
            vacant => {
                // Locally the test takes no time, so the node keeps its place in the order of starts.
                turn.claim_free_slot();
                let Some(answer) =
                    ready!(Pin::new(&mut this.preparing).poll(&mut turn.context(), turn.level()))
                else {
                    return Poll::Ready(Exit::Cancelled);
                };
                vacant.insert(Box::pin(When::new(|| answer.map(Boxed))))
            }
        };
        task.as_mut().poll(turn)
    }
}

struct Boxed(BoxedTask);

impl Task for Boxed {
    type Value = Encoded;
    type Error = String;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Encoded, String>> {
        self.0.as_mut().poll(turn)
    }
}

/// Makes one value of those of an `each`.
struct Gather<T, V>(T, fn(V) -> Encoded);

impl<T: Task<Value = Vec<V>, Error = String> + Unpin, V> Task for Gather<T, V> {
    type Value = Encoded;
    type Error = String;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Encoded, String>> {
        Poll::Ready(match ready!(Pin::new(&mut self.0).poll(turn)) {
            Exit::Done(items) => {
                Exit::Done(Encoded::Items(items.into_iter().map(self.1).collect()))
            }
            Exit::Failed(error, advice) => Exit::Failed(error, advice),
            Exit::Skipped => Exit::Skipped,
            Exit::Cancelled => Exit::Cancelled,
        })
    }
}
