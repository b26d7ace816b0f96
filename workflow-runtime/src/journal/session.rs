//! One call of a run: the writes that its runs have made, and who waits for them.

use std::mem;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Poll, Waker};

use super::store::{Call, LARGEST_VALUE, LastRow, Mail, Staged, Store, Taken, Write};
use super::{clock, lock};
use crate::backend::{Agenda, Change, Memory, Ticket};
use crate::model::{DurableError, DurableErrorKind, Moment, Path, StoredValue, durable_error};
use crate::plan::Plan;
use crate::remote::StopRequest;

/// The requests to stop, by the number that a session keeps.
const STOPS: [Option<StopRequest>; 3] = [None, Some(StopRequest::Drain), Some(StopRequest::Cancel)];

/// Who makes a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    /// `run_durable`, whose first commit takes the run.
    Program,
    /// It has been granted the run already.
    Worker,
}

/// Shared by a run, those nested in it on any thread, and the writer.
pub(super) struct Session {
    pub id: String,
    /// `None` if the run has ended, so that it is only read.
    pub call: Option<Call>,
    pub plan: &'static Plan,
    /// Only the writer uses it.
    pub last_row: Mutex<Option<LastRow>>,
    caller: Caller,
    store: Arc<Store>,
    is_interrupted: AtomicBool,
    /// One of [`STOPS`]. The run asks after each node, so it lies outside the lock.
    stop_request: AtomicU8,
    agenda: Arc<Agenda>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Writes are held until the poll ends, so that all that settles together shares a commit.
    staged: Vec<Staged>,
    issued: Ticket,
    /// Nothing may start before this is committed.
    barrier: Ticket,
    committed: Ticket,
    /// The ticket of the write that takes the call off its run.
    end: Option<Ticket>,
    /// What was committed when this poll began. Outcomes that shared a commit go on together.
    visible: Ticket,
    /// A commit failed. Later writes are dropped, as they would leave a gap.
    is_broken: bool,
    trouble: Option<DurableError>,
    /// The values of signals that the run has to take, as of the latest commit that bore on them.
    taken: Taken,
    /// The count of the latest mail.
    heard: i64,
    /// Those that wait for a commit or for a signal.
    waiters: Vec<Waker>,
    /// The task of `run_durable`, unless it is being polled or has been woken.
    task: Option<Waker>,
    /// Something has happened that the task may have missed.
    has_news: bool,
}

impl State {
    fn wait<T>(&mut self, waker: &Waker) -> Poll<T> {
        if !self.waiters.last().is_some_and(|last| last.will_wake(waker)) {
            self.waiters.push(waker.clone());
        }
        Poll::Pending
    }
}

impl Session {
    pub fn new(
        store: &Arc<Store>,
        id: &str,
        plan: &'static Plan,
        call: Option<Call>,
        caller: Caller,
    ) -> Arc<Self> {
        let (id, store) = (id.to_owned(), Arc::clone(store));
        let (is_interrupted, stop_request, agenda, state, last_row) = Default::default();
        Arc::new(Self {
            id,
            call,
            plan,
            last_row,
            caller,
            store,
            is_interrupted,
            stop_request,
            agenda,
            state,
        })
    }

    pub fn stage(&self, write: Write) -> Ticket {
        self.push(write, false)
    }

    fn push(&self, write: Write, is_barrier: bool) -> Ticket {
        let mut state = lock(&self.state);
        state.issued += 1;
        let ticket = state.issued;
        if let Write::End(..) | Write::Evict { .. } = write {
            state.end = Some(ticket);
        }
        state.staged.push((write, clock::now()));
        if is_barrier {
            state.barrier = ticket;
        }
        // Only a spawned run stages between polls.
        wake(state);
        ticket
    }

    pub fn issued(&self) -> Ticket {
        lock(&self.state).issued
    }

    /// Polls the outermost run, and then hands what it staged to the writer.
    pub fn drive<T>(self: &Arc<Self>, waker: &Waker, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
        let mut state = lock(&self.state);
        let has_news = mem::take(&mut state.has_news);
        let waiters = if has_news { mem::take(&mut state.waiters) } else { Vec::new() };
        state.visible = state.committed;
        let previous = state.task.take();
        drop((state, previous));
        // Waiters that share this task's waker are about to be polled anyway.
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

    /// Hears from the writer what became of the next `count` writes, and any mail. Gives the task
    /// to wake.
    pub fn hear_of_commit(
        &self,
        count: usize,
        result: Result<Option<Mail>, DurableError>,
    ) -> Option<Waker> {
        let mut state = lock(&self.state);
        match result {
            Ok(mail) => {
                state.committed += count as Ticket;
                mail.into_iter().for_each(|mail| self.keep(&mut state, mail));
            }
            Err(trouble) => {
                state.is_broken = true;
                state.trouble.get_or_insert(trouble);
                self.is_interrupted.store(true, Ordering::Release);
            }
        }
        state.has_news = true;
        state.task.take()
    }

    /// Hears the mail that was loaded with the run, unless the writer has brought any since.
    pub fn hear_of_load(&self, mail: Mail) {
        let mut state = lock(&self.state);
        if mail.count > state.heard {
            self.keep(&mut state, mail);
        }
    }

    fn keep(&self, state: &mut State, Mail { count, taken, stop }: Mail) {
        (state.heard, state.taken) = (count, taken);
        let number = STOPS.iter().position(|&it| it == stop).unwrap_or(0);
        self.stop_request.fetch_max(number as u8, Ordering::AcqRel);
    }

    pub fn heard(&self) -> i64 {
        lock(&self.state).heard
    }

    /// [`Self::heard`], if the run has seen all its commits and all its mail, and waits for a signal
    /// or `has_a_moment`.
    pub fn heard_if_idle(&self, has_a_moment: bool) -> Option<i64> {
        let state = lock(&self.state);
        let is_quiet = !state.has_news && state.visible == state.issued && !self.is_interrupted();
        (is_quiet && (has_a_moment || !state.waiters.is_empty())).then_some(state.heard)
    }

    pub fn stop_request(&self) -> Option<StopRequest> {
        STOPS[usize::from(self.stop_request.load(Ordering::Acquire))]
    }

    pub fn is_broken(&self) -> bool {
        lock(&self.state).is_broken
    }

    /// Whether the file names this call as the one that executes the run.
    pub fn has_the_run(&self) -> bool {
        let state = lock(&self.state);
        let was_taken = self.caller == Caller::Worker || state.committed > 0;
        was_taken && state.end.is_none_or(|end| state.committed < end)
    }

    /// Whether the writer has, or may have, writes of this session in hand.
    pub fn is_writing(&self) -> bool {
        let state = lock(&self.state);
        state.committed < state.issued && !state.is_broken
    }

    /// [`Memory::interrupt`], with a message that is complete: for `trouble`, or else for a panic.
    pub fn interrupt_with(&self, trouble: Option<DurableError>) {
        let mut state = lock(&self.state);
        state.trouble = state.trouble.take().or(trouble);
        self.is_interrupted.store(true, Ordering::Release);
        state.has_news = true;
        wake(state);
    }

    pub fn trouble(&self) -> Option<DurableError> {
        lock(&self.state).trouble.clone()
    }
}

impl Memory for Session {
    fn record(&self, change: Change, is_barrier: bool) -> Ticket {
        self.push(Write::Change(change), is_barrier)
    }

    fn barrier(&self) -> Ticket {
        lock(&self.state).barrier
    }

    fn poll_commit(&self, ticket: Ticket, waker: &Waker) -> Poll<bool> {
        let mut state = lock(&self.state);
        if state.visible >= ticket || state.is_broken {
            return Poll::Ready(state.committed >= ticket);
        }
        state.wait(waker)
    }

    fn poll_signal(&self, path: &Path, waker: &Waker) -> Poll<StoredValue> {
        let mut state = lock(&self.state);
        state.taken.get(path).cloned().map_or_else(|| state.wait(waker), Poll::Ready)
    }

    fn agenda(&self) -> &Arc<Agenda> {
        &self.agenda
    }

    fn may_evict(&self) -> bool {
        self.caller == Caller::Worker
    }

    fn interrupt(&self, trouble: Option<(DurableErrorKind, String)>) {
        let of_this_run = |(kind, why)| durable_error(kind, format!("run {:?}: {why}", self.id));
        self.interrupt_with(trouble.map(of_this_run));
    }

    fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Acquire)
    }

    fn run_id(&self) -> &str {
        &self.id
    }

    fn now(&self) -> Moment {
        clock::now()
    }

    fn value_limit(&self) -> usize {
        LARGEST_VALUE
    }
}

fn wake(mut state: MutexGuard<'_, State>) {
    let task = state.task.take();
    drop(state);
    task.into_iter().for_each(Waker::wake);
}
