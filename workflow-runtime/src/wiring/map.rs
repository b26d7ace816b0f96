//! `async { convert(future.await) }`, without the cost of a second state machine.

use std::pin::Pin;
use std::task::{Context, Poll};

use pin_project_lite::pin_project;

pin_project! {
    /// The future of [`map`].
    pub struct Map<F, Convert> {
        #[pin]
        future: F,
        convert: Convert,
    }
}

#[inline]
pub fn map<F: Future, T, Convert: Fn(F::Output) -> T>(
    future: F,
    convert: Convert,
) -> Map<F, Convert> {
    Map { future, convert }
}

impl<F: Future, T, Convert: Fn(F::Output) -> T> Future for Map<F, Convert> {
    type Output = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        let this = self.project();
        match this.future.poll(cx) {
            Poll::Ready(output) => Poll::Ready((this.convert)(output)),
            Poll::Pending => Poll::Pending,
        }
    }
}
