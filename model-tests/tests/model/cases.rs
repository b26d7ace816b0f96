//! Draws the cases of a test, and holds what every test asks of a call.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{env, thread};

use model_tests::graph::{Graph, graphs_with_flow, sagas, woven_graphs};
use model_tests::interpreter::Race;
use model_tests::path::Path;
use model_tests::script::Script;
use model_tests::trace::{Event, Trace};
use model_tests::values::{TALLY, with_tally};
use tokio::runtime::{Builder, Runtime};

use crate::programs::{PROGRAMS, Program, SAGAS, SEED, WOVEN};

/// After so many graphs have failed, a test gives up.
const MOST_FAILURES: usize = 8;

/// Prints itself when a check fails.
pub struct Case<'a> {
    pub program: &'a Program,
    pub graph: &'a Graph,
    pub script: Arc<Script>,
    pub seed: u64,
    /// What has happened so far.
    notes: RefCell<String>,
}

impl Case<'_> {
    pub fn note(&self, what: impl Debug) {
        *self.notes.borrow_mut() += &format!("{what:?}\n");
    }
}

impl Drop for Case<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            let Script { conditions, takes, width, options, changes_waker, limits, .. } =
                &*self.script;
            let Script { signals, pause, stop_between, .. } = &*self.script;
            eprintln!(
                "{}\noptions: {options:?}, changes_waker: {changes_waker}",
                self.program.source
            );
            eprintln!("width: {width}, {limits:?}, conditions: {conditions:?}");
            eprintln!("signals: {signals:?}, pause: {pause}, {stop_between:?}");
            for (path, takes) in takes {
                eprintln!("{path}: {takes:?}");
            }
            eprint!("{}", self.notes.borrow());
        }
    }
}

/// Programs, with the graphs that they were printed from.
pub type Family = Vec<(&'static Program, Graph)>;

pub fn without_steps() -> Family {
    let woven = WOVEN.iter().zip(woven_graphs(SEED, WOVEN.len()));
    PROGRAMS.iter().zip(graphs_with_flow(SEED, PROGRAMS.len())).chain(woven).collect()
}

pub fn with_steps() -> Family {
    SAGAS.iter().zip(sagas(SEED, SAGAS.len())).collect()
}

/// How many cases a small graph gets.
pub fn cases() -> usize {
    env::var("MODEL_CASES").map_or(600, |text| text.parse().expect("MODEL_CASES is a number"))
}

/// Checks so many `cases` of each small graph, and fewer of those that cost more.
pub fn for_each_case(
    family: &Family,
    cases: usize,
    is_durable: bool,
    check: impl AsyncFn(&Case) -> Result<(), Race>,
) {
    let (mut seeds, mut total, mut races, mut failed) = (fastrand::Rng::with_seed(SEED), 0, 0, 0);
    for (program, graph) in family {
        let can_run = if is_durable { graph.is_durable } else { !graph.has_signals() };
        if !can_run {
            continue;
        }
        let has_items = graph.has(|node| node.each.is_some());
        let count = cases.div_ceil(if has_items { 3 } else { graph.nodes.len().div_ceil(8) });
        let seeds = Vec::from_iter((0..count).map(|_| seeds.u64(..)));
        // A long run is worth more if it goes on to the other graphs after a failure.
        let checked = catch_unwind(AssertUnwindSafe(|| {
            let runtime = runtime();
            for seed in seeds {
                let script = Arc::new(Script::random(graph, is_durable, seed));
                let case = Case { program, graph, script, seed, notes: RefCell::default() };
                races += usize::from(runtime.block_on(check(&case)).is_err());
                total += 1;
            }
        }));
        failed += usize::from(checked.is_err());
        assert!(failed < MOST_FAILURES, "{failed} graphs have failed, and the rest are left out");
    }
    assert_eq!(failed, 0, "so many graphs have failed");
    println!("{races} of {total} cases met a race");
    assert!(total < 100 || races < total / 2, "the interpreter saw too few cases to their end");
}

/// A paused runtime whose threads share a new tally with this one.
fn runtime() -> Runtime {
    let tally = Arc::default();
    TALLY.set(Arc::clone(&tally));
    let mut builder = Builder::new_current_thread();
    builder.on_thread_start(move || TALLY.set(Arc::clone(&tally)));
    builder.enable_time().start_paused(true).build().expect("a runtime")
}

pub fn assert_nothing_is_alive() {
    assert_eq!(with_tally(|tally| tally.alive), 0, "values outlive the run");
}

/// Checks what holds of a call that ended, however its races went.
pub fn assert_all_is_waited_for(graph: &Graph, Trace { events, .. }: &Trace) {
    let mut running = BTreeSet::new();
    for (_, event) in events {
        let path = event.path();
        let is_finally = |path: Path| graph.nodes[path.node_at(0)].finally;
        match event {
            Event::Began(..) => {
                assert!(running.insert(path), "{path} runs twice at once: {events:?}");
                let is_early = is_finally(path) && !running.iter().copied().all(is_finally);
                assert!(!is_early, "{path} begins beside ordinary nodes: {events:?}");
            }
            Event::Ended(_) | Event::Dropped(_) => drop(running.remove(&path)),
            Event::Tested(..) => {}
        }
    }
    assert!(running.is_empty(), "{running:?} outlive the run: {events:?}");
    assert_nothing_is_alive();
}
