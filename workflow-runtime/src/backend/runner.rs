//! Where an attempt runs.

use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

use crate::model::StopLevel;

/// One call of a node's body, wherever it runs.
///
/// It is no future, because a stop cannot simply drop it: a thread has to be waited for.
pub trait Runner {
    type Output;

    /// Gives the body's output, or `None` once the body has been cut short and has ended.
    fn poll(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        level: StopLevel,
    ) -> Poll<Option<Self::Output>>;
}

pin_project! {
    /// A body that runs on the caller's task.
    pub struct Inline<F> {
        #[pin]
        future: F,
    }
}

impl<F: Future> Inline<F> {
    #[inline]
    pub fn new(future: F) -> Self {
        Self { future }
    }
}

impl<F: Future> Runner for Inline<F> {
    type Output = F::Output;

    #[inline]
    fn poll(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        level: StopLevel,
    ) -> Poll<Option<F::Output>> {
        if level.aborts() {
            return Poll::Ready(None);
        }
        self.project().future.poll(cx).map(Some)
    }
}
