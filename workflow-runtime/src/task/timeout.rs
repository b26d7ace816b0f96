//! `#[timeout]` on a node.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;
use tokio::time::{Sleep, sleep};

use super::{Advice, Exit, Task};
use crate::error::{TimedOut, timed_out};
use crate::executor::{Signal, Turn};

pin_project! {
    /// Aborts a task that outlasts its limit, counted from its first poll, and waits for it to end.
    pub struct Timeout<T, E> {
        #[pin]
        task: T,
        #[pin]
        timer: Option<Sleep>,
        limit: Duration,
        has_expired: bool,
        convert: fn(TimedOut) -> E,
    }
}

impl<T: Task<Error = E>, E> Timeout<T, E> {
    pub fn new(task: T, limit: Duration, convert: fn(TimedOut) -> E) -> Self {
        Self { task, timer: None, limit, has_expired: false, convert }
    }
}

impl<T: Task<Error = E>, E> Task for Timeout<T, E> {
    type Value = T::Value;
    type Error = E;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, E>> {
        let mut this = self.project();
        let signal = turn.signal;
        // The timer goes first: the task may use up the budget that the timer needs to fire.
        if !signal.aborts() && !*this.has_expired {
            if this.timer.is_none() {
                this.timer.set(Some(sleep(*this.limit)));
            }
            let fires = |timer: Pin<&mut Sleep>| timer.poll(&mut turn.context()).is_ready();
            *this.has_expired = this.timer.as_pin_mut().is_some_and(fires);
        }
        if *this.has_expired {
            turn.signal = signal.max(Signal::Abort);
        }
        let polled = this.task.poll(turn);
        turn.signal = signal;
        Poll::Ready(match ready!(polled) {
            // With no abort from above, only this timeout can have aborted a resumed nested run.
            Exit::Cancelled if !signal.aborts() && (*this.has_expired || turn.was_aborted()) => {
                let timed_out = timed_out(turn.plan.nodes[turn.node].name, *this.limit);
                Exit::Failed((this.convert)(timed_out), Advice::Retry)
            }
            exit => exit,
        })
    }
}
