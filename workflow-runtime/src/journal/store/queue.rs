//! The writes that wait for a commit. Those of all runs share one.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::TransactionBehavior;

use super::{Store, Write, offload};
use crate::journal::lock;
use crate::journal::session::Session;

/// How long the writer stays awake after a commit. A quick successor submits the next within this,
/// and on a fast disk waking a thread for it would be a good part of the commit's cost.
const LINGER: Duration = Duration::from_micros(100);

#[derive(Default)]
pub(super) struct Queue {
    batches: Vec<(Arc<Session>, Vec<Write>)>,
    has_worker: bool,
}

impl Store {
    /// Queues writes for another thread, which tells the session what became of them.
    pub fn submit(self: &Arc<Self>, session: Arc<Session>, writes: Vec<Write>) {
        let mut queue = lock(&self.queue);
        queue.batches.push((session, writes));
        if !mem::replace(&mut queue.has_worker, true) {
            drop(queue);
            let store = Arc::clone(self);
            offload::detach(move || store.work());
        }
    }

    fn work(&self) {
        loop {
            self.commit_queued();
            self.linger();
            let mut queue = lock(&self.queue);
            if queue.batches.is_empty() {
                queue.has_worker = false;
                return;
            }
        }
    }

    /// Spins and does not yield, since yielding on a busy machine would hold up the next commit for a time slice.
    fn linger(&self) {
        let start = Instant::now();
        while lock(&self.queue).batches.is_empty() && start.elapsed() < LINGER {
            (0..16).for_each(|_| std::hint::spin_loop());
        }
    }

    /// Commits all that is queued, of every run, as one. All that was submitted is then settled.
    pub fn commit_queued(&self) {
        // The queue is emptied only under this lock, which keeps commits and reports in order.
        let mut connection = lock(&self.writer);
        let mut batches = mem::take(&mut lock(&self.queue).batches);
        batches.retain(|(session, _)| !session.is_broken());
        if batches.is_empty() {
            return;
        }
        let result = self.transact(&mut connection, TransactionBehavior::Immediate, |file| {
            batches.iter().try_for_each(|(session, writes)| file.apply(&session.id, writes))
        });
        let tasks = batches
            .iter()
            .map(|(session, writes)| session.hear_of_commit(writes.len(), result.clone()));
        let tasks = Vec::from_iter(tasks.flatten());
        // A waker runs foreign code, which may even drop a run.
        drop(connection);
        tasks.into_iter().for_each(std::task::Waker::wake);
    }
}
