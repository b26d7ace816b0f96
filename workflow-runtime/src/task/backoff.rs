//! Whether a failed attempt is followed by another, and when.

use std::time::Duration;

use super::Advice;
use crate::backend::Clock;

/// The options of a `retry`, apart from its closures.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    pub retries: u32,
    pub backoff: Duration,
    pub max_backoff: Duration,
    pub jitter: bool,
    pub within: Duration,
}

impl Backoff {
    pub const DEFAULT: Self = Self {
        retries: 0,
        backoff: Duration::from_millis(100),
        max_backoff: Duration::from_secs(30),
        jitter: false,
        within: Duration::MAX,
    };

    /// The wait after failed attempt number `attempt`, or `None` if that one was the last.
    pub(super) fn delay(
        &self,
        attempt: u32,
        advice: Advice,
        clock: &impl Clock,
    ) -> Option<Duration> {
        match advice {
            _ if attempt > self.retries => None,
            Advice::GiveUp => None,
            Advice::RetryAfter(delay) => Some(delay),
            Advice::Retry => {
                // After 96 doublings even a nanosecond has saturated.
                let doublings = 1..attempt.min(96);
                let doubled = doublings.fold(self.backoff, |delay, _| delay.saturating_mul(2));
                let delay = doubled.min(self.max_backoff);
                let share = || f64::from(clock.random()) / f64::from(u32::MAX);
                Some(if self.jitter {
                    delay.saturating_sub((delay / 2).mul_f64(share()))
                } else {
                    delay
                })
            }
        }
    }
}

/// Asks a retry's closures about the node's own error.
pub fn advise<X>(
    error: &X,
    only: impl FnOnce(&X) -> bool,
    delay: impl FnOnce(&X) -> Option<Duration>,
) -> Advice {
    if only(error) {
        delay(error).map_or(Advice::Retry, Advice::RetryAfter)
    } else {
        Advice::GiveUp
    }
}
