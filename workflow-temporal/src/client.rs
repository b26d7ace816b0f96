//! Starts, joins and stops runs.

use std::fmt::{self, Debug, Formatter};
use std::time::Duration;

use temporalio_client::errors::{WorkflowInteractionError, WorkflowStartError};
use temporalio_client::{
    ClientOptions, ConnectionOptions, TlsOptions, UntypedSignal, UntypedWorkflow, Url,
    WorkflowIdReusePolicy, WorkflowStartOptions,
};
use temporalio_common::data_converters::RawValue;
use workflow_runtime::__private::backend::{Distributed, Start, Trouble};
use workflow_runtime::{DurableError, Options};

use crate::history::Handle;
use crate::payload::{self, Message};
use crate::{Run, explain, join, sdk};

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

    /// How long [`Run::report`] waits while the server is unreachable or no worker can take the
    /// run. A run whose workers are only busy or slow is waited for without limit.
    ///
    /// The default is 30 seconds, and the least is one.
    #[must_use]
    pub fn patience(mut self, patience: Duration) -> Self {
        self.patience = patience.max(Duration::from_secs(1));
        self
    }

    /// Starts the run `id` of `W`, or joins it if the server knows the id, running or ended.
    ///
    /// `inputs` is a tuple of the inputs that are not contexts, in order and owned: `T` for `&T`,
    /// `String` for `&str`, `Vec<T>` for `&[T]` and `PathBuf` for `&Path`.
    ///
    /// A run keeps the `max_concurrency` that it started with. The futures of `cancel_on` and
    /// `drain_on` are watched here and during [`Run::report`]. Observers are not called.
    ///
    /// # Errors
    ///
    /// `Mismatch` if the id belongs to another workflow, version, graph or inputs; `Codec` or
    /// `TooLarge` for the inputs, and `TooLarge` for the id; `Format` if the id belongs to a run in
    /// a later release's format; `Backend` if the server does not answer or refuses.
    pub async fn start<'a, W: Distributed>(
        &self,
        id: &str,
        mut options: Options<'a>,
        inputs: W::Inputs,
    ) -> Result<Run<'a, W>, DurableError> {
        let plan = W::plan();
        payload::check_id(id, || "the run's id".to_owned())?;
        let start = Start::new(plan, W::encode_inputs(&inputs)?, &mut options);
        drop(inputs);
        let message = Message::new(&start, || {
            let largest = start.inputs.iter().max_by_key(|(_, text)| text.len());
            let name = largest.map_or("", |(name, _)| name);
            format!("the start of `{}`, with its input `{name}`,", plan.workflow_type())
        })?;

        let workflow = UntypedWorkflow::new(plan.workflow_type());
        let settings = WorkflowStartOptions::new(&self.queue, id)
            .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate)
            .build();
        let owed = match self.sdk.start_workflow(workflow, message.into_raw(), settings).await {
            Ok(_) => None,
            Err(WorkflowStartError::AlreadyStarted { .. }) => {
                join::check(&self.handle(id), plan, &start, W::same_input).await?;
                start.halt
            }
            Err(error) => {
                Err(Trouble::backend(format!("cannot start run {id:?}: {}", explain(&error))))?
            }
        };
        Ok(Run::new(self.clone(), id, options, owed))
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
        let (run, signal) = (self.handle(id), UntypedSignal::new(sdk::DRAIN));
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
