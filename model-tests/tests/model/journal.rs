//! Runs on a journal, dropped at random polls and resumed.

use std::collections::BTreeSet;
use std::thread;

use fastrand::Rng;
use model_tests::interpreter::{Interpreter, Race};
use model_tests::prelude::*;
use model_tests::trace::{Ending, Seen, Trace};
use workflow_runtime::Journal;

use crate::cases::{Case, assert_all_is_waited_for, assert_nothing_is_alive, cases, for_each_case};
use crate::driver::{drive, let_threads_end, options};

#[test]
fn a_resumed_run_ends_as_its_records_say() {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let journal = Journal::open(directory.path().join("runs.db")).expect("a new journal");
    for_each_case(cases() / 40, true, async |case| {
        let id = case.seed.to_string();
        Calls { case, journal: &journal, id, traces: Vec::new() }.check().await
    });
}

/// The calls of one run. They are printed when a check fails.
struct Calls<'a> {
    case: &'a Case<'a>,
    journal: &'a Journal,
    id: String,
    traces: Vec<Trace>,
}

impl Drop for Calls<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.traces.iter().for_each(|trace| eprintln!("call: {trace:?}"));
        }
    }
}

impl Calls<'_> {
    async fn check(&mut self) -> Result<(), Race> {
        let Case { graph, script, seed, .. } = self.case;
        let mut rng = Rng::with_seed(!seed);
        let mut drops = rng.usize(..=3);
        let mut interpreter = Ok(Interpreter::new(graph, script));
        let mut recorded = BTreeSet::new();
        let ending = loop {
            let polls = (drops > 0).then(|| rng.usize(1..=3 * script.takes.len().max(2)));
            drops = drops.saturating_sub(1);
            self.call(polls).await;
            let trace = self.traces.last().expect("a call was made");
            recorded = self.check_records(trace, &recorded);
            interpreter = interpreter.and_then(|mut interpreter| {
                interpreter.check(trace)?;
                assert_eq!(
                    &recorded,
                    interpreter.recorded(),
                    "the journal (left) has other values"
                );
                Ok(interpreter)
            });
            if let Some(ending @ Ending::Report { .. }) = &trace.ending {
                break ending.clone();
            }
            let takes = script.takes.values().map(Vec::len).sum::<usize>();
            assert!(self.traces.len() <= 3 + takes, "the run has no panics left, and does not end");
        };

        self.call(None).await;
        let again = self.traces.last().expect("a call was made");
        assert_eq!(again.events, [], "a run that has ended runs again");
        assert_eq!(
            again.ending.clone().map(Ending::sorted),
            Some(ending.sorted()),
            "the report changes"
        );
        interpreter.map(drop)
    }

    async fn call(&mut self, polls: Option<usize>) {
        let lab = Lab::new(&self.case.script, &self.traces);
        let run_durable = self.case.program.run_durable.expect("the graph is durable");
        let call = run_durable(self.journal, &self.id, options(&lab), &lab);
        let trace = drive(call, &lab, polls).await;
        if trace.ending.is_some() {
            assert_all_is_waited_for(self.case.graph, &trace);
        }
        self.traces.push(trace);
        let_threads_end().await;
        assert_nothing_is_alive();
    }

    /// Checks that the values that were recorded `before` a call are final, and gives those that
    /// are recorded after it.
    fn check_records(&self, trace: &Trace, before: &BTreeSet<Path>) -> BTreeSet<Path> {
        let paths = BTreeSet::from_iter(trace.events.iter().map(|(_, event)| event.path()));
        let bodies = paths.union(before).filter(|path| self.case.script.takes.contains_key(path));
        let after = BTreeSet::from_iter(bodies.copied().filter(|&path| self.has_value(path)));
        for &path in before.iter().filter(|&&path| !self.is_in_retried_run(path)) {
            assert!(!paths.contains(&path), "{path} is recorded, and runs again");
            let may_give_way = path.innermost_round().is_some();
            assert!(may_give_way || after.contains(&path), "the journal has lost {path}");
        }
        after
    }

    fn has_value(&self, path: Path) -> bool {
        let value = self.journal.value::<Value<Unique>>(&self.id, &path.to_string());
        let value = value.unwrap_or_else(|error| panic!("{path} cannot be read: {error}"));
        assert!(value.is_none() || value.seen() == Seen::Value(path), "{path} has another's value");
        value.is_some()
    }

    /// Another attempt of a nested workflow runs all of it again.
    fn is_in_retried_run(&self, path: Path) -> bool {
        path.nodes(self.case.graph).any(|node| node.nested.is_some() && node.retry.is_some())
    }
}
