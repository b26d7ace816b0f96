//! Telling a dead worker from a slow network or a busy process.

use std::time::Duration;

use workflow_runtime::{Options, workflow};
use workflow_temporal::{Client, Worker};

use crate::support::*;

/// Longer than the default timeout.
const SILENCE: Duration = Duration::from_secs(7);

workflow! {
    #[distributed]
    workflow Steady(#[context] log: &Log) {
        node wait(log: &Log) { log.note("wait"); log.until("go").await }
    }

    #[distributed]
    workflow Hog(#[context] log: std::sync::Arc<Log>) {
        #[spawn]
        node hog(log: std::sync::Arc<Log>) {
            if log.note("hog") == 1 {
                std::thread::sleep(SILENCE);
            }
        }
    }
}

/// How often a healthy node starts if its worker is cut off for [`SILENCE`].
async fn starts_across_a_stall(configure: fn(Worker) -> Worker) -> usize {
    let (network, log) = (Network::to(&SERVER).await, Log::shared());
    let client = Client::connect(&network.url, "default", &unique("queue")).await.unwrap();
    let client = client.patience(LONGEST_WAIT);
    serve(configure(Worker::new(&client).register::<Steady>((log.clone(),))));
    let run = client.start::<Steady>(&unique("run"), Options::new(), ()).await.unwrap();
    no_hang(log.until("wait")).await;
    network.stall(SILENCE).await;
    log.note("go");
    no_hang(run.report()).await.into_result().unwrap();
    log.lines().iter().filter(|line| *line == "wait").count()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stall_restarts_a_node_only_if_it_outlasts_the_timeout() {
    let patient = |worker: Worker| worker.heartbeat(Duration::from_secs(1), LONGEST_WAIT);
    let (patient, default) =
        tokio::join!(starts_across_a_stall(patient), starts_across_a_stall(|worker| worker));
    assert_eq!(patient, 1);
    assert!(default > 1, "the stall went unnoticed");
}

#[tokio::test(flavor = "current_thread")]
async fn heartbeats_go_on_while_the_callers_runtime_is_blocked() {
    let (id, log) = (unique("run"), Log::shared());
    let client = Client::connect(&SERVER.url(), "default", &unique("queue")).await.unwrap();
    let client = client.patience(LONGEST_WAIT);
    serve(Worker::new(&client).register::<Hog>((log.clone(),)));
    let run = client.start::<Hog>(&id, Options::new(), ()).await.unwrap();
    no_hang(run.report()).await.into_result().unwrap();
    assert_eq!(log.lines(), ["hog"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_with_a_long_interval_sends_no_heartbeat_before_it() {
    let (client, id, log) = (client().await, unique("run"), Log::shared());
    let worker = Worker::new(&client).register::<Steady>((log.clone(),));
    serve(worker.heartbeat(LONGEST_WAIT, Duration::MAX));
    let run = client.start::<Steady>(&id, Options::new(), ()).await.unwrap();
    no_hang(log.until("wait")).await;
    tokio::time::sleep(Duration::from_millis(1500)).await;
    let shown = SERVER.cli(&["workflow", "describe", "-w", &id, "-o", "json"]).unwrap();
    assert!(shown.contains("lastStartedTime") && !shown.contains("lastHeartbeatTime"), "{shown}");
    log.note("go");
    no_hang(run.report()).await.into_result().unwrap();
}

#[tokio::test]
#[should_panic = "at least twice"]
async fn a_timeout_that_one_late_heartbeat_would_pass_is_refused() {
    let _ = Worker::new(&client().await).heartbeat(Duration::from_secs(3), Duration::from_secs(5));
}
