//! `#[retry]`.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::{Advice, Backoff, Exit, Task};
use crate::backend::{Booking, Clock, Ticket};
use crate::executor::{Standing, Turn};
use crate::model::{OwnError, Retrying, StoredError};
use crate::observe::EventKind;
use crate::rules::Starting;

/// How the error of an attempt is recorded. Only that of a step is read back, by a later call.
pub struct ErrorKeeper<E> {
    /// For people, who lack the error's type.
    pub(crate) describe: fn(&E) -> Option<String>,
    /// Takes the longest text that may be written.
    pub(crate) store: fn(&E, Vec<OwnError>, usize) -> Option<StoredError>,
    /// Takes the name of the node.
    pub(crate) revive: fn(&str, &StoredError) -> Option<Revived<E>>,
}

/// An error, with the typed errors that it was made from.
type Revived<E> = (E, Vec<OwnError>);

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
        // `None` if nothing needs the time.
        began: Option<(C::Instant, Duration)>,
        // Boxed, since most first attempts succeed.
        setback: Option<Box<Setback<E>>>,
        standing: Option<Standing>,
        message: fn(&E) -> Option<String>,
        keeper: Option<fn() -> ErrorKeeper<E>>,
    }
}

/// What a failed attempt leaves to the next.
struct Setback<E> {
    /// The record of the failure, which the next attempt waits for.
    ticket: Option<Ticket>,
    booking: Option<Booking>,
    /// What a node that is never cut short fails with, if it is denied the next attempt.
    error: Option<(E, Vec<OwnError>)>,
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
            setback: None,
            standing: None,
            message,
            keeper: None,
        }
    }

    /// For a node of a durable workflow.
    #[must_use]
    pub fn keeping(self, keeper: fn() -> ErrorKeeper<T::Error>) -> Self {
        Self { keeper: Some(keeper), ..self }
    }

    /// Whether the time of the first attempt is recorded or limited. To read the clock costs more
    /// than the rest of an attempt.
    #[inline]
    fn needs_the_time(&self, turn: &Turn<'_>) -> bool {
        turn.replayable || turn.logbook().is_some() || (self.settings)().within < Duration::MAX
    }

    /// Goes on where the attempts of earlier calls left off. Gives the time since the first of them.
    #[inline]
    fn resume(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Option<Duration> {
        let (mut this, (node, item), name) =
            (self.project(), turn.subject(), turn.node_plan().name);
        let logbook = turn.logbook_mut()?;
        let Retrying { failed, began, next, last_error, .. } =
            logbook.past.take_retrying(node, &item)?;
        let error =
            this.keeper.zip(last_error).and_then(|(keeper, it)| (keeper().revive)(name, &it));
        if error.is_none() && failed > 0 {
            // A step that cannot fail with its last error has to make its next attempt.
            logbook.past.let_finish(node, item);
        }
        let now = logbook.memory().now();
        let wait = Some(next.since(now)).filter(|wait| !wait.is_zero());
        this.pause.set(wait.map(|wait| this.clock.sleep(wait)));
        let booking = wait.map(|wait| logbook.book_wait(wait));
        (*this.attempt, *this.setback) =
            (failed, Some(Box::new(Setback { ticket: None, booking, error })));
        Some(now.since(began))
    }

    /// Waits until the next attempt is due, and tells whether it may start.
    #[inline]
    fn poll_due(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<bool> {
        let mut this = self.project();
        if !ready!(turn.poll_start(Starting::Attempt)) {
            return Poll::Ready(false);
        }
        let Some(setback) = this.setback else { return Poll::Ready(true) };
        if let Some(ticket) = setback.ticket
            && !ready!(turn.poll_commit(ticket))
        {
            return Poll::Ready(false);
        }
        if let Some(pause) = this.pause.as_mut().as_pin_mut() {
            ready!(pause.poll(&mut turn.context()));
            this.pause.set(None);
        }
        (setback.ticket, setback.booking) = (None, None);
        Poll::Ready(true)
    }

    /// The exit once a stop has kept the next attempt from starting.
    #[cold]
    fn denied(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Exit<T::Value, T::Error> {
        let error = self.project().setback.take().and_then(|setback| setback.error);
        match error.filter(|_| !turn.is_interrupted() && !turn.has_panicked) {
            Some((error, own_errors)) => {
                turn.pass_on_own_errors(own_errors);
                Exit::Failed(error, Advice::GiveUp)
            }
            None => Exit::Cancelled,
        }
    }

    /// Readies the attempt after one that has failed. Gives the task's exit if there is to be none.
    #[cold]
    fn fail(
        self: Pin<&mut Self>,
        (error, advice): (T::Error, Advice),
        elapsed: Duration,
        turn: &mut Turn<'_>,
    ) -> Option<Exit<T::Value, T::Error>> {
        let mut this = self.project();
        let backoff = (this.settings)();
        let in_time = |delay: &Duration| elapsed.saturating_add(*delay) <= backoff.within;
        let delay = backoff.delay(*this.attempt, advice, this.clock).filter(in_time);
        // A suspension or an interruption leaves the next attempt to the next call.
        let has_next = |_: &Duration| {
            !turn.aftermath().has_failed_undo
                && !turn.is_mending()
                && (turn.poll_start(Starting::Attempt) != Poll::Ready(false)
                    || turn.is_interrupted())
        };
        let Some(delay) = delay.filter(has_next) else { return Some(Exit::Failed(error, advice)) };

        let (own_errors, mut ticket) = (turn.take_own_errors(), None);
        let (subject, is_never_cut_short) = (turn.subject(), turn.node_plan().is_never_cut_short());
        if let Some(logbook) = turn.logbook_mut() {
            if !logbook.may_record_failure(subject.clone()) {
                return Some(Exit::Cancelled);
            }
            let (now, limit) = (logbook.memory().now(), logbook.memory().value_limit());
            let keeper = this.keeper.map(|keeper| keeper());
            let retrying = Retrying {
                failed: *this.attempt,
                began: now.before(elapsed),
                next: now.after(delay),
                is_running: false,
                last_error: (keeper.as_ref().filter(|_| is_never_cut_short))
                    .and_then(|keeper| (keeper.store)(&error, own_errors.clone(), limit)),
            };
            let description = keeper.and_then(|keeper| (keeper.describe)(&error));
            ticket = Some(logbook.record_retry(subject, retrying, description));
        }
        turn.describe(|| (this.message)(&error));
        turn.emit_or_warn(EventKind::Retried, |event| event.delay = Some(delay));
        let wait = Some(delay).filter(|delay| !delay.is_zero());
        this.pause.set(wait.map(|wait| this.clock.sleep(wait)));
        let booking = wait.and_then(|wait| turn.book_wait(wait));
        let error = is_never_cut_short.then_some((error, own_errors));
        *this.setback = Some(Box::new(Setback { ticket, booking, error }));
        None
    }
}

impl<Settings: Fn() -> Backoff, Make: FnMut(&Turn<'_>) -> T, T: Task, C: Clock> Task
    for Retry<Settings, Make, T, C, T::Error>
{
    type Value = T::Value;
    type Error = T::Error;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        if self.attempt == 0 && self.began.is_none() && self.needs_the_time(turn) {
            let earlier = self.as_mut().resume(turn).unwrap_or_default();
            let this = self.as_mut().project();
            *this.began = Some((this.clock.now(), earlier));
        }
        loop {
            turn.attempt = self.attempt;
            let mut this = self.as_mut().project();
            let Some(task) = this.task.as_mut().as_pin_mut() else {
                if !ready!(self.as_mut().poll_due(turn)) {
                    return Poll::Ready(self.denied(turn));
                }
                let mut this = self.as_mut().project();
                *this.attempt = this.attempt.saturating_add(1);
                turn.attempt = *this.attempt;
                this.task.set(Some((this.make)(turn)));
                continue;
            };
            turn.share_standing(this.standing);
            let exit = ready!(task.poll(turn));
            this.task.set(None);
            let failure = match exit {
                Exit::Failed(error, advice) => (error, advice),
                // The attempt was still waiting for a throttle.
                Exit::Cancelled if turn.level.stops() => return Poll::Ready(self.denied(turn)),
                exit => return Poll::Ready(exit),
            };
            if std::mem::take(&mut turn.notes().has_advanced) {
                (*this.attempt, *this.began) = (1, Some((this.clock.now(), Duration::ZERO)));
            }
            let since =
                |(began, earlier): (_, Duration)| earlier.saturating_add(this.clock.elapsed(began));
            let elapsed = this.began.map(since).unwrap_or_default();
            if let Some(exit) = self.as_mut().fail(failure, elapsed, turn) {
                return Poll::Ready(exit);
            }
            if self.pause.is_none() && !turn.replayable {
                // A body that fails at once must not keep the thread.
                turn.waker.wake_by_ref();
                return Poll::Pending;
            }
        }
    }
}
