//! An attempt of a step or of a `commit`.

use std::mem;
use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::{Exit, Task};
use crate::backend::Ticket;
use crate::executor::Turn;
use crate::model::StopLevel;
use crate::rules::Starting;

pin_project! {
    /// Has the start of an attempt recorded, and then keeps every stop from that attempt.
    pub struct Uncut<T> {
        #[pin]
        task: T,
        phase: Phase,
    }
}

#[derive(Clone, Copy)]
enum Phase {
    New,
    Committing(Ticket),
    Running,
    /// A poll that finds this follows a panic, and the task is only to wind down.
    InUserCode,
}

impl<T: Task> Uncut<T> {
    #[inline]
    pub fn new(task: T) -> Self {
        Self { task, phase: Phase::New }
    }
}

impl<T: Task> Task for Uncut<T> {
    type Value = T::Value;
    type Error = T::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let this = self.project();
        if let Phase::New = this.phase {
            if !ready!(turn.poll_start(Starting::Attempt)) {
                return Poll::Ready(Exit::Cancelled);
            }
            *this.phase = turn.begin_step().map_or(Phase::Running, Phase::Committing);
        }
        if let Phase::Committing(ticket) = *this.phase {
            // The attempt has begun as far as the records go, so only a suspension holds it back.
            let _ = ready!(turn.poll_start(Starting::Attempt));
            if !ready!(turn.poll_commit(ticket)) || turn.is_interrupted() {
                return Poll::Ready(Exit::Cancelled);
            }
            *this.phase = Phase::Running;
        }
        if let Phase::InUserCode = mem::replace(this.phase, Phase::InUserCode) {
            return this.task.poll(turn);
        }
        let level = turn.level;
        if level.stops() {
            turn.level = StopLevel::Go;
        }
        let polled = this.task.poll(turn);
        (turn.level, *this.phase) = (level, Phase::Running);
        polled
    }
}
