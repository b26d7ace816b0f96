//! At Temporal's limits a run either works or is refused by name.

use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use workflow_runtime::{DurableErrorKind, Options, Status, workflow};
use workflow_temporal::Worker;

use crate::support::*;
use crate::workflows::NestedRetries;

const MIB: usize = 1 << 20;

workflow! {
    #[distributed]
    workflow Halves(#[context] log: &Log, sizes: (usize, usize)) -> usize {
        node left(size: usize) -> String { "l".repeat(size) }
        node right(size: usize) -> String { "r".repeat(size) }
        node both(left: &str, right: &str) -> usize { left.len() + right.len() }
        #[finally]
        node tidy(log: &Log) { log.note("tidy"); }

        edge sizes.0 -> left;
        edge sizes.1 -> right;
        edge [left, right] -> both -> return;
    }

    /// Every item gets `ballast` bytes, and gives `width`.
    #[distributed]
    workflow Fan(#[context] log: &Log, count: usize, ballast: &str, width: usize) -> Vec<String> {
        node list(count: usize) -> Vec<usize> { (0..count).collect() }
        #[each(item, limit = 3000)]
        node work(log: &Log, item: usize, ballast: &str, width: usize) -> String {
            if item == 0 {
                log.note("work");
            }
            format!("{}{}", item + ballast.len(), " ".repeat(width))
        }

        edge count -> list -> work.item;
        edge [ballast, width] -> work -> return;
    }

    #[distributed]
    workflow Heavy(ballast: &str) {
        node list() -> Vec<u8> { (0..6).collect() }
        #[each(item)]
        node work(item: u8, ballast: &str) -> String { item.to_string().repeat(ballast.len() * 9 / 17) }

        edge list -> work.item;
        edge ballast -> work;
    }

    #[distributed]
    workflow Deep(#[context] log: &Log, items: Vec<u32>) -> Result<Vec<usize>, Problem> {
        #[each(item)]
        node a_name_of_some_length(log: &Log, item: u32) -> Result<usize, Problem> = workflow NestedRetries;

        edge items -> a_name_of_some_length -> return;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_value_or_an_input_past_the_limit_is_named_and_finally_runs() {
    let log = Log::shared();
    let client = served::<Halves>((log.clone(),)).await;
    assert_eq!(run::<Halves>(&client, ((1_990_000, 1),)).await.into_result().unwrap(), 1_990_001);

    let report = run::<Halves>(&client, ((1, 3 * MIB),)).await;
    assert_eq!(report.status("both"), Some(Status::Cancelled));
    let message = trouble(report, DurableErrorKind::TooLarge);
    assert_names(&message, &["the value of node `right`", "2000000"]);

    let message = trouble(run::<Halves>(&client, ((MIB, MIB),)).await, DurableErrorKind::TooLarge);
    assert_names(&message, &["the input of node `both`", "2000000"]);
    assert_eq!(log.lines(), ["tidy"; 3]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_runs_input_id_or_output_past_the_limit_is_named() {
    let client = served::<Fan>((Log::shared(),)).await;
    for (id, ballast, named) in [(1, 3 * MIB, "`ballast`"), (1001, 1, "id")] {
        let (id, inputs) = ("i".repeat(id), (1, "b".repeat(ballast), 0));
        let error = client.start::<Fan>(&id, Options::new(), inputs).await.unwrap_err();
        assert_eq!(error.kind(), DurableErrorKind::TooLarge);
        assert_names(&error.to_string(), &[named, "limit"]);
    }
    let report = run::<Fan>(&client, (3, String::new(), MIB)).await;
    assert_names(&trouble(report, DurableErrorKind::TooLarge), &["the value of node `work`"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn more_than_one_request_to_the_server_holds_is_sent_in_parts() {
    let client = served::<Fan>((Log::shared(),)).await;
    let (id, inputs) = (unique("run"), (6, "b".repeat(MIB), 0));
    let run = client.start::<Fan>(&id, Options::new(), inputs).await.unwrap();
    let values = no_hang(run.report()).await.into_result().unwrap();
    assert_eq!(values, Vec::from_iter((MIB..MIB + 6).map(|value| value.to_string())));

    // A task's commands share a transaction of 4 MiB with up to 2 MiB of replies.
    let mut by_task = std::collections::BTreeMap::<i64, usize>::new();
    for event in history(&id).await.unwrap().events {
        if let Some(Attributes::ActivityTaskScheduledEventAttributes(call)) = event.attributes {
            let bytes = call.input.unwrap().payloads[0].data.len();
            *by_task.entry(call.workflow_task_completed_event_id).or_default() += bytes;
        }
    }
    assert!(by_task.values().all(|&bytes| bytes < 2 * MIB), "{by_task:?}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "long"]
async fn long_large_replies_and_commands_never_outgrow_a_transaction() {
    let server = Server::in_memory();
    let client = client_of(&server).await;
    serve(Worker::new(&client).register::<Heavy>(()));
    let mut troubles = Vec::new();
    for _ in 0..16 {
        troubles.extend(run::<Heavy>(&client, ("b".repeat(1_700_000),)).await.into_result().err());
    }
    assert!(troubles.is_empty(), "{} of 16: {troubles:?}", troubles.len());
}

#[tokio::test(flavor = "multi_thread")]
async fn nested_runs_and_queues_fit_a_server_that_allows_ids_of_255_bytes() {
    let server = Server::with("limit.maxIDLength=255");
    let name = "é".repeat(127);
    let client = workflow_temporal::Client::connect(&server.url(), "default", &name)
        .await
        .unwrap()
        .patience(LONGEST_WAIT);
    serve(Worker::new(&client).register::<Deep>((Log::shared(),)));
    let run = client.start::<Deep>(&name, Options::new(), (vec![0, 0],)).await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap().len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_each_over_five_thousand_items_completes() {
    // Its own server, which it keeps busy. Its `limit` is past what Temporal lets be pending.
    let server = Server::in_memory();
    let client = client_of(&server).await;
    serve(Worker::new(&client).register::<Fan>((Log::shared(),)));
    let values = run::<Fan>(&client, (5000, String::new(), 0)).await.into_result().unwrap();
    assert_eq!(values, Vec::from_iter((0..5000).map(|value| value.to_string())));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_each_past_one_history_is_refused_before_its_first_item() {
    let log = Log::shared();
    let client = served::<Fan>((log.clone(),)).await;
    for (count, ballast, limit) in
        [(100_000, 0, "the limit is 8000"), (8000, 0, "the limit is 8000"), (50, MIB, "40 MB")]
    {
        let report = run::<Fan>(&client, (count, "b".repeat(ballast), 0)).await;
        assert_names(
            &trouble(report, DurableErrorKind::TooLarge),
            &["node `work`", "items", limit],
        );
    }
    assert!(log.lines().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_value_that_makes_the_server_end_the_run_is_named() {
    let server = Server::with("limit.historySize.error=500000");
    let client = client_of(&server).await;
    serve(Worker::new(&client).register::<Fan>((Log::shared(),)));
    let report = run::<Fan>(&client, (100_000, String::new(), 0)).await;
    assert_names(
        &trouble(report, DurableErrorKind::TooLarge),
        &["terminated", "node `list`", "limit"],
    );
}
