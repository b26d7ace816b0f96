//! `#[throttle]`.

use std::mem;
use std::pin::Pin;
use std::task::Poll;

use pin_project_lite::pin_project;

use super::{Exit, Task};
use crate::executor::Turn;
use crate::observe::EventKind;
use crate::rules::Starting;
use crate::throttle::{Acquire, Claim};

pin_project! {
    /// Waits for a turn at its throttles before an attempt, and holds the turn until it is dropped.
    pub struct Throttled<A, T> {
        // The task is dropped first, so that the next attempt cannot overlap with this one.
        #[pin]
        task: T,
        acquire: A,
        has_waited: bool,
        has_turn: bool,
    }
}

impl<const N: usize, T: Task> Throttled<Acquire<N>, T> {
    #[inline]
    pub fn new(claims: [Claim; N], task: T) -> Self {
        Self { task, acquire: Acquire::new(claims), has_waited: false, has_turn: false }
    }
}

impl<const N: usize, T: Task> Task for Throttled<Acquire<N>, T> {
    type Value = T::Value;
    type Error = T::Error;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let this = self.project();
        if !*this.has_turn {
            let start = turn.poll_start(Starting::Attempt);
            if start != Poll::Ready(true) {
                // A parked attempt would hold up everything behind it in the queue.
                this.acquire.leave();
                return start.map(|_| Exit::Cancelled);
            }
            if this.acquire.poll(&mut turn.context()).is_pending() {
                if !mem::replace(this.has_waited, true) {
                    turn.emit(EventKind::Waiting, |_| {});
                }
                return Poll::Pending;
            }
            *this.has_turn = true;
            if *this.has_waited {
                turn.emit(EventKind::Admitted, |_| {});
            }
        }
        this.task.poll(turn)
    }
}
