//! `#[retry]`.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::{Advice, Clock, Exit, Task};
use crate::executor::Turn;
use crate::observe::EventKind;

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
    fn delay(&self, attempt: u32, advice: Advice, clock: &impl Clock) -> Option<Duration> {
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

pin_project! {
    /// Makes attempts until one succeeds or the [`Backoff`] allows no more.
    pub struct Retry<Make, T, C, Sleep, E> {
        make: Make,
        #[pin]
        task: Option<T>,
        #[pin]
        pause: Option<Sleep>,
        clock: C,
        backoff: Backoff,
        attempt: u32,
        began: Duration,
        message: fn(&E) -> Option<String>,
    }
}

impl<Make: FnMut() -> T, T: Task, C: Clock> Retry<Make, T, C, C::Sleep, T::Error> {
    pub fn new(
        backoff: Backoff,
        clock: C,
        message: fn(&T::Error) -> Option<String>,
        make: Make,
    ) -> Self {
        let began = Duration::ZERO;
        Self { make, task: None, pause: None, clock, backoff, attempt: 0, began, message }
    }
}

impl<Make: FnMut() -> T, T: Task, C: Clock> Task for Retry<Make, T, C, C::Sleep, T::Error> {
    type Value = T::Value;
    type Error = T::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let mut this = self.project();
        loop {
            turn.attempt = *this.attempt;
            let Some(task) = this.task.as_mut().as_pin_mut() else {
                if turn.signal.aborts() && !turn.is_owed() {
                    return Poll::Ready(Exit::Cancelled);
                }
                if let Some(pause) = this.pause.as_mut().as_pin_mut() {
                    ready!(pause.poll(&mut turn.context()));
                    this.pause.set(None);
                }
                if *this.attempt == 0 {
                    *this.began = this.clock.now();
                }
                *this.attempt = this.attempt.saturating_add(1);
                this.task.set(Some((this.make)()));
                continue;
            };
            let exit = ready!(task.poll(turn));
            this.task.set(None);
            let Exit::Failed(error, advice) = &exit else { return Poll::Ready(exit) };

            *this.backoff = this.clock.revised().unwrap_or(*this.backoff);
            let elapsed = this.clock.now().saturating_sub(*this.began);
            let in_time = |delay: &Duration| elapsed.saturating_add(*delay) <= this.backoff.within;
            let delay = this.backoff.delay(*this.attempt, *advice, this.clock).filter(in_time);
            let Some(delay) = delay.filter(|_| !turn.signal.aborts()) else {
                return Poll::Ready(exit);
            };
            turn.describe(|| (this.message)(error));
            turn.emit(EventKind::Retried, |event| event.delay = Some(delay));
            if !delay.is_zero() {
                this.pause.set(Some(this.clock.sleep(delay)));
            } else if !turn.replayable {
                // A body that fails at once must not keep the thread.
                turn.waker.wake_by_ref();
                return Poll::Pending;
            }
        }
    }
}
