//! Where a `retry` gets its time from.

use std::time::Duration;

use super::Backoff;

/// Time and chance, which a back end that replays must supply itself.
pub trait Clock {
    type Sleep: Future;

    /// The time since any fixed moment.
    fn now(&self) -> Duration;

    fn sleep(&self, delay: Duration) -> Self::Sleep;

    fn random(&self) -> u32;

    /// Newer settings, from a back end that learns them with each failure.
    fn revised(&self) -> Option<Backoff> {
        None
    }
}

/// Tokio's clock, which tests can pause.
#[cfg(feature = "tokio")]
pub struct TokioClock(tokio::time::Instant);

#[cfg(feature = "tokio")]
impl TokioClock {
    pub fn start() -> Self {
        Self(tokio::time::Instant::now())
    }
}

#[cfg(feature = "tokio")]
impl Clock for TokioClock {
    type Sleep = tokio::time::Sleep;

    fn now(&self) -> Duration {
        self.0.elapsed()
    }

    fn sleep(&self, delay: Duration) -> Self::Sleep {
        tokio::time::sleep(delay)
    }

    fn random(&self) -> u32 {
        use std::hash::{BuildHasher, RandomState};
        RandomState::new().hash_one(()) as u32
    }
}
