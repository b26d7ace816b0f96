//! Connects to a queue, and stops runs.

use std::fmt::{self, Debug, Formatter};
use std::sync::LazyLock;
use std::time::Duration;

use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{ClientOptions, ConnectionOptions, TlsOptions, UntypedSignal, Url};
use temporalio_common::data_converters::RawValue;
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;
use workflow_runtime::__private::backend::Trouble;
use workflow_runtime::DurableError;

use crate::codec;
use crate::driver::DRAIN;
use crate::explain::{backend_error, explain};
use crate::history::Handle;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A connection's tasks stay in the runtime that made it. In the caller's, busy nodes could hold up
/// the heartbeats, and be taken for dead.
static CONNECTIONS: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(2).thread_name("temporal-io").enable_all().build()
});

/// A connection to one task queue of a Temporal server. Clones share the connection.
#[derive(Clone)]
pub struct Client {
    pub(crate) sdk: temporalio_client::Client,
    pub(crate) queue: String,
    pub(crate) patience: Duration,
}

impl Client {
    /// Connects to the server at `url`, such as `http://127.0.0.1:7233`. An `https` URL uses TLS
    /// with the system's roots; for anything more, see [`connect_with`](Self::connect_with).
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
        Self::connect_with(connection, ClientOptions::new(namespace).build(), queue).await
    }

    /// Connects with the SDK's own options, for certificates, an API key or a payload codec.
    ///
    /// # Errors
    ///
    /// `Backend` if the server does not answer.
    pub async fn connect_with(
        connection: ConnectionOptions,
        options: ClientOptions,
        queue: &str,
    ) -> Result<Self, DurableError> {
        let url = connection.target.as_str().trim_end_matches('/');
        let what = format!("cannot reach the Temporal server at {url}");
        let refusal = |why: String| Trouble::backend(format!("{what}: {why}"));
        let runtime = CONNECTIONS.as_ref().map_err(|error| refusal(explain(error)))?;
        let connecting = runtime.spawn(async {
            timeout(CONNECT_TIMEOUT, temporalio_client::Client::connect(connection, options)).await
        });
        let answer = connecting.await.map_err(|error| backend_error(&what, error))?;
        let answer = answer.map_err(|_| refusal(format!("no answer in {CONNECT_TIMEOUT:?}")))?;
        Ok(Self::from_sdk(answer.map_err(|error| backend_error(&what, error))?, queue))
    }

    /// Uses a client of Temporal's SDK that the program has anyway.
    ///
    /// Its connection, and so a worker's heartbeats, stall with the tokio runtime that it was made
    /// in. [`connect_with`](Self::connect_with) depends on no runtime of the caller's.
    #[must_use]
    pub fn from_sdk(client: temporalio_client::Client, queue: &str) -> Self {
        Self { sdk: client, queue: queue.to_owned(), patience: Duration::from_secs(30) }
    }

    /// How long [`Run::report`](crate::Run::report) waits while the server is unreachable or no
    /// worker can take the run. A run whose workers are only busy or slow is waited for without limit.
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
        let run = self.handle(id);
        // The SDK calls the codec even for a signal that has no payload.
        let is_the_codecs =
            |error: &_| matches!(error, WorkflowInteractionError::PayloadConversion(_));
        let signal =
            || run.signal(UntypedSignal::new(DRAIN), RawValue::default(), Default::default());
        self.stopped(id, codec::persist(is_the_codecs, signal).await).await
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
        answer.map_err(|error| match error {
            WorkflowInteractionError::NotFound(_) => {
                Trouble::not_found(format!("the Temporal server has no run {id:?}")).into()
            }
            WorkflowInteractionError::PayloadConversion(error) => codec::trouble(id, &error).into(),
            error => backend_error(&format!("cannot stop run {id:?}"), error),
        })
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
