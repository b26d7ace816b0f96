//! The jobs of the journal's two threads: loading runs, and committing what they record.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::task::Waker;

use futures_channel::oneshot;
use rusqlite::Connection;

use super::{File, Store, Write};
use crate::journal::session::Session;
use crate::journal::{Result, lock};

pub(super) type Load = Box<dyn FnOnce(&Store) + Send>;

/// The writes that one poll of a call has made.
pub(super) struct Batch(Arc<Session>, Vec<Write>);

impl Store {
    /// Reads one consistent state of the file, on another thread.
    pub async fn load<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&File<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.aside(|store| store.read_on(&store.loader, read)).await
    }

    /// Does a job that blocks, on another thread.
    pub async fn aside<T: Send + 'static>(
        self: &Arc<Self>,
        job: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> T {
        let (sender, result) = oneshot::channel();
        let load = move |store: &Self| {
            if !sender.is_canceled() {
                drop(sender.send(catch_unwind(AssertUnwindSafe(|| job(store)))));
            }
        };
        let store = Arc::clone(self);
        let work = move || store.loads.take().into_iter().for_each(|load| load(&store));
        self.loads.submit(Box::new(load), work);
        result.await.expect("a lane does every job").unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Queues writes for another thread, which tells the session what became of them.
    pub fn submit(self: &Arc<Self>, session: Arc<Session>, writes: Vec<Write>) {
        let store = Arc::clone(self);
        self.commits.submit(Batch(session, writes), move || store.commit_queued());
    }

    /// Commits all that is queued, of every run, as one. All that was submitted is then settled.
    pub fn commit_queued(&self) {
        // The queue is emptied only under this lock, which keeps commits and reports in order.
        let mut writer = lock(&self.writer);
        let (batches, mut tasks) = (self.commits.take(), Vec::new());
        self.commit(&mut writer, &Vec::from_iter(&batches), &mut tasks);
        // A waker runs foreign code, which may even drop a run.
        drop(writer);
        tasks.into_iter().for_each(Waker::wake);
    }

    /// If the commit fails, each half is tried alone, so that the error reaches only its cause.
    fn commit(&self, writer: &mut Option<Connection>, batches: &[&Batch], tasks: &mut Vec<Waker>) {
        let batches = Vec::from_iter(batches.iter().copied().filter(|it| !it.0.is_broken()));
        if batches.is_empty() {
            return;
        }
        let mut has_begun = false;
        let result = self.write_on(writer, |file| {
            has_begun = true;
            let apply = |Batch(session, writes): &Batch| {
                file.apply(&session.id, session.call.as_ref(), writes)
            };
            batches.iter().copied().map(apply).collect::<Result<Vec<_>>>()
        });
        if result.is_err() && has_begun && batches.len() > 1 {
            let (first, second) = batches.split_at(batches.len() / 2);
            self.commit(writer, first, tasks);
            return self.commit(writer, second, tasks);
        }
        let mut results = result.map(Vec::into_iter);
        for Batch(session, writes) in batches {
            let taken = results.as_mut().map(|all| all.next().unwrap_or_default());
            tasks.extend(session.hear_of_commit(writes.len(), taken.map_err(|it| it.clone())));
        }
    }
}
