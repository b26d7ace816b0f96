//! `#[retry]`.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::{Advice, Exit, Task};
use crate::backend::{Clock, Ticket};
use crate::executor::Turn;
use crate::model::Retrying;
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
        // When this call took over, and how long the attempts of earlier calls had taken by then.
        began: Option<(C::Instant, Duration)>,
        // The record of the last failed attempt, which the next attempt waits for.
        ticket: Option<Ticket>,
        message: fn(&E) -> Option<String>,
    }
}

impl<Settings: Fn() -> Backoff, Make: FnMut(&Turn<'_>) -> T, T: Task, C: Clock>
    Retry<Settings, Make, T, C, T::Error>
{
    pub fn new(
        settings: Settings,
        clock: C,
        message: fn(&T::Error) -> Option<String>,
        make: Make,
    ) -> Self {
        Self {
            settings,
            make,
            task: None,
            pause: None,
            clock,
            attempt: 0,
            began: None,
            ticket: None,
            message,
        }
    }
}

impl<Settings: Fn() -> Backoff, Make: FnMut(&Turn<'_>) -> T, T: Task, C: Clock> Task
    for Retry<Settings, Make, T, C, T::Error>
{
    type Value = T::Value;
    type Error = T::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let mut this = self.project();
        let (began, earlier) = *this.began.get_or_insert_with(|| {
            let resumed = Resumed::of(turn).unwrap_or_default();
            *this.attempt = resumed.failed;
            if !resumed.wait.is_zero() {
                this.pause.set(Some(this.clock.sleep(resumed.wait)));
            }
            (this.clock.now(), resumed.elapsed)
        });
        loop {
            turn.attempt = *this.attempt;
            let Some(task) = this.task.as_mut().as_pin_mut() else {
                if !ready!(turn.poll_start(Starting::Attempt)) {
                    return Poll::Ready(Exit::Cancelled);
                }
                if let Some((ticket, logbook)) = this.ticket.zip(turn.logbook()) {
                    if !ready!(logbook.memory().poll_commit(ticket, turn.waker)) {
                        return Poll::Ready(Exit::Cancelled);
                    }
                    *this.ticket = None;
                }
                if let Some(pause) = this.pause.as_mut().as_pin_mut() {
                    ready!(pause.poll(&mut turn.context()));
                    this.pause.set(None);
                }
                *this.attempt = this.attempt.saturating_add(1);
                turn.attempt = *this.attempt;
                this.task.set(Some((this.make)(turn)));
                continue;
            };
            let exit = ready!(task.poll(turn));
            this.task.set(None);
            let Exit::Failed(error, advice) = &exit else { return Poll::Ready(exit) };

            let backoff = (this.settings)();
            let elapsed = earlier.saturating_add(this.clock.elapsed(began));
            let in_time = |delay: &Duration| elapsed.saturating_add(*delay) <= backoff.within;
            let delay = backoff.delay(*this.attempt, *advice, this.clock).filter(in_time);
            // A suspension leaves the next attempt to the next call.
            let has_next = |_: &Duration| turn.poll_start(Starting::Attempt) != Poll::Ready(false);
            let Some(delay) = delay.filter(has_next) else { return Poll::Ready(exit) };

            if let Some(logbook) = turn.logbook() {
                if !logbook.may_record_failure(turn.subject()) {
                    return Poll::Ready(Exit::Cancelled);
                }
                let (now, failed) = (logbook.memory().now(), *this.attempt);
                let retrying =
                    Retrying { failed, began: now.before(elapsed), next: now.after(delay) };
                let message = (this.message)(error);
                *this.ticket = Some(logbook.record_retry(turn.subject(), retrying, message));
            }
            turn.take_own_errors();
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

/// Where the attempts of earlier calls have left a node or an item.
#[derive(Default)]
struct Resumed {
    failed: u32,
    /// The time since the first attempt.
    elapsed: Duration,
    /// The time until the next attempt.
    wait: Duration,
}

impl Resumed {
    #[inline]
    fn of(turn: &mut Turn<'_>) -> Option<Self> {
        let (node, item) = turn.subject();
        let logbook = turn.logbook_mut()?;
        let Retrying { failed, began, next } = logbook.past.take_retrying(node, &item)?;
        let now = logbook.memory().now();
        Some(Self { failed, elapsed: now.since(began), wait: next.since(now) })
    }
}
