//! Tells one task that it should look again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake};

use futures_util::task::AtomicWaker;

/// Any number of rings count as one, and none is lost while nobody waits.
#[derive(Default)]
pub(super) struct Bell {
    has_rung: AtomicBool,
    task: AtomicWaker,
}

impl Bell {
    pub fn ring(&self) {
        self.has_rung.store(true, Ordering::SeqCst);
        self.task.wake();
    }

    pub fn has_rung(&self) -> bool {
        self.has_rung.load(Ordering::SeqCst)
    }

    /// Takes the rings so far. The next one wakes the task of `cx`.
    pub fn poll(&self, cx: &mut Context<'_>) -> Poll<()> {
        self.task.register(cx.waker());
        if self.has_rung.swap(false, Ordering::SeqCst) { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.ring();
    }
}
