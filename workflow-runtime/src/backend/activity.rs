//! Whether a spawned task has something to do.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

use super::{Agenda, Booking};

/// Keeps a task in its run's agenda from each wake until the end of the next poll, and from its end
/// until the run has its output. A nested run that is spawned has work to do between its attempts.
pub(super) struct Activity {
    agenda: Arc<Agenda>,
    /// `None` once the run is done with the task.
    state: Mutex<Option<State>>,
}

struct State {
    booking: Option<Booking>,
    task: Waker,
}

impl Activity {
    pub fn new(agenda: &Arc<Agenda>) -> Arc<Self> {
        let state = State { booking: Some(agenda.attempt()), task: Waker::noop().clone() };
        Arc::new(Self { agenda: Arc::clone(agenda), state: Mutex::new(Some(state)) })
    }

    /// Makes one `poll` of the task whose context is `cx`.
    pub fn poll<T>(
        self: &Arc<Self>,
        cx: &Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        // A poll that panics is the last too.
        let mut polling =
            Polling { activity: self, is_last: true, _booking: self.agenda.attempt() };
        if let Some(state) = &mut *self.state() {
            *state = State { booking: None, task: cx.waker().clone() };
        }
        let polled = poll(&mut Context::from_waker(&Waker::from(Arc::clone(self))));
        polling.is_last = polled.is_ready();
        drop(polling);
        self.agenda.note_rest();
        polled
    }

    pub fn end(&self) {
        self.state().take();
    }

    /// Gives the waker of the task.
    fn book(&self) -> Option<Waker> {
        let mut state = self.state();
        let State { booking, task } = state.as_mut()?;
        booking.get_or_insert_with(|| self.agenda.attempt());
        Some(task.clone())
    }

    /// No user's code runs under this lock.
    fn state(&self) -> MutexGuard<'_, Option<State>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wake for Activity {
    fn wake(self: Arc<Self>) {
        self.book().into_iter().for_each(Waker::wake);
    }
}

/// Books a poll, and books the task for good if that poll `is_last`.
struct Polling<'a> {
    activity: &'a Activity,
    is_last: bool,
    _booking: Booking,
}

impl Drop for Polling<'_> {
    fn drop(&mut self) {
        if self.is_last {
            self.activity.book();
        }
    }
}
