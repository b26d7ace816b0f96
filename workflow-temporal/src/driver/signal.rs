//! The task of a `signal`, and of a node that races one.

use std::future::pending;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Poll, ready};
use std::time::Duration;

use temporalio_sdk::WaitConditionOptions;
use workflow_runtime::__private::backend::{
    Advice, Clock, Encoded, Exit, Judged, Plan, Reply, Task, Turn,
};

use super::adapters::{Boxed, BoxedTask, RemoteError};
use super::assignment::Assignment;
use super::clock::HistoryClock;
use super::context::{Interrupted, RunContext, unexpected};
use super::inbox::Inbox;
use super::runner::{Remote, Stops};

/// Adds to the whole `task` of a node what its part in signals calls for.
pub(super) fn around(task: BoxedTask, inbox: Rc<Inbox>, plan: &Plan, node: usize) -> Boxed {
    let mut racers = plan.nodes[node].attributes.racers.iter();
    Boxed(if plan.nodes[node].is_signal() {
        Box::pin(Awaited { task, inbox })
    } else if racers.any(|&racer| plan.nodes[usize::from(racer)].is_signal()) {
        Box::pin(Contender { task: Some(task), inbox })
    } else {
        task
    })
}

/// Waits until the signal has a value, which [`Awaited`] then takes. The worker has replied with
/// `Run`, or with the failure that is due after `limit`.
pub(super) fn wait(
    Assignment { run, node, .. }: Assignment,
    limit: Duration,
    reply: Reply,
) -> Result<Boxed, Interrupted> {
    let expiry = match reply {
        Reply::Run => None,
        Reply::Failed { error, message, .. } => Some(RemoteError { encoded: error, message }),
        other => return Err(unexpected(Ok(other))),
    };
    let remote = Remote::new(Rc::clone(&run), move |stops| async move {
        let has_expired = has_expired(run, node, expiry.as_ref().map(|_| limit), stops).await;
        let failure = expiry.filter(|_| has_expired);
        Ok(failure.map_or(Exit::Cancelled, |error| Exit::Failed(error, Advice::GiveUp)))
    });
    Ok(Boxed(Box::pin(Judged::new(remote, |exit| exit))))
}

/// Ends at the value, at a stop or after `limit`.
async fn has_expired(
    run: Rc<RunContext>,
    node: usize,
    limit: Option<Duration>,
    stops: Stops,
) -> bool {
    let now = HistoryClock(Rc::clone(&run)).now();
    run.inbox.mailbox().wait(node, limit.and_then(|limit| now.checked_add(limit)));
    let options = WaitConditionOptions::builder().cancellation_token(stops.abort.clone()).build();
    let taken =
        run.sdk.wait_condition_with_options(|_| run.inbox.mailbox().is_taken(node), options);
    let timer = stops.abort.child_token();
    let expiry = async {
        let Some(limit) = limit else { return pending().await };
        run.timer(limit, timer.clone()).await;
    };
    let has_expired = tokio::select! {
        biased;
        _ = taken => false,
        () = stops.drain.cancelled() => false,
        () = expiry => return true,
    };
    // It would wake the run for nothing.
    timer.cancel();
    has_expired
}

/// Around a signal. Senders count it as awaited from its first turn, and a value that one was promised
/// outranks however the wait ends.
struct Awaited {
    task: BoxedTask,
    inbox: Rc<Inbox>,
}

impl Task for Awaited {
    type Value = Encoded;
    type Error = RemoteError;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Encoded, RemoteError>> {
        let node = turn.node();
        self.inbox.mailbox().start(node);
        if turn.level().stops() {
            // The task may still have a worker to wait for.
            self.inbox.mailbox().close(node);
        }
        let exit = ready!(self.task.as_mut().poll(turn));
        let value = self.inbox.mailbox().close(node);
        Poll::Ready(value.map_or(exit, |value| Exit::Done(Encoded::Value(value))))
    }
}

/// Around a node that races signals. A signal wins as its value is accepted, so a success counts only
/// if none has.
struct Contender {
    /// `None` once it has succeeded in vain.
    task: Option<BoxedTask>,
    inbox: Rc<Inbox>,
}

impl Task for Contender {
    type Value = Encoded;
    type Error = RemoteError;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Encoded, RemoteError>> {
        if let Some(task) = &mut self.task {
            match ready!(task.as_mut().poll(turn)) {
                // The success of a withdrawn node is discarded, and must not close the race.
                exit if turn.level().aborts() => return Poll::Ready(exit),
                Exit::Done(_) if !self.inbox.mailbox().try_to_win(turn.node()) => self.task = None,
                exit => return Poll::Ready(exit),
            }
        }
        // The signal withdraws this node as it settles.
        if turn.level().stops() { Poll::Ready(Exit::Cancelled) } else { Poll::Pending }
    }
}
