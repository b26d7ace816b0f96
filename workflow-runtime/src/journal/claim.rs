//! Taking an id: its past, whether that fits the call, and the right to go on with it.

use std::future::poll_fn;
use std::num::NonZero;
use std::sync::Arc;

use super::session::{Caller, Session};
use super::store::{Beginning, File, Grant, LARGEST_VALUE, StoredRun, Write};
use super::tenure::{Tenure, wound_down};
use super::{Journal, Result};
use crate::backend::{Hold, Memory};
use crate::durable::{InputTrouble, Inputs, Refusal, StoredInputs, Writing, new_nonce};
use crate::model::{
    DurableError, DurableErrorKind, Generations, History, Moment, Path, RecordedEnding, Rosters,
    StoredGraph, durable_error, resumable,
};
use crate::plan::Plan;
use crate::rules::fit::Graphs;

pub(super) fn mismatch(id: &str, why: &str, has_ended: bool) -> DurableError {
    resumable(durable_error(DurableErrorKind::Mismatch, format!("run {id:?} {why}")), !has_ended)
}

/// The right to execute a run.
pub(super) struct Claim {
    journal: Journal,
    pub session: Arc<Session>,
    /// A run that has ended is only read, which any number of callers may do at once.
    tenure: Option<Arc<Tenure>>,
}

/// What the journal held when the run was claimed.
pub(super) struct Loaded {
    pub nonce: String,
    pub history: History,
    pub rosters: Rosters,
    pub generations: Generations,
    pub ending: Option<RecordedEnding>,
    /// `None` for a new run, and once they have been taken.
    pub inputs: Option<StoredInputs>,
    /// The limit that the run started with.
    pub max_concurrency: Option<NonZero<usize>>,
}

impl Claim {
    /// The `arguments` are only read. A shared reference would ask them to be `Sync`.
    pub async fn take<Arguments>(
        journal: &Journal,
        id: &str,
        (plan, max_concurrency): (&'static Plan, Option<NonZero<usize>>),
        arguments: &mut Arguments,
        inputs: fn(&Arguments) -> Inputs<'_>,
    ) -> Result<(Self, Loaded)> {
        wound_down(journal, id).await;
        // Tokio's clock is known only on the caller's thread.
        let (store, owned_id, now) = (journal.store(), id.to_owned(), super::clock::now());
        let loaded = store.load(move |file| match file.find_run(&owned_id)? {
            Some(run) => file.check_vacant(&run).and_then(|()| load(file, run, plan)),
            None => Ok(begin(plan, now, max_concurrency)),
        });
        let (mut past, begin) = loaded.await?;
        let inputs = inputs_to_store(id, plan, &mut past, &inputs(arguments))?;

        let lease = begin.is_some().then(|| store.begin_call()).transpose()?;
        let call = lease.as_ref().map(|lease| lease.call.clone());
        let session = Session::new(store, id, plan, call, Caller::Program);
        let tenure = lease.map(|lease| Tenure::new(journal, &session, lease));
        let claim = Self { journal: journal.clone(), session, tenure };
        if let Some(begin) = begin {
            // This commit takes the run, or finds that another call has been quicker.
            claim.session.stage(begin);
            if !inputs.is_empty() {
                claim.session.stage(Write::Inputs(inputs));
            }
            claim.flush().await;
        }
        claim.session.trouble().map_or(Ok((claim, past)), Err)
    }

    /// The claim of a worker, which has yet to [`resume`](Self::resume) the run.
    pub fn granted(journal: &Journal, grant: Grant, plan: &'static Plan) -> Self {
        let (id, lease) = (grant.id.clone(), grant.into_lease());
        let session =
            Session::new(journal.store(), &id, plan, Some(lease.call.clone()), Caller::Worker);
        let tenure = Some(Tenure::new(journal, &session, lease));
        Self { journal: journal.clone(), session, tenure }
    }

    /// Loads a run that was granted. Nobody else can have it, so it need not wait for a commit.
    pub async fn resume(&self) -> Result<Loaded> {
        let (id, plan) = (self.session.id.clone(), self.session.plan);
        let loaded = self.journal.store().load(move |file| {
            let run = file.run(&id)?;
            Ok((file.mail(run.number)?, load(file, run, plan)?))
        });
        let (mail, (past, resume)) = loaded.await?;
        self.session.hear_of_load(mail);
        resume.into_iter().for_each(|resume| _ = self.session.stage(resume));
        Ok(past)
    }

    /// Gives up a run that has been dropped because it only waits. If a body has outlived it after
    /// all, the run is left as any dropped one is.
    pub async fn evict(&self, eviction: Write) {
        if self.tenure.as_ref().is_some_and(|tenure| Arc::strong_count(tenure) == 1) {
            self.session.stage(eviction);
            self.flush().await;
        }
    }

    /// Polls the run, so that the bodies that it launches on other threads keep the id taken.
    pub fn hold<T>(&self, poll: impl FnOnce() -> T) -> T {
        match &self.tenure {
            Some(tenure) => Hold::new(Arc::clone(tenure), self.session.agenda()).during(poll),
            None => poll(),
        }
    }

    pub async fn flush(&self) {
        let (session, last) = (&self.session, self.session.issued());
        poll_fn(|cx| session.drive(cx.waker(), || session.poll_commit(last, cx.waker()))).await;
    }
}

impl Drop for Claim {
    /// A run that is dropped during a commit waits for that commit, which the next call has to see.
    fn drop(&mut self) {
        if self.session.is_writing() {
            self.journal.store().commit_queued();
        }
        if let Some(tenure) = self.tenure.take() {
            tenure.give_up();
        }
    }
}

/// The texts to store: all of a new run's inputs, or those of a known run that format 1 stored.
fn inputs_to_store(
    id: &str,
    plan: &Plan,
    past: &mut Loaded,
    given: &Inputs<'_>,
) -> Result<StoredInputs> {
    let writing = Writing::at_most(LARGEST_VALUE);
    let texts = match past.inputs.take() {
        None => given.store(writing).map_err(InputTrouble::Refused),
        Some(known) => given.compare(&known, plan, writing),
    };
    texts.map_err(|trouble| input_trouble(id, trouble, past.ending.is_some()))
}

pub(super) fn input_trouble(id: &str, trouble: InputTrouble, has_ended: bool) -> DurableError {
    match trouble {
        InputTrouble::Mismatch(why) => mismatch(id, &why, has_ended),
        InputTrouble::Refused(Refusal { kind, why }) => {
            durable_error(kind, format!("run {id:?}: {why}"))
        }
    }
}

/// The past of a new run, and the write that begins it.
fn begin(
    plan: &'static Plan,
    at: Moment,
    max_concurrency: Option<NonZero<usize>>,
) -> (Loaded, Option<Write>) {
    let (history, nonce) = (History { counts_from: Some(at), ..History::default() }, new_nonce());
    let beginning = Beginning { nonce: nonce.clone(), plan, at, max_concurrency };
    let (rosters, generations, ending, inputs) = Default::default();
    let past = Loaded { nonce, history, rosters, generations, ending, inputs, max_concurrency };
    (past, Some(Write::Begin(beginning)))
}

/// The past of a known run, and the write that resumes it, unless it has ended.
fn load(file: &File<'_>, run: StoredRun, plan: &'static Plan) -> Result<(Loaded, Option<Write>)> {
    let history = fitting_history(file, &run, plan, true)?;
    let resume = run.ending.is_none().then_some(Write::Resume { plan, loaded: run.revision });
    let past = Loaded {
        nonce: run.nonce,
        history,
        rosters: file.rosters(run.number)?,
        generations: file.generations(run.number)?,
        ending: run.ending,
        inputs: Some(file.inputs(run.number)?),
        max_concurrency: run.max_concurrency,
    };
    Ok((past, resume))
}

/// The run's history, or a `Mismatch` if that does not fit `plan`.
pub(super) fn fitting_history(
    file: &File<'_>,
    run: &StoredRun,
    plan: &Plan,
    with_values: bool,
) -> Result<History> {
    let (history, graph) = (file.history(run.number, with_values)?, StoredGraph::of(plan));
    let (graphs, outermost) = (Graphs { old: &run.graph, new: &graph }, Path::default());
    graphs
        .check(plan, &history, &outermost)
        .map_err(|why| mismatch(&run.id, &why, run.ending.is_some()))?;
    let [old, new] = [&run.graph, &graph]
        .map(|graph| graph.workflow(&outermost).map(|it| (&it.output, &it.other_outputs)));
    if old != new && run.ending.as_ref().is_some_and(|ending| ending.cause.is_none()) {
        return Err(mismatch(&run.id, "has ended, with another edge to `return`", true));
    }
    Ok(history)
}
