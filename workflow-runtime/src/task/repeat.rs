//! `#[repeat]`.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::wait::Wait;
use super::{BURST, Exit, Next, Task};
use crate::backend::{Clock, Ticket};
use crate::executor::Turn;
use crate::model::{Cause, Record, Status, StopLevel};
use crate::observe::EventKind;
use crate::rules::Starting;

/// The way between the value of a round and its record. Each method gives `None` if it has
/// interrupted the call, and is called only in a run that has a logbook.
pub trait RoundCodec<V> {
    /// Decodes the record of the round whose `turn` it is.
    fn load(&self, record: RoundRecord, turn: &mut Turn<'_>) -> Option<V>;

    /// Records the round whose `turn` it is, and gives the decoded copy with the record's ticket.
    fn save(&self, value: V, turn: &mut Turn<'_>) -> Option<(V, Ticket)>;
}

/// Keeps the stored form out of a public signature.
pub struct RoundRecord(pub(crate) Record);

/// For a workflow that is not durable, and for a back end that replays.
pub struct Unrecorded;

impl<V> RoundCodec<V> for Unrecorded {
    fn load(&self, _: RoundRecord, _: &mut Turn<'_>) -> Option<V> {
        None
    }

    fn save(&self, _: V, _: &mut Turn<'_>) -> Option<(V, Ticket)> {
        None
    }
}

pin_project! {
    /// Runs rounds until one of them is the last.
    pub struct Repeat<Make, T, V, C: Clock, Codec, E> {
        make: Make,
        #[pin]
        task: Option<T>,
        #[pin]
        wait: Wait<C>,
        phase: Phase,
        round: u32,
        // The value of the round before, until the next round takes it.
        previous: Option<V>,
        codec: Codec,
        message: fn(&E) -> Option<String>,
    }
}

#[derive(Clone, Copy)]
enum Phase {
    New,
    /// The round is due after the wait, if a stop lets this kind of thing start.
    Due(Starting),
    Running,
    /// The round has ended after so many `attempts`, and the next is due after `every`.
    Ended {
        ticket: Option<Ticket>,
        attempts: u32,
        every: Duration,
    },
}

impl<Make, T, V, C, Codec, E> Repeat<Make, T, V, C, Codec, E>
where
    Make: FnMut(Option<V>, &Turn<'_>) -> T,
    T: Task<Value = Next<V>, Error = E>,
    C: Clock,
    Codec: RoundCodec<V>,
{
    /// `make` is given the value of the round before, in every round but the first.
    #[inline]
    pub fn new(clock: C, codec: Codec, message: fn(&E) -> Option<String>, make: Make) -> Self {
        let (wait, phase) = (Wait::new(clock), Phase::New);
        Self { make, task: None, wait, phase, round: 0, previous: None, codec, message }
    }

    /// Goes on after the last round that an earlier call recorded. `None` if that does not decode.
    #[inline]
    fn resume(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Option<()> {
        let (this, (node, item)) = (self.project(), turn.subject());
        // The round that a call begins with is part of the start of its node or item.
        *this.phase = Phase::Due(Starting::Attempt);
        let last = turn.logbook_mut().and_then(|it| it.past.take_last_round(node, &item));
        if let Some((round, record)) = last {
            turn.round = Some(round);
            *this.previous = Some(this.codec.load(RoundRecord(record), turn)?);
            *this.round = round.saturating_add(1);
            turn.round = Some(*this.round);
            if turn.logbook().is_some_and(|logbook| logbook.past.was_denied(turn.subject())) {
                *this.phase = Phase::Due(Starting::Node);
            }
            let left = Wait::<C>::left(turn);
            this.wait.begin(turn, left);
        }
        Some(())
    }

    /// Keeps the `value` of a round that is not the last. `None` if it cannot be recorded.
    #[inline]
    fn keep(
        self: Pin<&mut Self>,
        mut value: V,
        every: Duration,
        turn: &mut Turn<'_>,
    ) -> Option<()> {
        let (this, mut ticket) = (self.project(), None);
        if turn.logbook().is_some() {
            // The wait goes first, so that no crash leaves a recorded round without its wait.
            turn.round = Some(this.round.saturating_add(1));
            Wait::<C>::record(turn, every);
            turn.round = Some(*this.round);
            let (copy, saved) = this.codec.save(value, turn)?;
            (value, ticket) = (copy, Some(saved));
            note_denial(turn, this.round.saturating_add(1));
        }
        *this.previous = Some(value);
        *this.phase = Phase::Ended { ticket, attempts: turn.attempt, every };
        Some(())
    }

    #[inline]
    fn poll_rounds(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<V, E>> {
        if matches!(self.phase, Phase::New) && self.as_mut().resume(turn).is_none() {
            return Poll::Ready(Exit::Cancelled);
        }
        let mut burst = 0;
        loop {
            let mut this = self.as_mut().project();
            turn.round = Some(*this.round);
            match *this.phase {
                Phase::New => return Poll::Ready(Exit::Cancelled),
                Phase::Due(starting) => {
                    if !ready!(this.wait.poll(turn)) || !ready!(turn.poll_start(starting)) {
                        note_denial(turn, *this.round);
                        return Poll::Ready(Exit::Cancelled);
                    }
                    if burst == BURST && !turn.replayable {
                        // Rounds that never wait must not keep the thread.
                        turn.waker.wake_by_ref();
                        return Poll::Pending;
                    }
                    if !turn.reclaim_slot() {
                        return Poll::Pending;
                    }
                    (burst, turn.attempt, *this.phase) = (burst + 1, 1, Phase::Running);
                    turn.emit(EventKind::Started, |_| {});
                    this.task.set(Some((this.make)(this.previous.take(), turn)));
                }
                Phase::Running => {
                    // There is no task if the user's code panicked between two tasks.
                    let task = this.task.as_mut().as_pin_mut();
                    let exit =
                        ready!(task.map_or(Poll::Ready(Exit::Cancelled), |it| it.poll(turn)));
                    this.task.set(None);
                    let message = *this.message;
                    let exit = match exit {
                        Exit::Done(Next::Round(value, every)) => {
                            match self.as_mut().keep(value, every, turn) {
                                Some(()) => continue,
                                None => Exit::Cancelled,
                            }
                        }
                        Exit::Done(Next::End(value)) => Exit::Done(value),
                        Exit::Failed(error, advice) => {
                            turn.describe(|| message(&error));
                            Exit::Failed(error, advice)
                        }
                        Exit::Skipped | Exit::Cancelled => Exit::Cancelled,
                    };
                    tell_settled(turn, exit.status());
                    return Poll::Ready(exit);
                }
                Phase::Ended { ticket, attempts, every } => {
                    if let Some(ticket) = ticket
                        && !ready!(turn.poll_commit(ticket))
                    {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    turn.attempt = attempts;
                    tell_settled(turn, Status::Succeeded);
                    if turn.level.stops() {
                        note_denial(turn, this.round.saturating_add(1));
                        return Poll::Ready(Exit::Cancelled);
                    }
                    (*this.round, *this.phase) =
                        (this.round.saturating_add(1), Phase::Due(Starting::Node));
                    turn.round = Some(*this.round);
                    this.wait.begin(turn, every);
                }
            }
        }
    }
}

/// Under a drain, has it recorded that `round` is not to start.
#[inline]
fn note_denial(turn: &mut Turn<'_>, round: u32) {
    if turn.level == StopLevel::Drain {
        let current = turn.round.replace(round);
        let subject = turn.subject();
        turn.round = current;
        if let Some(logbook) = turn.logbook_mut() {
            logbook.record_denial(subject);
        }
    }
}

#[inline]
fn tell_settled(turn: &mut Turn<'_>, status: Status) {
    turn.emit(EventKind::Settled, |event| {
        event.status = Some(status);
        event.cause = (status == Status::Cancelled).then_some(Cause::Stopped);
    });
}

impl<Make, T, V, C, Codec, E> Task for Repeat<Make, T, V, C, Codec, E>
where
    Make: FnMut(Option<V>, &Turn<'_>) -> T,
    T: Task<Value = Next<V>, Error = E>,
    C: Clock,
    Codec: RoundCodec<V>,
{
    type Value = V;
    type Error = E;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<V, E>> {
        let polled = self.poll_rounds(turn);
        turn.round = None;
        polled
    }
}
