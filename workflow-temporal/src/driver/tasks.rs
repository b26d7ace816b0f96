//! A node's work, built from the runtime's own adapters around calls to Temporal.
//!
//! The macro nests a local node as `When(Each(KeepGoing(Retry(CatchPanic(Timeout(body))))))`. The
//! first four are nested here, and the last two on the worker. `tests/temporal/attributes.rs`
//! compares the two orders.

use std::cell::Cell;
use std::rc::Rc;

use workflow_runtime::__private::backend::{
    Advice, Backoff, Each, Encoded, Exit, Gathers, Job, Judged, KeepGoing, Reply, Request, Retry,
    Split, Task, Trouble,
};

use super::adapters::{BoxedTask, Gather, Prepared, RemoteError, SplitItems};
use super::assignment::Assignment;
use super::budget::Cost;
use super::clock::HistoryClock;
use super::context::{Interrupted, unexpected};
use super::gate::MAX_PENDING;
use super::nested::NESTED_COMMANDS;
use super::runner::{Remote, Stops};

pub(super) fn node(assignment: Assignment) -> BoxedTask {
    let attributes = assignment.node_plan().attributes;
    if !attributes.has_when && attributes.each.is_none() {
        return Box::pin(attempts(assignment));
    }
    let preparing = Remote::new(Rc::clone(&assignment.run), |stops| prepare(assignment, stops));
    Box::pin(Prepared::new(preparing))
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
        (assignment.request.segment().item, attempts(assignment))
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

/// The attempts of one node or item. A failed attempt brings the settings of its `retry`, if any.
fn attempts(assignment: Assignment) -> impl Task<Value = Encoded, Error = RemoteError> {
    let backoff = Rc::new(Cell::new(Backoff::DEFAULT));
    let clock = HistoryClock(Rc::clone(&assignment.run));
    let settings = Rc::clone(&backoff);
    let shared = Rc::new((assignment.caller(), assignment, backoff));
    Retry::new(
        move || settings.get(),
        clock,
        RemoteError::message,
        move || {
            let shared = Rc::clone(&shared);
            let remote = Remote::new(Rc::clone(&shared.0.run), |stops| async move {
                let (caller, assignment, backoff) = &*shared;
                let reply = match assignment.node_plan().attributes.inner {
                    Some(inner) => caller.nest(inner(), assignment, &stops).await,
                    None => caller.ask(&assignment.request, &stops.abort).await,
                };
                match reply {
                    Ok(Reply::Value(value)) => Ok(Exit::Done(Encoded::Value(value))),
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
        },
    )
}
