//! A racer, or a node with `#[withdraw_on]`.

use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::{Exit, Task};
use crate::executor::Turn;

pin_project! {
    /// Wins a race in the moment of its success, and discards what comes after a withdrawal, such as
    /// the value of a nested run that had only its `finally` nodes left.
    pub struct Withdrawable<T> {
        #[pin]
        task: T,
    }
}

impl<T: Task> Withdrawable<T> {
    #[inline]
    pub fn new(task: T) -> Self {
        Self { task }
    }
}

impl<T: Task> Task for Withdrawable<T> {
    type Value = T::Value;
    type Error = T::Error;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let exit = ready!(self.project().task.poll(turn));
        // The sender of a signal has been told that the run takes it.
        let is_promised = || turn.node_plan().is_signal() && matches!(exit, Exit::Done(_));
        if turn.is_withdrawn() && !is_promised() {
            return Poll::Ready(Exit::Cancelled);
        }
        // A rival must not succeed too while this value is being committed.
        if let Exit::Done(_) = exit {
            turn.win();
        }
        Poll::Ready(exit)
    }
}
