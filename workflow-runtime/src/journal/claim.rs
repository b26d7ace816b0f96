//! Taking an id: its lock, its past, and whether that fits the call.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::Arc;

use super::Result;
use super::session::Session;
use super::store::{File, LARGEST_VALUE, RunLock, Store, Write, offload};
use crate::backend::Memory;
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
    store: Arc<Store>,
    pub session: Arc<Session>,
    /// A run that has ended is only read, which any number of callers may do at once.
    _lock: Option<RunLock>,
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
        store: &Arc<Store>,
        id: &str,
        plan: &'static Plan,
        inputs: Inputs,
    ) -> Result<(Self, Loaded)> {
        let inputs = check_inputs(id, inputs)?;
        // The lock is taken here and not on the other thread, so that dropping this future frees the id at once.
        let lock = store.lock_run(id);
        let (reader, owned_id, refusal) =
            (Arc::clone(store), id.to_owned(), lock.as_ref().err().cloned());
        // Tokio's clock is known only on the caller's thread.
        let now = super::clock::now();
        let (past, begin) =
            offload(move || reader.read(|file| load(file, &owned_id, plan, inputs, now, refusal)))
                .await?;

        let session = Session::new(Arc::clone(store), id);
        let claim = Self {
            store: Arc::clone(store),
            session,
            _lock: lock.ok().filter(|_| begin.is_some()),
        };
        if let Some(begin) = begin {
            // A resume writes too, so that no node runs whose outcome the file would refuse.
            claim.session.stage(begin);
            claim.flush().await;
        }
        claim.session.trouble().map_or(Ok((claim, past)), Err)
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
            self.store.commit_queued();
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
    no_lock: Option<DurableError>,
) -> Result<(Loaded, Option<Write>)> {
    let (run, graph) = (file.find_run(id)?, StoredGraph::of(plan));
    if let Some(trouble) = no_lock.filter(|_| run.as_ref().is_none_or(|run| run.ending.is_none())) {
        return Err(trouble);
    }
    let Some(run) = run else {
        let history = History { counts_from: Some(now), ..History::default() };
        let past = Loaded { nonce: new_nonce(), history, rosters: Rosters::new(), ending: None };
        let nonce = past.nonce.clone();
        return Ok((past, Some(Write::Begin { nonce, graph, inputs, at: now })));
    };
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
    let resume = run.ending.is_none().then_some(Write::Resume(graph));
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
