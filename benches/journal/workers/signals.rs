//! From `send` to the start of the next node, for a run that has left the worker's memory.

use std::future::pending;
use std::io::{Write, stdin};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use tokio::runtime::Runtime;
use workflow_benches::{Table, cell};
use workflow_runtime::worker::Worker;
use workflow_runtime::{Journal, Options, workflow};

use crate::bare::Bare;
use crate::{child, percentile, runtime};

const ROUNDS: u64 = 201;

workflow! {
    /// The value is the time at which it was sent, by a clock that all processes share.
    #[distributed]
    workflow Relay() -> Duration {
        signal sent: SystemTime;
        node next(sent: SystemTime) -> Duration { sent.elapsed().expect("a steady clock") }
        edge sent -> next -> return;
    }
}

pub fn measure(directory: &Path) {
    let (path, bare) = (directory.join("signals.db"), Bare::create(&directory.join("bare.db")));
    let (journal, runtime) = (&Journal::open(&path).expect("a new journal"), &runtime());
    runtime.spawn(Worker::new(journal).register::<Relay>(()).run(pending::<()>()));
    let mut other = child("sender", &path);
    let mut ids = other.stdin.take().expect("a pipe");

    // They take turns, as the speed of a disk drifts.
    let (mut commits, mut starts, mut own, mut foreign) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let (start, latency) =
            relay(journal, runtime, &format!("own {round}"), |id| send(journal, runtime, id));
        starts.push(start);
        own.push(latency);
        // The worker looks at set intervals, and the sends are to fall all over them.
        let pause = Duration::from_micros(round * 157);
        let ask = |id: &str| {
            sleep(pause);
            writeln!(ids, "{id}").expect("the sender");
        };
        foreign.push(relay(journal, runtime, &format!("foreign {round}"), ask).1);
        commits.push(bare.commit(1));
    }
    drop(ids);
    assert!(other.wait().expect("its end").success());

    let [commit, start] = [&mut commits, &mut starts].map(|times| percentile(times, 0.5));
    let mut table =
        Table::new("ms", ["median", "99th percentile", "median / bare commit", "median / `start`"]);
    let rows = [
        ("a bare commit", commits),
        ("the journal's commit for a `start`", starts),
        ("from `send` to the next node", own),
        ("the same from another process", foreign),
    ];
    for (label, mut times) in rows {
        let [median, high] = [0.5, 0.99].map(|share| percentile(&mut times, share));
        table.row(label, [median, high, median / commit, median / start].map(cell));
    }
    table.print();
}

/// Times the `start` of a run, and the way of the signal that `send` gives it.
fn relay(
    journal: &Journal,
    runtime: &Runtime,
    id: &str,
    send: impl FnOnce(&str),
) -> (Duration, Duration) {
    let began = Instant::now();
    let run = runtime.block_on(journal.start::<Relay>(id, Options::new(), ())).expect("a run");
    let start = began.elapsed();
    let is_evicted = || {
        let run = journal.run_info(id).expect("a read").expect("the run");
        !run.is_running() && !run.waiting_for().is_empty()
    };
    while !is_evicted() {
        sleep(Duration::from_millis(1));
    }
    send(id);
    let latency = runtime.block_on(run.report()).into_result().expect("its end");
    // The worker looks for more work once the run has ended.
    sleep(Duration::from_millis(1));
    (start, latency)
}

fn send(journal: &Journal, runtime: &Runtime, id: &str) {
    runtime.block_on(journal.send(id, Relay::SIGNALS.sent, SystemTime::now())).expect("a signal");
}

/// Sends the signal of each run whose id it reads.
pub fn sender(path: &Path) {
    let (journal, runtime) = (Journal::open(path).expect("the journal"), runtime());
    stdin().lines().for_each(|id| send(&journal, &runtime, &id.expect("a line")));
}
