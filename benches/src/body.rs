use std::hint::black_box;
use std::pin::Pin;
use std::task::{Context, Poll};

/// The body of every contender's nodes: next to no work, which the optimiser cannot remove.
///
/// With `YIELDS` it returns `Pending` once, as a node that waits for I/O would.
#[inline]
pub async fn step<const YIELDS: bool>(value: u64) -> u64 {
    if YIELDS {
        YieldOnce { yielded: false }.await;
    }
    black_box(value) + 1
}

/// Returns `Pending` so many `times`.
#[inline]
pub async fn wait(times: u8) {
    for _ in 0..times {
        YieldOnce { yielded: false }.await;
    }
}

/// Unlike tokio's `yield_now`, this wakes at once and costs no trip through the I/O driver.
struct YieldOnce {
    yielded: bool,
}

impl Future for YieldOnce {
    type Output = ();

    #[inline]
    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        if self.yielded {
            return Poll::Ready(());
        }
        self.yielded = true;
        context.waker().wake_by_ref();
        Poll::Pending
    }
}
