//! What the child processes do. Each ends with its standard input, and so with its test.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use workflow_runtime::worker::Worker;
use workflow_runtime::{Journal, Options};

use super::events::{Fact, Request, report};
use super::shop::{Fulfil, Shop};
use crate::support::child_directory;

pub const WORKER: &str = "turmoil::roles::worker";
pub const CLIENT: &str = "turmoil::roles::client";
/// The variable that holds the shop's `patience`, in milliseconds.
pub const PATIENCE: &str = "JOURNAL_TEST_PATIENCE";

#[tokio::test]
#[ignore = "a child process of other tests"]
async fn worker() {
    let Some(directory) = child_directory() else { return };
    let journal = Journal::open(directory.join("runs.db")).unwrap();
    let patience = Duration::from_millis(std::env::var(PATIENCE).unwrap().parse().unwrap());
    let shop = Arc::new(Shop { patience, stall: directory.join("stall") });
    let dismissed = tokio::task::spawn_blocking(|| io::stdin().lines().count());
    if let Err(trouble) = Worker::new(&journal).register::<Fulfil>((shop,)).run(dismissed).await {
        // A panic would wait for the read of standard input.
        eprintln!("the worker gave up: {trouble}");
        std::process::exit(1);
    }
}

#[tokio::test]
#[ignore = "a child process of other tests"]
async fn client() {
    let Some(directory) = child_directory() else { return };
    let journal = Journal::open(directory.join("runs.db")).unwrap();
    for line in io::stdin().lines() {
        let request: Request = serde_json::from_str(&line.unwrap()).unwrap();
        let id = request.id().to_owned();
        let answer = match request.clone() {
            Request::Place(order) => {
                journal.start::<Fulfil>(&id, Options::new(), (order,)).await.map(drop)
            }
            Request::Decide(_, yes) => journal.send(&id, Fulfil::SIGNALS.approval, yes).await,
            Request::Cancel(_) => journal.cancel(&id).await,
        };
        report(&id, Fact::Answered(request, answer.map_err(|error| format!("{:?}", error.kind()))));
    }
}
