//! One call of a node's body.

use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::{Exit, Task};
use crate::executor::Turn;

/// A body, wherever it runs.
pub trait Work {
    type Output;

    /// Gives the body's declared output, or `None` if it was cut short.
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Option<Self::Output>>;
}

pin_project! {
    /// A body that runs on the caller's task.
    pub struct Call<F> {
        #[pin]
        future: F,
    }
}

impl<F: Future> Call<F> {
    #[inline]
    pub fn new(future: F) -> Self {
        Self { future }
    }
}

impl<F: Future> Work for Call<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Option<F::Output>> {
        if turn.signal.aborts() {
            return Poll::Ready(None);
        }
        self.project().future.poll(&mut turn.context()).map(Some)
    }
}

pin_project! {
    /// Tells a body's value from its error.
    pub struct Attempt<W, Judge> {
        #[pin]
        work: W,
        judge: Judge,
    }
}

impl<W: Work, Judge> Attempt<W, Judge> {
    #[inline]
    pub fn new<T, E>(work: W, judge: Judge) -> Self
    where
        Judge: FnMut(W::Output) -> Exit<T, E>,
    {
        Self { work, judge }
    }
}

impl<W: Work, Judge: FnMut(W::Output) -> Exit<T, E>, T, E> Task for Attempt<W, Judge> {
    type Value = T;
    type Error = E;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T, E>> {
        let this = self.project();
        Poll::Ready(ready!(this.work.poll(turn)).map_or(Exit::Cancelled, this.judge))
    }
}
