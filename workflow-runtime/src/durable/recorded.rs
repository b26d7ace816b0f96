//! The adapter that gives a node's or an item's outcome from its record, or records the outcome.

use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::error_codec::ErrorCodec;
use super::output_codec::OutputCodec;
use super::record_codec::{RecordCodec, logbook};
use crate::backend::Ticket;
use crate::executor::Turn;
use crate::model::{Moment, PipelineEnd, StopLevel};
use crate::rules::Starting;
use crate::task::{Exit, Task};

pin_project! {
    /// Outermost around a node, and around each item. In a run without a logbook it does nothing.
    pub struct Recorded<T, V, How, E> {
        // Gone once it has ended.
        #[pin]
        task: Option<T>,
        phase: Phase<V, E>,
        // The number of the last attempt, which observers are told once the outcome is committed.
        attempt: u32,
        began: Option<Moment>,
        how: How,
    }
}

/// The way between an exit and its records, in a run that has a logbook.
pub trait Recording<V, E> {
    /// For a turn that `is_recorded`.
    fn replay(&self, turn: &mut Turn<'_>) -> Exit<V, E>;

    /// Gives the decoded copy, and the ticket that it has to wait for, if any. This call `began` the
    /// work at that moment.
    fn record(
        &self,
        exit: Exit<V, E>,
        began: Option<Moment>,
        turn: &mut Turn<'_>,
    ) -> (Exit<V, E>, Option<Ticket>);
}

/// That of one node or item.
pub struct Single<V, One, E>(OutputCodec<V, One, E>, fn() -> ErrorCodec<E>);

impl<V, One, E> Recording<V, E> for Single<V, One, E> {
    fn replay(&self, turn: &mut Turn<'_>) -> Exit<V, E> {
        let (codec, (node, item)) = (RecordCodec::new(&self.0, self.1(), turn), turn.subject());
        let record = logbook(turn).past.take_record(node, &item);
        record.map_or(Exit::Cancelled, |record| codec.replay(record, logbook(turn)))
    }

    fn record(
        &self,
        exit: Exit<V, E>,
        began: Option<Moment>,
        turn: &mut Turn<'_>,
    ) -> (Exit<V, E>, Option<Ticket>) {
        RecordCodec::new(&self.0, self.1(), turn).since(began).record(exit, turn)
    }
}

enum Phase<V, E> {
    New,
    /// Waits for the failures and stops that came before it.
    Barred(Ticket),
    Running,
    /// It has ended, and runs only to enter a nested run in which an undo is due again.
    Mending,
    /// The outcome has happened, so an abort no longer touches it. How the parts of a pipeline ended
    /// waits here too, since the run needs it in the turn in which the node settles.
    Committing(Ticket, Exit<V, E>, Option<Box<PipelineEnd>>),
}

#[inline]
pub fn recorded<T: Task<Value = V, Error = E>, V, One, E>(
    task: T,
    output: OutputCodec<V, One, E>,
    errors: fn() -> ErrorCodec<E>,
) -> Recorded<T, V, Single<V, One, E>, E> {
    Recorded::new(task, Single(output, errors))
}

impl<T: Task, How> Recorded<T, T::Value, How, T::Error> {
    #[inline]
    pub(super) fn new(task: T, how: How) -> Self {
        Self { task: Some(task), phase: Phase::New, attempt: 0, began: None, how }
    }
}

impl<T: Task<Value = V, Error = E>, V, How: Recording<V, E>, E> Task for Recorded<T, V, How, E> {
    type Value = V;
    type Error = E;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<V, E>> {
        let mut this = self.project();
        if turn.logbook().is_none() {
            let Some(task) = this.task.as_pin_mut() else { return Poll::Ready(Exit::Cancelled) };
            return task.poll(turn).map(|exit| spending_keys(exit, turn));
        }
        let (node, item) = turn.subject();
        loop {
            match *this.phase {
                Phase::New if turn.is_mending() && this.task.is_some() => {
                    *this.phase = Phase::Mending;
                }
                // The record of a node is made from those of its items, so they have to stay.
                Phase::New if item.is_some() && logbook(turn).is_mending(node, &None) => {
                    return Poll::Ready(Exit::Cancelled);
                }
                Phase::Mending => {
                    // An abort starts nothing new, and a mending run does not pass it inward.
                    let level = turn.level;
                    if level != StopLevel::Suspend {
                        turn.level = StopLevel::Abort;
                    }
                    let polled = this.task.as_mut().as_pin_mut().map(|task| task.poll(turn));
                    turn.level = level;
                    drop(ready!(polled.unwrap_or(Poll::Ready(Exit::Cancelled))));
                    this.task.set(None);
                    if !turn.is_recorded() {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    *this.phase = Phase::New;
                }
                Phase::New if turn.is_recorded() => {
                    this.task.set(None);
                    turn.attempt = 0;
                    return Poll::Ready(this.how.replay(turn));
                }
                Phase::New => *this.phase = Phase::Barred(logbook(turn).memory().barrier()),
                Phase::Barred(ticket) => {
                    if logbook(turn).is_interrupted() || !ready!(turn.poll_start(Starting::Attempt))
                    {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    if !ready!(turn.poll_commit(ticket)) {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    *this.began = Some(logbook(turn).memory().now());
                    *this.phase = Phase::Running;
                }
                Phase::Running => {
                    // There is no task if its value panicked in the codec.
                    let Some(task) = this.task.as_mut().as_pin_mut() else {
                        return Poll::Ready(Exit::Cancelled);
                    };
                    let exit = spending_keys(ready!(task.poll(turn)), turn);
                    this.task.set(None);
                    let is_late = item.is_some() && turn.has_failed_item();
                    let may_record = match exit {
                        // An item that fails after another counts as dropped, unless it is a step's.
                        Exit::Failed(..) if is_late && !turn.node_plan().is_never_cut_short() => {
                            false
                        }
                        // An `each` that fails has had its item's failure recorded already.
                        Exit::Failed(..) if item.is_some() || !turn.has_failed_item() => {
                            logbook(turn).may_record_failure((node, item.clone()))
                        }
                        // The next call has to finish the items of a step that were interrupted.
                        Exit::Failed(..) if turn.node_plan().is_never_cut_short() => {
                            !turn.is_interrupted()
                        }
                        _ => logbook(turn).may_record(node),
                    };
                    if !may_record {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    match this.how.record(exit, *this.began, turn) {
                        (exit, Some(ticket)) => {
                            let parts = turn.take_pipeline().map(Box::new);
                            *this.phase = Phase::Committing(ticket, exit, parts);
                        }
                        (exit, None) => return Poll::Ready(exit),
                    }
                    *this.attempt = turn.attempt;
                }
                Phase::Committing(ticket, ..) => {
                    turn.attempt = *this.attempt;
                    let is_on_disk = ready!(turn.poll_commit(ticket));
                    return Poll::Ready(match std::mem::replace(this.phase, Phase::Running) {
                        Phase::Committing(_, exit, parts) if is_on_disk => {
                            parts.into_iter().for_each(|parts| turn.note_pipeline(*parts));
                            exit
                        }
                        _ => Exit::Cancelled,
                    });
                }
            }
        }
    }
}

/// A step that has been undone or torn down must not use its idempotency keys again.
#[inline]
fn spending_keys<V, E>(exit: Exit<V, E>, turn: &Turn<'_>) -> Exit<V, E> {
    if matches!(exit, Exit::Done(_)) && turn.node_plan().attributes.cleanup.is_some() {
        turn.spend_keys();
    }
    exit
}
