//! The adapter that gives a node's or an item's outcome from its record, or records the outcome.

use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::error_codec::ErrorCodec;
use super::output_codec::OutputCodec;
use super::record_codec::{RecordCodec, logbook};
use crate::backend::Ticket;
use crate::executor::Turn;
use crate::rules::Starting;
use crate::task::{Exit, Task};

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
        loop {
            match *this.phase {
                Phase::New => {
                    let Some(record) = logbook(turn).past.take_record(node, &item) else {
                        *this.phase = Phase::Barred(logbook(turn).memory().barrier());
                        continue;
                    };
                    this.task.set(None);
                    turn.attempt = 0;
                    let codec = RecordCodec::new(this.output, (this.errors)(), turn);
                    return Poll::Ready(codec.replay(record, logbook(turn)));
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
                    match RecordCodec::new(this.output, (this.errors)(), turn).record(exit, turn) {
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
