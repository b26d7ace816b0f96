//! A worker in a process of its own, on a file in which runs wait for a signal or for three days.

use std::fs;
use std::future::pending;
use std::io::{BufRead, BufReader, stdin};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use workflow_benches::{Table, cell};
use workflow_runtime::worker::Worker;
use workflow_runtime::{Journal, Options, workflow};

use crate::{child, for_each, milliseconds, runtime};

const RUNS: u64 = 100_000;
const IDLE: Duration = Duration::from_secs(5);

workflow! {
    #[distributed]
    workflow Approval(order: u64) -> anyhow::Result<u64> {
        node ask(order: u64) -> u64 { order }
        #[timeout(3d)]
        signal answer: u64;
        edge order -> ask => answer -> return;
    }

    #[distributed]
    workflow Ping() {
        node pong() {}
    }
}

pub fn measure(directory: &Path) {
    let [none, many] = [0, RUNS].map(|runs| {
        let path = directory.join(format!("waiting-{runs}.db"));
        fill(&path, runs);
        watch(&path)
    });
    let columns = ["ms until its first run has ended", "MB resident", "% of a core when idle"];
    let mut table = Table::new("a new worker", columns);
    table.row("no waiting run", none.map(cell));
    table.row("100,000 waiting runs", many.map(cell));
    table.row("added", [0, 1, 2].map(|column| cell(many[column] - none[column])));
    table.print();
}

fn worker(journal: &Journal) -> Worker {
    Worker::new(journal).register::<Approval>(()).register::<Ping>(())
}

fn fill(path: &Path, runs: u64) {
    let journal = &Journal::open(path).expect("a new journal");
    runtime().block_on(async {
        let start = async |order: u64| {
            let id = order.to_string();
            journal.start::<Approval>(&id, Options::new(), (order,)).await.expect("a run");
        };
        for_each(0..runs, start).await;
        let is_evicted = |order: &u64| {
            let run = journal.run_info(&order.to_string()).expect("a read").expect("the run");
            !run.is_running() && run.waiting_for() == ["answer"]
        };
        let all_wait = async {
            for order in 0..runs {
                while !is_evicted(&order) {
                    tokio::time::sleep(Duration::from_millis(20)).await;
                }
            }
        };
        worker(journal).run(all_wait).await.expect("a worker");
    });
}

fn watch(path: &Path) -> [f64; 3] {
    let began = Instant::now();
    let mut worker = child("idle-worker", path);
    let mut output = BufReader::new(worker.stdout.take().expect("a pipe"));
    output.read_line(&mut String::new()).expect("a line when it is ready");
    let (ready, process) = (began.elapsed(), Path::new("/proc").join(worker.id().to_string()));

    let (before, began) = (busy_time(&process), Instant::now());
    sleep(IDLE);
    let share = (busy_time(&process) - before).div_duration_f64(began.elapsed());
    let status = fs::read_to_string(process.join("status")).expect("Linux's /proc");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let kilobytes: f64 = peak.expect("the peak of its memory").trim().parse().expect("a number");

    drop(worker.stdin.take());
    assert!(worker.wait().expect("its end").success());
    [milliseconds(ready), kilobytes * 1024.0 / 1e6, share * 100.0]
}

/// How long the threads of a process have been on a core.
fn busy_time(process: &Path) -> Duration {
    let threads = fs::read_dir(process.join("task")).expect("Linux's /proc").flatten();
    let times = threads.filter_map(|thread| {
        let statistics = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        statistics.split(' ').next()?.parse().ok().map(Duration::from_nanos)
    });
    times.sum()
}

/// Prints a line once it has executed a new run, and works until its input ends.
pub fn idle_worker(path: &Path) {
    let (journal, runtime) = (Journal::open(path).expect("the journal"), runtime());
    runtime.spawn(worker(&journal).run(pending::<()>()));
    runtime.block_on(async {
        let run = journal.start::<Ping>("ping", Options::new(), ()).await.expect("a run");
        run.report().await.into_result().expect("its end");
    });
    println!("ready");
    stdin().lines().count();
}
