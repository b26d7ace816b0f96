//! `#[each(…, keep_going)]`.

use std::pin::Pin;
use std::task::Poll;

use pin_project_lite::pin_project;

use super::{Exit, Task};
use crate::executor::Turn;

pin_project! {
    /// Makes an item's failure part of its value, for `keep_going`.
    pub struct KeepGoing<T, E> {
        #[pin]
        task: T,
        message: fn(&E) -> Option<String>,
    }
}

impl<T: Task> KeepGoing<T, T::Error> {
    pub fn new(task: T, message: fn(&T::Error) -> Option<String>) -> Self {
        Self { task, message }
    }
}

impl<T: Task> Task for KeepGoing<T, T::Error> {
    type Value = Result<T::Value, T::Error>;
    type Error = T::Error;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Self::Value, T::Error>> {
        let this = self.project();
        this.task.poll(turn).map(|exit| match exit {
            Exit::Done(value) => Exit::Done(Ok(value)),
            Exit::Failed(error, _) => {
                turn.describe(|| (this.message)(&error));
                turn.value_is_failure = true;
                Exit::Done(Err(error))
            }
            Exit::Skipped | Exit::Cancelled => Exit::Cancelled,
        })
    }
}
