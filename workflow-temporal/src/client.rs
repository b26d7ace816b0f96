//! Connects to a queue, and stops runs.

use std::fmt::{self, Debug, Formatter};
use std::time::Duration;

use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{ClientOptions, ConnectionOptions, TlsOptions, UntypedSignal, Url};
use temporalio_common::data_converters::RawValue;
use workflow_runtime::__private::backend::Trouble;
use workflow_runtime::DurableError;

use crate::driver::DRAIN;
use crate::explain::explain;
use crate::history::Handle;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A connection to one task queue of a Temporal server. Clones share the connection.
#[derive(Clone)]
pub struct Client {
    pub(crate) sdk: temporalio_client::Client,
    pub(crate) queue: String,
    pub(crate) patience: Duration,
}

impl Client {
    /// Connects to the server at `url`, such as `http://127.0.0.1:7233`. An `https` URL uses TLS
    /// with the system's roots; for anything more, see [`from_sdk`](Self::from_sdk).
    ///
    /// # Errors
    ///
    /// `Backend` if the URL is malformed or the server does not answer.
    pub async fn connect(url: &str, namespace: &str, queue: &str) -> Result<Self, DurableError> {
        let target = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let target = target.ok_or_else(|| {
            Trouble::backend(format!("{url:?} is not a URL like `http://127.0.0.1:7233`"))
        })?;
        let tls = (target.scheme() == "https").then(TlsOptions::default);
        let connection = ConnectionOptions::new(target).maybe_tls_options(tls).build();
        let connecting =
            temporalio_client::Client::connect(connection, ClientOptions::new(namespace).build());
        let why = match tokio::time::timeout(CONNECT_TIMEOUT, connecting).await {
            Ok(Ok(sdk)) => return Ok(Self::from_sdk(sdk, queue)),
            Ok(Err(error)) => explain(&error),
            Err(_) => format!("no answer in {CONNECT_TIMEOUT:?}"),
        };
        Err(Trouble::backend(format!("cannot reach the Temporal server at {url}: {why}")).into())
    }

    /// Uses a client of Temporal's SDK, set up with certificates, an API key or a payload codec.
    #[must_use]
    pub fn from_sdk(client: temporalio_client::Client, queue: &str) -> Self {
        Self { sdk: client, queue: queue.to_owned(), patience: Duration::from_secs(30) }
    }

    /// How long [`Run::report`](crate::Run::report) waits while the server is unreachable or no worker can take the
    /// run. A run whose workers are only busy or slow is waited for without limit.
    ///
    /// The default is 30 seconds, and the least is one.
    #[must_use]
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience.max(Duration::from_secs(1));
        self
    }

    /// Stops the run `id` as `cancel_on` does: its running nodes are dropped, its `finally` nodes
    /// run, and it ends as `Cancelled`. This returns at once, and does nothing to an ended run.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such run, and `Backend` if the server does not answer.
    pub async fn cancel(&self, id: &str) -> Result<(), DurableError> {
        self.stopped(id, self.handle(id).cancel(Default::default()).await).await
    }

    /// Like [`cancel`](Self::cancel), but running nodes finish first, as with `drain_on`.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such run, and `Backend` if the server does not answer.
    pub async fn drain(&self, id: &str) -> Result<(), DurableError> {
        let (run, signal) = (self.handle(id), UntypedSignal::new(DRAIN));
        self.stopped(id, run.signal(signal, RawValue::default(), Default::default()).await).await
    }

    async fn stopped(
        &self,
        id: &str,
        answer: Result<(), WorkflowInteractionError>,
    ) -> Result<(), DurableError> {
        let answer = match answer {
            // The server says the same of a run that has ended.
            Err(WorkflowInteractionError::NotFound(_)) => {
                self.handle(id).describe(Default::default()).await.map(drop)
            }
            answer => answer,
        };
        Ok(answer.map_err(|error| match error {
            WorkflowInteractionError::NotFound(_) => {
                Trouble::not_found(format!("the Temporal server has no run {id:?}"))
            }
            error => Trouble::backend(format!("cannot stop run {id:?}: {}", explain(&error))),
        })?)
    }

    pub(crate) fn handle(&self, id: &str) -> Handle {
        self.sdk.get_workflow_handle(id)
    }
}

impl Debug for Client {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut client = f.debug_struct("Client");
        client.field("namespace", &self.sdk.options().namespace).field("queue", &self.queue);
        client.finish_non_exhaustive()
    }
}
