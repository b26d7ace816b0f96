//! `edge match`: the task of the node that stands for the match.
//!
//! The source's value is matched as it is handed on, so the node only passes on the choice.

use std::future::{Ready, ready};
use std::pin::Pin;
use std::task::Poll;

use pin_project_lite::pin_project;

use super::{Exit, Judged, Task};
use crate::backend::Inline;
use crate::executor::Turn;

pin_project! {
    /// Tells the run the chosen arm, once its task has succeeded.
    pub struct Choose<T> {
        // `None` if a recorded choice fits no arm, which has interrupted the call.
        arm: Option<u16>,
        #[pin]
        task: T,
    }
}

impl<T: Task> Choose<T> {
    #[inline]
    pub(crate) fn new(arm: Option<u16>, task: T) -> Self {
        Self { arm, task }
    }
}

/// The task of a match whose choice is not recorded.
#[inline]
pub fn choose<E>(arm: u16) -> Choose<Done<(), E>> {
    Choose::new(Some(arm), done(()))
}

/// A task that has its value already.
pub type Done<T, E> = Judged<Inline<Ready<T>>, fn(T) -> Exit<T, E>>;

#[inline]
pub(crate) fn done<T, E>(value: T) -> Done<T, E> {
    Judged::new(Inline::new(ready(value)), Exit::Done)
}

impl<T: Task> Task for Choose<T> {
    type Value = T::Value;
    type Error = T::Error;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let this = self.project();
        let Some(arm) = *this.arm else { return Poll::Ready(Exit::Cancelled) };
        let polled = this.task.poll(turn);
        if let Poll::Ready(Exit::Done(_)) = polled {
            turn.choose(arm);
        }
        polled
    }
}
