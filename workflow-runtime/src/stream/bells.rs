//! Which bodies of a pipeline have been woken.
//!
//! A wake sets a bit. It wakes the pipeline's task only if that is at rest, so that the parts can wake
//! each other any number of times within one poll.

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};

use super::lock;

const AT_REST: u8 = 0;
const IN_A_ROUND: u8 = 1;
const RUNG: u8 = 2;

/// What all the bells of one pipeline ring.
pub(super) struct Hub {
    state: AtomicU8,
    task: Mutex<Waker>,
}

impl Hub {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { state: AtomicU8::new(RUNG), task: Mutex::new(Waker::noop().clone()) })
    }

    pub fn set_task(&self, waker: Waker) {
        let previous = std::mem::replace(&mut *lock(&self.task), waker);
        drop(previous);
    }

    pub fn ring(&self) {
        if self.state.swap(RUNG, Ordering::AcqRel) == AT_REST {
            let task = lock(&self.task).clone();
            task.wake();
        }
    }

    pub fn begin_round(&self) {
        self.state.swap(IN_A_ROUND, Ordering::AcqRel);
    }

    /// Comes to rest, unless a bell has rung since the round began.
    pub fn try_rest(&self) -> bool {
        self.state
            .compare_exchange(IN_A_ROUND, AT_REST, Ordering::AcqRel, Ordering::Acquire)
            .is_ok()
    }
}

/// Up to [`Self::WIDTH`] bells.
pub(super) struct Bells {
    rung: AtomicU64,
    hub: Arc<Hub>,
}

impl Bells {
    pub const WIDTH: usize = u64::BITS as usize;

    pub fn new(hub: &Arc<Hub>) -> Arc<Self> {
        Arc::new(Self { rung: AtomicU64::new(0), hub: Arc::clone(hub) })
    }

    pub fn waker(self: &Arc<Self>, number: usize) -> Waker {
        Arc::new(Rope { bells: Arc::clone(self), bit: 1 << number }).into()
    }

    /// A bit for each bell that has rung since the last call.
    #[inline]
    pub fn take(&self) -> u64 {
        // A wake that this load misses has yet to ring the hub, which brings another round.
        if self.rung.load(Ordering::Relaxed) == 0 { 0 } else { self.rung.swap(0, Ordering::AcqRel) }
    }
}

struct Rope {
    bells: Arc<Bells>,
    bit: u64,
}

impl Wake for Rope {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.bells.rung.fetch_or(self.bit, Ordering::AcqRel) == 0 {
            self.bells.hub.ring();
        }
    }
}

/// One bell, with its waker.
pub(super) struct Bell {
    bells: Arc<Bells>,
    pub waker: Waker,
}

impl Bell {
    pub fn new(hub: &Arc<Hub>) -> Self {
        let bells = Bells::new(hub);
        Self { waker: bells.waker(0), bells }
    }

    #[inline]
    pub fn has_rung(&self) -> bool {
        self.bells.take() != 0
    }
}
