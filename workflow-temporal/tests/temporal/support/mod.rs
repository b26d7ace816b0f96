//! What the tests share.

mod log;
mod network;
mod server;

use std::fmt::{self, Debug, Display, Formatter};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_common::data_converters::DataConverter;
use temporalio_common::protos::temporal::api::enums::v1::EventType;
use temporalio_common::protos::temporal::api::history::v1::History;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use workflow_runtime::{DurableErrorKind, Options, Panicked, Report, RunError, Status, TimedOut};
use workflow_temporal::temporalio_client::{
    self, ClientOptions, ConnectionOptions, GrpcCompression, UntypedWorkflow, Url,
};
use workflow_temporal::{Client, Distributed, Worker};

pub use self::log::Log;
pub use self::network::Network;
pub use self::server::{Server, free_port};

/// Past this, a test takes a run to be stuck, however busy the machine is.
pub const LONGEST_WAIT: Duration = Duration::from_secs(600);

pub static SERVER: LazyLock<Server> = LazyLock::new(Server::in_memory);

/// A name for a queue or a run that no other test uses.
pub fn unique(prefix: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("{prefix}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// A client of a new queue on the shared server.
pub async fn client() -> Client {
    client_of(&SERVER).await
}

pub async fn client_of(server: &Server) -> Client {
    Client::from_sdk(sdk_client(server).await, &unique("queue")).patience(LONGEST_WAIT)
}

async fn sdk_client(server: &Server) -> temporalio_client::Client {
    sdk_client_with(server, DataConverter::default()).await
}

pub async fn sdk_client_with(
    server: &Server,
    converter: DataConverter,
) -> temporalio_client::Client {
    // The default identity has the machine's name, which recorded histories would keep.
    let connection = ConnectionOptions::new(Url::parse(&server.url()).unwrap()).identity("tests");
    // Without optimisation, compressing takes most of the time of the tests with large values.
    let connection = connection.grpc_compression(GrpcCompression::None);
    let namespace = ClientOptions::new("default").data_converter(converter).build();
    temporalio_client::Client::connect(connection.build(), namespace).await.unwrap()
}

/// The events of the run `id` on the shared server, if there is such a run.
pub async fn history(id: &str) -> Option<History> {
    history_on(&SERVER, id).await
}

pub async fn history_on(server: &Server, id: &str) -> Option<History> {
    let run = sdk_client(server).await.get_workflow_handle::<UntypedWorkflow>(id);
    Some(History { events: run.fetch_history(Default::default()).into_events().await.ok()? })
}

pub fn count(history: &History, kind: EventType) -> usize {
    history.events.iter().filter(|event| event.event_type() == kind).count()
}

/// The id of the latest run that is nested in the run `id`.
pub async fn nested_id(id: &str) -> Option<String> {
    history(id).await?.events.into_iter().rev().find_map(|event| match event.attributes? {
        Attributes::StartChildWorkflowExecutionInitiatedEventAttributes(child) => {
            Some(child.workflow_id)
        }
        _ => None,
    })
}

/// Runs `worker` until the test ends.
pub fn serve(worker: Worker) {
    tokio::spawn(async { worker.run(std::future::pending::<()>()).await.unwrap() });
}

/// A client of a new queue, with a worker for `W`.
pub async fn served<W: Distributed<Contexts: Send + Sync>>(contexts: W::Contexts) -> Client {
    let client = client().await;
    serve(Worker::new(&client).register::<W>(contexts));
    client
}

/// Runs `W` to its end under a new id.
pub async fn run<W: Distributed>(client: &Client, inputs: W::Inputs) -> Report<W::Value, W::Error> {
    let run = client.start::<W>(&unique("run"), Options::new(), inputs).await.unwrap();
    no_hang(run.report()).await
}

pub async fn no_hang<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(LONGEST_WAIT, work).await.expect("it hangs")
}

/// What a client with little patience is told of the run `id`, once that is of this kind. Until a
/// worker has turned the run down, or while the server is slow, it is told something else.
pub async fn diagnosis<W: Distributed<Error: Debug>>(
    client: &Client,
    id: &str,
    inputs: impl Fn() -> W::Inputs,
    kind: DurableErrorKind,
) -> String {
    let client = client.clone().patience(Duration::from_secs(1));
    let ask = async {
        loop {
            let run = client.start::<W>(id, Options::new(), inputs()).await.unwrap();
            let report = run.report().await;
            let mut statuses = W::plan().nodes.iter().map(|node| report.status(node.name));
            assert!(statuses.all(|it| it == Some(Status::Pending)));
            match report.into_result().map(drop) {
                Err(RunError::Durable(error)) if !error.is_resumable() => panic!("{error:?}"),
                Err(RunError::Durable(error)) if error.to_string().contains("unreachable") => {}
                Err(RunError::Durable(error)) if error.kind() == kind => return error.to_string(),
                Err(RunError::Durable(error)) if error.kind() == DurableErrorKind::Backend => {}
                other => panic!("expected {kind:?}, got {other:?}"),
            }
        }
    };
    no_hang(ask).await
}

/// The message of a report's trouble, which must be of this kind.
#[track_caller]
pub fn trouble<T, E: Debug>(report: Report<T, E>, kind: DurableErrorKind) -> String {
    match report.into_result() {
        Err(RunError::Durable(error)) if error.kind() == kind => error.to_string(),
        other => panic!("expected {kind:?}, got {:?}", other.map(|_| "a value")),
    }
}

#[track_caller]
pub fn assert_names(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem(pub String);

pub fn fail<T>(why: &str) -> Result<T, Problem> {
    Err(Problem(why.to_owned()))
}

impl Display for Problem {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<TimedOut> for Problem {
    fn from(timed_out: TimedOut) -> Self {
        Self(timed_out.to_string())
    }
}

impl From<Panicked> for Problem {
    fn from(panicked: Panicked) -> Self {
        Self(panicked.to_string())
    }
}
