//! Durable runs with trivial bodies, on a current-thread runtime.

use futures::{StreamExt, stream};
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use tokio::runtime::{Builder, Runtime};
use workflow_benches::step;
use workflow_runtime::{Journal, Options, workflow};

const YIELDS: bool = false;

include!(concat!(env!("OUT_DIR"), "/durable_100.rs"));

workflow! {
    #[durable]
    workflow Map(#[context] calls: &Cell<u64>, items: Vec<u64>) -> Vec<u64> {
        #[each(item)]
        node map(calls: &Cell<u64>, item: u64) -> u64 {
            calls.set(calls.get() + 1);
            step::<YIELDS>(item).await
        }
        edge items -> map -> return;
    }

    #[durable]
    workflow Loop(#[context] calls: &Cell<u64>, last: u64, n: u64) -> Result<u64, ()> {
        #[repeat(n, until = |_| false)]
        node round(calls: &Cell<u64>, last: u64, n: u64) -> Result<u64, ()> {
            calls.set(calls.get() + 1);
            if n == last { Err(()) } else { Ok(n + 1) }
        }
        edge [last, n] -> round -> return;
    }
}

pub struct Runs {
    path: PathBuf,
    journal: Journal,
    chains: Cell<u32>,
}

impl Runs {
    /// A journal that holds so many ended runs, of ten items each.
    pub fn create(path: &Path, others: u64) -> Self {
        let journal = Journal::open(path).expect("a new journal");
        let run = async |other| _ = map(&journal, &format!("other {other}"), 10).await;
        runtime().block_on(stream::iter(0..others).for_each_concurrent(100, run));
        Self { path: path.to_owned(), journal, chains: Cell::new(0) }
    }

    pub fn chain(&self) -> Duration {
        let id = format!("chain {}", self.chains.replace(self.chains.get() + 1));
        let run = Chain100::run_durable(&self.journal, &id, Options::new(), 7);
        let (report, elapsed) = time(run);
        assert_eq!(report.into_result(), Ok(107));
        elapsed
    }

    /// A removal empties the log, so each commit of the next chain has to make that file longer.
    pub fn chain_after_removal(&self) -> Duration {
        self.journal.remove(&format!("chain {}", self.chains.get() - 1)).expect("the last chain");
        self.chain()
    }

    pub fn each(&self, items: u64) -> Duration {
        let (calls, elapsed) = time(map(&self.journal, "each", items));
        assert_eq!(calls, items);
        self.journal.remove("each").expect("the run");
        elapsed
    }

    /// Records a run. The result times opening the file, and resuming that run before its last item.
    pub fn resumable(&self, items: u64) -> impl Fn() -> Duration + use<> {
        let (journal, path, id) = (self.journal.clone(), self.path.clone(), items.to_string());
        runtime().block_on(map(&journal, &id, items + 1));
        move || {
            journal.rerun_from(&id, &format!("map[{items}]")).expect("the last item");
            let resume = async { map(&Journal::open(&path).expect("it"), &id, items + 1).await };
            let (calls, elapsed) = time(resume);
            assert_eq!(calls, 1);
            elapsed
        }
    }

    /// Records a loop that fails in `round`. The result times resuming it in that round.
    pub fn resumable_loop(&self, round: u64) -> impl Fn() -> Duration + use<> {
        let (journal, id) = (self.journal.clone(), format!("round {round}"));
        let call = move |journal: &Journal, id: &str| {
            let calls = Cell::new(0);
            let (report, elapsed) =
                time(Loop::run_durable(journal, id, Options::new(), &calls, round, 0));
            assert_eq!(report.failures().len(), 1);
            (calls.get(), elapsed)
        };
        call(&journal, &id);
        move || {
            journal.rerun_failed(&id).expect("the failed round");
            let (calls, elapsed) = call(&journal, &id);
            assert_eq!(calls, 1);
            elapsed
        }
    }
}

/// Says how many of the items ran.
async fn map(journal: &Journal, id: &str, items: u64) -> u64 {
    let calls = Cell::new(0);
    let report = Map::run_durable(journal, id, Options::new(), &calls, (0..items).collect()).await;
    assert!(report.into_result().expect("an output").into_iter().eq(1..=items), "wrong result");
    calls.get()
}

fn time<T>(run: impl Future<Output = T>) -> (T, Duration) {
    let runtime = runtime();
    let start = Instant::now();
    (runtime.block_on(run), start.elapsed())
}

fn runtime() -> Runtime {
    Builder::new_current_thread().build().expect("a runtime without drivers")
}
