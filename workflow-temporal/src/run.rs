//! A run, as its caller holds it.

use std::fmt::{self, Debug, Formatter};
use std::future::poll_fn;
use std::marker::PhantomData;

use temporalio_client::errors::WorkflowGetResultError;
use tokio::time::sleep;
use workflow_runtime::__private::backend::{
    Distributed, EncodedReport, StopRequest, Trouble, report,
};
use workflow_runtime::{Options, Report};

use crate::client::Client;
use crate::explain::explain;
use crate::history::{self, Handle};
use crate::stall::{self, PAUSE};
use crate::{failure, payload};

/// A run on the cluster. Dropping this leaves it running; [`Client::start`] joins it again.
pub struct Run<'a, W> {
    client: Client,
    id: String,
    options: Options<'a>,
    /// A stop that was already due when a known run was joined.
    owed: Option<StopRequest>,
    workflow: PhantomData<fn() -> W>,
}

impl<'a, W: Distributed> Run<'a, W> {
    pub(crate) fn new(
        client: Client,
        id: &str,
        options: Options<'a>,
        owed: Option<StopRequest>,
    ) -> Self {
        Self { client, id: id.to_owned(), options, owed, workflow: PhantomData }
    }

    /// The run's id, which is its workflow id on Temporal.
    #[must_use]
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Waits for the run to end.
    ///
    /// If the server or every worker is gone for longer than the client's
    /// [`patience`](Client::patience), the result is `RunError::Durable` and says which. The run
    /// is not affected by that, and every status in such a report is `Cancelled`.
    pub async fn report(mut self) -> Report<W::Value, W::Error> {
        let (run, patience) = (self.client.handle(&self.id), self.client.patience);
        let encoded = tokio::select! {
            biased;
            encoded = report_of(&run) => encoded,
            trouble = stall::stalled(&run, patience) => Err(trouble),
            never = self.pass_on_stops() => never,
        };
        report::<W>(&encoded.unwrap_or_else(EncodedReport::unknown))
    }

    async fn pass_on_stops<T>(&mut self) -> T {
        loop {
            let stop = match self.owed.take() {
                Some(stop) => stop,
                None => poll_fn(|cx| StopRequest::poll(&mut self.options, cx.waker())).await,
            };
            let sent = match stop {
                StopRequest::Cancel => self.client.cancel(&self.id).await,
                StopRequest::Drain => self.client.drain(&self.id).await,
            };
            if sent.is_err() {
                self.owed = Some(stop);
                sleep(PAUSE).await;
            }
        }
    }
}

async fn report_of(run: &Handle) -> Result<EncodedReport, Trouble> {
    let id = &run.info().workflow_id;
    loop {
        let error = match run.get_result(Default::default()).await {
            Ok(encoded) => return payload::decode(&encoded.payloads),
            Err(error) => error,
        };
        let carried = match &error {
            // `stall::stalled` puts an end to these tries.
            WorkflowGetResultError::Rpc(_) => {
                sleep(PAUSE).await;
                continue;
            }
            WorkflowGetResultError::NotFound(_) => {
                return Err(Trouble::not_found(format!("the Temporal server has no run {id:?}")));
            }
            WorkflowGetResultError::Terminated { .. } => return Err(termination(run).await),
            WorkflowGetResultError::Cancelled { details } => Some(details.raw()),
            WorkflowGetResultError::Failed(error) => failure::carried_by(error),
            _ => None,
        };
        let unexplained = || Trouble::backend(format!("run {id:?} ended: {}", explain(&error)));
        return payload::decode(carried.ok_or_else(unexplained)?);
    }
}

/// An operator may terminate a run, and so does the server when a history outgrows its limits.
async fn termination(run: &Handle) -> Trouble {
    let reason = history::reason_for_termination(run).await.unwrap_or_default();
    let message =
        format!("run {:?} was terminated on Temporal: {reason:?}", run.info().workflow_id);
    if !reason.ends_with("exceeds limit.") {
        return Trouble::backend(message);
    }
    let node = history::last_to_reply(run).await.map(|node| format!(" as node `{node}` replied"));
    Trouble::too_large(format!(
        "{message}{}; by default the limit on a history is 50 MiB, so store large data elsewhere \
         and pass its key",
        node.unwrap_or_default()
    ))
}

impl<W> Debug for Run<'_, W> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("id", &self.id).finish_non_exhaustive()
    }
}
