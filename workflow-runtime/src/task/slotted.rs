//! The start of a node that has had turns without a slot.

use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::{Exit, Task};
use crate::executor::Turn;
use crate::rules::Starting;

pin_project! {
    /// Claims a slot, and then runs its task.
    pub struct Slotted<T> {
        #[pin]
        task: T,
        has_started: bool,
    }
}

impl<T: Task> Slotted<T> {
    #[inline]
    pub fn new(task: T) -> Self {
        Self { task, has_started: false }
    }
}

impl<T: Task> Task for Slotted<T> {
    type Value = T::Value;
    type Error = T::Error;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let this = self.project();
        if !*this.has_started && !turn.holds_slot() {
            if !ready!(turn.poll_start(Starting::Node)) {
                return Poll::Ready(Exit::Cancelled);
            }
            if !turn.claim_slot() {
                return Poll::Pending;
            }
        }
        *this.has_started = true;
        this.task.poll(turn)
    }
}
