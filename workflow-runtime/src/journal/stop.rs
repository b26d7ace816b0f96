//! Stopping a run from outside, whoever executes it.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use super::session::Session;
use super::store::Durability;
use super::{Journal, Result};
use crate::backend::{Change, Memory};
use crate::model::{History, NodeHistory, RecordedStop, StopCause};
use crate::options::Options;
use crate::remote::StopRequest;

impl Journal {
    /// Stops the run `id` as `cancel_on` does: its running nodes are dropped, its undos and `finally`
    /// nodes run, and it ends as `Cancelled`.
    ///
    /// This returns when the request is on disk. A run that nobody executes stops in its next call,
    /// and one that has ended stays as it is.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such run. `Refused` if it is held for crashes in a step or a
    /// `commit`, which may have landed.
    pub async fn cancel(&self, id: &str) -> Result<()> {
        self.request_stop(id, StopRequest::Cancel).await
    }

    /// Like [`cancel`](Self::cancel), but running nodes finish first, as with `drain_on`.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such run.
    pub async fn drain(&self, id: &str) -> Result<()> {
        self.request_stop(id, StopRequest::Drain).await
    }

    pub(super) async fn request_stop(&self, id: &str, stop: StopRequest) -> Result<()> {
        let id = id.to_owned();
        self.store()
            .ask(Durability::Fsync, move |file| file.request_stop(&file.run(&id)?, stop))
            .await
    }
}

/// Has a call obey the requests that its session hears of.
pub(super) fn obey<'o>(
    options: Options<'o>,
    session: &Arc<Session>,
    history: &mut History,
) -> Options<'o> {
    if session.stop_request() == Some(StopRequest::Drain) && history.stop.is_none() {
        history.stop = missed_drain(session, history);
        if let Some(stop) = history.stop.clone() {
            session.record(Change::Stopped { scope: Arc::default(), stop }, true);
        }
    }
    let requested =
        |stop| {
            let session = Arc::clone(session);
            // The session wakes the call's task by itself.
            poll_fn(move |_| {
                if session.stop_request() == Some(stop) { Poll::Ready(()) } else { Poll::Pending }
            })
        };
    options.cancel_on(requested(StopRequest::Cancel)).drain_on(requested(StopRequest::Drain))
}

/// The stop that a drain would have made of a run in memory, if that would have let a node go on.
/// A resumed run would find no node running.
fn missed_drain(session: &Session, history: &History) -> Option<RecordedStop> {
    let ordinary = session.plan.nodes.iter().filter(|node| !node.attributes.is_finally);
    let running = Vec::from_iter(
        ordinary.filter(|node| history.nodes.get(node.name).is_some_and(is_under_way)),
    );
    // A `commit` goes on under any stop, and the run has to judge whether the stop is too late.
    running.iter().any(|node| !node.attributes.is_commit).then(|| RecordedStop {
        cause: StopCause::Cancelled,
        aborts: false,
        running: running.iter().map(|node| node.name.to_owned()).collect(),
        panic: None,
        left: None,
    })
}

/// Whether a node has not settled, and has an attempt to make.
fn is_under_way(node: &NodeHistory) -> bool {
    let mut nested = node.nested.values().flat_map(|history| history.nodes.values());
    node.outcome(&None).is_none()
        && (node.retries.values().any(|retrying| retrying.failed > 0) || nested.any(is_under_way))
}
