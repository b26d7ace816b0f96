//! One question to the workers, as an activity.

use std::mem;
use std::time::Duration;

use temporalio_common::error::IncomingError;
use temporalio_common::protos::temporal::api::common::v1::Payload;
use temporalio_common::{RetryPolicy, UntypedActivity};
use temporalio_sdk::{
    ActivityCancellationType, ActivityExecutionError, ActivityOptions, WorkflowCancellationToken,
};
use workflow_runtime::__private::backend::{Job, Reply, Request, Trouble};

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
        let run = &self.run;
        let message = Message::new(request, || format!("the input of {}", self.subject))?;
        let mut pause = Duration::from_millis(100);
        loop {
            self.admit(Cost { commands: 1, bytes: message.len() }, abort).await?;
            let activity = UntypedActivity::new(request.job.activity_type(&request.node));
            let (input, options) = (message.clone().into_raw(), self.options(abort));
            let ended = run.sdk.execute_activity(activity, input, options).await;
            run.gate.leave();

            let fate = ended.as_ref().map_or_else(Fate::of, |raw| Fate::Replied(&raw.payloads));
            self.note_landing(request, !matches!(fate, Fate::Replied(_) | Fate::NotServed));
            match fate {
                Fate::Replied(reply) => {
                    return match run.read(reply)? {
                        // The worker had yet to hear of the stop, which would have dropped the node.
                        _ if abort.is_cancelled() => Err(Interrupted::Aborted),
                        Reply::Trouble(mut trouble) => {
                            self.note_landing(request, mem::take(&mut trouble.has_run));
                            Err(trouble.into())
                        }
                        reply => Ok(reply),
                    };
                }
                _ if abort.is_cancelled() => return Err(Interrupted::Aborted),
                Fate::WorkerLeft => {}
                Fate::WorkerDied => self.count_death()?,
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

    fn note_landing(&self, request: &Request, may_have_run: bool) {
        if may_have_run && matches!(request.job, Job::Attempt) {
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
    WorkerDied,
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
            Some(IncomingError::Timeout(_)) => Self::WorkerDied,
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
