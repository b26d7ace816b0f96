//! `#[retry]`.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::{Advice, Exit, Task};
use crate::backend::Clock;
use crate::executor::Turn;
use crate::observe::EventKind;
use crate::rules::Starting;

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
    pub struct Retry<Settings, Make, T, C: Clock, E> {
        // Asked after each failure, since a worker sends the settings along with its error.
        settings: Settings,
        make: Make,
        #[pin]
        task: Option<T>,
        #[pin]
        pause: Option<C::Sleep>,
        clock: C,
        attempt: u32,
        began: Option<C::Instant>,
        message: fn(&E) -> Option<String>,
    }
}

impl<Settings: Fn() -> Backoff, Make: FnMut() -> T, T: Task, C: Clock>
    Retry<Settings, Make, T, C, T::Error>
{
    pub fn new(
        settings: Settings,
        clock: C,
        message: fn(&T::Error) -> Option<String>,
        make: Make,
    ) -> Self {
        Self { settings, make, task: None, pause: None, clock, attempt: 0, began: None, message }
    }
}

impl<Settings: Fn() -> Backoff, Make: FnMut() -> T, T: Task, C: Clock> Task
    for Retry<Settings, Make, T, C, T::Error>
{
    type Value = T::Value;
    type Error = T::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let mut this = self.project();
        loop {
            turn.attempt = *this.attempt;
            let Some(task) = this.task.as_mut().as_pin_mut() else {
                if !turn.may_start(Starting::Attempt) {
                    return Poll::Ready(Exit::Cancelled);
                }
                if let Some(pause) = this.pause.as_mut().as_pin_mut() {
                    ready!(pause.poll(&mut turn.context()));
                    this.pause.set(None);
                }
                this.began.get_or_insert_with(|| this.clock.now());
                *this.attempt = this.attempt.saturating_add(1);
                this.task.set(Some((this.make)()));
                continue;
            };
            let exit = ready!(task.poll(turn));
            this.task.set(None);
            let Exit::Failed(error, advice) = &exit else { return Poll::Ready(exit) };

            let backoff = (this.settings)();
            let elapsed = this.began.map_or(Duration::ZERO, |began| this.clock.elapsed(began));
            let in_time = |delay: &Duration| elapsed.saturating_add(*delay) <= backoff.within;
            let delay = backoff.delay(*this.attempt, *advice, this.clock).filter(in_time);
            let Some(delay) = delay.filter(|_| turn.may_start(Starting::Attempt)) else {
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
