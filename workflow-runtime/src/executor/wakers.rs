//! Which children to poll after a wake.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Wake, Waker};

/// How many children one sweep may poll in vain before each gets a waker of its own.
pub(super) const IDLE_POLLS: usize = 16;

/// Whether tokio would still let this task's resources make progress.
#[inline]
pub(crate) fn has_budget() -> bool {
    #[cfg(feature = "tokio")]
    return tokio::task::coop::has_budget_remaining();
    #[cfg(not(feature = "tokio"))]
    true
}

/// The wakers of a set of numbered children.
///
/// At first all share the parent's waker and all are polled after every wake, as in `join!`: that
/// needs no allocation. Once that proves wasteful, a wake names its child and costs O(1).
#[derive(Default)]
pub(crate) struct Wakers(Option<Box<Separate>>);

struct Separate {
    inbox: Arc<Mutex<Inbox>>,
    children: Vec<Option<(Arc<Child>, Waker)>>,
    /// Swapped with the inbox's list, so that neither is allocated again.
    woken: Vec<usize>,
    /// Some children still hold the parent's waker.
    is_new: bool,
}

struct Inbox {
    woken: Vec<usize>,
    /// Taken by the first wake, so that later ones don't repeat it.
    parent: Option<Waker>,
}

struct Child {
    index: usize,
    is_queued: AtomicBool,
    inbox: Arc<Mutex<Inbox>>,
}

fn lock(inbox: &Mutex<Inbox>) -> MutexGuard<'_, Inbox> {
    inbox.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Wake for Child {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.is_queued.swap(true, Ordering::AcqRel) {
            return;
        }
        let mut inbox = lock(&self.inbox);
        inbox.woken.push(self.index);
        let parent = inbox.parent.take();
        drop(inbox);
        if let Some(parent) = parent {
            parent.wake();
        }
    }
}

impl Wakers {
    /// Begins a sweep: the children that were woken, in order, or `None` if any may have been.
    #[inline]
    pub fn woken(&mut self, parent: &Waker) -> Option<&[usize]> {
        self.0.as_mut()?.woken(parent)
    }

    /// Ends a sweep in which `idle` children were polled and stayed pending.
    #[inline]
    pub fn swept(&mut self, idle: usize, parent: &Waker) {
        if idle > IDLE_POLLS && self.0.is_none() {
            self.0 = Some(Separate::new(parent));
        }
    }

    #[inline]
    pub fn get<'a>(&'a mut self, child: usize, parent: &'a Waker) -> &'a Waker {
        self.0.as_mut().map_or(parent, |separate| separate.get(child))
    }
}

impl Separate {
    #[cold]
    fn new(parent: &Waker) -> Box<Self> {
        let inbox = Inbox { woken: Vec::new(), parent: Some(parent.clone()) };
        let inbox = Arc::new(Mutex::new(inbox));
        Box::new(Self { inbox, children: Vec::new(), woken: Vec::new(), is_new: true })
    }

    fn woken(&mut self, parent: &Waker) -> Option<&[usize]> {
        self.woken.clear();
        // Cloning and dropping a waker run foreign code, so both happen outside the lock.
        let parent = parent.clone();
        let mut inbox = lock(&self.inbox);
        let previous = inbox.parent.replace(parent);
        mem::swap(&mut inbox.woken, &mut self.woken);
        drop((inbox, previous));

        for (child, _) in self.woken.iter().filter_map(|&index| self.children[index].as_ref()) {
            // A swap, to see what was written before a wake that found the flag still set.
            child.is_queued.swap(false, Ordering::AcqRel);
        }
        self.woken.sort_unstable();
        (!mem::take(&mut self.is_new)).then_some(&self.woken)
    }

    fn get(&mut self, index: usize) -> &Waker {
        if self.children.len() <= index {
            self.children.resize_with(index + 1, || None);
        }
        let (_, waker) = self.children[index].get_or_insert_with(|| {
            let inbox = Arc::clone(&self.inbox);
            let child = Arc::new(Child { index, is_queued: AtomicBool::new(false), inbox });
            (Arc::clone(&child), child.into())
        });
        waker
    }
}
