//! The wait of an `after` or an `every`.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use crate::backend::{Booking, Clock};
use crate::executor::Turn;
use crate::observe::EventKind;
use crate::rules::Starting;

pin_project! {
    /// A wait that holds no slot, and that any stop ends.
    pub(super) struct Wait<C: Clock> {
        #[pin]
        timer: Option<C::Sleep>,
        booking: Option<Booking>,
        clock: C,
    }
}

impl<C: Clock> Wait<C> {
    pub fn new(clock: C) -> Self {
        Self { timer: None, booking: None, clock }
    }

    /// Has the end of a wait recorded, so that the wait runs on while the process is down.
    pub fn record(turn: &Turn<'_>, delay: Duration) {
        if let Some(logbook) = turn.logbook().filter(|_| !delay.is_zero()) {
            logbook.record_wait(turn.subject(), delay);
        }
    }

    /// What is left of the wait that an earlier call recorded.
    pub fn left(turn: &mut Turn<'_>) -> Duration {
        let subject = turn.subject();
        turn.logbook_mut().map_or(Duration::ZERO, |logbook| logbook.take_wait(subject))
    }

    #[inline]
    pub fn begin(self: Pin<&mut Self>, turn: &mut Turn<'_>, delay: Duration) {
        if !delay.is_zero() {
            let mut this = self.project();
            this.timer.set(Some(this.clock.sleep(delay)));
            *this.booking = turn.book_wait(delay);
            turn.release_slot();
            turn.emit(EventKind::Waiting, |event| (event.attempt, event.delay) = (0, Some(delay)));
        }
    }

    /// Tells whether the wait ran to its end. It is ready at once if there is no wait.
    #[inline]
    pub fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<bool> {
        let this = self.project();
        let mut timer = this.timer;
        if let Some(running) = timer.as_mut().as_pin_mut() {
            if !ready!(turn.poll_start(Starting::Node)) {
                return Poll::Ready(false);
            }
            ready!(running.poll(&mut turn.context()));
            timer.set(None);
            *this.booking = None;
        }
        Poll::Ready(true)
    }
}
