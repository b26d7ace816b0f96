//! One call of `run_durable`: the writes that its runs have made, and who waits for them.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Poll, Waker};

use super::lock;
use super::store::{Store, Write};
use crate::durable::DurableError;

/// The number of writes up to and including one's own.
pub(super) type Ticket = u64;

/// Shared by a run, those nested in it on any thread, and the writer.
pub(super) struct Session {
    pub id: String,
    store: Arc<Store>,
    is_suspended: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Held until the poll ends, so that all that settles together shares a commit.
    staged: Vec<Write>,
    issued: Ticket,
    /// Nothing may start before this is committed.
    barrier: Ticket,
    committed: Ticket,
    /// What was committed when this poll began. Outcomes that shared a commit go on together.
    visible: Ticket,
    /// A commit failed. Later writes are dropped, as they would leave a gap.
    is_broken: bool,
    trouble: Option<DurableError>,
    waiters: Vec<Waker>,
    /// The task of `run_durable`, unless it is being polled or has been woken.
    task: Option<Waker>,
    /// Something has happened that the task may have missed.
    has_news: bool,
}

impl Session {
    pub fn new(store: Arc<Store>, id: &str) -> Arc<Self> {
        let (is_suspended, state) = Default::default();
        Arc::new(Self { id: id.to_owned(), store, is_suspended, state })
    }

    pub fn stage(&self, write: Write) -> Ticket {
        self.push(write, false)
    }

    /// Stages a write that has to be on disk before any more of the user's code starts.
    pub fn stage_barrier(&self, write: Write) {
        self.push(write, true);
    }

    fn push(&self, write: Write, is_barrier: bool) -> Ticket {
        let mut state = lock(&self.state);
        state.staged.push(write);
        state.issued += 1;
        let ticket = state.issued;
        if is_barrier {
            state.barrier = ticket;
        }
        // Only a spawned run stages between polls.
        wake(state);
        ticket
    }

    pub fn barrier(&self) -> Ticket {
        lock(&self.state).barrier
    }

    pub fn issued(&self) -> Ticket {
        lock(&self.state).issued
    }

    /// Whether the write is on disk, once that is known.
    pub fn poll_commit(&self, ticket: Ticket, waker: &Waker) -> Poll<bool> {
        let mut state = lock(&self.state);
        if state.visible >= ticket || state.is_broken {
            return Poll::Ready(state.committed >= ticket);
        }
        if !state.waiters.last().is_some_and(|last| last.will_wake(waker)) {
            state.waiters.push(waker.clone());
        }
        Poll::Pending
    }

    /// Polls the outermost run, and then hands what it staged to the writer.
    pub fn drive<T>(self: &Arc<Self>, waker: &Waker, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
        let mut state = lock(&self.state);
        let has_news = mem::take(&mut state.has_news);
        let waiters = if has_news { mem::take(&mut state.waiters) } else { Vec::new() };
        state.visible = state.committed;
        let previous = state.task.take();
        drop((state, previous));
        // Those that share this task's waker are about to be polled anyway.
        waiters.into_iter().filter(|waiter| !waiter.will_wake(waker)).for_each(Waker::wake);

        let polled = poll();

        let mut state = lock(&self.state);
        let staged = mem::take(&mut state.staged);
        state.task = Some(waker.clone());
        if state.has_news {
            wake(state)
        } else {
            drop(state)
        }
        if !staged.is_empty() {
            self.store.submit(Arc::clone(self), staged);
        }
        polled
    }

    /// Hears from the writer what became of the next `count` writes. Gives the task to wake.
    pub fn note_commit(&self, count: usize, result: Result<(), DurableError>) -> Option<Waker> {
        let mut state = lock(&self.state);
        match result {
            Ok(()) => state.committed += count as Ticket,
            Err(trouble) => {
                state.is_broken = true;
                state.trouble.get_or_insert(trouble);
                self.is_suspended.store(true, Ordering::Release);
            }
        }
        state.has_news = true;
        state.task.take()
    }

    pub fn is_broken(&self) -> bool {
        lock(&self.state).is_broken
    }

    /// Whether the writer has, or may have, writes of this session in hand.
    pub fn is_writing(&self) -> bool {
        let state = lock(&self.state);
        state.committed < state.issued && !state.is_broken
    }

    /// Winds the run down without ending it: for `trouble`, or else for a panic.
    pub fn suspend(&self, trouble: Option<DurableError>) {
        let mut state = lock(&self.state);
        state.trouble = state.trouble.take().or(trouble);
        self.is_suspended.store(true, Ordering::Release);
        state.has_news = true;
        wake(state);
    }

    pub fn is_suspended(&self) -> bool {
        self.is_suspended.load(Ordering::Acquire)
    }

    pub fn trouble(&self) -> Option<DurableError> {
        lock(&self.state).trouble.clone()
    }
}

fn wake(mut state: MutexGuard<'_, State>) {
    let task = state.task.take();
    drop(state);
    task.into_iter().for_each(Waker::wake);
}
