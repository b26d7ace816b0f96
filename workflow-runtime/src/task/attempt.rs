//! One call of a node's body, as a task.

use std::pin::Pin;
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::{Exit, Task};
use crate::backend::Runner;
use crate::executor::Turn;

/// A [`Runner`], or something around one that needs the whole turn, such as a nested run.
pub trait Work {
    type Output;

    /// Gives the body's declared output, or `None` if the body was cut short.
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Option<Self::Output>>;
}

impl<R: Runner> Work for R {
    type Output = R::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Option<R::Output>> {
        Runner::poll(self, &mut turn.context(), turn.level)
    }
}

pin_project! {
    /// Tells a body's value from its error.
    pub struct Judged<W, Judge> {
        #[pin]
        work: W,
        judge: Judge,
    }
}

impl<W: Work, Judge> Judged<W, Judge> {
    #[inline]
    pub fn new<T, E>(work: W, judge: Judge) -> Self
    where
        Judge: FnMut(W::Output) -> Exit<T, E>,
    {
        Self { work, judge }
    }
}

impl<W: Work, Judge: FnMut(W::Output) -> Exit<T, E>, T, E> Task for Judged<W, Judge> {
    type Value = T;
    type Error = E;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T, E>> {
        let this = self.project();
        Poll::Ready(ready!(this.work.poll(turn)).map_or(Exit::Cancelled, this.judge))
    }
}
