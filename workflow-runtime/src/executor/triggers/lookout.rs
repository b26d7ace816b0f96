//! How the weave learns of a stop.
//!
//! A stop counts from the end of any node. But to poll a trigger, such as a `CancellationToken`,
//! takes longer than a node's whole turn. So triggers get a waker of their own, and between two
//! nodes they are polled only if that has been woken.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Wake, Waker};

/// Those of a lookout to its alarm: `alarm` and `waker`.
const OWN_REFERENCES: usize = 2;

const NO_TASK: (usize, usize) = (0, 0);

thread_local! {
    /// The alarm of an earlier run, with its waker. To make and free one costs as much as three nodes.
    static SPARE: Cell<Option<(Arc<Alarm>, Waker)>> = const { Cell::new(None) };
}

pub(super) struct Lookout {
    alarm: Arc<Alarm>,
    /// Wakes the `alarm`.
    waker: Waker,
    /// How many references to the alarm prove that each trigger has kept its waker.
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
    /// Makes the lookout for so many `triggers` in its `place`, since to return it would stall.
    #[inline(never)]
    pub fn post(place: &mut Option<Self>, triggers: usize) -> &mut Self {
        let (alarm, waker) = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_else(|| {
            let alarm = Arc::<Alarm>::default();
            (Arc::clone(&alarm), alarm.into())
        });
        // No count proves it of several triggers, since one may keep two wakers and another none.
        let references = if triggers > 1 { usize::MAX } else { OWN_REFERENCES + triggers };
        place.insert(Self { alarm, waker, references, task: NO_TASK })
    }

    /// Leaves the alarm to the next run, unless a waker of it is still about.
    #[inline]
    pub fn retire(self) {
        if Arc::strong_count(&self.alarm) == OWN_REFERENCES {
            if self.task != NO_TASK {
                let _task = self.alarm.task().take();
            }
            // That fails only while the thread ends.
            let _ = SPARE.try_with(|spare| spare.set(Some((self.alarm, self.waker))));
        }
    }

    /// Whether a trigger has been woken, or may have kept no waker and so could not tell.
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
