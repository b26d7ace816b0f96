//! How long a call has its run: until the call and all its bodies have ended.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use super::session::Session;
use super::store::{Lease, Work};
use super::{Journal, lock};

/// The calls of this process that were dropped while a body of theirs ran on another thread, by
/// file and id, each with the calls that wait for it.
static WINDING_DOWN: Mutex<BTreeMap<(PathBuf, String), Vec<Waker>>> = Mutex::new(BTreeMap::new());

/// Frees the id when it is dropped.
pub(super) struct Tenure {
    session: Arc<Session>,
    lease: Lease,
    is_winding_down: AtomicBool,
    /// Keeps the file open. It is the last field, as closing the file expects no lease to be left.
    journal: Journal,
}

impl Tenure {
    pub fn new(journal: &Journal, session: &Arc<Session>, lease: Lease) -> Arc<Self> {
        journal.store().listen_for_mail(session);
        let (journal, session) = (journal.clone(), Arc::clone(session));
        Arc::new(Self { session, lease, is_winding_down: AtomicBool::new(false), journal })
    }

    /// The call is over. If its bodies are not, the next call in this process waits for them.
    pub fn give_up(self: Arc<Self>) {
        if Arc::strong_count(&self) > 1 {
            self.is_winding_down.store(true, Ordering::Relaxed);
            lock(&WINDING_DOWN).entry(key(&self.journal, &self.session.id)).or_default();
        }
    }
}

impl Drop for Tenure {
    fn drop(&mut self) {
        let id = &*self.session.id;
        let (store, leaves_the_run) = (self.journal.store(), self.session.has_the_run());
        store.end_call(&self.lease, leaves_the_run.then_some(id));
        if leaves_the_run {
            store.call_workers(Work::Possible);
        }
        if *self.is_winding_down.get_mut() {
            let waiters = lock(&WINDING_DOWN).remove(&key(&self.journal, id));
            waiters.into_iter().flatten().for_each(Waker::wake);
        }
    }
}

/// Waits until no dropped call of this process has the run any more.
pub(super) async fn wound_down(journal: &Journal, id: &str) {
    poll_fn(|cx| match lock(&WINDING_DOWN).get_mut(&key(journal, id)) {
        Some(waiters) => {
            if !waiters.iter().any(|waiter| waiter.will_wake(cx.waker())) {
                waiters.push(cx.waker().clone());
            }
            Poll::Pending
        }
        None => Poll::Ready(()),
    })
    .await;
}

fn key(journal: &Journal, id: &str) -> (PathBuf, String) {
    (journal.store().path().to_owned(), id.to_owned())
}
