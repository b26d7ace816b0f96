//! Where `retry` and `timeout` get their time from.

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
