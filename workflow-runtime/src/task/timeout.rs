//! `#[timeout]` on a node.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::{Advice, Exit, Task};
use crate::backend::{Booking, Clock, Limit};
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

impl<T: Task<Error = E>, C: Clock<Sleep: Limit>, E> Timeout<T, C, E> {
    /// Sets the timer. Tokio hears of it only once it is polled, which most ready tasks are spared.
    #[inline]
    fn begin(self: Pin<&mut Self>, turn: &mut Turn<'_>) {
        let mut this = self.project();
        let (left, booking) = turn.book_limit(*this.limit).unzip();
        this.timer.set(Some(this.clock.sleep(left.unwrap_or(*this.limit))));
        // Even a timer of no length would let the nested run start nodes first.
        (*this.booking, *this.has_expired) = (booking, left == Some(Duration::ZERO));
        if this.limit.is_zero() {
            let fires = |timer: Pin<&mut C::Sleep>| timer.poll(&mut turn.context()).is_ready();
            *this.has_expired |= this.timer.as_pin_mut().is_some_and(fires);
        }
    }

    #[cold]
    fn fail(&self, turn: &mut Turn<'_>) -> Exit<T::Value, E> {
        let timed_out = timed_out(turn.plan.nodes[turn.node].name, self.limit);
        turn.note_own_errors(|| [OwnError::TimedOut(timed_out.clone())]);
        Exit::Failed((self.convert)(timed_out), Advice::Retry)
    }
}

impl<T: Task<Error = E>, C: Clock<Sleep: Limit>, E> Task for Timeout<T, C, E> {
    type Value = T::Value;
    type Error = E;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, E>> {
        let level = turn.level;
        if self.timer.is_none() && !level.aborts() {
            self.as_mut().begin(turn);
        }
        let mut this = self.as_mut().project();
        let mut timer = this.timer.as_pin_mut().filter(|_| !level.aborts());
        *this.has_expired |= timer.as_deref().is_some_and(Limit::has_passed);
        let exit = loop {
            if *this.has_expired {
                turn.level = level.max(StopLevel::Abort);
            }
            let polled = this.task.as_mut().poll(turn);
            turn.level = level;
            if let Poll::Ready(exit) = polled {
                break exit;
            }
            let Some(timer) = timer.take().filter(|_| !*this.has_expired) else {
                return Poll::Pending;
            };
            ready!(timer.poll_regardless(&mut turn.context()));
            *this.has_expired = true;
        };
        Poll::Ready(match exit {
            // With no abort from above, only this timeout can have aborted a resumed nested run.
            Exit::Cancelled if !level.aborts() && (self.has_expired || turn.was_aborted()) => {
                self.fail(turn)
            }
            exit => exit,
        })
    }
}
