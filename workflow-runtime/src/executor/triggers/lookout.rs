//! How the weave learns of a stop.
//!
//! A stop counts from the end of any node. But to poll a trigger, such as a `CancellationToken`,
//! takes longer than a node's whole turn. So triggers get a waker of their own, and between two
//! nodes they are polled only if that has been woken.

use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Wake, Waker};

pub(super) struct Lookout {
    alarm: Arc<Alarm>,
    /// Wakes the `alarm`.
    waker: Waker,
    /// How many references the alarm has if each trigger has kept its waker.
    references: usize,
    /// What tells [`Alarm::task`] from other wakers, without the lock.
    task: (usize, usize),
}

#[derive(Default)]
struct Alarm {
    is_raised: AtomicBool,
    /// `None` until the run has to wait.
    task: Mutex<Option<Waker>>,
}

impl Alarm {
    fn task(&self) -> MutexGuard<'_, Option<Waker>> {
        self.task.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.is_raised.store(true, Ordering::Release);
        let task = self.task().clone();
        task.into_iter().for_each(Waker::wake);
    }
}

impl Lookout {
    #[inline(never)]
    pub fn new(triggers: usize) -> Self {
        let alarm = Arc::<Alarm>::default();
        let waker = Arc::clone(&alarm).into();
        Self { alarm, waker, references: 2 + triggers, task: (0, 0) }
    }

    /// Whether a trigger has been woken, or has kept no waker and so could not tell.
    #[inline]
    pub fn has_reason_to_look(&self) -> bool {
        self.is_raised() || Arc::strong_count(&self.alarm) < self.references
    }

    /// Gives the waker with which the triggers are about to be polled.
    #[inline]
    pub fn reset(&self) -> &Waker {
        if self.is_raised() {
            // A swap, to see what was written before a wake that found the flag still set.
            self.alarm.is_raised.swap(false, Ordering::AcqRel);
        }
        &self.waker
    }

    /// Has the triggers wake `task`, which is about to wait.
    #[inline]
    pub fn report_to(&mut self, task: &Waker) {
        let addresses = (task.data().addr(), ptr::from_ref(task.vtable()).addr());
        if self.task != addresses {
            self.task = addresses;
            self.replace_task(task);
        }
    }

    #[inline(never)]
    fn replace_task(&self, task: &Waker) {
        // Cloning and dropping a waker run foreign code, so both happen outside the lock.
        let shared = task.clone();
        let _previous = self.alarm.task().replace(shared);
        if self.is_raised() {
            task.wake_by_ref();
        }
    }

    #[inline]
    fn is_raised(&self) -> bool {
        self.alarm.is_raised.load(Ordering::Acquire)
    }
}
