//! Who in this process waits for a change to the file.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, MutexGuard, Weak};
use std::task::{Context, Waker};

use rusqlite::{Connection, TransactionBehavior};

use super::queue::Errand;
use super::{Call, Store};
use crate::journal::Result;
use crate::journal::bell::Bell;
use crate::journal::session::Session;
use crate::plan::Plan;

/// How a worker is called.
pub(in crate::journal) struct WorkerBells {
    /// Those that it has registered.
    pub plans: Vec<&'static Plan>,
    /// One for each kind of [`Work`].
    bells: [Bell; Work::ALL.len()],
}

/// Why a worker is called. It does all that the earlier kinds ask for too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::journal) enum Work {
    /// A run may have become due.
    Possible,
    /// A commit of this process has made a run due.
    Due,
    /// A process may have died, or a run have been held.
    Patrol,
}

impl Work {
    const ALL: [Self; 3] = [Self::Possible, Self::Due, Self::Patrol];
}

impl WorkerBells {
    pub fn ring(&self, work: Work) {
        self.bells[work as usize].ring();
    }

    /// Takes the rings so far, and gives the highest.
    pub fn poll(&self, cx: &mut Context<'_>) -> Option<Work> {
        Work::ALL.into_iter().filter(|&work| self.bells[work as usize].poll(cx).is_ready()).max()
    }
}

struct Watcher {
    bell: Weak<Bell>,
    /// Otherwise only the run's end counts, or that it is held.
    wants_progress: bool,
}

/// A listener leaves by dropping its bell, and a call as it ends.
#[derive(Default)]
pub(super) struct Listeners {
    calls: HashMap<Call, Weak<Session>>,
    workers: Vec<Weak<WorkerBells>>,
    /// By the number of their run.
    watchers: HashMap<i64, Vec<Watcher>>,
    /// Whoever has the writer's lock fills this and empties it, so no news comes before its commit.
    pending: Pending,
}

#[derive(Default)]
struct Pending {
    /// Each run with whether it is over. A watcher may still come between a change and its commit.
    changes: Vec<(i64, bool)>,
    mail: Vec<(Weak<Session>, i64)>,
    work: Option<Work>,
}

/// What is told once the writer's lock is released. A waker runs foreign code, which may even drop
/// a run.
#[derive(Default)]
pub(super) struct News {
    pub tasks: Vec<Waker>,
    pub answers: Vec<(Box<dyn Errand>, Result<()>)>,
}

impl Listeners {
    pub fn forget_call(&mut self, call: &Call) {
        self.calls.remove(call);
    }

    /// Forgets those that have left, and says whether anyone is still there.
    pub fn prune(&mut self) -> bool {
        self.workers.retain(|worker| worker.strong_count() > 0);
        self.watchers.retain(|_, watchers| {
            watchers.retain(|watcher| watcher.bell.strong_count() > 0);
            !watchers.is_empty()
        });
        !(self.calls.is_empty() && self.workers.is_empty() && self.watchers.is_empty())
    }

    pub fn session(&self, call: &Call) -> Option<Arc<Session>> {
        self.calls.get(call)?.upgrade()
    }

    pub fn workers(&self) -> impl Iterator<Item = Arc<WorkerBells>> {
        self.workers.iter().filter_map(Weak::upgrade)
    }

    pub fn watched_runs(&self) -> Vec<i64> {
        self.watchers.keys().copied().collect()
    }

    /// The run has changed. It `is_over` if it has ended, is held or is gone.
    pub fn note_change(&mut self, run: i64, is_over: bool) {
        self.pending.changes.push((run, is_over));
    }

    fn bells_for(&self, changes: &[(i64, bool)]) -> Vec<Arc<Bell>> {
        let told = changes.iter().flat_map(|(run, is_over)| {
            let watchers = self.watchers.get(run).into_iter().flatten();
            watchers.filter(|watcher| *is_over || watcher.wants_progress)
        });
        told.filter_map(|watcher| watcher.bell.upgrade()).collect()
    }

    pub fn note_mail(&mut self, call: &Call, run: i64) {
        self.pending.mail.extend(self.calls.get(call).map(|session| (session.clone(), run)));
    }

    pub fn note_work(&mut self, work: Work) {
        self.pending.work = self.pending.work.max(Some(work));
    }
}

impl Store {
    /// Has a call hear its run's mail, until it ends.
    pub fn listen_for_mail(&self, session: &Arc<Session>) {
        let entry = session.call.clone().map(|call| (call, Arc::downgrade(session)));
        self.listeners().calls.extend(entry);
    }

    pub fn listen_for_work(self: &Arc<Self>, plans: Vec<&'static Plan>) -> Arc<WorkerBells> {
        let bells = Arc::new(WorkerBells { plans, bells: Default::default() });
        self.listeners().workers.push(Arc::downgrade(&bells));
        self.look_again();
        self.wake_writer(None);
        bells
    }

    /// Gives a bell that rings when the run has ended, is held or is gone; and if it
    /// `wants_progress`, at any change.
    pub fn watch(self: &Arc<Self>, run: i64, wants_progress: bool) -> Arc<Bell> {
        let bell = Arc::default();
        let watcher = Watcher { bell: Arc::downgrade(&bell), wants_progress };
        self.listeners().watchers.entry(run).or_default().push(watcher);
        self.wake_writer(None);
        bell
    }

    pub fn call_workers(&self, work: Work) {
        let workers = Vec::from_iter(self.listeners().workers());
        workers.iter().for_each(|worker| worker.ring(work));
    }

    /// Releases the writer's lock, and tells everyone what has been done under it.
    pub(super) fn tell(&self, mut writer: MutexGuard<'_, Option<Connection>>, mut news: News) {
        let Pending { changes, mail, work } = mem::take(&mut self.listeners().pending);
        // Mail is read under the lock, since older mail would bring back a value that is consumed.
        for (session, run) in mail.iter().filter_map(|(it, run)| Some((it.upgrade()?, *run))) {
            match self.transact(&mut writer, TransactionBehavior::Deferred, |file| file.mail(run)) {
                Ok(mail) => news.tasks.extend(session.hear_of_commit(0, Ok(Some(mail)))),
                Err(_) => self.look_again(),
            }
        }
        drop(writer);
        work.into_iter().for_each(|work| self.call_workers(work));
        news.tasks.into_iter().for_each(Waker::wake);
        let bells = self.listeners().bells_for(&changes);
        bells.iter().for_each(|bell| bell.ring());
        news.answers.into_iter().for_each(|(errand, commit)| errand.answer(commit));
    }
}
