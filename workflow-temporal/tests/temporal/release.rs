//! Runs that the first release started, in format 1.

#[path = "../released/batches.rs"]
mod batches;

use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use temporalio_common::protos::temporal::api::enums::v1::EventType;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use workflow_runtime::{DurableErrorKind, Options};
use workflow_temporal::{Client, Worker};

use self::batches::{Batches, Post};
use crate::replay::recorded;
use crate::support::*;
use crate::workflows::{NestedEach, Retries};

#[tokio::test(flavor = "multi_thread")]
async fn a_run_of_format_1_keeps_its_queue_its_ids_and_its_messages() {
    let Some(Attributes::WorkflowExecutionStartedEventAttributes(started)) =
        recorded(1, "each_item_is_a_nested_run").events.remove(0).attributes
    else {
        unreachable!()
    };
    let input = String::from_utf8(started.input.unwrap().payloads.remove(0).data).unwrap();
    let (id, queue) = (unique("run"), unique("queue"));
    let client = Client::connect(&SERVER.url(), "default", &queue).await.unwrap();
    SERVER
        .cli(&["workflow", "start", "-w", &id, "-t", &queue, "--type", "NestedEach", "-i", &input])
        .unwrap();

    let refused = diagnosis::<NestedEach>(&client, &id, || (2,), DurableErrorKind::NotFound);
    Worker::new(&client).register::<Retries>((Log::shared(),)).run(refused).await.unwrap();

    serve(Worker::new(&client).register::<NestedEach>((Log::shared(),)));
    let client = client.patience(LONGEST_WAIT);
    let run = client.start::<NestedEach>(&id, Options::new().timed(), (2,)).await.unwrap();
    let report = no_hang(run.report()).await;
    assert!(report.timing("inner[1]/audit").is_some(), "{report}");
    assert_eq!(report.into_result().unwrap(), [Ok(0), fail("work")]);
    let shown = SERVER.cli(&["workflow", "show", "--detailed", "-w", &format!("{id}#inner[1]")]);
    assert!(!shown.unwrap().contains("format"));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "long; `scripts/test-temporal-long` builds the release for it"]
async fn long_runs_pass_between_a_worker_of_the_release_and_this_one() {
    let program = std::env::var("RELEASED_PEER").expect("the path of the release's program");
    let (queue, directory) = (unique("queue"), tempfile::tempdir().unwrap());
    let directory = directory.path();
    let release = || {
        let mut command = Command::new(&program);
        command.args([&SERVER.url(), &queue]).arg(directory).stdin(Stdio::piped());
        command
    };
    let retire = async |mut worker: Child| {
        let ended = tokio::task::spawn_blocking(move || worker.wait()).await;
        assert!(ended.unwrap().unwrap().success());
    };
    let let_through = async |items: Range<u32>| {
        for item in items {
            std::fs::write(directory.join(format!("go-{item}")), "").unwrap();
            while !directory.join(format!("done-{item}")).exists() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        }
    };
    let client = Client::connect(&SERVER.url(), "default", &queue).await.unwrap();
    let client = client.patience(LONGEST_WAIT);
    let report = async |id: &str, items: Range<u32>| {
        let run = client.start::<Batches>(id, Options::new(), (items.collect(),)).await.unwrap();
        no_hang(run.report()).await.into_result().unwrap()
    };

    // The release alone, then both, then this one alone, and then a rollback.
    let released = release().spawn().unwrap();
    assert!(release().args(["old", "16"]).status().unwrap().success());
    no_hang(let_through(0..2)).await;
    let deployed = async {
        let_through(2..10).await;
        // A new run is left to this worker, and never offered to the other.
        let (names, ()) = tokio::join!(report("new", 100..104), let_through(100..104));
        assert_eq!(names, ["checkout"; 4]);
        let history = history("new").await.unwrap();
        assert_eq!(count(&history, EventType::WorkflowTaskFailed), 0);
        retire(released).await;
        let_through(10..14).await;
    };
    let post = Arc::new(Post { name: "checkout", directory: directory.into() });
    let worker = Worker::new(&client).register::<Batches>((post,)).grace(Duration::ZERO);
    worker.run(no_hang(deployed)).await.unwrap();
    let released = release().spawn().unwrap();
    no_hang(let_through(14..16)).await;

    let names = report("old", 0..16).await;
    println!("the items ran on {names:?}");
    assert_eq!([&names[0], &names[11], &names[15]], ["release", "checkout", "release"]);
    retire(released).await;
}
