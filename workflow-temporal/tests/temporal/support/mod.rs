//! What the tests share.

mod server;

use std::fmt::{self, Debug, Display, Formatter};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use workflow_runtime::{DurableErrorKind, Options, Panicked, Report, RunError, TimedOut};
use workflow_temporal::temporalio_client::{self, ClientOptions, ConnectionOptions, Url};
use workflow_temporal::{Client, Distributed, Worker};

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

pub async fn sdk_client(server: &Server) -> temporalio_client::Client {
    // The default identity has the machine's name, which recorded histories would keep.
    let connection = ConnectionOptions::new(Url::parse(&server.url()).unwrap()).identity("tests");
    let namespace = ClientOptions::new("default").build();
    temporalio_client::Client::connect(connection.build(), namespace).await.unwrap()
}

/// Runs `worker` until the test ends.
pub fn serve(worker: Worker) {
    tokio::spawn(async { worker.run(std::future::pending::<()>()).await.unwrap() });
}

/// A client of a new queue, with a worker for `W`.
pub async fn served<W: Distributed>(contexts: W::Contexts) -> Client {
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

/// What the nodes have done, in order.
#[derive(Default)]
pub struct Log(watch::Sender<Vec<String>>);

impl Log {
    pub fn shared() -> Arc<Self> {
        Arc::default()
    }

    /// Adds `line`, and says how often it has now been added.
    pub fn note(&self, line: impl Into<String>) -> usize {
        let line = line.into();
        let mut count = 0;
        self.0.send_modify(|lines| {
            lines.push(line.clone());
            count = lines.iter().filter(|known| **known == line).count();
        });
        count
    }

    pub async fn until(&self, line: &str) {
        let has_line = |lines: &Vec<String>| lines.iter().any(|known| known == line);
        self.0.subscribe().wait_for(has_line).await.map(drop).unwrap();
    }

    /// Notes `name`, never ends, and notes when it is dropped.
    pub async fn hang<T>(&self, name: &str) -> T {
        struct Guard<'a>(&'a Log, &'a str);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.note(format!("{} dropped", self.1));
            }
        }
        let _guard = Guard(self, name);
        self.note(name);
        std::future::pending().await
    }

    pub fn lines(&self) -> Vec<String> {
        self.0.borrow().clone()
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
