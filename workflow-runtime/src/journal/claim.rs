//! Taking an id: its past, whether that fits the call, and the right to go on with it.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::Arc;

use super::session::Session;
use super::store::{File, LARGEST_VALUE, Write};
use super::tenure::{Tenure, wound_down};
use super::{Journal, Result};
use crate::backend::{Hold, Memory};
use crate::durable::{CodecResult, Inputs, new_nonce, too_large};
use crate::model::{
    DurableError, DurableErrorKind, Encoding, History, Moment, Path, RecordedEnding, Rosters,
    StoredGraph, StoredValue, durable_error,
};
use crate::plan::Plan;
use crate::rules::fit::Graphs;

pub(super) fn mismatch(id: &str, why: &str) -> DurableError {
    durable_error(DurableErrorKind::Mismatch, format!("run {id:?} {why}"))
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
    pub ending: Option<RecordedEnding>,
}

impl Claim {
    pub async fn take(
        journal: &Journal,
        id: &str,
        plan: &'static Plan,
        inputs: Inputs,
    ) -> Result<(Self, Loaded)> {
        let inputs = check_inputs(id, inputs)?;
        wound_down(journal, id).await;
        // Tokio's clock is known only on the caller's thread.
        let (store, owned_id, now) = (journal.store(), id.to_owned(), super::clock::now());
        let (past, begin) =
            store.load(move |file| load(file, &owned_id, plan, inputs, now)).await?;

        let lease = begin.is_some().then(|| store.begin_call()).transpose()?;
        let session = Session::new(Arc::clone(store), id, lease.as_ref().map(|it| it.call.clone()));
        let tenure = lease.map(|lease| Tenure::new(journal, &session, lease));
        let claim = Self { journal: journal.clone(), session, tenure };
        if let Some(begin) = begin {
            // This commit takes the run, or finds that another call has been quicker.
            claim.session.stage(begin);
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

fn check_inputs(id: &str, inputs: Inputs) -> Result<BTreeMap<String, StoredValue>> {
    let check = |(name, text): (&str, CodecResult<String>)| {
        let (kind, why) = match text {
            Ok(text) if text.len() <= LARGEST_VALUE => {
                return Ok((name.to_owned(), StoredValue { encoding: Encoding::Canonical, text }));
            }
            Ok(text) => (DurableErrorKind::TooLarge, too_large(text.len(), LARGEST_VALUE)),
            Err(why) => (DurableErrorKind::Codec, format!("does not encode: {why}")),
        };
        Err(durable_error(kind, format!("run {id:?}: the input `{name}` {why}")))
    };
    inputs.into_iter().map(check).collect()
}

/// Gives the run's past, and the write that begins or resumes it, unless it has ended.
fn load(
    file: &File<'_>,
    id: &str,
    plan: &Plan,
    inputs: BTreeMap<String, StoredValue>,
    now: Moment,
) -> Result<(Loaded, Option<Write>)> {
    let (run, graph) = (file.find_run(id)?, StoredGraph::of(plan));
    let Some(run) = run else {
        let history = History { counts_from: Some(now), ..History::default() };
        let past = Loaded { nonce: new_nonce(), history, rosters: Rosters::new(), ending: None };
        let nonce = past.nonce.clone();
        return Ok((past, Some(Write::Begin { nonce, graph, inputs, at: now })));
    };
    file.check_vacant(&run)?;
    let history = file.history(run.number, true)?;
    let (graphs, outermost) = (Graphs { old: &run.graph, new: &graph }, Path::default());
    graphs.check(plan, &history, &outermost).map_err(|why| mismatch(id, &why))?;
    let known = file.inputs(run.number)?;
    for name in known.keys().chain(inputs.keys()) {
        let why = match (known.get(name), inputs.get(name)) {
            (known, given) if known == given => continue,
            (Some(_), Some(_)) => format!("began with another value of the input `{name}`"),
            (Some(_), None) => format!("began with the input `{name}`, which is gone"),
            (None, _) => format!("began without the input `{name}`"),
        };
        return Err(mismatch(id, &why));
    }
    let [old, new] =
        [&run.graph, &graph].map(|graph| graph.workflow(&outermost).map(|it| &it.output));
    if old != new && run.ending.as_ref().is_some_and(|ending| ending.cause.is_none()) {
        return Err(mismatch(id, "has ended, with another edge to `return`"));
    }
    let resume = run.ending.is_none().then_some(Write::Resume { graph, loaded: run.revision });
    Ok((
        Loaded {
            nonce: run.nonce,
            history,
            rosters: file.rosters(run.number)?,
            ending: run.ending,
        },
        resume,
    ))
}
