//! `#[catch_panic]`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::Poll;

use pin_project_lite::pin_project;

use super::{Advice, Exit, Task};
use crate::executor::Turn;
use crate::model::{OwnError, Panicked, panicked};

pin_project! {
    /// Turns a panic into a failure that is not retried.
    pub struct CatchPanic<T, E> {
        #[pin]
        task: T,
        convert: fn(Panicked) -> E,
    }
}

impl<T: Task<Error = E>, E> CatchPanic<T, E> {
    pub fn new(task: T, convert: fn(Panicked) -> E) -> Self {
        Self { task, convert }
    }
}

impl<T: Task<Error = E>, E> Task for CatchPanic<T, E> {
    type Value = T::Value;
    type Error = E;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, E>> {
        let (this, level) = (self.project(), turn.level);
        catch_unwind(AssertUnwindSafe(|| this.task.poll(turn))).unwrap_or_else(|payload| {
            // An adapter within may have raised the level, and had no chance to lower it again.
            turn.level = level;
            let panicked = panicked(&*payload);
            // The panic may have come while an error was being converted.
            turn.take_own_errors();
            turn.note_own_errors(|| [OwnError::Panicked(panicked.clone())]);
            Poll::Ready(Exit::Failed((this.convert)(panicked), Advice::GiveUp))
        })
    }
}
