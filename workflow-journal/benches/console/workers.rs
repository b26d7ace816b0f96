//! A worker at full speed, with and without a console that has two pages open.

use std::future::pending;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use workflow_runtime::worker::Worker;
use workflow_runtime::{Journal, Options};

use crate::client::Console;
use crate::files::{Batch, Order, folder, runtime};

const ROUNDS: usize = 5;
const RUNS: u32 = 20_000;
const ITEMS: u32 = 200_000;

/// Those of `templates/console.js`.
const PAUSE: Duration = Duration::from_secs(1);
const LEISURE: u32 = 30;

pub fn measure() {
    // They take turns, as the speed of a disk drifts.
    let rounds = [(); ROUNDS].map(|()| [false, true].map(round));
    let [alone, watched] = [0, 1].map(|side| {
        let mut times = rounds.map(|round| round[side].0);
        times.sort_unstable();
        times[ROUNDS / 2].as_secs_f64()
    });
    println!(
        "\n{RUNS} runs, beside one of {ITEMS} items: {alone:.2} s alone, {watched:.2} s with a console"
    );
    println!("ratio {:.3}", watched / alone);
    if let Some(used) = rounds.iter().map(|round| round[1].1).sum::<Option<Duration>>() {
        let share = used.div_duration_f64(rounds.iter().map(|round| round[1].0).sum());
        println!("the console used {:.1}% of one core", 100.0 * share);
    }
}

/// How long the work takes, and how much processor time the console uses meanwhile.
fn round(is_watched: bool) -> (Duration, Option<Duration>) {
    let scratch = tempfile::tempdir_in(folder()).expect("a folder");
    let (path, runtime) = (scratch.path().join("runs.db"), runtime());
    let journal = &Journal::open(&path).expect("a journal");
    let batch = journal.start::<Batch>("batch", Options::new(), (ITEMS, 0));
    let batch = runtime.block_on(batch).expect("a run");
    let console = is_watched.then(|| Console::start(&path));
    let before = console.as_ref().and_then(Console::processor_time);

    let order = async |number| {
        let run =
            journal.start::<Order>(&format!("order-{number}"), Options::new(), (number,)).await;
        let result = run.expect("a run").report().await.into_result();
        assert_eq!(result.is_err(), number % 100 == 7);
    };
    let elapsed = thread::scope(|scope| {
        let mut tabs = Vec::new();
        for (console, link) in console.iter().flat_map(|it| [(it, ""), (it, "run?id=batch")]) {
            let (tab, closed) = mpsc::channel();
            scope.spawn(move || follow(console, link, &closed));
            tabs.push(tab);
        }
        let began = Instant::now();
        let worker = Worker::new(journal).register::<Order>(()).register::<Batch>(());
        let worker = runtime.spawn(worker.run(pending::<()>()));
        runtime.block_on(stream::iter(0..RUNS).for_each_concurrent(1_000, order));
        assert!(runtime.block_on(batch.report()).into_result().is_ok());
        worker.abort();
        began.elapsed()
    });
    let after = console.as_ref().and_then(Console::processor_time);
    (elapsed, after.zip(before).map(|(after, before)| after.saturating_sub(before)))
}

/// Asks as the script of an open page does.
fn follow(console: &Console, link: &str, closed: &Receiver<()>) {
    let mut page = console.get(link, "");
    while closed.recv_timeout(PAUSE.max(page.took * LEISURE)) == Err(RecvTimeoutError::Timeout) {
        page = console.get(link, &page.tag);
    }
}
