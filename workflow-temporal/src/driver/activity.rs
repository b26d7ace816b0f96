//! One question to the workers, as an activity.

use std::borrow::Cow;
use std::mem;
use std::time::Duration;

use temporalio_common::error::IncomingError;
use temporalio_common::protos::temporal::api::common::v1::Payload;
use temporalio_common::{RetryPolicy, UntypedActivity};
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, WorkflowCancellationToken,
};
use workflow_runtime::__private::backend::{Job, Reply, Request, Text, Trouble};

use super::budget::Cost;
use super::caller::Caller;
use super::context::{FOR_EVER, Interrupted};
use crate::failure::{NOT_SERVED, TOO_LARGE, WORKER_LEFT};
use crate::payload::Message;

const MAX_DEATHS: u32 = 5;

impl Caller {
    /// Has a worker answer `request`, and another if that one dies, leaves or lacks the workflow.
    pub(super) async fn ask(
        &self,
        request: &Request,
        abort: &WorkflowCancellationToken,
    ) -> Result<Reply, Interrupted> {
        let reply = self.call(&mut Cow::Borrowed(request), abort).await?;
        self.accept(request, reply, abort)
    }

    /// Passes on a `reply`, unless it is trouble or comes too late.
    pub(super) fn accept(
        &self,
        request: &Request,
        reply: Reply,
        abort: &WorkflowCancellationToken,
    ) -> Result<Reply, Interrupted> {
        match reply {
            // The worker had yet to hear of the stop, which would have dropped the node.
            _ if abort.is_cancelled() => Err(Interrupted::Aborted),
            Reply::Trouble(mut trouble) => {
                self.note_landing(request, mem::take(&mut trouble.has_run));
                Err(trouble.into())
            }
            reply => Ok(reply),
        }
    }

    /// [`Self::ask`], for any reply. The `request` of a pipeline gains the cursors of dead workers.
    pub(super) async fn call(
        &self,
        request: &mut Cow<'_, Request>,
        abort: &WorkflowCancellationToken,
    ) -> Result<Reply, Interrupted> {
        let run = &self.run;
        let mut pause = Duration::from_millis(100);
        loop {
            let message = Message::new(&**request, || format!("the input of {}", self.subject))?;
            self.admit(Cost { commands: 1, bytes: message.len() }, abort).await?;
            let activity = UntypedActivity::new(request.job.activity_type(&request.node));
            let (input, options) = (message.into_raw(), self.options(abort));
            let ended = run.sdk.execute_activity(activity, input, options).await;
            run.gate.leave();

            let fate = ended.as_ref().map_or_else(Fate::of, |raw| Fate::Replied(&raw.payloads));
            let may_have_run = match fate {
                Fate::Replied(_) | Fate::NotServed => false,
                // A worker that has begun a pipeline replies to its cancellation.
                Fate::Other(_) if abort.is_cancelled() => matches!(request.job, Job::Attempt),
                _ => true,
            };
            self.note_landing(request, may_have_run);
            match fate {
                Fate::Replied(reply) => return Ok(run.read(reply)?),
                _ if abort.is_cancelled() => return Err(Interrupted::Aborted),
                Fate::WorkerLeft => {}
                Fate::WorkerDied { heartbeat } => {
                    if !heartbeat.is_empty() && matches!(request.job, Job::Pipeline { .. }) {
                        self.resume_at(run.read(heartbeat)?, request);
                    }
                    self.count_death()?;
                }
                Fate::NotServed => {
                    run.timer(pause, abort.clone()).await;
                    pause = (pause * 2).min(Duration::from_secs(30));
                }
                Fate::TooLarge(why) => {
                    Err(Trouble::too_large(format!(
                        "the reply of {} is refused: {why}",
                        self.subject
                    )))?;
                }
                Fate::Other(why) => {
                    Err(Trouble::backend(format!("{} was cut short: {why}", self.subject)))?;
                }
            }
        }
    }

    /// Has the next worker of a pipeline begin at `cursor`. Progress starts the count of deaths afresh.
    pub(super) fn resume_at(&self, cursor: Text, request: &mut Cow<'_, Request>) {
        if !matches!(&request.job, Job::Pipeline { cursor: Some(known) } if *known == cursor) {
            request.to_mut().job = Job::Pipeline { cursor: Some(cursor) };
            self.deaths.set(0);
        }
    }

    fn note_landing(&self, request: &Request, may_have_run: bool) {
        if may_have_run && matches!(request.job, Job::Attempt | Job::Pipeline { .. }) {
            self.may_have_landed.set(true);
        }
    }

    fn options(&self, abort: &WorkflowCancellationToken) -> ActivityOptions {
        // A node's own `timeout` is kept by its worker.
        ActivityOptions::with_start_to_close_timeout(FOR_EVER)
            .heartbeat_timeout(self.run.settings.heartbeat_timeout.min(FOR_EVER))
            .retry_policy(retry_policy())
            .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
            .cancellation_token(abort.clone())
            .maybe_summary(self.item.map(|item| format!("item {item}")))
            .build()
    }

    fn count_death(&self) -> Result<(), Trouble> {
        self.deaths.set(self.deaths.get() + 1);
        if self.deaths.get() < MAX_DEATHS {
            return Ok(());
        }
        let subject = &self.subject;
        Err(Trouble::crashed(format!("{MAX_DEATHS} workers died or fell silent under {subject}")))
    }
}

/// Has the server hand an activity on, at no cost to the history, when a worker shuts down, lacks the
/// graph or meets an error of the payload codec. A reply is never retried, and nor is a death, which
/// the run has to count.
fn retry_policy() -> RetryPolicy {
    RetryPolicy::builder()
        .initial_interval(Duration::from_millis(100))
        .maximum_interval(Duration::from_secs(4))
        .non_retryable_error_types(["TemporalTimeout:Heartbeat", TOO_LARGE])
        .build()
}

/// What came of an activity.
enum Fate<'a> {
    Replied(&'a [Payload]),
    /// The last `heartbeat` of a pipeline may hold a cursor.
    WorkerDied {
        heartbeat: &'a [Payload],
    },
    /// Like `NotServed`, it ends only an activity that a worker of the first release scheduled.
    WorkerLeft,
    /// The worker that took it shares the queue, but not this workflow.
    NotServed,
    TooLarge(String),
    Other(String),
}

impl<'a> Fate<'a> {
    fn of(error: &'a ActivityExecutionError) -> Self {
        match error.cause() {
            Some(IncomingError::Timeout(timeout)) => {
                Self::WorkerDied { heartbeat: timeout.raw_last_heartbeat_details().unwrap_or(&[]) }
            }
            Some(IncomingError::Application(failure)) => {
                match (failure.type_name(), failure.raw_details()) {
                    (Some(NOT_SERVED), _) => Self::NotServed,
                    (Some(WORKER_LEFT), _) => Self::WorkerLeft,
                    (Some(TOO_LARGE), _) => Self::TooLarge(failure.to_string()),
                    (_, Some(reply @ [_])) => Self::Replied(reply),
                    _ => Self::Other(failure.to_string()),
                }
            }
            Some(cause) => Self::Other(cause.to_string()),
            None => Self::Other(error.to_string()),
        }
    }
}
