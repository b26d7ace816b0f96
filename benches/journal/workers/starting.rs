//! Starting runs in an empty file, and in one that is full of ended runs.

use std::env;
use std::future::pending;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use workflow_benches::{Table, cell};
use workflow_runtime::worker::{Run, Worker};
use workflow_runtime::{Journal, Options, workflow};

use crate::{for_each, percentile, runtime};

const RUNS: u64 = 10_000;
const ROUNDS: u64 = 5;

workflow! {
    #[distributed]
    workflow Order(number: u64) -> u64 {
        node book(number: u64) -> u64 { number }
        edge number -> book -> return;
    }
}

pub fn measure(directory: &Path) {
    let ended = env::var("ENDED_RUNS").map_or(1_000_000, |it| it.parse().expect("a number"));
    let (crowded, runtime) =
        (Journal::open(directory.join("crowded.db")).expect("a new journal"), &runtime());
    finish(&crowded, runtime, 0..ended);

    // They take turns, as the speed of a disk drifts.
    let mut times = [(); 4].map(|()| Vec::new());
    for round in 0..ROUNDS {
        let empty =
            Journal::open(directory.join(format!("empty-{round}.db"))).expect("a new journal");
        let numbers = ended + round * RUNS..ended + (round + 1) * RUNS;
        for (column, journal) in [&empty, &crowded].into_iter().enumerate() {
            times[column].push(time(
                runtime,
                for_each(numbers.clone(), async |it| drop(start(journal, it).await)),
            ));
            times[2 + column].push(finish(journal, runtime, numbers.clone()));
        }
    }
    let medians = times.map(|mut times| percentile(&mut times, 0.5));
    let mut table = Table::new(
        "ms for 10,000 runs",
        ["empty".to_owned(), format!("{ended} ended runs"), "ratio".to_owned()],
    );
    for (label, pair) in
        ["starting them", "joining and executing them"].into_iter().zip(medians.chunks(2))
    {
        table.row(label, [pair[0], pair[1], pair[1] / pair[0]].map(cell));
    }
    table.print();
}

async fn start(journal: &Journal, number: u64) -> Run<'static, Order> {
    let id = format!("order-{number}");
    journal.start::<Order>(&id, Options::new(), (number,)).await.expect("a run")
}

/// Starts or joins these runs, and has a worker execute them.
fn finish(journal: &Journal, runtime: &Runtime, numbers: Range<u64>) -> Duration {
    let worker = runtime.spawn(Worker::new(journal).register::<Order>(()).run(pending::<()>()));
    let finish = async |number| {
        assert_eq!(start(journal, number).await.report().await.into_result(), Ok(number));
    };
    let elapsed = time(runtime, for_each(numbers, finish));
    worker.abort();
    let _ = runtime.block_on(worker);
    elapsed
}

fn time(runtime: &Runtime, work: impl Future<Output = ()>) -> Duration {
    let began = Instant::now();
    runtime.block_on(work);
    began.elapsed()
}
