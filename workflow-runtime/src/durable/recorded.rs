//! The adapter that gives a node's or an item's outcome from its record, or records the outcome.

use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::{CodecResult, ErrorCodec, OutputCodec, StoredItem};
use crate::backend::{Settled, Ticket};
use crate::executor::{Logbook, Turn};
use crate::model::{DurableErrorKind, Encoding, Item, Outcome, Record, StopLevel, StoredValue};
use crate::rules::Starting;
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
        let has_keys = turn.node_plan().attributes.each_key.is_some();
        let (index, errors) = (turn.index, *this.errors);
        let codec =
            |output| Codec { output, errors: errors(), node, item: item.clone(), index, has_keys };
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
                    match codec(this.output).record(exit, turn.level, logbook(turn)) {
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
    has_keys: bool,
}

impl<V, One, E> Codec<'_, V, One, E> {
    fn replay(&self, record: Record, logbook: &mut Logbook) -> Exit<V, E> {
        let exit = match (record.outcome, self.output) {
            (Outcome::Succeeded, OutputCodec::Items { item: codec, gather, .. }) => {
                let items =
                    logbook.past.take_items(self.node, self.has_keys).into_iter().map(|item| {
                        match item.outcome {
                            Outcome::Failed => StoredItem::Error(item.value.text),
                            _ => StoredItem::Value(item.value.text),
                        }
                    });
                let items = Vec::from_iter(items);
                if record.value.text == items.len().to_string() {
                    gather(items, *codec, &self.errors).map(Exit::Done)
                } else {
                    Err(format!("{} of its {} items are recorded", items.len(), record.value.text))
                }
            }
            (outcome, _) => self.decode(outcome, &record.value.text),
        };
        exit.unwrap_or_else(|why| {
            self.refuse(
                logbook,
                DurableErrorKind::Codec,
                record.outcome,
                format!("does not decode: {why}"),
            )
        })
    }

    fn decode(&self, outcome: Outcome, text: &str) -> CodecResult<Exit<V, E>> {
        Ok(match (outcome, self.output) {
            (Outcome::Succeeded, OutputCodec::Whole(codec)) => Exit::Done((codec.decode)(text)?),
            (Outcome::Failed, _) => Exit::Failed(self.errors.decode(text)?, Advice::GiveUp),
            _ => Exit::Skipped,
        })
    }

    /// Gives the decoded copy, and the ticket that it has to wait for, if any.
    fn record(
        &self,
        exit: Exit<V, E>,
        level: StopLevel,
        logbook: &mut Logbook,
    ) -> (Exit<V, E>, Option<Ticket>) {
        let subject = (self.node, self.item.clone());
        let (outcome, text, message) = match (exit, self.output) {
            // The items are decoded copies, and on disk, already.
            (Exit::Done(items), OutputCodec::Items { count, .. }) => {
                let ticket =
                    self.store(logbook, Outcome::Succeeded, count(&items).to_string(), None);
                return (Exit::Done(items), ticket);
            }
            (Exit::Done(value), OutputCodec::Whole(codec)) => {
                (Outcome::Succeeded, (codec.encode)(&value), None)
            }
            (Exit::Failed(error, _), _) => {
                (Outcome::Failed, self.errors.encode(&error), self.errors.describe(&error))
            }
            (Exit::Skipped, _) => (Outcome::WhenFalse, Ok(String::new()), None),
            (Exit::Cancelled, _) => {
                if !level.stops() && !logbook.is_interrupted() {
                    logbook.refuse(DurableErrorKind::Backend, subject, |path| {
                        format!("`{path}` was cancelled because its tokio runtime is shutting down")
                    });
                }
                return (Exit::Cancelled, None);
            }
        };
        match self.round_trip(outcome, text, logbook.memory().value_limit()) {
            Ok((exit, text)) => (exit, self.store(logbook, outcome, text, message)),
            Err((kind, why)) => (self.refuse(logbook, kind, outcome, why), None),
        }
    }

    fn store(
        &self,
        logbook: &mut Logbook,
        outcome: Outcome,
        text: String,
        message: Option<String>,
    ) -> Option<Ticket> {
        let value = StoredValue { encoding: Encoding::Ron, text };
        let settled = Settled { outcome, value, own_error: None, message };
        logbook.record((self.node, self.item.clone()), self.index, settled)
    }

    fn round_trip(
        &self,
        outcome: Outcome,
        text: CodecResult<String>,
        limit: usize,
    ) -> Result<(Exit<V, E>, String), (DurableErrorKind, String)> {
        let text =
            text.map_err(|why| (DurableErrorKind::Codec, format!("does not encode: {why}")))?;
        if text.len() > limit {
            return Err((DurableErrorKind::TooLarge, too_large(text.len(), limit)));
        }
        let exit = self.decode(outcome, &text);
        Ok((
            exit.map_err(|why| (DurableErrorKind::Codec, format!("does not decode: {why}")))?,
            text,
        ))
    }

    fn refuse(
        &self,
        logbook: &Logbook,
        kind: DurableErrorKind,
        outcome: Outcome,
        why: String,
    ) -> Exit<V, E> {
        let what = if outcome == Outcome::Failed { "error" } else { "value" };
        logbook.refuse(kind, (self.node, self.item.clone()), |path| {
            format!("the {what} of `{path}` {why}")
        });
        Exit::Cancelled
    }
}

/// The end of a sentence about a value of `size` bytes.
pub(crate) fn too_large(size: usize, limit: usize) -> String {
    format!("takes {size} bytes, and the journal's limit is {} MiB", limit >> 20)
}
