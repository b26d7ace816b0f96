//! A node's work, built from the runtime's own adapters around calls to Temporal.
//!
//! The macro nests a local node's adapters in the order that the runtime's `task` module gives. Those
//! from `Throttled` inwards, and the verdict on a round, are on the worker, and the others are nested
//! here. `tests/temporal/attributes.rs` compares the two orders.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use workflow_runtime::__private::backend::{
    Advice, After, Backoff, Each, Encoded, Exit, Gathers, Job, Judged, KeepGoing, Next, Repeat,
    Reply, Request, Retry, Slotted, Split, Task, Text, Trouble, Turn, Unrecorded, Withdrawable,
};

use super::adapters::{Boxed, BoxedTask, Choosing, Gather, Prepared, RemoteError, SplitItems};
use super::assignment::Assignment;
use super::budget::Cost;
use super::clock::HistoryClock;
use super::context::{Interrupted, unexpected};
use super::gate::MAX_PENDING;
use super::nested::NESTED_COMMANDS;
use super::runner::{Remote, Stops};

pub(super) fn node(assignment: Assignment) -> BoxedTask {
    let (plan, run) = (assignment.node_plan(), Rc::clone(&assignment.run));
    let task: BoxedTask = if plan.is_match() {
        Box::pin(Choosing(Remote::new(run, |stops| choose(assignment, stops))))
    } else if plan.is_prepared() {
        Box::pin(Prepared::new(Remote::new(run, |stops| prepare(assignment, stops))))
    } else {
        Box::pin(Slotted::new(rounds(assignment)))
    };
    Box::pin(Withdrawable::new(Boxed(task)))
}

async fn choose(assignment: Assignment, stops: Stops) -> Result<(u16, Encoded), Interrupted> {
    match assignment.caller().ask(&assignment.request, &stops.abort).await {
        Ok(Reply::Chose { arm, choice }) => Ok((arm, Encoded::Value(choice))),
        other => Err(unexpected(other)),
    }
}

/// Has a worker test the `when`, read the `after` and split the collection. Gives no task if the node
/// is skipped.
async fn prepare(assignment: Assignment, stops: Stops) -> Result<Option<BoxedTask>, Interrupted> {
    let request = Request { job: Job::Prepare, ..assignment.request.clone() };
    let (delay, reply) = match assignment.caller().ask(&request, &stops.abort).await? {
        Reply::After { delay, then } => (delay, *then),
        reply => (Duration::ZERO, reply),
    };
    let clock = HistoryClock(Rc::clone(&assignment.run));
    let task = match reply {
        Reply::Skip => return Ok(None),
        Reply::Run => rounds(assignment),
        Reply::Split(split) => Boxed(items(assignment, split)?),
        other => return Err(unexpected(Ok(other))),
    };
    Ok(Some(Box::pin(After::new(delay, clock, Slotted::new(task)))))
}

fn items(mut node: Assignment, split: Split) -> Result<BoxedTask, Trouble> {
    node.request.ports = split.shared;
    let commands = if node.node_plan().attributes.inner.is_some() { NESTED_COMMANDS } else { 1 };
    let shared = node.request.ports.size();
    let costs = split.items.iter().map(|item| Cost { commands, bytes: shared + item.size() });
    let room =
        node.run.budget.reserve(costs.collect(), node.node_plan().attributes.is_finally, || {
            format!("the {} items of node `{}`", split.items.len(), node.node_plan().name)
        })?;

    let keeps_going = node.node_plan().attributes.each == Some(Gathers::Results);
    let limit = split.limit.get().min(MAX_PENDING);
    let mut keys = split.keys.into_iter();
    let items = split.items.into_iter().zip(room).enumerate().map(move |(index, (item, _room))| {
        let mut assignment = node.clone();
        assignment.request.key = keys.next();
        (assignment.request.item, assignment.request.ports.item) = (Some(index), Some(item));
        (assignment.request.segment().item, rounds(assignment))
    });
    let items = SplitItems(items);
    Ok(if keeps_going {
        let each = Each::new(items, limit, RemoteError::message, |item, _| {
            KeepGoing::new(item, RemoteError::message)
        });
        let kept = |item: Result<Encoded, RemoteError>| {
            item.unwrap_or_else(|error| Encoded::error(error.encoded))
        };
        Box::pin(Gather(each, kept))
    } else {
        Box::pin(Gather(Each::new(items, limit, RemoteError::message, |item, _| item), |item| item))
    })
}

/// The rounds of one node or item, or just its attempts if it has no `repeat`.
fn rounds(assignment: Assignment) -> Boxed {
    if !assignment.node_plan().attributes.repeats {
        return Boxed(Box::pin(attempts(assignment, |value, _| Encoded::Value(value))));
    }
    let clock = HistoryClock(Rc::clone(&assignment.run));
    let round = move |previous: Option<Encoded>, turn: &Turn<'_>| {
        let mut assignment = assignment.clone();
        assignment.request.round = turn.round();
        if let Some(Encoded::Value(text)) = previous {
            assignment.request.ports.previous = Some(text);
        }
        attempts(assignment, |value, every| match every {
            Some(every) => Next::Round(Encoded::Value(value), every),
            None => Next::End(Encoded::Value(value)),
        })
    };
    Boxed(Box::pin(Repeat::new(clock, Unrecorded, RemoteError::message, round)))
}

/// The attempts of one node, item or round. A failed attempt brings the settings of its `retry`, if
/// any. `value` is given the value, and the wait before the next round if there is to be one.
fn attempts<V: 'static>(
    assignment: Assignment,
    value: fn(Text, Option<Duration>) -> V,
) -> impl Task<Value = V, Error = RemoteError> {
    let backoff = Rc::new(Cell::new(Backoff::DEFAULT));
    let clock = HistoryClock(Rc::clone(&assignment.run));
    let settings = Rc::clone(&backoff);
    let shared = Rc::new((assignment.caller(), assignment, backoff));
    let attempt = move |turn: &Turn<'_>| {
        let (shared, number) = (Rc::clone(&shared), turn.attempt());
        let remote = Remote::new(Rc::clone(&shared.0.run), move |stops| async move {
            let (caller, assignment, backoff) = &*shared;
            let assignment = assignment.for_attempt(number);
            let reply = match assignment.node_plan().attributes.inner {
                Some(inner) => caller.nest(inner(), &assignment, &stops).await,
                None => caller.ask(&assignment.request, &stops.abort).await,
            };
            match reply {
                Ok(Reply::Value(text)) => Ok(Exit::Done(value(text, None))),
                Ok(Reply::Round { value: text, every }) => Ok(Exit::Done(value(text, Some(every)))),
                Ok(Reply::Failed { error, retry, message }) => {
                    let advice = retry.map_or(Advice::GiveUp, |hint| {
                        let (settings, advice) = hint.into_parts();
                        backoff.set(settings);
                        advice
                    });
                    Ok(Exit::Failed(RemoteError { encoded: error, message }, advice))
                }
                other => Err(unexpected(other)),
            }
        });
        Judged::new(remote, |exit| exit)
    };
    Retry::new(move || settings.get(), clock, RemoteError::message, attempt)
}
