//! Waiting for the disk on another thread than the executor's.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use crate::journal::lock;

/// Does its work when it is dropped: normally by the other thread, but also by a runtime that is
/// shutting down or a thread that cannot be spawned. Either way nobody waits for it in vain.
struct Job<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> Drop for Job<F> {
    fn drop(&mut self) {
        if let Some(work) = self.0.take() {
            work();
        }
    }
}

pub(super) fn detach(work: impl FnOnce() + Send + 'static) {
    let job = Job(Some(work));
    // A paused clock stands still for tokio's own pool, but would leap ahead during any other thread.
    #[cfg(feature = "tokio")]
    if let Ok(runtime) = tokio::runtime::Handle::try_current() {
        runtime.spawn_blocking(move || drop(job));
        return;
    }
    let _ = std::thread::Builder::new().name("workflow-journal".into()).spawn(move || drop(job));
}

pub(in crate::journal) async fn offload<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let ours = Arc::new(Mutex::new((None, Waker::noop().clone())));
    let theirs = Arc::clone(&ours);
    detach(move || {
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        let (_, waker) =
            std::mem::replace(&mut *lock(&theirs), (Some(result), Waker::noop().clone()));
        waker.wake();
    });
    let result = poll_fn(|cx| {
        let (result, waker) = &mut *lock(&ours);
        waker.clone_from(cx.waker());
        result.take().map_or(Poll::Pending, Poll::Ready)
    });
    result.await.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}
