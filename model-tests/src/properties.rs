//! What must hold of every case.

use std::{env, thread};

use tokio::time::sleep;

use crate::driver::{AGES, drive};
use crate::graph::{Graph, graphs};
use crate::interpreter::predict;
use crate::lab::Lab;
use crate::programs::{PROGRAMS, Program, SEED};
use crate::script::Script;
use crate::trace::Event;
use crate::values::{ALIVE, CLONES};

/// More than any script needs, so that a run that spins fails instead of hanging.
const MANY_POLLS: usize = 10_000;

const DEPARTS: &str = "the run (left) departs from the rules (right)";

#[test]
fn runs_follow_the_rules() {
    for_each_case(cases(), async |program, graph, script| {
        CLONES.take();
        let lab = Lab::new(script);
        let ending = drive(program, &lab, MANY_POLLS).await;
        let events = lab.events.take();
        let predicted = predict(graph, script, &events);
        let Some(ending) = ending else { panic!("the run hangs after {events:?}") };
        let agreed = events.iter().zip(&predicted.events).take_while(|(a, b)| a == b).count();
        let (before, after) = events.split_at(agreed);
        assert_eq!(after.first(), predicted.events.get(agreed), "{DEPARTS}, after {before:?}");
        assert_eq!((lab.now(), ending), (predicted.finished_at, predicted.ending), "{DEPARTS}");

        assert_eq!(ALIVE.get(), 0, "values outlive the run");
        for (source, clones) in CLONES.take() {
            let allowed = graph.clone_allowance(source);
            assert!(allowed.is_none_or(|most| clones <= most), "{clones} clones of {source:?}");
        }
    });
}

#[test]
fn a_run_dropped_after_any_poll_leaves_nothing_behind() {
    for_each_case(cases() / 10, async |program, _, script| {
        let whole = Lab::new(script);
        drive(program, &whole, MANY_POLLS).await.expect("the run ends");
        let whole = whole.events.take();

        for polls in 0.. {
            let lab = Lab::new(script);
            let ended = drive(program, &lab, polls).await.is_some();
            let events = lab.events.take();
            assert_eq!(ALIVE.get(), 0, "values outlive a run dropped after {polls} polls");

            let shared = events.iter().zip(&whole).take_while(|(a, b)| a == b).count();
            let only_drops = events[shared..].iter().all(|(_, e)| matches!(e, Event::Dropped(_)));
            assert!(only_drops, "a drop after {polls} polls ran something: {events:?}");

            let count = |kind: fn(&Event) -> bool| events.iter().filter(|(_, e)| kind(e)).count();
            assert_eq!(
                count(|event| matches!(event, Event::Began(..))),
                count(|event| matches!(event, Event::Ended(_) | Event::Dropped(_))),
                "a body outlives a run dropped after {polls} polls: {events:?}"
            );

            sleep(AGES).await;
            assert_eq!(lab.events.take(), [], "a run dropped after {polls} polls went on");
            if ended {
                break;
            }
        }
    });
}

/// How many cases a small graph gets.
fn cases() -> usize {
    env::var("MODEL_CASES").map_or(1000, |text| text.parse().expect("MODEL_CASES is a number"))
}

fn for_each_case(cases: usize, check: impl AsyncFn(&Program, &Graph, &Script)) {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_time().start_paused(true).build().expect("a runtime");
    let mut seeds = fastrand::Rng::with_seed(SEED);
    for (program, graph) in PROGRAMS.iter().zip(graphs(SEED, PROGRAMS.len())) {
        for _ in 0..cases.div_ceil(graph.nodes.len().div_ceil(8)) {
            let case = Case(program, Script::random(&graph, seeds.u64(..)));
            runtime.block_on(check(program, &graph, &case.1));
        }
    }
}

/// Prints itself when a check fails.
struct Case<'a>(&'a Program, Script);

impl Drop for Case<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            let Script { nodes, options, changes_waker } = &self.1;
            eprintln!("{}\noptions: {options:?}, changes_waker: {changes_waker}", self.0.source);
            for (id, part) in nodes.iter().enumerate() {
                eprintln!("n{id}: {part:?}");
            }
        }
    }
}
