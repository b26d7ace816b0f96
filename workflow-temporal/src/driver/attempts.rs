//! The rounds and attempts of one node or item.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use workflow_runtime::__private::backend::{
    Advice, Backoff, Encoded, Exit, Judged, Next, Repeat, Reply, Retry, Task, Text, Turn, Uncut,
    Unrecorded,
};

use super::adapters::{Boxed, BoxedTask, RemoteError, Then};
use super::assignment::Assignment;
use super::budget::Cost;
use super::caller::Caller;
use super::clock::HistoryClock;
use super::context::{Interrupted, unexpected};
use super::runner::{Remote, Stops};
use super::step_items::EndedItem;

/// The rounds of one node or item, or just its attempts if it has no `repeat`.
pub(super) fn rounds(assignment: Assignment) -> Boxed {
    let assignment = Rc::new(assignment);
    let task: BoxedTask = match assignment.node_plan().attributes.repeats {
        true => Box::pin(repeat(Rc::clone(&assignment))),
        false => Box::pin(attempts(Rc::clone(&assignment), |value, _| Encoded::Value(value))),
    };
    Boxed(Box::pin(Then::new(Boxed(task), move |exit, _| {
        note_end(&assignment, &exit);
        exit
    })))
}

fn repeat(assignment: Rc<Assignment>) -> impl Task<Value = Encoded, Error = RemoteError> {
    let clock = HistoryClock(Rc::clone(&assignment.run));
    let round = move |previous: Option<Encoded>, turn: &Turn<'_>| {
        let mut round = Assignment::clone(&assignment);
        round.request.round = turn.round();
        if let Some(Encoded::Value(text)) = previous {
            round.request.ports.previous = Some(text);
        }
        let round = Rc::new(round);
        let attempts = attempts(Rc::clone(&round), |value, every| match every {
            Some(every) => Next::Round(Encoded::Value(value), every),
            None => Next::End(Encoded::Value(value)),
        });
        Then::new(attempts, move |exit, _| {
            close_signals(&round);
            exit
        })
    };
    Repeat::new(clock, Unrecorded, RemoteError::message, round)
}

/// Keeps what undos and senders have to know of a node or an item that has ended.
fn note_end(assignment: &Assignment, exit: &Exit<Encoded, RemoteError>) {
    let Assignment { run, plan, node, request, undo_cost } = assignment;
    close_signals(assignment);
    let result = match exit {
        Exit::Done(value) => Ok(value),
        Exit::Failed(error, _) => Err(&error.encoded),
        Exit::Skipped | Exit::Cancelled => return,
    };
    if result.is_ok() && assignment.node_plan().attributes.undoes_items {
        run.generations.spend_item(plan, *node, request);
    }
    if undo_cost.is_some() {
        let bytes = result.map_or_else(Text::size, Encoded::size);
        run.budget.keep_for_undo(Cost { commands: 0, bytes });
        if let Some(index) = request.item {
            let result = result.cloned().map_err(Text::clone);
            run.step_items.add(*node, EndedItem { index, key: request.key.clone(), result });
        }
    }
}

fn close_signals(assignment: &Assignment) {
    if assignment.nests_signals() {
        assignment.run.inbox.mailbox().end(assignment.request.segment());
    }
}

/// What the attempts of one node, item or round share.
struct Attempts<V> {
    assignment: Rc<Assignment>,
    caller: Caller,
    /// A failed attempt brings the settings of its `retry`, if any.
    backoff: Cell<Backoff>,
    /// Is given the value, and the wait before the next round if there is to be one.
    value: fn(Text, Option<Duration>) -> V,
}

fn attempts<V: 'static>(
    assignment: Rc<Assignment>,
    value: fn(Text, Option<Duration>) -> V,
) -> impl Task<Value = V, Error = RemoteError> {
    let clock = HistoryClock(Rc::clone(&assignment.run));
    let (caller, backoff) = (assignment.caller(), Cell::new(Backoff::DEFAULT));
    let attempts = Rc::new(Attempts { assignment, caller, backoff, value });
    let settings = Rc::clone(&attempts);
    let attempt = move |turn: &Turn<'_>| Rc::clone(&attempts).task(turn.attempt());
    Retry::new(move || settings.backoff.get(), clock, RemoteError::message, attempt)
}

impl<V: 'static> Attempts<V> {
    fn task(self: Rc<Self>, number: u32) -> Boxed<V> {
        let (run, this) = (Rc::clone(&self.caller.run), Rc::clone(&self));
        let is_uncut = self.assignment.node_plan().is_never_cut_short();
        let remote = Remote::new(run, move |stops| async move { this.call(number, &stops).await });
        let task = Then::new(Judged::new(remote, |exit| exit), move |exit, turn| {
            turn.note_aftermath(self.caller.aftermath.get());
            self.caller.run.inbox.mailbox().leave(self.assignment.request.segment());
            exit
        });
        // Its calls then never hear of a stop, so its reply counts and a dead worker is replaced.
        Boxed(if is_uncut { Box::pin(Uncut::new(task)) } else { Box::pin(task) })
    }

    async fn call(&self, number: u32, stops: &Stops) -> Result<Exit<V, RemoteError>, Interrupted> {
        let (caller, assignment) = (&self.caller, self.assignment.for_attempt(number));
        let node = assignment.node_plan();
        if number > 1 && !node.attributes.is_commit {
            // The attempt before has failed, and a call that timed out may have landed.
            caller.may_have_landed.set(true);
        }
        let reply = match node.attributes.inner {
            Some(inner) => caller.nest(inner(), &assignment, stops).await,
            None => caller.ask(&assignment.request, &stops.abort).await,
        };
        match reply {
            Ok(Reply::Value(text)) => Ok(Exit::Done((self.value)(text, None))),
            Ok(Reply::Round { value, every }) => Ok(Exit::Done((self.value)(value, Some(every)))),
            Ok(Reply::Failed { error, retry, message }) => {
                let advice = retry.map_or(Advice::GiveUp, |hint| {
                    let (settings, advice) = hint.into_parts();
                    self.backoff.set(settings);
                    advice
                });
                Ok(Exit::Failed(RemoteError { encoded: error, message }, advice))
            }
            other => Err(caller.lose(node, unexpected(other))),
        }
    }
}
