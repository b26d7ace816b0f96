//! What a call is busy with, and when it next has something to do.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::Waker;

use crate::model::Moment;

/// Tells a back end whether a run only waits, so that the run may leave memory until its moment.
#[derive(Default)]
pub(crate) struct Agenda {
    attempts: AtomicUsize,
    /// How many waits end at each moment.
    moments: Mutex<BTreeMap<Moment, usize>>,
    /// Is woken when a spawned task has nothing more to do.
    watcher: OnceLock<Waker>,
}

/// An entry in an [`Agenda`], until it is dropped.
pub(crate) struct Booking {
    agenda: Arc<Agenda>,
    /// `None` for an attempt.
    moment: Option<Moment>,
}

impl Agenda {
    /// Books a call of a body, with its wait for any throttle.
    pub fn attempt(self: &Arc<Self>) -> Booking {
        self.attempts.fetch_add(1, Ordering::SeqCst);
        Booking { agenda: Arc::clone(self), moment: None }
    }

    /// Books a wait or a deadline that is recorded, so that a later call would go on with it.
    pub fn wake_at(self: &Arc<Self>, moment: Moment) -> Booking {
        *self.moments().entry(moment).or_default() += 1;
        Booking { agenda: Arc::clone(self), moment: Some(moment) }
    }

    /// Has `watcher` woken whenever the run may have come to rest outside its own task.
    pub fn watch(&self, watcher: &Waker) {
        self.watcher.get_or_init(|| watcher.clone());
    }

    #[cfg(feature = "tokio")]
    pub(super) fn note_rest(&self) {
        if let Some(watcher) = self.watcher.get().filter(|_| !self.has_attempts()) {
            watcher.wake_by_ref();
        }
    }

    pub fn has_attempts(&self) -> bool {
        self.attempts.load(Ordering::SeqCst) > 0
    }

    pub fn next_moment(&self) -> Option<Moment> {
        self.moments().keys().next().copied()
    }

    /// No user's code runs under this lock.
    fn moments(&self) -> MutexGuard<'_, BTreeMap<Moment, usize>> {
        self.moments.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Booking {
    fn drop(&mut self) {
        let Some(moment) = self.moment else {
            self.agenda.attempts.fetch_sub(1, Ordering::SeqCst);
            return;
        };
        let mut moments = self.agenda.moments();
        match moments.get_mut(&moment) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = moments.remove(&moment),
        }
    }
}
