//! Where `retry` and `timeout` get their time from.

use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

/// Time and chance, which a back end that replays must supply itself.
pub trait Clock {
    type Instant: Copy;
    type Sleep: Future;

    fn now(&self) -> Self::Instant;

    fn elapsed(&self, since: Self::Instant) -> Duration;

    fn sleep(&self, delay: Duration) -> Self::Sleep;

    fn random(&self) -> u32;
}

/// A sleep that limits other work.
pub trait Limit: Future {
    /// Whether it has ended. That is cheaper to ask than a poll, which also registers a waker.
    fn has_passed(&self) -> bool;

    /// Polls it even if the work has used up the task's budget.
    fn poll_regardless(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output>;
}

#[cfg(feature = "tokio")]
impl Limit for tokio::time::Sleep {
    #[inline]
    fn has_passed(&self) -> bool {
        self.is_elapsed()
    }

    #[inline]
    fn poll_regardless(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        use tokio::task::coop::{has_budget_remaining, unconstrained};
        if has_budget_remaining() {
            self.poll(cx)
        } else {
            Pin::new(&mut unconstrained(self)).poll(cx)
        }
    }
}

/// Tokio's clock, which tests can pause.
#[cfg(feature = "tokio")]
pub struct TokioClock;

#[cfg(feature = "tokio")]
impl Clock for TokioClock {
    type Instant = tokio::time::Instant;
    type Sleep = tokio::time::Sleep;

    fn now(&self) -> Self::Instant {
        tokio::time::Instant::now()
    }

    fn elapsed(&self, since: Self::Instant) -> Duration {
        since.elapsed()
    }

    fn sleep(&self, delay: Duration) -> Self::Sleep {
        tokio::time::sleep(delay)
    }

    fn random(&self) -> u32 {
        // Good enough for jitter, and the default build needs no crate for it.
        use std::hash::{BuildHasher, RandomState};
        RandomState::new().hash_one(()) as u32
    }
}
