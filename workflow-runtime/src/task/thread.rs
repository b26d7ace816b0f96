//! `#[spawn]` and `#[blocking]`.

use std::panic::resume_unwind;
use std::pin::Pin;
use std::task::{Poll, ready};

use tokio::task::{JoinError, JoinHandle};

use super::Work;
use crate::executor::Turn;

/// A body that runs as a tokio task of its own.
pub fn spawned<F>(future: F) -> impl Work<Output = F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let launch = move || {
        #[cfg(feature = "tracing")]
        let future = tracing::Instrument::in_current_span(future);
        tokio::spawn(future)
    };
    Thread { launch: Some(launch), handle: None }
}

/// A body that runs on tokio's blocking pool.
pub fn blocking<T: Send + 'static>(
    body: impl FnOnce() -> T + Send + 'static,
) -> impl Work<Output = T> {
    let launch = move || {
        #[cfg(feature = "tracing")]
        let body = {
            let span = tracing::Span::current();
            move || span.in_scope(body)
        };
        tokio::task::spawn_blocking(body)
    };
    Thread { launch: Some(launch), handle: None }
}

/// Launches at its first poll, and does not end before its task has.
struct Thread<Launch, T> {
    launch: Option<Launch>,
    handle: Option<JoinHandle<T>>,
}

// The future inside `launch` is only ever moved to tokio, never polled here.
impl<Launch, T> Unpin for Thread<Launch, T> {}

impl<Launch: FnOnce() -> JoinHandle<T>, T> Work for Thread<Launch, T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Option<T>> {
        let aborts = turn.signal.aborts();
        if let Some(launch) = self.launch.take().filter(|_| !aborts) {
            self.handle = Some(launch());
        }
        let Some(handle) = &mut self.handle else { return Poll::Ready(None) };
        if aborts {
            handle.abort();
        }
        let joined = ready!(Pin::new(handle).poll(&mut turn.context()));
        self.handle = None;
        match joined.map_err(JoinError::try_into_panic) {
            Ok(output) => Poll::Ready((!aborts).then_some(output)),
            Err(Ok(payload)) => resume_unwind(payload),
            Err(Err(_cancelled)) => Poll::Ready(None),
        }
    }
}

impl<Launch, T> Drop for Thread<Launch, T> {
    fn drop(&mut self) {
        if let Some(handle) = &self.handle {
            handle.abort();
        }
    }
}
