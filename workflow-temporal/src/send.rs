//! Gives a signal its value.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use temporalio_client::errors::{
    WorkflowInteractionError, WorkflowQueryError, WorkflowUpdateError,
};
use temporalio_client::{UntypedQuery, UntypedUpdate};
use temporalio_common::data_converters::PayloadConversionError;
use tokio::time::{sleep, timeout};
use workflow_runtime::__private::backend::{Delivery, Denial, Plan, Receipt, Sending, Trouble};
use workflow_runtime::{DurableError, SignalPath};

use crate::client::Client;
use crate::codec;
use crate::driver::SIGNAL;
use crate::explain::explain;
use crate::history::Handle;
use crate::payload::{self, MAX_BYTES, Message};

/// Between tries. Most follow a nested run that was about to start.
const PAUSE: Duration = Duration::from_millis(100);

impl Client {
    /// Gives a signal of the run `id` its value, and returns when that is in the run's history.
    ///
    /// A value that comes before the run waits for it is kept. The same value again is `Ok`. It
    /// needs a worker's answer, also if the run has ended.
    ///
    /// # Errors
    ///
    /// `Mismatch` if the run belongs to another workflow, and `NotFound` if there is no such run or
    /// path. `Refused` if the signal has another value, or is no longer awaited. `Codec` or
    /// `TooLarge` for the value. `Backend` if there is no answer within the client's
    /// [`patience`](Self::patience): the value may still arrive, so send it again.
    pub async fn send<T: Serialize + DeserializeOwned>(
        &self,
        id: &str,
        signal: impl Into<SignalPath<T>>,
        value: T,
    ) -> Result<(), DurableError> {
        let sending = Sending::new(&signal.into(), &value, MAX_BYTES).map_err(Trouble::from)?;
        let (plan, delivery) = (sending.plan, Delivery::new(sending));
        let mut last = String::new();
        let tries = async {
            loop {
                // Boxed, since the SDK's futures take tens of kilobytes.
                match Box::pin(self.deliver(id, plan, delivery.clone())).await {
                    Ok(()) => return Ok(()),
                    Err(Setback::Final(error)) => return Err(error),
                    Err(Setback::Passing(why)) => last = format!(" ({why})"),
                }
                sleep(PAUSE).await;
            }
        };
        let answer = timeout(self.patience, tries).await;
        answer.unwrap_or_else(|_| {
            let why = format!(
                "no worker has answered for the signal `{}` of run {id:?} in {:?}{last}; the value \
                 may still arrive, and it is safe to send it again",
                delivery.path, self.patience
            );
            Err(Trouble::backend(why).of_run(true))
        })
    }

    /// Follows the signal's path from run to run, until one of them decides.
    async fn deliver(&self, id: &str, plan: &Plan, mut delivery: Delivery) -> Result<(), Setback> {
        let mut run = self.handle(id);
        let Some((workflow, is_alive)) = look_up(&run).await? else {
            Err(Trouble::not_found(format!("the Temporal server has no run {id:?}")))?
        };
        let declaring = plan.workflow_type();
        if !delivery.is_nested() && workflow != declaring {
            // This needs no worker, which may have no code for signals or be another program's.
            let why = format!(
                "run {id:?} belongs to the workflow `{workflow}`, and the signal to `{declaring}`; \
                 if that is nested in it, say where with `at`"
            );
            return Err(Setback::Final(Trouble::mismatch(why).of_run(is_alive)));
        }
        let mut is_open = is_alive;
        let denial = loop {
            let subject = || format!("the value for the signal `{}`", delivery.path);
            let message = Message::new(&delivery, subject)?;
            // The update goes first, so that it is there before a timer that no worker has seen yet.
            if is_open && update(&run, id, &message).await? {
                return Ok(());
            }
            match query(&run, id, &message).await? {
                Receipt::Same => return Ok(()),
                Receipt::Denied(denial) => break denial,
                Receipt::Nested(inner) => {
                    (run, delivery.depth) = (self.handle(&inner), delivery.depth + 1);
                    match look_up(&run).await? {
                        Some((_, is_alive)) => is_open &= is_alive,
                        None if is_open => Err(passing("its nested run has yet to start"))?,
                        None => break Denial::run_has_ended(),
                    }
                }
                Receipt::Open | Receipt::NotYet if !is_open => break Denial::run_has_ended(),
                Receipt::Open | Receipt::NotYet => Err(passing("the run did not take the update"))?,
            }
        };
        Err(Setback::Final(delivery.error(id, denial, is_alive)))
    }
}

/// Why one try did not deliver the value.
enum Setback {
    Final(DurableError),
    Passing(String),
}

impl From<Trouble> for Setback {
    fn from(trouble: Trouble) -> Self {
        Self::Final(trouble.into())
    }
}

fn passing(why: impl Into<String>) -> Setback {
    Setback::Passing(why.into())
}

/// The type of `run` and whether it is alive, if there is such a run.
async fn look_up(run: &Handle) -> Result<Option<(String, bool)>, Setback> {
    match run.describe(Default::default()).await {
        Ok(it) => Ok(Some((it.workflow_type().to_owned(), it.close_time().is_none()))),
        Err(WorkflowInteractionError::NotFound(_)) => Ok(None),
        Err(error) => Err(passing(explain(&error))),
    }
}

/// Whether `run` has surely accepted the value. If not, only [`query`] can tell.
async fn update(run: &Handle, id: &str, message: &Message) -> Result<bool, Setback> {
    let is_the_codecs = |error: &_| matches!(error, WorkflowUpdateError::PayloadConversion(_));
    let input = || message.clone().into_raw();
    let update = || run.execute_update(UntypedUpdate::new(SIGNAL), input(), Default::default());
    match codec::persist(is_the_codecs, update).await {
        Err(WorkflowUpdateError::PayloadConversion(error)) => Err(codec_fails(id, &error)),
        answer => Ok(answer.is_ok()),
    }
}

async fn query(run: &Handle, id: &str, message: &Message) -> Result<Receipt, Setback> {
    let is_the_codecs = |error: &_| matches!(error, WorkflowQueryError::PayloadConversion(_));
    let input = || message.clone().into_raw();
    let query = || run.query(UntypedQuery::new(SIGNAL), input(), Default::default());
    match codec::persist(is_the_codecs, query).await {
        Ok(receipt) => Ok(payload::decode(&receipt.payloads)?),
        Err(WorkflowQueryError::PayloadConversion(error)) => Err(codec_fails(id, &error)),
        Err(error) => Err(passing(explain(&error))),
    }
}

fn codec_fails(id: &str, error: &PayloadConversionError) -> Setback {
    Setback::Final(codec::trouble(id, error).of_run(true))
}
