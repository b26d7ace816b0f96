//! Takes the runs that are due, for as long as the worker has room.

use std::collections::HashMap;
use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures_channel::oneshot;
use futures_util::future::{Either, Shared, select};
use futures_util::{FutureExt, StreamExt};

use super::Worker;
use super::crew::{Crew, Gone};
use super::execution::{Assignment, Done, End, Receipt};
use crate::journal::held::Held;
use crate::journal::store::{Demand, Durability, Grant, Outlook, Work, WorkerBells};
use crate::journal::{Result, clock};
use crate::model::{DurableErrorKind, Moment};

/// How long the worker takes no run after trouble with the file, such as a full disk.
const RESPITE: Duration = Duration::from_secs(1);
/// How long it waits for its threads to drop their runs. A body may be blocking one of them.
const PATIENCE_WITH_THREADS: Duration = Duration::from_secs(1);
/// How many held runs are checked before those that are due get their turn.
const CHECKS_AT_ONCE: usize = 100;

pub(super) struct Dispatcher {
    worker: Worker,
    bells: Arc<WorkerBells>,
    /// Each with the number of its runs.
    crews: Vec<(Crew, usize)>,
    receipts: (UnboundedSender<Done>, UnboundedReceiver<Done>),
    /// Dropping the sender suspends the runs.
    shutdown: (Option<oneshot::Sender<()>>, Shared<oneshot::Receiver<()>>),
    /// The held runs that this worker cannot resume either, by id.
    unfit: HashMap<String, Held>,
    is_troubled: bool,
}

impl Dispatcher {
    pub fn new(worker: Worker, crews: Vec<Crew>) -> Self {
        let plans = worker.workflows.iter().map(|workflow| workflow.plan()).collect();
        let (serving, shutdown) = oneshot::channel();
        Self {
            bells: worker.journal.store().listen_for_work(plans),
            worker,
            crews: crews.into_iter().map(|crew| (crew, 0)).collect(),
            receipts: unbounded(),
            shutdown: (Some(serving), shutdown.shared()),
            unfit: HashMap::new(),
            is_troubled: false,
        }
    }

    pub async fn serve(mut self, shutdown: impl Future, mut gone: Gone) -> Result<()> {
        let store = Arc::clone(self.worker.journal.store());
        let shutdown = shutdown.map(drop);
        let result = match select(pin!(shutdown), pin!(self.dispatch())).await {
            Either::Left(_) => Ok(()),
            Either::Right((result, _)) => result,
        };
        self.shutdown.0 = None;
        let grace = clock::sleep(self.worker.grace);
        select(pin!(self.until_idle()), pin!(grace)).await;
        self.crews.clear();
        select(gone.next(), pin!(clock::sleep(PATIENCE_WITH_THREADS))).await;
        if result.is_ok() {
            // Any commit takes the calls off their rows, and so tells other processes at once.
            let _ = store.ask(Durability::Cached, |_| Ok(())).await;
        }
        result
    }

    /// Ends only in trouble that will not pass.
    async fn dispatch(&mut self) -> Result<()> {
        // A worker that could never write would otherwise wait for ever, and say nothing.
        self.worker.journal.store().ask(Durability::Cached, |_| Ok(())).await?;
        let mut work = Work::Patrol;
        loop {
            let next = match self.take_runs(work).await {
                Err(trouble) if trouble.kind() == DurableErrorKind::Format => return Err(trouble),
                next => next.inspect_err(|_| self.is_troubled = true).unwrap_or_default(),
            };
            if !self.is_troubled {
                work = self.wait(next).await;
            }
            if std::mem::take(&mut self.is_troubled) {
                clock::sleep(RESPITE).await;
            }
        }
    }

    /// Takes what is due. Gives the moment at which to look again, if there is one.
    async fn take_runs(&mut self, work: Work) -> Result<Option<Moment>> {
        let is_on_patrol = work == Work::Patrol;
        if is_on_patrol {
            self.release_held_runs().await?;
        }
        let store = Arc::clone(self.worker.journal.store());
        let (plans, room) = (self.bells.plans.clone(), self.worker.capacity - self.running());
        let demand = Demand { plans, room, now: clock::now() };
        // Reading first keeps an idle worker from taking the file's lock.
        let mut outlook = Outlook::default();
        if work != Work::Due || room == 0 {
            let demand = demand.clone();
            outlook = store.load(move |file| file.outlook(&demand, is_on_patrol)).await?;
            if !outlook.has_work {
                return Ok(outlook.next);
            }
        }
        let granter = Arc::clone(&store);
        let granted = store.ask(Durability::Cached, move |file| {
            Ok((file.grant(&granter, &demand, &outlook.abandoned)?, file.next_due(&demand)?))
        });
        let (grants, next) = granted.await?;
        grants.into_iter().for_each(|grant| self.assign(grant));
        Ok(next)
    }

    fn assign(&mut self, grant: Grant) {
        let idlest = self.crews.iter_mut().enumerate().min_by_key(|(_, (_, runs))| *runs);
        let Some((number, (crew, runs))) = idlest else { return };
        *runs += 1;
        let done = Some(Done { crew: number, id: grant.id.clone(), end: End::Troubled });
        let _ = crew.unbounded_send(Assignment {
            journal: self.worker.journal.clone(),
            workflow: Arc::clone(&self.worker.workflows[grant.workflow]),
            shutdown: self.shutdown.1.clone(),
            receipt: Receipt { done, dispatcher: self.receipts.0.clone() },
            grant,
        });
    }

    /// Releases the runs that another build has held, and that this one can resume.
    async fn release_held_runs(&mut self) -> Result<()> {
        let (store, mut checks) = (Arc::clone(self.worker.journal.store()), 0..CHECKS_AT_ONCE);
        for workflow in self.worker.workflows.clone() {
            let plan = workflow.plan();
            for (id, held) in store.load(move |file| file.held_for_their_build(plan)).await? {
                if self.unfit.get(&id) == Some(&held) {
                    continue;
                }
                if checks.next().is_none() {
                    self.bells.ring(Work::Patrol);
                    return Ok(());
                }
                let (workflow, checked) = (Arc::clone(&workflow), id.clone());
                match store.load(move |file| workflow.check(file, &checked)).await {
                    Ok(()) => {
                        _ = store
                            .ask(Durability::Cached, move |file| file.release(&id, Some(&held)))
                            .await?
                    }
                    Err(trouble) if trouble.kind() == DurableErrorKind::Backend => {
                        return Err(trouble);
                    }
                    Err(_) => _ = self.unfit.insert(id, held),
                }
            }
        }
        Ok(())
    }

    /// Waits for a bell, for the end of a call, or until `next`.
    async fn wait(&mut self, next: Option<Moment>) -> Work {
        let mut timer = pin!(async {
            match next.map(|next| next.since(clock::now())) {
                Some(Duration::ZERO) => {}
                Some(delay) => clock::sleep(delay).await,
                None => pending().await,
            }
        });
        poll_fn(|cx| {
            let mut work = self.bells.poll(cx);
            while let Poll::Ready(Some(receipt)) = self.receipts.1.poll_next_unpin(cx) {
                self.note(receipt);
                work = work.max(Some(Work::Possible));
            }
            work.map_or_else(|| timer.as_mut().poll(cx).map(|()| Work::Possible), Poll::Ready)
        })
        .await
    }

    async fn until_idle(&mut self) {
        while self.running() > 0
            && let Some(receipt) = self.receipts.1.next().await
        {
            self.note(receipt);
        }
    }

    fn note(&mut self, Done { crew, id, end }: Done) {
        self.crews[crew].1 -= 1;
        match end {
            End::Well => _ = self.unfit.remove(&id),
            End::Held(held) => _ = self.unfit.insert(id, held),
            End::Troubled => self.is_troubled = true,
        }
    }

    fn running(&self) -> usize {
        self.crews.iter().map(|(_, runs)| runs).sum()
    }
}
