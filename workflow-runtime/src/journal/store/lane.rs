//! A thread of the journal's own, and the jobs that wait for it.
//!
//! Tokio's blocking pool will not do: the user's bodies may fill it for any length of time.

use std::mem;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::brakes::Brakes;
use crate::journal::lock;

pub(super) struct Lane<Job> {
    name: &'static str,
    state: Mutex<State<Job>>,
    news: Condvar,
}

struct State<Job> {
    jobs: Vec<Job>,
    /// A job has come since the latest round began. Another thread may have taken it since.
    is_due: bool,
    brakes: Brakes,
    has_thread: bool,
    is_asleep: bool,
    is_closed: bool,
}

impl<Job: Send + 'static> Lane<Job> {
    pub fn new(name: &'static str) -> Arc<Self> {
        let (jobs, brakes, [is_due, has_thread, is_asleep, is_closed]) = Default::default();
        let state = State { jobs, is_due, brakes, has_thread, is_asleep, is_closed };
        Arc::new(Self { name, state: Mutex::new(state), news: Condvar::new() })
    }

    /// Queues any job. The first call starts the thread, which calls `work` whenever there are jobs
    /// to [`take`](Self::take), and after any pause that `work` has given.
    pub fn submit(
        self: &Arc<Self>,
        job: Option<Job>,
        work: impl Fn() -> Option<Duration> + Clone + Send + 'static,
    ) {
        let mut state = lock(&self.state);
        state.jobs.extend(job);
        state.is_due = true;
        let brake = state.brakes.add();
        let needs_thread = !mem::replace(&mut state.has_thread, true);
        let needs_waking = mem::take(&mut state.is_asleep);
        drop(state);
        if needs_waking {
            self.news.notify_one();
        }
        if needs_thread {
            let (lane, its_work) = (Arc::clone(self), work.clone());
            let thread = std::thread::Builder::new().name(self.name.into());
            if thread.spawn(move || lane.serve(its_work, true)).is_err() {
                // Blocking the caller is better than leaving it to wait for ever.
                self.serve(work, false);
            }
        }
        brake.apply();
    }

    pub fn take(&self) -> Vec<Job> {
        mem::take(&mut lock(&self.state).jobs)
    }

    /// Lets the thread end once it has no jobs.
    pub fn close(&self) {
        lock(&self.state).is_closed = true;
        self.news.notify_one();
    }

    fn serve(&self, work: impl Fn() -> Option<Duration>, may_sleep: bool) {
        let mut pause = None;
        loop {
            let mut state = lock(&self.state);
            state.brakes.begin_round();
            if mem::take(&mut state.is_due) {
                drop(state);
                pause = work();
            } else if may_sleep && !state.is_closed {
                state.is_asleep = true;
                let slept = self.news.wait_timeout(state, pause.unwrap_or(Duration::MAX));
                let (mut state, timer) = slept.unwrap_or_else(PoisonError::into_inner);
                if timer.timed_out() && mem::take(&mut state.is_asleep) {
                    drop(state);
                    pause = work();
                }
            } else {
                state.has_thread = false;
                return;
            }
        }
    }
}
