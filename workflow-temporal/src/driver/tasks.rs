//! A node's work, built from the runtime's own adapters around calls to Temporal.
//!
//! The macro nests a local node's adapters in the order that the runtime's `task` module gives. Those
//! from `Throttled` inwards, and the verdict on a round, are on the worker, and the others are nested
//! here and in `attempts`. `tests/temporal/attributes.rs` compares the two orders.

use std::rc::Rc;
use std::time::Duration;

use workflow_runtime::__private::backend::{
    Advice, After, Each, Encoded, Exit, Gathers, Job, KeepGoing, Reply, Request, Slotted, Split,
    Trouble, When, Withdrawable,
};

use super::adapters::{
    Boxed, BoxedTask, Choosing, Gather, Prepared, RemoteError, SplitItems, Then,
};
use super::assignment::Assignment;
use super::attempts::rounds;
use super::budget::Cost;
use super::clock::HistoryClock;
use super::context::{Interrupted, unexpected};
use super::gate::MAX_PENDING;
use super::nested::commands_of;
use super::pipeline::Pipeline;
use super::runner::{Remote, Stops};
use super::signal;

pub(super) fn node(assignment: Assignment) -> BoxedTask {
    let (plan, run) = (assignment.node_plan(), Rc::clone(&assignment.run));
    let (whole, node, inbox) = (assignment.plan, assignment.node, Rc::clone(&run.inbox));
    let task: BoxedTask = if plan.is_match() {
        Box::pin(Choosing(Remote::new(run, |stops| choose(assignment, stops))))
    } else if plan.attributes.undoes_items && !run.step_items.has_any_for(whole, node) {
        Box::pin(When::new(|| None::<Boxed>))
    } else if plan.is_prepared() {
        Box::pin(Prepared::new(Remote::new(run, |stops| prepare(assignment, stops))))
    } else {
        Box::pin(Slotted::new(work(assignment)))
    };
    Box::pin(Withdrawable::new(signal::around(task, inbox, whole, node)))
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
    let caller = assignment.caller();
    let reply = caller.ask(&request, &stops.abort).await;
    let (delay, reply) = match reply.map_err(|why| caller.lose(assignment.node_plan(), why))? {
        Reply::After { delay, then } => (delay, *then),
        reply => (Duration::ZERO, reply),
    };
    let clock = HistoryClock(Rc::clone(&assignment.run));
    let task = match reply {
        Reply::Skip => return Ok(None),
        reply if assignment.node_plan().is_signal() => {
            return Ok(Some(Box::pin(Slotted::new(signal::wait(assignment, delay, reply)?))));
        }
        Reply::Run => work(assignment),
        Reply::Split(split) => Boxed(items(assignment, split)?),
        other => return Err(unexpected(Ok(other))),
    };
    Ok(Some(Box::pin(After::new(delay, clock, Slotted::new(task)))))
}

/// What a node does that has no collection of its own.
fn work(node: Assignment) -> Boxed {
    if node.node_plan().attributes.undoes_items {
        return undone_items(node);
    }
    if node.node_plan().attributes.part.is_some() {
        return Boxed(Box::pin(Pipeline::new(node)));
    }
    node.undo_cost.into_iter().for_each(|cost| node.run.budget.keep_for_undo(cost));
    rounds(node)
}

/// The undo of an `each`. Its step has kept room for it.
fn undone_items(undo: Assignment) -> Boxed {
    let (limit, items) = undo.run.step_items.take_for(undo.plan, undo.node);
    let items = items.into_iter().map(move |ended| {
        let mut item = undo.for_item(ended.index, ended.key.clone());
        ended.feed(undo.plan, undo.node, &mut item.request);
        (item.request.segment().item, rounds(item))
    });
    // Nothing stops an undo, so an item that is cancelled has met trouble. It counts as a failure
    // without an error, since a cancelled item would keep the later ones from starting.
    let message = |error: &Option<RemoteError>| error.as_ref()?.message();
    let each = Each::new(SplitItems(items), limit, message, |item: Boxed, _| {
        Then::new(item, |exit, _| match exit {
            Exit::Done(value) => Exit::Done(value),
            Exit::Failed(error, advice) => Exit::Failed(Some(error), advice),
            Exit::Skipped | Exit::Cancelled => Exit::Failed(None, Advice::GiveUp),
        })
    });
    Boxed(Box::pin(Then::new(each, |exit, _| match exit {
        Exit::Done(values) => Exit::Done(Encoded::Items(values)),
        Exit::Failed(Some(error), advice) => Exit::Failed(error, advice),
        Exit::Failed(None, _) | Exit::Skipped | Exit::Cancelled => Exit::Cancelled,
    })))
}

fn items(mut node: Assignment, split: Split) -> Result<BoxedTask, Trouble> {
    node.request.ports = split.shared;
    let commands = commands_of(node.node_plan());
    let count = split.items.len();
    node.undo_cost.into_iter().for_each(|cost| node.run.budget.keep_for_undo(cost.times(count)));
    let shared = node.request.ports.size();
    let costs = split.items.iter().map(|item| Cost { commands, bytes: shared + item.size() });
    let room =
        node.run.budget.reserve(costs.collect(), node.node_plan().attributes.is_finally, || {
            let undos = if node.undo_cost.is_some() { " and their undos" } else { "" };
            format!("the {count} items of node `{}`{undos}", node.node_plan().name)
        })?;

    let keeps_going = node.node_plan().attributes.each == Some(Gathers::Results);
    let limit = split.limit.get().min(MAX_PENDING);
    if node.undo_cost.is_some() {
        node.run.step_items.begin(node.node, limit);
    }
    let mut keys = split.keys.into_iter();
    let items = split.items.into_iter().zip(room).enumerate().map(move |(index, (item, _room))| {
        let mut assignment = node.for_item(index, keys.next());
        assignment.request.ports.item = Some(item);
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
