//! Answers one request on a worker, heartbeating meanwhile.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use temporalio_common::data_converters::RawValue;
use temporalio_common::error::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use workflow_runtime::__private::backend::{
    Answering, Call, Distributed, Host, Reply, Request, Trouble, panicked,
};

use crate::driver::MAX_COMMANDS;
use crate::failure::{self, NOT_SERVED, WORKER_LEFT};
use crate::payload::{self, Message};

/// A stop reaches an activity in the answer to a heartbeat, so this is also how long that takes.
pub(crate) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// A registered workflow, with its contexts.
pub(crate) trait Service: Send + Sync {
    fn answer<'a>(&'a self, call: Call<'a>) -> Answering<'a>;
}

pub(crate) struct Registered<W: Distributed>(pub(crate) W::Contexts);

impl<W: Distributed<Contexts: Send + Sync>> Service for Registered<W> {
    fn answer<'a>(&'a self, call: Call<'a>) -> Answering<'a> {
        W::serve(&self.0, call)
    }
}

pub(crate) struct Services {
    /// By workflow type and fingerprint.
    pub(crate) registered: HashMap<(String, String), Arc<dyn Service>>,
    /// The caller's, to which the contexts belong.
    pub(crate) runtime: Handle,
    /// Closes when the worker's future is dropped.
    pub(crate) alive: watch::Receiver<()>,
}

impl Services {
    pub(crate) async fn execute(
        self: Arc<Self>,
        context: ActivityContext,
        input: RawValue,
    ) -> Result<RawValue, ActivityError> {
        let request: Request = payload::decode(&input.payloads).map_err(|why| lack(why.message))?;
        let wanted = (request.route.workflow.clone(), request.route.fingerprint.clone());
        let Some(service) = self.registered.get(&wanted).cloned() else {
            return Err(lack(format!("this worker does not have that `{}`", wanted.0)));
        };
        let subject = request.subject();

        // A thread to each request: its body need not be `Send`, and cannot hold up heartbeats.
        let (keep_going, abort) = oneshot::channel::<()>();
        let (send, reply) = oneshot::channel();
        let thread = std::thread::Builder::new().name(request.node.clone());
        let (alive, mut watched) = (self.alive.clone(), self.alive.clone());
        let stopped = async move {
            tokio::select! {
                _ = abort => {}
                _ = watched.changed() => {}
            }
        };
        let answer = move || send.send(answer(&self.runtime, &*service, &request, stopped));
        thread.spawn(move || drop(answer())).map_err(|why| lack(why.to_string()))?;

        let (mut keep_going, mut reply) = (Some(keep_going), pin!(reply));
        let reply = loop {
            tokio::select! {
                reply = &mut reply => break reply.unwrap_or(Reply::Cancelled),
                () = context.cancelled(), if keep_going.is_some() => keep_going = None,
                () = tokio::time::sleep(HEARTBEAT_INTERVAL) => context.record_heartbeat(()).await?,
            }
        };
        let left = || refusal(WORKER_LEFT, "the worker is shutting down".to_owned());
        match reply {
            Reply::Cancelled if context.is_cancelled() => Err(ActivityError::cancelled()),
            Reply::Cancelled => Err(left()),
            // The runtime often goes with the worker, and then its timers panic and its I/O fails.
            Reply::Failed { .. } | Reply::Trouble(_) if alive.has_changed().is_err() => Err(left()),
            reply => deliver(&reply, &subject),
        }
    }
}

/// Answers `request` on this thread, winding down once `stopped` completes.
fn answer(
    runtime: &Handle,
    service: &dyn Service,
    request: &Request,
    stopped: impl Future<Output = ()>,
) -> Reply {
    let stopped = RefCell::new(Some(Box::pin(stopped)));
    let is_aborted = |waker: &Waker| {
        let mut stopped = stopped.borrow_mut();
        stopped
            .take_if(|stopped| stopped.as_mut().poll(&mut Context::from_waker(waker)).is_ready());
        stopped.is_none()
    };
    let host = Host { is_aborted: &is_aborted, most_items: MAX_COMMANDS };
    let answer = || runtime.block_on(async { service.answer(Call::new(request, &host)).await });
    let answered = catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(|payload| {
        Err(Trouble::panic(&request.subject(), panicked(&*payload).message()))
    });
    answered.unwrap_or_else(Reply::Trouble)
}

/// Sends a failure as one, so that Temporal's tools show it as such.
fn deliver(reply: &Reply, subject: &str) -> Result<RawValue, ActivityError> {
    let part = match reply {
        Reply::Failed { .. } => "error",
        Reply::Split(_) => "collection",
        Reply::Entered { .. } => "input",
        _ => "value",
    };
    let message = match Message::new(reply, || format!("the {part} of {subject}")) {
        Ok(message) => message,
        Err(trouble) => return deliver(&Reply::Trouble(trouble), subject),
    };
    let (kind, why) = match reply {
        Reply::Failed { .. } => ("Failed".to_owned(), format!("{subject} failed")),
        Reply::Trouble(trouble) => (format!("{:?}", trouble.kind), trouble.message.clone()),
        _ => return Ok(message.into_raw()),
    };
    Err(ActivityError::application(failure::carrying(kind, why, message)))
}

/// Leaves the request to another worker.
fn lack(why: String) -> ActivityError {
    refusal(NOT_SERVED, why)
}

fn refusal(kind: &str, why: String) -> ActivityError {
    ActivityError::application(ApplicationFailure::builder(why).type_name(kind.to_owned()).build())
}
