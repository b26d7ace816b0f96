//! Starting, joining and stopping runs, and queues whose workers cannot take them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use temporalio_common::protos::temporal::api::enums::v1::EventType;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use workflow_runtime::{DurableErrorKind, Options, RunError, Status, workflow};
use workflow_temporal::{Client, Worker};

use crate::support::*;
use crate::workflows::{FailFast, InTurn, NestedRetries, NestedStop, Panics, Retries};

workflow! {
    #[distributed(name = "tally")]
    workflow Tally(#[context] log: &Log, counts: HashMap<u32, u32>) -> u32 {
        node add(log: &Log, counts: HashMap<u32, u32>) -> u32 {
            log.note("add");
            counts.values().sum()
        }
        edge counts -> add -> return;
    }

    /// The same name and version, with another graph.
    #[distributed(name = "tally")]
    workflow Edited(counts: HashMap<u32, u32>) -> usize {
        node count(counts: HashMap<u32, u32>) -> usize { counts.len() }
        edge counts -> count -> return;
    }

    #[distributed(name = "tally", version = 2)]
    workflow Second(counts: HashMap<u32, u32>) -> usize {
        node add(counts: HashMap<u32, u32>) -> usize { counts.len() }
        edge counts -> add -> return;
    }

    #[distributed]
    workflow Waits(#[context] log: &Log) {
        node wait(log: &Log) { log.note("waiting"); log.until("go").await }
    }

    #[distributed]
    workflow AlsoInTurn(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node inner(log: &Log, n: u32) -> Result<(), Problem> = workflow InTurn;
        edge n -> inner;
    }

    #[distributed]
    workflow Slow(#[context] log: &Log) -> u32 {
        node block(log: &Log) -> u32 { log.note("block"); std::thread::sleep(Duration::from_secs(7)); 7 }
        edge block -> return;
    }
}

/// Each call gives the same map in another order.
fn counts() -> (HashMap<u32, u32>,) {
    ((0..20).map(|key| (key, 2)).collect(),)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_known_id_joins_its_run_and_refuses_any_other() {
    let (log, id) = (Log::shared(), unique("a/b \"é\""));
    let client = served::<Tally>((log.clone(),)).await;
    for _ in 0..2 {
        let one = client.start::<Tally>(&id, Options::new(), counts()).await.unwrap();
        let other = client.start::<Tally>(&id, Options::new(), counts()).await.unwrap();
        assert_eq!(no_hang(one.report()).await.into_result().unwrap(), 40);
        assert_eq!(no_hang(other.report()).await.into_result().unwrap(), 40);
    }
    assert_eq!(log.lines(), ["add"]);

    let inputs = client.start::<Tally>(&id, Options::new(), Default::default()).await.unwrap_err();
    let graph = client.start::<Edited>(&id, Options::new(), counts()).await.unwrap_err();
    let version = client.start::<Second>(&id, Options::new(), counts()).await.unwrap_err();
    for (error, named) in [(inputs, "`counts`"), (graph, "graph"), (version, "`tally@2`")] {
        assert_eq!((error.kind(), error.is_resumable()), (DurableErrorKind::Mismatch, false));
        assert_names(&error.to_string(), &[named]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn cancel_stops_a_run_by_its_id() {
    let (log, id) = (Log::shared(), unique("run"));
    let client = served::<FailFast>((log.clone(),)).await;
    assert_eq!(client.cancel(&id).await.unwrap_err().kind(), DurableErrorKind::NotFound);
    assert_eq!(client.drain(&id).await.unwrap_err().kind(), DurableErrorKind::NotFound);

    let run = client.start::<FailFast>(&id, Options::new(), (0,)).await.unwrap();
    no_hang(log.until("slow")).await;
    client.cancel(&id).await.unwrap();
    assert!(matches!(no_hang(run.report()).await.into_result(), Err(RunError::Cancelled)));
    assert_eq!(log.lines(), ["slow", "slow dropped", "tidy None None"]);
    client.cancel(&id).await.unwrap();
    client.drain(&id).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_suspension_ends_only_the_wait() {
    let (log, id) = (Log::shared(), unique("run"));
    let client = served::<Waits>((log.clone(),)).await;
    let (at_once, later) = (async {}, log.until("waiting"));
    for options in [Options::new().suspend_on(at_once), Options::new().suspend_on(later).timed()] {
        let report = no_hang(client.start::<Waits>(&id, options, ()).await.unwrap().report()).await;
        assert_eq!((report.status("wait"), report.elapsed()), (Some(Status::Pending), None));
        assert_eq!(report.into_result(), Err(RunError::Suspended));
    }
    log.note("go");
    let run = client.start::<Waits>(&id, Options::new(), ()).await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result(), Ok(()));
    assert_eq!(log.lines(), ["waiting", "go"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_real_stop_outranks_a_suspension() {
    let log = Log::shared();
    let client = served::<FailFast>((log.clone(),)).await;
    let at_once = Options::new().suspend_on(async {}).drain_on(async {});
    let in_turn = Options::new().cancel_on(log.until("slow")).suspend_on(log.until("slow dropped"));
    for options in [at_once, in_turn] {
        let run = client.start::<FailFast>(&unique("run"), options, (0,)).await.unwrap();
        assert_eq!(no_hang(run.report()).await.into_result(), Err(RunError::Cancelled));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn cancelling_only_a_nested_run_stops_the_outer_one() {
    let (log, id) = (Log::shared(), unique("run"));
    let client = served::<NestedStop>((log.clone(),)).await;
    let run = client.start::<NestedStop>(&id, Options::new(), (0,)).await.unwrap();
    no_hang(log.until("slow")).await;
    client.cancel(&nested_id(&id).await.unwrap()).await.unwrap();
    let message = trouble(no_hang(run.report()).await, DurableErrorKind::Backend);
    assert_names(&message, &["node `inner`", "from outside"]);
    assert_eq!(log.lines(), ["slow", "slow dropped", "tidy None None", "outer"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_terminated_run_gives_the_operators_reason() {
    let (client, id) = (client().await, unique("run"));
    let run = client.start::<Tally>(&id, Options::new(), counts()).await.unwrap();
    // It ends as the server's own reasons do.
    let reason = "bad data exceeds limit.";
    SERVER.cli(&["workflow", "terminate", "--workflow-id", &id, "--reason", reason]).unwrap();
    let report = no_hang(run.report()).await;
    assert_eq!(report.status("add"), Some(Status::Cancelled));
    let Err(RunError::Durable(error)) = report.into_result() else { panic!("it has no trouble") };
    assert_eq!((error.kind(), error.is_resumable()), (DurableErrorKind::Backend, false));
    assert_names(&error.to_string(), &["terminated", reason]);
}

#[tokio::test(flavor = "multi_thread")]
async fn temporals_cli_shows_attempts_by_node_and_a_nested_run_as_a_child() {
    let (client, id) = (served::<NestedRetries>((Log::shared(),)).await, unique("run"));
    let run = client.start::<NestedRetries>(&id, Options::new(), (1,)).await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), 2);

    let show = |id: &str| SERVER.cli(&["workflow", "show", "--detailed", "-w", id]).unwrap();
    assert_names(&show(&id), &["workflowType.name: Retries", "ChildWorkflowExecutionCompleted"]);
    let child = nested_id(&id).await.unwrap();
    assert!(child.starts_with(&format!("{id}#inner")), "{child}");
    let child = show(&child);
    assert_eq!(child.matches("activityType.name: flaky").count(), 2, "{child}");
    assert_names(&child, &["ActivityTaskFailed", "attempt 1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_may_be_called_what_a_nested_run_is_shown_as() {
    let client = client().await;
    let worker = Worker::new(&client).register::<NestedRetries>((Log::shared(),));
    serve(worker.register::<Second>(()));
    let outer = async |id: &str| {
        let run = client.start::<NestedRetries>(id, Options::new(), (0,)).await.unwrap();
        no_hang(run.report()).await.into_result().unwrap();
    };
    let namesake = async |id: &str| {
        let run = client.start::<Second>(&format!("{id}#inner"), Options::new(), counts()).await;
        assert_eq!(no_hang(run.unwrap().report()).await.into_result().unwrap(), 20);
    };
    let (one, other) = (unique("run"), unique("run"));
    outer(&one).await;
    namesake(&one).await;
    namesake(&other).await;
    outer(&other).await;
    namesake(&other).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_ends_the_run_and_spares_the_worker() {
    let client = served::<Panics>(()).await;
    let report = run::<Panics>(&client, (0,)).await;
    assert_eq!(report.status("risky"), Some(Status::Cancelled));
    assert_names(&trouble(report, DurableErrorKind::Crashed), &["`risky`", "panicked: zero"]);
    assert_eq!(run::<Panics>(&client, (1,)).await.into_result().unwrap(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_blocks_its_thread_is_neither_dead_nor_stalled() {
    let (log, id) = (Log::shared(), unique("run"));
    let client = served::<Slow>((log.clone(),)).await.patience(Duration::from_secs(6));
    let run = client.start::<Slow>(&id, Options::new(), ()).await.unwrap();
    no_hang(log.until("block")).await;
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), 7);
    assert_eq!(log.lines(), ["block"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_queue_that_nobody_serves_is_named() {
    let client = Client::connect(&SERVER.url(), "default", "deserted").await.unwrap();
    let message =
        diagnosis::<Tally>(&client, &unique("run"), counts, DurableErrorKind::Backend).await;
    assert_names(&message, &["no worker", "\"deserted\""]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_workflow_that_no_worker_registered_is_named() {
    let client = served::<Second>(()).await;
    let message =
        diagnosis::<Tally>(&client, &unique("run"), counts, DurableErrorKind::NotFound).await;
    assert_names(&message, &["registered", "`tally`"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_with_another_graph_leaves_the_run_intact() {
    let (client, id) = (client().await, unique("run"));
    let refused = async {
        let message = diagnosis::<Tally>(&client, &id, counts, DurableErrorKind::Mismatch).await;
        assert_names(&message, &["graph", "`version`"]);
    };
    Worker::new(&client).register::<Edited>(()).run(refused).await.unwrap();

    serve(Worker::new(&client).register::<Tally>((Log::shared(),)));
    let run = client.start::<Tally>(&id, Options::new(), counts()).await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), 40);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dropped_worker_hands_its_node_to_another_on_the_same_client() {
    let (client, id, logs) = (client().await, unique("run"), [Log::shared(), Log::shared()]);
    let worker = |log: &Arc<Log>| Worker::new(&client).register::<Waits>((log.clone(),));
    let run = client.start::<Waits>(&id, Options::new(), ()).await.unwrap();
    tokio::select! {
        ended = worker(&logs[0]).run(std::future::pending::<()>()) => panic!("{ended:?}"),
        () = no_hang(logs[0].until("waiting")) => serve(worker(&logs[1])),
    }
    logs[1].note("go");

    no_hang(run.report()).await.into_result().unwrap();
    let events = history(&id).await.unwrap().events;
    assert!(events.iter().all(|event| event.event_type() != EventType::ActivityTaskTimedOut));
    assert_eq!(logs[1].lines(), ["go", "waiting"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_its_workers_runtime_lets_down_moves_on_and_does_not_fail() {
    workflow! {
        /// Both nodes wake when the test has shut their runtime down.
        #[distributed]
        workflow Stranded(#[context] log: &Log) -> anyhow::Result<()> {
            node panics(log: &Log) {
                block(log, "panics");
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
            node fails(log: &Log) -> std::io::Result<()> {
                block(log, "fails");
                tokio::net::TcpListener::bind("127.0.0.1:0").await.map(drop)
            }
        }
    }
    fn block(log: &Log, node: &str) {
        log.note(node);
        while !log.lines().contains(&"go".to_owned()) {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    let (client, log) = (client().await, Log::shared());
    let worker = || Worker::new(&client).register::<Stranded>((log.clone(),));
    let run = client.start::<Stranded>(&unique("run"), Options::new(), ()).await.unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.spawn(worker().run(std::future::pending::<()>()));
    no_hang(async { tokio::join!(log.until("panics"), log.until("fails")) }).await;
    tokio::task::spawn_blocking(|| drop(runtime)).await.unwrap();
    log.note("go");

    serve(worker());
    no_hang(run.report()).await.into_result().unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_from_a_later_release_is_left_to_its_workers() {
    let (client, id) = (served::<Second>(()).await, unique("run"));
    client.start::<Second>(&id, Options::new(), counts()).await.unwrap();
    let Some(Attributes::WorkflowExecutionStartedEventAttributes(started)) =
        history(&id).await.unwrap().events.remove(0).attributes
    else {
        unreachable!()
    };
    let input = String::from_utf8(started.input.unwrap().payloads.remove(0).data).unwrap();
    let input = input.replace(r#""format":2"#, r#""format":3"#);
    let (id, queue) = (unique("run"), started.task_queue.unwrap().name);
    let start = ["workflow", "start", "-w", &id, "-t", &queue, "--type", "tally@2", "-i", &input];
    SERVER.cli(&start).unwrap();

    let error = client.start::<Second>(&id, Options::new(), counts()).await.unwrap_err();
    assert_eq!((error.kind(), error.is_resumable()), (DurableErrorKind::Format, true));
    assert_names(&error.to_string(), &["later release", "format 3"]);
    let first_answer = async {
        loop {
            match history(&id).await.unwrap().events.get(3) {
                Some(event) => break event.event_type(),
                None => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    };
    assert_eq!(no_hang(first_answer).await, EventType::WorkflowTaskFailed);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_runs_no_more_than_its_capacity() {
    let (client, log) = (client().await, Log::shared());
    let worker = Worker::new(&client).register::<InTurn>((log.clone(),));
    serve(worker.register::<AlsoInTurn>((log.clone(),)).capacity(1));
    let (one, other) = tokio::join!(run::<InTurn>(&client, (1,)), run::<AlsoInTurn>(&client, (1,)));
    one.into_result().and(other.into_result()).unwrap();
    let turns = log.lines().concat().replace(char::is_numeric, "");
    assert_eq!(turns, "in out ".repeat(6));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_largest_setting_means_no_limit() {
    let client = client().await.patience(Duration::MAX);
    let worker = Worker::new(&client).register::<Second>(());
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    // Spawned, which also holds both futures to `Send`.
    let worker = tokio::spawn(worker.capacity(usize::MAX).grace(Duration::MAX).run(stopped));
    let caller = tokio::spawn(async move {
        let (_stop, options) = (stop, Options::new().max_concurrency(usize::MAX));
        client.start::<Second>(&unique("run"), options, counts()).await.unwrap().report().await
    });
    no_hang(worker).await.unwrap().unwrap();
    assert_eq!(no_hang(caller).await.unwrap().into_result().unwrap(), 20);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_start_that_the_server_refuses_says_why() {
    let url = SERVER.url();
    for (namespace, queue, id, named) in [
        ("default", "queue", "", "WorkflowId"),
        ("default", "", "id", "queue"),
        ("no-such-namespace", "queue", "id", "no-such-namespace"),
    ] {
        let client = Client::connect(&url, namespace, queue).await.unwrap();
        let error =
            no_hang(client.start::<Second>(id, Options::new(), counts())).await.unwrap_err();
        assert_eq!(error.kind(), DurableErrorKind::Backend);
        assert_names(&error.to_string(), &[named]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn one_worker_serves_two_versions() {
    let client = client().await;
    serve(Worker::new(&client).register::<Tally>((Log::shared(),)).register::<Second>(()));
    assert_eq!(run::<Tally>(&client, counts()).await.into_result().unwrap(), 40);
    assert_eq!(run::<Second>(&client, counts()).await.into_result().unwrap(), 20);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_that_cannot_work_says_why() {
    let client = client().await;
    let elsewhere = Client::connect(&SERVER.url(), "no-such-namespace", "queue").await.unwrap();
    let nowhere = Client::connect(&SERVER.url(), "default", "").await.unwrap();
    let tally = || Worker::new(&client).register::<Tally>((Log::shared(),));
    for (worker, named) in [
        (Worker::new(&client), "`register`"),
        (tally().register::<Tally>((Log::shared(),)), "twice"),
        (tally().register::<Edited>(()), "two graphs"),
        (Worker::new(&nowhere).register::<Second>(()), "queue"),
        (Worker::new(&elsewhere).register::<Retries>((Log::shared(),)), "no-such-namespace"),
    ] {
        let error = no_hang(worker.run(std::future::pending::<()>())).await.unwrap_err();
        assert_names(&error.to_string(), &[named]);
    }
}
