//! The adapter that gives a node's or an item's outcome from its record, or records the outcome.

use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::codec::{CodecResult, Refusal, Writing, Written};
use super::error_codec::{ErrorCodec, StoredError};
use super::output_codec::{OutputCodec, StoredItem};
use crate::backend::{Settled, Ticket};
use crate::executor::{Logbook, Turn};
use crate::model::{DurableErrorKind, Item, Outcome, Record, StoredValue};
use crate::plan::NodePlan;
use crate::rules::{Starting, item_failure_ends_node};
use crate::task::{Advice, Exit, Task};

pin_project! {
    /// Outermost around a node, and around each item. In a run without a logbook it does nothing.
    pub struct Recorded<T, V, One, E> {
        // Gone once it has ended.
        #[pin]
        task: Option<T>,
        phase: Phase<V, E>,
        // The number of the last attempt, which observers are told once the outcome is committed.
        attempt: u32,
        output: OutputCodec<V, One, E>,
        errors: fn() -> ErrorCodec<E>,
    }
}

enum Phase<V, E> {
    New,
    /// Waits for the failures and stops that came before it.
    Barred(Ticket),
    Running,
    /// The outcome has happened, so an abort no longer touches it.
    Committing(Ticket, Exit<V, E>),
}

#[inline]
pub fn recorded<T: Task, One>(
    task: T,
    output: OutputCodec<T::Value, One, T::Error>,
    errors: fn() -> ErrorCodec<T::Error>,
) -> Recorded<T, T::Value, One, T::Error> {
    Recorded { task: Some(task), phase: Phase::New, attempt: 0, output, errors }
}

impl<T: Task<Value = V, Error = E>, V, One, E> Task for Recorded<T, V, One, E> {
    type Value = V;
    type Error = E;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<V, E>> {
        let mut this = self.project();
        if turn.logbook().is_none() {
            return this
                .task
                .as_pin_mut()
                .map_or(Poll::Ready(Exit::Cancelled), |task| task.poll(turn));
        }
        let ((node, item), waker) = (turn.subject(), turn.waker);
        let (plan, index, errors) = (turn.node_plan(), turn.index, *this.errors);
        let codec =
            |output| Codec { output, errors: errors(), node, item: item.clone(), index, plan };
        loop {
            match *this.phase {
                Phase::New => {
                    let Some(record) = logbook(turn).past.take_record(node, &item) else {
                        *this.phase = Phase::Barred(logbook(turn).memory().barrier());
                        continue;
                    };
                    this.task.set(None);
                    turn.attempt = 0;
                    return Poll::Ready(codec(this.output).replay(record, logbook(turn)));
                }
                Phase::Barred(ticket) => {
                    if logbook(turn).is_interrupted() || !ready!(turn.poll_start(Starting::Attempt))
                    {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    if !ready!(logbook(turn).memory().poll_commit(ticket, waker)) {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    *this.phase = Phase::Running;
                }
                Phase::Running => {
                    // There is no task if its value panicked in the codec.
                    let Some(task) = this.task.as_mut().as_pin_mut() else {
                        return Poll::Ready(Exit::Cancelled);
                    };
                    let exit = ready!(task.poll(turn));
                    this.task.set(None);
                    let may_record = match exit {
                        // Only the first item that fails is recorded, so a resume blames the same one.
                        Exit::Failed(..) if item.is_some() && turn.has_failed_item() => false,
                        // An `each` that fails has had its item's failure recorded already.
                        Exit::Failed(..) if !turn.has_failed_item() => {
                            logbook(turn).may_record_failure((node, item.clone()))
                        }
                        _ => logbook(turn).may_record(node),
                    };
                    if !may_record {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    match codec(this.output).record(exit, turn) {
                        (exit, Some(ticket)) => *this.phase = Phase::Committing(ticket, exit),
                        (exit, None) => return Poll::Ready(exit),
                    }
                    *this.attempt = turn.attempt;
                }
                Phase::Committing(ticket, _) => {
                    turn.attempt = *this.attempt;
                    let is_on_disk = ready!(logbook(turn).memory().poll_commit(ticket, waker));
                    return Poll::Ready(match std::mem::replace(this.phase, Phase::Running) {
                        Phase::Committing(_, exit) if is_on_disk => exit,
                        _ => Exit::Cancelled,
                    });
                }
            }
        }
    }
}

fn logbook<'a>(turn: &'a mut Turn<'_>) -> &'a mut Logbook {
    turn.logbook_mut().expect("a run keeps its logbook")
}

/// The way between the outcome of one node or item and its record.
struct Codec<'a, V, One, E> {
    output: &'a OutputCodec<V, One, E>,
    errors: ErrorCodec<E>,
    node: usize,
    item: Option<Item>,
    index: Option<usize>,
    plan: &'static NodePlan,
}

impl<V, One, E> Codec<'_, V, One, E> {
    fn replay(&self, record: Record, logbook: &mut Logbook) -> Exit<V, E> {
        let (outcome, name) = (record.outcome, self.plan.name);
        let exit = match (StoredItem::from(record), self.output) {
            _ if outcome == Outcome::WhenFalse => Ok(Exit::Skipped),
            (StoredItem::Error(error), _) => self.failure(&error, logbook),
            (StoredItem::Value(value), OutputCodec::Whole(codec)) => {
                (codec.decode)(&value).map(Exit::Done)
            }
            (StoredItem::Value(count), OutputCodec::Items { item: codec, gather, .. }) => {
                let items =
                    logbook.past.take_items(self.node, self.plan.attributes.each_key.is_some());
                if count.text == items.len().to_string() {
                    let items = items.into_iter().map(StoredItem::from).collect();
                    gather(items, *codec, &|error| self.errors.decode(name, error)).map(Exit::Done)
                } else {
                    Err(format!("{} of its {} items are recorded", items.len(), count.text))
                }
            }
        };
        exit.unwrap_or_else(|why| {
            let remedy =
                "the node has run, and the next call runs it again only after `rerun_from`";
            self.refuse(logbook, outcome, Refusal::does_not("decode", why), remedy);
            Exit::Cancelled
        })
    }

    /// Decodes a failure, and keeps its own errors for the records that will repeat that failure:
    /// the record of the whole `each`, and that of a node which nests this run.
    fn failure(&self, error: &StoredError, logbook: &mut Logbook) -> CodecResult<Exit<V, E>> {
        if self.item.is_none() || item_failure_ends_node(self.plan) {
            logbook.own_errors.entry(self.node).or_insert_with(|| error.own_errors());
        }
        Ok(Exit::Failed(self.errors.decode(self.plan.name, error)?, Advice::GiveUp))
    }

    /// Gives the decoded copy, and the ticket that it has to wait for, if any.
    fn record(&self, exit: Exit<V, E>, turn: &mut Turn<'_>) -> (Exit<V, E>, Option<Ticket>) {
        let (level, own_errors) = (turn.level, turn.take_own_errors());
        let (logbook, subject) = (logbook(turn), (self.node, self.item.clone()));
        let writing = Writing::at_most(logbook.memory().value_limit());
        let plain = |outcome, value| Settled { outcome, value, own_error: None, message: None };
        let undecodable = |why| Refusal::does_not("decode", why);
        let (outcome, written) = match (exit, self.output) {
            // The items are decoded copies, and on disk, already.
            (Exit::Done(items), OutputCodec::Items { count, .. }) => {
                let count = StoredValue::json(count(&items).to_string());
                (Outcome::Succeeded, Ok((Exit::Done(items), plain(Outcome::Succeeded, count))))
            }
            (Exit::Done(value), OutputCodec::Whole(codec)) => {
                let written =
                    (codec.write)(&value, writing).and_then(|Written { stored, copy }| {
                        Ok((
                            Exit::Done(copy.map_err(undecodable)?),
                            plain(Outcome::Succeeded, stored),
                        ))
                    });
                (Outcome::Succeeded, written)
            }
            (Exit::Failed(error, _), output) => {
                let own_errors = match output {
                    OutputCodec::Whole(_) => own_errors,
                    OutputCodec::Items { .. } => {
                        logbook.own_errors.remove(&self.node).unwrap_or_default()
                    }
                };
                let written = self.errors.encode(&error, own_errors, writing).and_then(|stored| {
                    let copy = self.failure(&stored, logbook).map_err(undecodable)?;
                    let (own_error, message) = (stored.own, self.errors.describe(&error));
                    Ok((
                        copy,
                        Settled { own_error, message, ..plain(Outcome::Failed, stored.converted) },
                    ))
                });
                (Outcome::Failed, written)
            }
            (Exit::Skipped, _) => {
                let settled = plain(Outcome::WhenFalse, StoredValue::json(""));
                (Outcome::WhenFalse, Ok((Exit::Skipped, settled)))
            }
            (Exit::Cancelled, _) => {
                if !level.stops() && !logbook.is_interrupted() {
                    logbook.refuse(DurableErrorKind::Backend, subject, |path| {
                        format!("`{path}` was cancelled because its tokio runtime is shutting down")
                    });
                }
                return (Exit::Cancelled, None);
            }
        };
        match written {
            Ok((exit, settled)) => (exit, logbook.record(subject, self.index, settled)),
            Err(refusal) => {
                let consequence = "the node has run, and the next call runs it again";
                self.refuse(logbook, outcome, refusal, consequence);
                (Exit::Cancelled, None)
            }
        }
    }

    fn refuse(&self, logbook: &Logbook, outcome: Outcome, refusal: Refusal, consequence: &str) {
        let what = if outcome == Outcome::Failed { "error" } else { "value" };
        logbook.refuse(refusal.kind, (self.node, self.item.clone()), |path| {
            format!("the {what} of `{path}` {}; {consequence}", refusal.why)
        });
    }
}
