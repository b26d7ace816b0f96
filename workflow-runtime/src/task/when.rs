//! `#[when]`.

use std::pin::Pin;
use std::task::Poll;

use pin_project_lite::pin_project;

use super::{Exit, Task};
use crate::executor::Turn;
use crate::rules::Starting;

pin_project! {
    /// Tests a condition once, without a slot, and then runs the task that the test gave.
    pub struct When<Test, T> {
        test: Option<Test>,
        #[pin]
        task: Option<T>,
    }
}

impl<Test: FnOnce() -> Option<T>, T: Task> When<Test, T> {
    #[inline]
    pub fn new(test: Test) -> Self {
        Self { test: Some(test), task: None }
    }
}

impl<Test: FnOnce() -> Option<T>, T: Task> Task for When<Test, T> {
    type Value = T::Value;
    type Error = T::Error;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let mut this = self.project();
        let may_test = |_: &Test| turn.holds_slot() || turn.may_start(Starting::Node);
        if let Some(test) = this.test.take().filter(may_test) {
            let Some(task) = test() else { return Poll::Ready(Exit::Skipped) };
            this.task.set(Some(task));
        }
        // There is no task if a stop came before the test, or if the test panicked.
        this.task.as_pin_mut().map_or(Poll::Ready(Exit::Cancelled), |task| task.poll(turn))
    }
}
