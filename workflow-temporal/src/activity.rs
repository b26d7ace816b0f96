//! Answers one request on a worker, heartbeating meanwhile.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use temporalio_common::data_converters::RawValue;
use temporalio_common::error::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot, watch};
use workflow_runtime::__private::backend::{
    Answering, Call, Distributed, Host, Reply, Request, Trouble, panicked,
};

use crate::driver::MAX_COMMANDS;
use crate::failure::{self, NOT_SERVED, UNREADABLE, WORKER_LEFT};
use crate::payload::{self, Message};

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
    /// Closes when the worker begins to shut down.
    pub(crate) serving: watch::Receiver<()>,
    /// Closes when the worker's future is dropped.
    pub(crate) alive: watch::Receiver<()>,
    /// The SDK counts each task queue apart, and this counts them together.
    pub(crate) capacity: Semaphore,
    pub(crate) heartbeat_interval: Duration,
}

impl Services {
    pub(crate) async fn execute(
        self: Arc<Self>,
        context: ActivityContext,
        input: RawValue,
    ) -> Result<RawValue, ActivityError> {
        let request: Request = payload::decode(&input.payloads).map_err(|_| lack(UNREADABLE))?;
        let wanted = (request.route.workflow.clone(), request.route.fingerprint.clone());
        let Some(service) = self.registered.get(&wanted).cloned() else {
            return Err(lack(&format!("this worker does not have that `{}`", wanted.0)));
        };
        let (subject, name) = (request.subject(), request.job.activity_type(&request.node));
        let reply = tokio::select! {
            reply = self.reply(&context, service, request) => reply?,
            never = self.keep_beating(&context) => never,
        };
        let left = || refusal(WORKER_LEFT, "the worker is shutting down");
        match reply {
            Reply::Cancelled if context.is_cancelled() => Err(ActivityError::cancelled()),
            Reply::Cancelled => Err(left()),
            // The runtime often goes with the worker, and then its timers panic and its I/O fails.
            Reply::Failed { .. } | Reply::Trouble(_) if self.alive.has_changed().is_err() => {
                Err(left())
            }
            reply => deliver(&reply, &subject, &name),
        }
    }

    /// Waits for capacity, and then for a thread to answer `request`.
    async fn reply(
        &self,
        context: &ActivityContext,
        service: Arc<dyn Service>,
        request: Request,
    ) -> Result<Reply, ActivityError> {
        let mut serving = self.serving.clone();
        let _permit = tokio::select! {
            biased;
            permit = self.capacity.acquire() => permit,
            () = context.cancelled() => return Ok(Reply::Cancelled),
            _ = serving.changed() => return Ok(Reply::Cancelled),
        };

        let (keep_going, abort) = oneshot::channel::<()>();
        let (runtime, mut alive) = (self.runtime.clone(), self.alive.clone());
        let stopped = async move {
            tokio::select! {
                _ = abort => {}
                _ = alive.changed() => {}
            }
        };
        // A thread to each request: its body need not be `Send`, and cannot hold up heartbeats.
        let (send, mut reply) = oneshot::channel();
        let thread = std::thread::Builder::new().name(request.node.clone());
        let answer = move || drop(send.send(answer(&runtime, &*service, &request, stopped)));
        thread.spawn(answer).map_err(|why| lack(&why.to_string()))?;

        let reply = tokio::select! {
            reply = &mut reply => reply,
            () = context.cancelled() => {
                drop(keep_going);
                reply.await
            }
        };
        Ok(reply.unwrap_or(Reply::Cancelled))
    }

    async fn keep_beating<T>(&self, context: &ActivityContext) -> T {
        // The timeout is that of the worker which scheduled the activity, and may be shorter.
        let longest = context.info().heartbeat_timeout.filter(|timeout| !timeout.is_zero());
        let interval = self.heartbeat_interval.min(longest.unwrap_or(Duration::MAX) / 2);
        loop {
            tokio::time::sleep(interval).await;
            // Only a payload can fail to convert, and there is none.
            let _ = context.record_heartbeat(RawValue::default()).await;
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
    let host =
        Host { is_aborted: &is_aborted, most_items: MAX_COMMANDS, most_bytes: payload::MAX_BYTES };
    let answer = || runtime.block_on(async { service.answer(Call::new(request, &host)).await });
    let answered = catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(|payload| {
        Err(Trouble::panic(&request.subject(), panicked(&*payload).message()))
    });
    answered.unwrap_or_else(Reply::Trouble)
}

/// Sends a failure as one, so that Temporal's tools show it as such.
fn deliver(reply: &Reply, subject: &str, activity: &str) -> Result<RawValue, ActivityError> {
    let part = match reply {
        Reply::Failed { .. } => "error",
        Reply::Split(_) => "collection",
        Reply::Entered { .. } => "input",
        _ => "value",
    };
    let message = match Message::new(reply, || format!("the {part} of {subject}")) {
        Ok(message) => message,
        Err(trouble) => {
            let has_run = matches!(reply, Reply::Value(_) | Reply::Failed { .. });
            return deliver(&Reply::Trouble(Trouble { has_run, ..trouble }), subject, activity);
        }
    };
    let name = format!("`{activity}`");
    Err(ActivityError::application(match reply {
        Reply::Failed { .. } => {
            failure::carrying("Failed".into(), format!("{name} failed"), message)
        }
        Reply::Trouble(trouble) => failure::of_trouble(&name, trouble, message),
        _ => return Ok(message.into_raw()),
    }))
}

/// Leaves the request to another worker.
fn lack(why: &str) -> ActivityError {
    refusal(NOT_SERVED, why)
}

/// A failure that Temporal retries.
fn refusal(kind: &str, why: &str) -> ActivityError {
    let failure = ApplicationFailure::builder(why.to_owned()).type_name(kind.to_owned());
    ActivityError::application(failure.build())
}
