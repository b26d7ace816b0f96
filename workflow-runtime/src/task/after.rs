//! `#[after]`.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::wait::Wait;
use super::{Exit, Task};
use crate::backend::Clock;
use crate::executor::Turn;

pin_project! {
    /// Waits from its first poll on, and then runs its task.
    pub struct After<T, C: Clock> {
        // Taken in the first poll.
        delay: Option<Duration>,
        #[pin]
        wait: Wait<C>,
        #[pin]
        task: T,
    }
}

impl<T: Task, C: Clock> After<T, C> {
    pub fn new(delay: Duration, clock: C, task: T) -> Self {
        Self { delay: Some(delay), wait: Wait::new(clock), task }
    }
}

impl<T: Task, C: Clock> Task for After<T, C> {
    type Value = T::Value;
    type Error = T::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let mut this = self.project();
        if let Some(mut delay) = this.delay.take() {
            if turn.had_begun() {
                delay = Wait::<C>::left(turn);
            } else {
                Wait::<C>::record(turn, delay);
            }
            this.wait.as_mut().begin(turn, delay);
        }
        if !ready!(this.wait.poll(turn)) {
            return Poll::Ready(Exit::Cancelled);
        }
        this.task.poll(turn)
    }
}
