//! Runs on a journal, dropped at random polls and resumed.

use std::collections::BTreeSet;
use std::iter::repeat_n;

use fastrand::Rng;
use model_tests::audit;
use model_tests::interpreter::{Interpreter, Race};
use model_tests::prelude::*;
use model_tests::trace::Seen;

use crate::calls::{Calls, for_each_run};
use crate::cases::{cases, with_steps, without_steps};

#[test]
fn a_resumed_run_ends_as_its_records_say() {
    for_each_run(&without_steps(), cases() / 40, async |mut calls, mut rng| {
        calls.follow(&mut rng).await
    });
}

#[test]
fn a_saga_keeps_its_books_through_crashes() {
    for_each_run(&with_steps(), cases() / 15, async |mut calls, mut rng| {
        let verdict = calls.follow(&mut rng).await;
        audit::check(calls.case.graph, &calls.script, &calls.traces, 0);
        verdict
    });
}

impl Calls<'_> {
    /// Takes a new run to its end, and compares each call with the interpreter.
    async fn follow(&mut self, rng: &mut Rng) -> Result<(), Race> {
        let mut interpreter = Ok(Interpreter::new(self.case.graph, &self.case.script));
        let mut recorded = BTreeSet::new();
        let cuts = Vec::from_iter((0..rng.usize(..=3)).map(|_| Some(self.random_cut(rng))));
        for cut in cuts.into_iter().chain(repeat_n(None, self.most_calls())) {
            self.call(cut).await;
            recorded = self.check_records(&recorded);
            interpreter = interpreter.and_then(|mut interpreter| {
                interpreter.check(self.last())?;
                assert_eq!(
                    &recorded,
                    interpreter.recorded(),
                    "the journal (left) has other values"
                );
                Ok(interpreter)
            });
            if self.report().is_some() {
                break;
            }
        }
        self.check_it_has_ended().await;
        interpreter.map(drop)
    }

    /// Checks that the values that were recorded `before` the last call are final, and gives those
    /// that are recorded after it.
    fn check_records(&self, before: &BTreeSet<Path>) -> BTreeSet<Path> {
        let paths = BTreeSet::from_iter(self.last().events.iter().map(|(_, event)| event.path()));
        let bodies = paths.union(before).filter(|path| self.script.takes.contains_key(path));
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
