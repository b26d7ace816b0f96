//! The adapter that gives a node's or an item's outcome from the journal, or records it there.

use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::Log;
use super::history::{Outcome, Record};
use super::session::Ticket;
use super::store::{LARGEST_VALUE, too_large};
use crate::durable::{CodecResult, DurableErrorKind, ErrorCodec, Form, Stored};
use crate::executor::{Signal, Turn};
use crate::task::{Advice, Exit, Task};

pin_project! {
    /// Outermost around a node, and around each item. In a run without a journal it does nothing.
    pub struct Recorded<T, V, Item, E> {
        // Gone once it has ended.
        #[pin]
        task: Option<T>,
        phase: Phase<V, E>,
        // The last, which observers are told once the outcome is committed.
        attempt: u32,
        form: Form<V, Item, E>,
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
pub fn recorded<T: Task, Item>(
    task: T,
    form: Form<T::Value, Item, T::Error>,
    errors: fn() -> ErrorCodec<T::Error>,
) -> Recorded<T, T::Value, Item, T::Error> {
    Recorded { task: Some(task), phase: Phase::New, attempt: 0, form, errors }
}

impl<T: Task<Value = V, Error = E>, V, Item, E> Task for Recorded<T, V, Item, E> {
    type Value = V;
    type Error = E;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<V, E>> {
        let mut this = self.project();
        if turn.log().is_none() {
            return this
                .task
                .as_pin_mut()
                .map_or(Poll::Ready(Exit::Cancelled), |task| task.poll(turn));
        }
        let (node, item, waker) = (turn.node, turn.item, turn.waker);
        // Other items fail no more once one has, also if that was before a suspension.
        let is_doomed = item.is_some() && log(turn).is_doomed(node);
        let signal = if is_doomed { Signal::Abort } else { turn.signal };
        loop {
            match *this.phase {
                Phase::New => {
                    let Some(record) = log(turn).take(node, item) else {
                        *this.phase = Phase::Barred(log(turn).session.barrier());
                        continue;
                    };
                    this.task.set(None);
                    turn.attempt = 0;
                    let codec = Codec { form: this.form, errors: (this.errors)(), node, item };
                    return Poll::Ready(codec.replay(record, log(turn)));
                }
                Phase::Barred(ticket) => {
                    if signal.aborts() && !turn.is_owed() || log(turn).is_suspended() {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    if !ready!(log(turn).session.poll_commit(ticket, waker)) {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    *this.phase = Phase::Running;
                }
                Phase::Running => {
                    // There is no task if its value panicked in the codec.
                    let Some(task) = this.task.as_mut().as_pin_mut() else {
                        return Poll::Ready(Exit::Cancelled);
                    };
                    let outer = std::mem::replace(&mut turn.signal, signal);
                    let polled = task.poll(turn);
                    turn.signal = outer;
                    let exit = ready!(polled);
                    this.task.set(None);
                    if is_doomed && matches!(exit, Exit::Failed(..)) || !log(turn).may_record(node)
                    {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    let codec = Codec { form: this.form, errors: (this.errors)(), node, item };
                    match codec.record(exit, signal, log(turn)) {
                        (exit, Some(ticket)) => *this.phase = Phase::Committing(ticket, exit),
                        (exit, None) => return Poll::Ready(exit),
                    }
                    *this.attempt = turn.attempt;
                }
                Phase::Committing(ticket, _) => {
                    turn.attempt = *this.attempt;
                    let is_on_disk = ready!(log(turn).session.poll_commit(ticket, waker));
                    return Poll::Ready(match std::mem::replace(this.phase, Phase::Running) {
                        Phase::Committing(_, exit) if is_on_disk => exit,
                        _ => Exit::Cancelled,
                    });
                }
            }
        }
    }
}

fn log<'a>(turn: &'a mut Turn<'_>) -> &'a mut Log {
    turn.log_mut().expect("a run keeps its journal")
}

/// The way between the outcome of one node or item and its record.
struct Codec<'a, V, Item, E> {
    form: &'a Form<V, Item, E>,
    errors: ErrorCodec<E>,
    node: usize,
    item: Option<usize>,
}

impl<V, Item, E> Codec<'_, V, Item, E> {
    fn replay(&self, record: Record, log: &mut Log) -> Exit<V, E> {
        let exit = match (record.outcome, self.form) {
            (Outcome::Succeeded, Form::Items { item: codec, gather, .. }) => {
                let items = log.take_items(self.node).map(|item| match item.outcome {
                    Outcome::Failed => Stored::Error(item.text),
                    _ => Stored::Value(item.text),
                });
                let items = Vec::from_iter(items);
                if record.text == items.len().to_string() {
                    gather(items, *codec, &self.errors).map(Exit::Done)
                } else {
                    Err(format!("{} of its {} items are in the journal", items.len(), record.text))
                }
            }
            (outcome, _) => self.decode(outcome, &record.text),
        };
        exit.unwrap_or_else(|why| {
            self.refuse(
                log,
                DurableErrorKind::Codec,
                record.outcome,
                format!("does not decode: {why}"),
            )
        })
    }

    fn decode(&self, outcome: Outcome, text: &str) -> CodecResult<Exit<V, E>> {
        Ok(match (outcome, self.form) {
            (Outcome::Succeeded, Form::Whole(codec)) => Exit::Done((codec.decode)(text)?),
            (Outcome::Failed, _) => Exit::Failed(self.errors.decode(text)?, Advice::GiveUp),
            _ => Exit::Skipped,
        })
    }

    /// Gives the decoded copy, and the ticket that it has to wait for, if any.
    fn record(
        &self,
        exit: Exit<V, E>,
        signal: Signal,
        log: &mut Log,
    ) -> (Exit<V, E>, Option<Ticket>) {
        let unit = (self.node, self.item);
        let (outcome, text, message) = match (exit, self.form) {
            // The items are decoded copies, and on disk, already.
            (Exit::Done(items), Form::Items { count, .. }) => {
                let ticket = log.record(unit, Outcome::Succeeded, count(&items).to_string(), None);
                return (Exit::Done(items), ticket);
            }
            (Exit::Done(value), Form::Whole(codec)) => {
                (Outcome::Succeeded, (codec.encode)(&value), None)
            }
            (Exit::Failed(error, _), _) => {
                (Outcome::Failed, self.errors.encode(&error), self.errors.describe(&error))
            }
            (Exit::Skipped, _) => (Outcome::WhenFalse, Ok(String::new()), None),
            (Exit::Cancelled, _) => {
                if signal == Signal::Go && !log.is_suspended() {
                    log.refuse(DurableErrorKind::Backend, unit, |node| {
                        format!("{node} was cancelled because its tokio runtime is shutting down")
                    });
                }
                return (Exit::Cancelled, None);
            }
        };
        match self.round_trip(outcome, text) {
            Ok((exit, text)) => (exit, log.record(unit, outcome, text, message)),
            Err((kind, why)) => (self.refuse(log, kind, outcome, why), None),
        }
    }

    fn round_trip(
        &self,
        outcome: Outcome,
        text: CodecResult<String>,
    ) -> Result<(Exit<V, E>, String), (DurableErrorKind, String)> {
        let text =
            text.map_err(|why| (DurableErrorKind::Codec, format!("does not encode: {why}")))?;
        if text.len() > LARGEST_VALUE {
            return Err((DurableErrorKind::TooLarge, too_large(text.len())));
        }
        let exit = self.decode(outcome, &text);
        Ok((
            exit.map_err(|why| (DurableErrorKind::Codec, format!("does not decode: {why}")))?,
            text,
        ))
    }

    fn refuse(
        &self,
        log: &Log,
        kind: DurableErrorKind,
        outcome: Outcome,
        why: String,
    ) -> Exit<V, E> {
        let what = if outcome == Outcome::Failed { "error" } else { "value" };
        log.refuse(kind, (self.node, self.item), |node| format!("the {what} of {node} {why}"));
        Exit::Cancelled
    }
}
