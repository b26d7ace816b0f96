//! The jobs of the journal's two threads: loading runs, and committing what they record.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use futures_channel::oneshot;
use rusqlite::Connection;

use super::listeners::News;
use super::mail::Mail;
use super::{File, Staged, Store};
use crate::journal::session::Session;
use crate::journal::{Result, lock};
use crate::model::DurableErrorKind::{Mismatch, NotFound, Refused};

/// How many loads share a transaction. None of them is answered before the last has been read.
const LOADS_AT_ONCE: usize = 32;

/// For how long a transaction takes in further jobs, if they keep coming. It never waits for any.
const GATHERING: Duration = Duration::from_millis(1);

/// What a commit has to survive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::journal) enum Durability {
    /// A power cut.
    Fsync,
    /// The death of the process. The next fsync takes it along.
    Cached,
}

/// Work for the writer. It may be done again, after a rollback.
pub(super) enum Job {
    /// The writes that one poll of a call has made, and the mail that they have found.
    Batch(Arc<Session>, Vec<Staged>, Option<Mail>),
    Errand(Box<dyn Errand>, Durability),
}

/// A read, or a change from outside any call.
pub(super) trait Errand: Send {
    fn attempt(&mut self, file: &File<'_>) -> Result<()>;

    fn answer(self: Box<Self>, commit: Result<()>);

    fn is_awaited(&self) -> bool;
}

struct Asked<Work, T> {
    work: Work,
    result: Option<thread::Result<Result<T>>>,
    asker: oneshot::Sender<thread::Result<Result<T>>>,
}

impl<Work: Fn(&File<'_>) -> Result<T> + Send, T: Send> Errand for Asked<Work, T> {
    fn attempt(&mut self, file: &File<'_>) -> Result<()> {
        self.result = None;
        match self.result.insert(catch_unwind(AssertUnwindSafe(|| (self.work)(file)))) {
            Ok(Err(error)) if !matches!(error.kind(), Mismatch | NotFound | Refused) => {
                Err(error.clone())
            }
            _ => Ok(()),
        }
    }

    fn answer(self: Box<Self>, commit: Result<()>) {
        let Self { result, asker, .. } = *self;
        let result = commit.map(|()| result.expect("what is committed was attempted"));
        drop(asker.send(result.unwrap_or_else(|trouble| Ok(Err(trouble)))));
    }

    fn is_awaited(&self) -> bool {
        !self.asker.is_canceled()
    }
}

impl Job {
    /// The writes of a call are dropped once a commit of it has failed, as they would leave a gap.
    fn is_wanted(&self) -> bool {
        !matches!(self, Self::Batch(session, ..) if session.is_broken())
    }

    fn needs_fsync(&self) -> bool {
        match self {
            Self::Batch(_, writes, _) => writes.iter().any(|(write, _)| write.needs_fsync()),
            Self::Errand(_, durability) => *durability == Durability::Fsync,
        }
    }

    fn attempt(&mut self, file: &File<'_>) -> Result<()> {
        match self {
            Self::Batch(session, writes, mail) => {
                let (call, last) = ((&*session.id, session.call.as_ref()), &session.last_row);
                *mail = file.apply(call, session.heard(), writes, &mut lock(last))?;
                Ok(())
            }
            Self::Errand(errand, _) => errand.attempt(file),
        }
    }
}

impl Store {
    /// Reads one consistent state of the file, on another thread.
    pub async fn load<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl Fn(&File<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let ((asker, result), store) = (oneshot::channel(), Arc::clone(self));
        self.loads.submit(Some(Box::new(Asked { work: read, result: None, asker })), move || {
            store.load_queued();
            None
        });
        result.await.expect("a lane does every job").unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn load_queued(&self) {
        let mut queued = self.loads.take().into_iter().filter(|load| load.is_awaited()).peekable();
        while queued.peek().is_some() {
            self.load_together(queued.by_ref().take(LOADS_AT_ONCE).collect());
        }
    }

    /// Each load keeps its own error. But SQLite fails the whole transaction once a query has met a
    /// damaged page, and then each is tried alone.
    fn load_together(&self, mut loads: Vec<Box<dyn Errand>>) {
        let read = self.read_on(&self.loader, |file| {
            loads.iter_mut().for_each(|load| _ = load.attempt(file));
            Ok(())
        });
        if read.is_err() && loads.len() > 1 {
            loads.into_iter().for_each(|load| self.load_together(vec![load]));
        } else {
            loads.into_iter().for_each(|load| load.answer(read.clone()));
        }
    }

    /// Makes a change in the commit that all runs share.
    ///
    /// `Mismatch`, `NotFound`, `Refused` and a panic roll nothing back, so they have to come before
    /// the first write.
    pub async fn ask<T: Send + 'static>(
        self: &Arc<Self>,
        durability: Durability,
        change: impl Fn(&File<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (asker, result) = oneshot::channel();
        self.wake_writer(Some(Job::Errand(
            Box::new(Asked { work: change, result: None, asker }),
            durability,
        )));
        result.await.expect("a lane does every job").unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Queues writes for another thread, which tells the session what became of them.
    pub fn submit(self: &Arc<Self>, session: Arc<Session>, writes: Vec<Staged>) {
        self.wake_writer(Some(Job::Batch(session, writes, None)));
    }

    pub(super) fn wake_writer(self: &Arc<Self>, job: Option<Job>) {
        let store = Arc::clone(self);
        self.commits.submit(job, move || {
            store.commit_queued();
            store.look()
        });
    }

    /// Commits all that is queued, of every run, as one. All that was submitted is then settled.
    pub fn commit_queued(&self) {
        // The queue is emptied only under this lock, which keeps commits and reports in order.
        let (mut writer, mut news) = (lock(&self.writer), News::default());
        self.commit(&mut writer, self.commits.take(), GATHERING, &mut news);
        self.tell(writer, news);
    }

    /// Jobs that come while the others are being written join them, for as long as `gathering`.
    /// Otherwise the runs that one commit wakes would always just miss the next.
    ///
    /// If the commit fails, each half is tried alone, so that the error reaches only its cause.
    fn commit(
        &self,
        writer: &mut Option<Connection>,
        mut jobs: Vec<Job>,
        gathering: Duration,
        news: &mut News,
    ) {
        jobs.retain(Job::is_wanted);
        if jobs.is_empty() {
            return;
        }
        let syncs = jobs.iter().any(Job::needs_fsync);
        let durability = if syncs { Durability::Fsync } else { Durability::Cached };
        let mut has_begun = false;
        let result = self.write_on(writer, durability, |file| {
            has_begun = true;
            let (began, mut done) = (Instant::now(), 0);
            while let Some(job) = jobs.get_mut(done) {
                job.attempt(file)?;
                done += 1;
                // A newcomer may need the fsync, which cannot be turned on within a transaction.
                if done == jobs.len() && syncs && began.elapsed() < gathering {
                    jobs.extend(self.commits.take().into_iter().filter(Job::is_wanted));
                }
            }
            Ok(())
        });
        if result.is_err() && has_begun && jobs.len() > 1 {
            let second = jobs.split_off(jobs.len() / 2);
            // A newcomer to the first half would overtake the second.
            self.commit(writer, jobs, Duration::ZERO, news);
            return self.commit(writer, second, Duration::ZERO, news);
        }
        for job in jobs {
            match job {
                Job::Batch(session, writes, mail) => {
                    news.tasks.extend(
                        session.hear_of_commit(writes.len(), result.clone().map(|()| mail)),
                    );
                }
                Job::Errand(errand, _) => news.answers.push((errand, result.clone())),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::model::{DurableErrorKind, durable_error};

    type Answer = oneshot::Receiver<thread::Result<Result<i64>>>;

    /// A job that takes the number of a new run, which rises only within a transaction.
    fn job(also: impl Fn() -> Result<()> + Send + 'static) -> (Job, Answer) {
        let (asker, answer) = oneshot::channel();
        let work = move |file: &File<'_>| also().and_then(|()| file.next_run());
        (Job::Errand(Box::new(Asked { work, result: None, asker }), Durability::Fsync), answer)
    }

    /// The answers to a job, and to a `newcomer` that is queued while the job is being written.
    fn answers((newcomer, second): (Job, Answer)) -> [Option<i64>; 2] {
        let (store, newcomer) = (Arc::new(Store::in_memory().unwrap()), Mutex::new(Some(newcomer)));
        let its_store = Arc::clone(&store);
        let (job, first) = job(move || {
            its_store.wake_writer(lock(&newcomer).take());
            Ok(())
        });
        let (mut writer, mut news) = (lock(&store.writer), News::default());
        store.commit(&mut writer, vec![job], Duration::MAX, &mut news);
        store.tell(writer, news);
        let answers = [first, second].map(|mut it| it.try_recv().unwrap().unwrap().unwrap().ok());
        store.close();
        answers
    }

    #[test]
    fn a_job_that_comes_during_a_transaction_joins_it() {
        assert_eq!(answers(job(|| Ok(()))), [Some(1), Some(2)]);
    }

    #[test]
    fn such_a_job_fails_alone() {
        let refuse = || Err(durable_error(DurableErrorKind::Backend, "no room".to_owned()));
        assert_eq!(answers(job(refuse)), [Some(1), None]);
    }
}
