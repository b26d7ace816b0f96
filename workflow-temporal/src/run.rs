//! A run, as its caller holds it.

use std::fmt::{self, Debug, Formatter};
use std::future::poll_fn;
use std::marker::PhantomData;
use std::pin::pin;

use temporalio_client::errors::WorkflowGetResultError;
use tokio::time::sleep;
use workflow_runtime::__private::backend::{
    Audience, Distributed, EncodedReport, StopRequest, Trouble, pending_report, report,
};
use workflow_runtime::{Options, Report};

use crate::client::Client;
use crate::explain::explain;
use crate::follow::Follower;
use crate::history::Handle;
use crate::stall::{self, PAUSE};
use crate::{codec, diagnosis, failure, payload};

/// A run on the cluster. Dropping this leaves it running; [`Client::start`] joins it again.
pub struct Run<'a, W> {
    client: Client,
    id: String,
    options: Options<'a>,
    /// A stop that was already due when a known run was joined.
    owed: Option<StopRequest>,
    /// Whether the options have stopped the run, which outranks their suspension.
    is_stopping: bool,
    workflow: PhantomData<fn() -> W>,
}

impl<'a, W: Distributed> Run<'a, W> {
    /// `stop` was due at the start. A new run has taken it with its inputs.
    pub(crate) fn new(
        client: Client,
        id: &str,
        options: Options<'a>,
        stop: Option<StopRequest>,
        is_joined: bool,
    ) -> Self {
        let (owed, is_stopping) = (stop.filter(|_| is_joined), stop.is_some());
        Self { client, id: id.to_owned(), options, owed, is_stopping, workflow: PhantomData }
    }

    /// The run's id, which is its workflow id on Temporal.
    #[must_use]
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Waits for the run to end, and meanwhile feeds the observers and timings of its options.
    ///
    /// If the server or every worker is gone for longer than the client's
    /// [`patience`](Client::patience), the result is `RunError::Durable` and says which. The run
    /// is not affected by that: the error `is_resumable`, and every status is `Pending`.
    /// `suspend_on` ends the wait in the same way, with `RunError::Suspended`.
    pub async fn report(mut self) -> Report<W::Value, W::Error> {
        let Some(mut audience) = Audience::take(&mut self.options) else {
            return self.wait().await.into_report::<W>();
        };
        let mut follower = match Follower::start(self.client.handle(&self.id), W::plan()) {
            Ok(follower) => follower,
            Err(why) => {
                let trouble = Trouble::backend(format!("cannot observe run {:?}: {why}", self.id));
                return Wait::GaveUp(trouble).into_report::<W>();
            }
        };
        let mut wait = pin!(self.wait());
        let wait = tokio::select! {
            wait = &mut wait => wait,
            () = follower.tell(&mut audience) => wait.await,
        };
        let has_ended = matches!(wait, Wait::Ended(_));
        if has_ended {
            follower.hurry();
            follower.tell(&mut audience).await;
        }
        let mut report = wait.into_report::<W>();
        audience.finish(&mut report, follower.elapsed.filter(|_| has_ended));
        report
    }

    async fn wait(&mut self) -> Wait {
        let (run, Client { queue, patience, .. }) =
            (self.client.handle(&self.id), self.client.clone());
        // Boxed, since the SDK's futures take tens of kilobytes, and a caller's would hold them.
        let ended = Box::pin(report_of(&run));
        let stalled = Box::pin(stall::stalled(&run, &queue, W::plan(), patience));
        tokio::select! {
            biased;
            ended = ended => ended.unwrap_or_else(|it| Wait::ended(EncodedReport::unknown(it))),
            trouble = stalled => Wait::GaveUp(trouble),
            () = Box::pin(self.pass_on_stops()) => Wait::Suspended,
        }
    }

    /// Completes at a suspension, unless the run has been told to stop.
    async fn pass_on_stops(&mut self) {
        loop {
            let stop = match self.owed.take() {
                Some(stop) => Some(stop),
                None => poll_fn(|cx| StopRequest::poll(&mut self.options, cx.waker())).await,
            };
            let sent = match stop {
                Some(StopRequest::Cancel) => self.client.cancel(&self.id).await,
                Some(StopRequest::Drain) => self.client.drain(&self.id).await,
                None if self.is_stopping => continue,
                None => return,
            };
            self.is_stopping = true;
            if sent.is_err() {
                self.owed = stop;
                sleep(PAUSE).await;
            }
        }
    }
}

/// How the wait for a run ended.
enum Wait {
    Ended(Box<EncodedReport>),
    /// The run is still alive, or its report can be had by asking again.
    GaveUp(Trouble),
    Suspended,
}

impl Wait {
    fn ended(report: EncodedReport) -> Self {
        Self::Ended(Box::new(report))
    }

    fn into_report<W: Distributed>(self) -> Report<W::Value, W::Error> {
        match self {
            Self::Ended(encoded) => report::<W>(&encoded),
            Self::GaveUp(trouble) => pending_report::<W>(Some(trouble)),
            Self::Suspended => pending_report::<W>(None),
        }
    }
}

/// Waits for the end of whichever run has the id, so that it follows a reset.
async fn report_of(run: &Handle) -> Result<Wait, Trouble> {
    use WorkflowGetResultError::{Cancelled, Failed, NotFound, PayloadConversion, Rpc, Terminated};

    let id = &run.info().workflow_id;
    let is_the_codecs = |error: &_| matches!(error, PayloadConversion(_));
    loop {
        let error = match codec::persist(is_the_codecs, || run.get_result(Default::default())).await
        {
            Ok(encoded) => return payload::decode(&encoded.payloads).map(Wait::ended),
            Err(error) => error,
        };
        let unexplained = || Trouble::backend(format!("run {id:?} ended: {}", explain(&error)));
        match &error {
            Cancelled { details } => return payload::decode(details.raw()).map(Wait::ended),
            Failed(cause) => {
                let carried = failure::carried_by(cause).ok_or_else(unexplained)?;
                return payload::decode(carried).map(Wait::ended);
            }
            Terminated { .. } => diagnosis::termination(run).await.map_or(Ok(()), Err)?,
            NotFound(_) => {
                Err(Trouble::not_found(format!("the Temporal server has no run {id:?}")))?
            }
            PayloadConversion(error) => return Ok(Wait::GaveUp(codec::trouble(id, error))),
            // `stall::stalled` puts an end to these tries.
            Rpc(_) => {}
            _ => Err(unexplained())?,
        }
        sleep(PAUSE).await;
    }
}

impl<W> Debug for Run<'_, W> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("id", &self.id).finish_non_exhaustive()
    }
}
