//! Taking an id: its past, whether that fits the call, and the right to go on with it.

use std::future::poll_fn;
use std::sync::Arc;

use super::session::Session;
use super::store::{File, LARGEST_VALUE, Write};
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
    /// `None` for a new run, and once they have been compared.
    inputs: Option<StoredInputs>,
}

impl Claim {
    /// The `arguments` are only read. A shared reference would ask them to be `Sync`.
    pub async fn take<Arguments>(
        journal: &Journal,
        id: &str,
        plan: &'static Plan,
        arguments: &mut Arguments,
        inputs: fn(&Arguments) -> Inputs<'_>,
    ) -> Result<(Self, Loaded)> {
        wound_down(journal, id).await;
        // Tokio's clock is known only on the caller's thread.
        let (store, owned_id, now) = (journal.store(), id.to_owned(), super::clock::now());
        let (mut past, begin) = store.load(move |file| load(file, &owned_id, plan, now)).await?;
        let inputs = inputs_to_store(id, plan, &mut past, &inputs(arguments))?;

        let lease = begin.is_some().then(|| store.begin_call()).transpose()?;
        let session = Session::new(Arc::clone(store), id, lease.as_ref().map(|it| it.call.clone()));
        let tenure = lease.map(|lease| Tenure::new(journal, &session, lease));
        let claim = Self { journal: journal.clone(), session, tenure };
        if let Some(begin) = begin {
            // This commit takes the run, or finds that another call has been quicker.
            claim.session.stage(begin);
            claim.session.stage(Write::Inputs(inputs));
            claim.flush().await;
        }
        claim.session.trouble().map_or(Ok((claim, past)), Err)
    }

    /// Polls the run, so that the bodies that it launches on other threads keep the id taken.
    pub fn hold<T>(&self, poll: impl FnOnce() -> T) -> T {
        match &self.tenure {
            Some(tenure) => Hold::new(Arc::clone(tenure)).during(poll),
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
    texts.map_err(|trouble| match trouble {
        InputTrouble::Mismatch(why) => mismatch(id, &why, past.ending.is_some()),
        InputTrouble::Refused(Refusal { kind, why }) => {
            durable_error(kind, format!("run {id:?}: {why}"))
        }
    })
}

/// Gives the run's past, and the write that begins or resumes it, unless it has ended.
fn load(file: &File<'_>, id: &str, plan: &Plan, now: Moment) -> Result<(Loaded, Option<Write>)> {
    let (run, graph) = (file.find_run(id)?, StoredGraph::of(plan));
    let Some(run) = run else {
        let history = History { counts_from: Some(now), ..History::default() };
        let (nonce, (rosters, generations, ending, inputs)) = (new_nonce(), Default::default());
        let past = Loaded { nonce: nonce.clone(), history, rosters, generations, ending, inputs };
        return Ok((past, Some(Write::Begin { nonce, graph, at: now })));
    };
    file.check_vacant(&run)?;
    let history = file.history(run.number, true)?;
    let (graphs, outermost) = (Graphs { old: &run.graph, new: &graph }, Path::default());
    graphs
        .check(plan, &history, &outermost)
        .map_err(|why| mismatch(id, &why, run.ending.is_some()))?;
    let [old, new] =
        [&run.graph, &graph].map(|graph| graph.workflow(&outermost).map(|it| &it.output));
    if old != new && run.ending.as_ref().is_some_and(|ending| ending.cause.is_none()) {
        return Err(mismatch(id, "has ended, with another edge to `return`", true));
    }
    let resume = run.ending.is_none().then_some(Write::Resume { graph, loaded: run.revision });
    Ok((
        Loaded {
            nonce: run.nonce,
            history,
            rosters: file.rosters(run.number)?,
            generations: file.generations(run.number)?,
            ending: run.ending,
            inputs: Some(file.inputs(run.number)?),
        },
        resume,
    ))
}
