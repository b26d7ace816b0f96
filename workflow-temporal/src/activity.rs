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
    Answering, Call, Distributed, Host, Job, Reply, Request, Text, Trouble, panicked,
};

use crate::drain;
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
    pub(crate) grace: Duration,
}

/// What each heartbeat carries: the last cursor of a pipeline, or else nothing.
type Cursor = watch::Sender<Option<Message>>;

impl Services {
    pub(crate) async fn execute(
        self: Arc<Self>,
        context: ActivityContext,
        input: RawValue,
    ) -> Result<RawValue, ActivityError> {
        let mut request: Request =
            payload::decode(&input.payloads).map_err(|_| lack(UNREADABLE))?;
        let wanted = (request.route.workflow.clone(), request.route.fingerprint.clone());
        let Some(service) = self.registered.get(&wanted).cloned() else {
            return Err(lack(&format!("this worker does not have that `{}`", wanted.0)));
        };
        let (subject, name) = (request.subject(), request.job.activity_type(&request.node));
        let cursor = Cursor::new(resume(&context, &mut request).map_err(|_| lack(UNREADABLE))?);
        let reply = tokio::select! {
            never = self.keep_beating(&context, cursor.subscribe()) => never,
            reply = self.reply(&context, service, request, cursor.clone()) => reply?,
        };
        let left = || refusal(WORKER_LEFT, "the worker is shutting down");
        match reply {
            Reply::Cancelled if context.is_cancelled() => Err(ActivityError::cancelled()),
            Reply::Cancelled => Err(left()),
            // The runtime often goes with the worker, and then its timers panic and its I/O fails.
            reply
                if matches!(reply.exit(), Reply::Failed { .. } | Reply::Trouble(_))
                    && self.alive.has_changed().is_err() =>
            {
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
        cursor: Cursor,
    ) -> Result<Reply, ActivityError> {
        let mut serving = self.serving.clone();
        let _permit = tokio::select! {
            biased;
            permit = self.capacity.acquire() => permit,
            () = context.cancelled() => return Ok(Reply::Cancelled),
            _ = serving.changed() => return Ok(Reply::Cancelled),
        };

        let (keep_going, abort) = oneshot::channel::<()>();
        let (keep_flowing, drain) = oneshot::channel::<()>();
        let (aborted, drained) = (either(abort, self.alive.clone()), either(drain, serving));
        let (runtime, mut keep_flowing) = (self.runtime.clone(), Some(keep_flowing));
        let source = matches!(request.job, Job::Pipeline { .. }).then(|| request.node.clone());
        // A thread to each request: its body need not be `Send`, and cannot hold up heartbeats.
        let (send, mut reply) = oneshot::channel();
        let thread = std::thread::Builder::new().name(request.node.clone());
        let answer = move || {
            drop(send.send(answer(&runtime, &*service, &request, &cursor, aborted, drained)));
        };
        thread.spawn(answer).map_err(|why| lack(&why.to_string()))?;

        let reply = tokio::select! {
            reply = &mut reply => reply,
            () = self.until_aborted(context, source, || keep_flowing = None) => {
                drop(keep_going);
                reply.await
            }
        };
        Ok(reply.unwrap_or(Reply::Cancelled))
    }

    /// Waits until the request is withdrawn. The pipeline of a `source` may be told to `drain` first.
    async fn until_aborted(
        &self,
        context: &ActivityContext,
        source: Option<String>,
        drain: impl FnMut(),
    ) {
        let Some(source) = source else { return context.cancelled().await };
        let grace_ends = async {
            let _ = self.serving.clone().changed().await;
            tokio::time::sleep(self.grace).await;
        };
        tokio::select! {
            () = drain::until_aborted(context, &source, self.heartbeat_interval, drain) => {}
            () = grace_ends => {}
        }
    }

    async fn keep_beating<T>(
        &self,
        context: &ActivityContext,
        mut cursor: watch::Receiver<Option<Message>>,
    ) -> T {
        // The timeout is that of the worker which scheduled the activity, and may be shorter.
        let longest = context.info().heartbeat_timeout.filter(|timeout| !timeout.is_zero());
        let interval = self.heartbeat_interval.min(longest.unwrap_or(Duration::MAX) / 2);
        loop {
            tokio::select! {
                () = tokio::time::sleep(interval) => {}
                Ok(()) = cursor.changed() => {}
            }
            // The server keeps only the last heartbeat, so each repeats the cursor.
            let details = cursor.borrow_and_update().clone().map(Message::into_raw);
            // Only a payload codec can fail here, and the next heartbeat tries it again.
            let _ = context.record_heartbeat(details.unwrap_or_default()).await;
        }
    }
}

/// Gives the `request` of a pipeline the cursor that an earlier attempt of this activity has left.
/// That cursor is later than the request's own.
fn resume(context: &ActivityContext, request: &mut Request) -> Result<Option<Message>, Trouble> {
    let (Job::Pipeline { cursor }, left @ [_, ..]) =
        (&mut request.job, context.heartbeat_details().raw())
    else {
        return Ok(None);
    };
    Message::new(cursor.insert(payload::decode(left)?), String::new).map(Some)
}

/// Completes when the sender of `own` or of `shared` is dropped.
async fn either(own: oneshot::Receiver<()>, mut shared: watch::Receiver<()>) {
    tokio::select! {
        _ = own => {}
        _ = shared.changed() => {}
    }
}

/// A function that tells whether `event` has completed, and otherwise has its waker woken by that.
fn has_happened(event: impl Future<Output = ()>) -> impl Fn(&Waker) -> bool {
    let event = RefCell::new(Some(Box::pin(event)));
    move |waker| {
        let mut event = event.borrow_mut();
        event.take_if(|event| event.as_mut().poll(&mut Context::from_waker(waker)).is_ready());
        event.is_none()
    }
}

/// Answers `request` on this thread, winding down once it is `aborted` or, for a pipeline, `drained`.
fn answer(
    runtime: &Handle,
    service: &dyn Service,
    request: &Request,
    cursor: &Cursor,
    aborted: impl Future<Output = ()>,
    drained: impl Future<Output = ()>,
) -> Reply {
    let send_cursor = |text: &Text| {
        let message = Message::new(text, || format!("the cursor of {}", request.subject()))?;
        cursor.send_replace(Some(message));
        Ok(())
    };
    let host = Host {
        is_aborted: &has_happened(aborted),
        is_drained: &has_happened(drained),
        send_cursor: &send_cursor,
        most_items: MAX_COMMANDS,
        most_bytes: payload::MAX_BYTES,
    };
    let answer = || runtime.block_on(async { service.answer(Call::new(request, &host)).await });
    let answered = catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(|payload| {
        Err(Trouble::panic(&request.subject(), panicked(&*payload).message()))
    });
    answered.unwrap_or_else(Reply::Trouble)
}

/// Sends a failure as one, so that Temporal's tools show it as such.
fn deliver(reply: &Reply, subject: &str, activity: &str) -> Result<RawValue, ActivityError> {
    let part = match reply.exit() {
        Reply::Cancelled => "cursor",
        Reply::Failed { .. } => "error",
        Reply::Split(_) => "collection",
        Reply::Entered { .. } => "input",
        _ => "value",
    };
    let message = match Message::new(reply, || format!("the {part} of {subject}")) {
        Ok(message) => message,
        Err(trouble) => {
            let has_run =
                matches!(reply, Reply::Value(_) | Reply::Failed { .. } | Reply::Pipeline(_));
            return deliver(&Reply::Trouble(Trouble { has_run, ..trouble }), subject, activity);
        }
    };
    let name = format!("`{activity}`");
    Err(ActivityError::application(match reply.exit() {
        // A pipeline has more to tell than a cancellation could carry.
        Reply::Cancelled => {
            failure::carrying("Cancelled".into(), format!("{name} was cut short"), message)
        }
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
