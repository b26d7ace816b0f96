//! Waiting for the disk on another thread than the executor's.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use futures_channel::oneshot;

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
    let (sender, result) = oneshot::channel();
    detach(move || drop(sender.send(catch_unwind(AssertUnwindSafe(work)))));
    let result = result.await.expect("a job is done even if it is dropped");
    result.unwrap_or_else(|payload| resume_unwind(payload))
}
