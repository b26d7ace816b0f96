//! `#[timeout]` on a node.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::{Advice, Exit, Task};
use crate::backend::{Booking, Clock};
use crate::executor::Turn;
use crate::model::{OwnError, StopLevel, TimedOut, timed_out};

pin_project! {
    /// Aborts a task that outlasts its limit, counted from its first poll, and waits for it to end.
    pub struct Timeout<T, C: Clock, E> {
        #[pin]
        task: T,
        #[pin]
        timer: Option<C::Sleep>,
        // Boxed, since few limits have one.
        booking: Option<Box<Booking>>,
        clock: C,
        limit: Duration,
        has_expired: bool,
        convert: fn(TimedOut) -> E,
    }
}

impl<T: Task<Error = E>, C: Clock, E> Timeout<T, C, E> {
    pub fn new(task: T, clock: C, limit: Duration, convert: fn(TimedOut) -> E) -> Self {
        Self { task, timer: None, booking: None, clock, limit, has_expired: false, convert }
    }
}

impl<T: Task<Error = E>, C: Clock, E> Task for Timeout<T, C, E> {
    type Value = T::Value;
    type Error = E;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, E>> {
        let mut this = self.project();
        let level = turn.level;
        // The timer goes first: the task may use up the budget that the timer needs to fire.
        if !level.aborts() && !*this.has_expired {
            if this.timer.is_none() {
                let (left, booking) = turn.book_limit(*this.limit).unzip();
                this.timer.set(Some(this.clock.sleep(left.unwrap_or(*this.limit))));
                // Even a timer of no length would let the nested run start nodes first.
                (*this.booking, *this.has_expired) = (booking, left == Some(Duration::ZERO));
            }
            let fires = |timer: Pin<&mut C::Sleep>| timer.poll(&mut turn.context()).is_ready();
            *this.has_expired |= this.timer.as_pin_mut().is_some_and(fires);
        }
        if *this.has_expired {
            turn.level = level.max(StopLevel::Abort);
        }
        let polled = this.task.poll(turn);
        turn.level = level;
        Poll::Ready(match ready!(polled) {
            // With no abort from above, only this timeout can have aborted a resumed nested run.
            Exit::Cancelled if !level.aborts() && (*this.has_expired || turn.was_aborted()) => {
                let timed_out = timed_out(turn.plan.nodes[turn.node].name, *this.limit);
                turn.note_own_errors(|| [OwnError::TimedOut(timed_out.clone())]);
                Exit::Failed((this.convert)(timed_out), Advice::Retry)
            }
            exit => exit,
        })
    }
}
