//! Rolling deploys: queues whose workers have different versions.

use std::time::{Duration, Instant};

use temporalio_common::protos::temporal::api::enums::v1::EventType;
use workflow_runtime::{Options, workflow};
use workflow_temporal::Worker;

use crate::support::*;

workflow! {
    #[distributed(name = "squares")]
    workflow Previous(count: u64) -> Vec<u64> {
        node list(count: u64) -> Vec<u64> { (0..count).collect() }
        #[each(item)]
        node square(item: u64) -> u64 { item }
        edge count -> list -> square -> return;
    }

    #[distributed(name = "squares", version = 2)]
    workflow Current(count: u64) -> Vec<u64> {
        node list(count: u64) -> Vec<u64> { (0..count).collect() }
        #[each(item)]
        node square(item: u64) -> u64 { item * item }
        edge count -> list -> square -> return;
    }
}

fn squares(count: u64) -> Vec<u64> {
    (0..count).map(|item| item * item).collect()
}

async fn half_the_workers_have_only_the_previous_version(server: &Server, count: u64) {
    let (client, id) = (client_of(server).await, unique("run"));
    serve(Worker::new(&client).register::<Previous>(()));
    serve(Worker::new(&client).register::<Previous>(()).register::<Current>(()));
    // Both workers are polling by the end of this run.
    run::<Previous>(&client, (4,)).await.into_result().unwrap();

    let (began, mut settled) = (Instant::now(), 0);
    let options = Options::new().timed().on_event(|event| {
        settled += u64::from(event.item().is_some() && event.status().is_some());
    });
    let run = client.start::<Current>(&id, options, (count,)).await.unwrap();
    let report = no_hang(run.report()).await;
    println!("the run took {:?}, and its report {:?}", report.elapsed().unwrap(), began.elapsed());
    assert_eq!((report.into_result().unwrap(), settled), (squares(count), count));
    let history = history_on(server, &id).await.unwrap();
    println!("{count} items took {} events", history.events.len());
    assert_eq!(crate::support::count(&history, EventType::ActivityTaskFailed), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_work_goes_to_a_worker_with_only_the_previous_version() {
    half_the_workers_have_only_the_previous_version(&SERVER, 30).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "long"]
async fn long_five_thousand_items_finish_beside_the_previous_version() {
    half_the_workers_have_only_the_previous_version(&Server::in_memory(), 5000).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "long"]
async fn long_after_two_minutes_with_a_wrong_worker_a_run_goes_on_at_once() {
    let (client, id) = (client().await, unique("run"));
    serve(Worker::new(&client).register::<Previous>(()));
    let run = client.start::<Current>(&id, Options::new(), (0,)).await.unwrap();
    tokio::time::sleep(Duration::from_secs(120)).await;

    let began = Instant::now();
    serve(Worker::new(&client).register::<Current>(()));
    no_hang(run.report()).await.into_result().unwrap();
    let took = began.elapsed();
    println!("the run ended {took:?} after the right worker's start");
    assert!(took < Duration::from_secs(5));
}
