//! The same graphs as `workflow!` and as hand-written workflows on Temporal's SDK, on one server.
//!
//! ```text
//! cargo bench -p workflow-temporal
//! ```

#![allow(missing_docs, reason = "the SDK's macros declare public items")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/temporal/support/server.rs"]
mod server;

use std::time::{Duration, Instant};

use temporalio_client::{
    ClientOptions, ConnectionOptions, UntypedWorkflow, Url, WorkflowStartOptions,
};
use temporalio_macros::{activities, workflow as sdk_workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::workflows::join_all;
use temporalio_sdk::{ActivityOptions, Runtime, WorkerOptions, WorkflowContext, WorkflowResult};
use workflow_runtime::{Options, workflow};
use workflow_temporal::{Client, Distributed, Worker};

const SAMPLES: usize = 21;

macro_rules! chain {
    ($($node:ident)*) => { workflow! {
        #[distributed]
        workflow Chain(n: u64) -> u64 {
            $(node $node(n: u64) -> u64 { n + 1 })*
            edge n $(-> $node)* -> return;
        }
    } };
}

macro_rules! fan {
    ($($node:ident)*) => { workflow! {
        #[distributed]
        workflow Fan(n: u64) -> u64 {
            $(node $node(n: u64) -> u64 { n + 1 })*
            node sum($($node: u64),*) -> u64 { [$($node),*].iter().sum() }
            edge n -> [$($node),*] -> sum -> return;
        }
    } };
}

chain! { c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14 c15 c16 c17 c18 c19 }
fan! {
    f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19 f20 f21 f22 f23
    f24 f25 f26 f27 f28 f29 f30 f31 f32 f33 f34 f35 f36 f37 f38 f39 f40 f41 f42 f43 f44 f45
    f46 f47 f48 f49 f50 f51 f52 f53 f54 f55 f56 f57 f58 f59 f60 f61 f62 f63 f64 f65 f66 f67
    f68 f69 f70 f71 f72 f73 f74 f75 f76 f77 f78 f79 f80 f81 f82 f83 f84 f85 f86 f87 f88 f89
    f90 f91 f92 f93 f94 f95 f96 f97 f98 f99
}

struct Arithmetic;

#[activities]
impl Arithmetic {
    #[activity]
    async fn increment(_: ActivityContext, n: u64) -> Result<u64, ActivityError> {
        Ok(n + 1)
    }

    #[activity]
    async fn sum(_: ActivityContext, all: Vec<u64>) -> Result<u64, ActivityError> {
        Ok(all.iter().sum())
    }
}

fn options() -> ActivityOptions {
    ActivityOptions::start_to_close_timeout(Duration::from_secs(60))
}

#[sdk_workflow]
#[derive(Default)]
struct ChainByHand;

#[workflow_methods]
impl ChainByHand {
    #[run]
    async fn run(context: &mut WorkflowContext<Self>, mut n: u64) -> WorkflowResult<u64> {
        for _ in 0..20 {
            n = context.execute_activity(Arithmetic::increment, n, options()).await?;
        }
        Ok(n)
    }
}

#[sdk_workflow]
#[derive(Default)]
struct FanByHand;

#[workflow_methods]
impl FanByHand {
    #[run]
    async fn run(context: &mut WorkflowContext<Self>, n: u64) -> WorkflowResult<u64> {
        let each = (0..100).map(|_| context.execute_activity(Arithmetic::increment, n, options()));
        let all: Vec<u64> = join_all(each).await.into_iter().collect::<Result<_, _>>()?;
        Ok(context.execute_activity(Arithmetic::sum, all, options()).await?)
    }
}

async fn declared<W>(client: &Client, id: String) -> u64
where
    W: Distributed<Inputs = (u64,), Value = u64, Error: std::fmt::Debug>,
{
    let run = client.start::<W>(&id, Options::new(), (1,)).await.unwrap();
    run.report().await.into_result().unwrap()
}

fn id(name: &str, side: usize, sample: usize) -> String {
    format!("{name} {side} {sample}")
}

/// The median length of one side's histories. The server's work grows with it.
async fn events(sdk: &temporalio_client::Client, name: &str, side: usize) -> usize {
    let mut lengths = Vec::new();
    for sample in 1..=SAMPLES {
        let run = sdk.get_workflow_handle::<UntypedWorkflow>(id(name, side, sample));
        lengths.push(run.describe(Default::default()).await.unwrap().history_length());
    }
    lengths.sort_unstable();
    lengths[SAMPLES / 2]
}

/// Times the two sides in turn, swapping which goes first, and prints their medians.
async fn compare(
    sdk: &temporalio_client::Client,
    name: &str,
    expected: u64,
    declared: impl AsyncFn(String) -> u64,
    by_hand: impl AsyncFn(String) -> u64,
) {
    let mut times = [Vec::new(), Vec::new()];
    for sample in 0..=SAMPLES {
        for side in [sample % 2, 1 - sample % 2] {
            let (id, began) = (id(name, side, sample), Instant::now());
            assert_eq!(if side == 0 { declared(id).await } else { by_hand(id).await }, expected);
            // The first sample warms both sides up.
            times[side].extend((sample > 0).then(|| began.elapsed()));
        }
    }
    let [ours, theirs] = times.map(|mut times| {
        times.sort();
        times[SAMPLES / 2]
    });
    let ratio = ours.div_duration_f64(theirs);
    let (our_events, their_events) = (events(sdk, name, 0).await, events(sdk, name, 1).await);
    let (ours, theirs) = (ours.as_millis(), theirs.as_millis());
    println!("| {name} | {ours} ms | {theirs} ms | {ratio:.2}× | {our_events} | {their_events} |");
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let server = server::Server::in_memory();
    let client = Client::connect(&server.url(), "default", "declared").await?;
    let worker = Worker::new(&client).register::<Chain>(()).register::<Fan>(());

    let connection = ConnectionOptions::new(Url::parse(&server.url())?).build();
    let namespace = ClientOptions::new("default").build();
    let sdk = temporalio_client::Client::connect(connection, namespace).await?;
    let runtime = Runtime::from_current_tokio(Default::default())?;
    let settings = WorkerOptions::new("by hand").register_activities(Arithmetic);
    let settings = settings.register_workflow::<ChainByHand>()?.register_workflow::<FanByHand>()?;
    let mut sdk_worker = temporalio_sdk::Worker::new(&runtime, sdk.clone(), settings.build())?;
    let stop_sdk_worker = sdk_worker.shutdown_handle();

    let start = |id| WorkflowStartOptions::new("by hand", id).build();
    let chain_by_hand = async |id: String| {
        let run = sdk.start_workflow(ChainByHand::run, 1, start(id)).await.unwrap();
        run.get_result(Default::default()).await.unwrap()
    };
    let fan_by_hand = async |id: String| {
        let run = sdk.start_workflow(FanByHand::run, 1, start(id)).await.unwrap();
        run.get_result(Default::default()).await.unwrap()
    };
    let measure = async {
        println!(
            "| median of {SAMPLES} | `workflow!` | by hand | ratio | events | events by hand |\n\
             | --- | --: | --: | --: | --: | --: |"
        );
        compare(&sdk, "chain of 20", 21, |id| declared::<Chain>(&client, id), chain_by_hand).await;
        compare(&sdk, "fan of 100", 200, |id| declared::<Fan>(&client, id), fan_by_hand).await;
        stop_sdk_worker();
    };
    let (ours, theirs) = tokio::join!(worker.run(measure), sdk_worker.run());
    ours?;
    Ok(theirs?)
}
