//! Sagas that an operator suspends, stops and reruns. Only the audit judges these.

use std::sync::Arc;

use fastrand::Rng;
use futures::executor::block_on;
use model_tests::audit;
use model_tests::graph::TICK;
use model_tests::path::Path;
use tokio::time::{Duration, sleep};
use workflow_runtime::{DurableErrorKind, RunState};

use crate::calls::{Calls, for_each_run};
use crate::cases::{cases, with_steps};

/// How often a run is taken to its end.
const ENDINGS: usize = 3;

#[test]
fn a_saga_keeps_its_books_whatever_an_operator_does() {
    for_each_run(&with_steps(), cases() / 30, async |calls, rng| {
        let mut operator = Operator { calls, rng, earlier: 0 };
        for _ in 0..ENDINGS {
            operator.finish().await;
            operator.rerun();
        }
        Ok(())
    });
}

struct Operator<'a> {
    calls: Calls<'a>,
    rng: Rng,
    /// How many calls came before the last rerun.
    earlier: usize,
}

impl Operator<'_> {
    /// Interrupts the run a few times, and then takes it to its end.
    async fn finish(&mut self) {
        let interruptions = self.rng.usize(..=3);
        for call in 0..interruptions + self.calls.most_calls() {
            if call >= interruptions {
                self.calls.call(None).await;
            } else if self.rng.u8(..3) == 0 {
                let time = Duration::from_millis(self.rng.u64(1..8 * TICK));
                self.calls.call_until(None, sleep(time)).await;
            } else {
                let cut = self.calls.random_cut(&mut self.rng);
                self.calls.call(Some(cut)).await;
            }
            if self.calls.report().is_some() {
                break;
            }
            self.meddle();
        }
        self.calls.check_it_has_ended().await;
        audit::check(self.calls.case.graph, &self.calls.script, &self.calls.traces, self.earlier);
    }

    fn is_unfinished(&self) -> bool {
        self.calls.info().is_some_and(|info| info.state() == RunState::Unfinished)
    }

    fn meddle(&mut self) {
        let Calls { journal, id, case, .. } = &self.calls;
        match self.rng.u8(..10) {
            _ if !self.is_unfinished() => {}
            0 => case.note(("cancel", block_on(journal.cancel(id)).expect("the run is not held"))),
            1 => case.note(("drain", block_on(journal.drain(id)).expect("the run is not held"))),
            2 | 3 => self.rerun(),
            _ => {}
        }
    }

    fn rerun(&mut self) {
        let Calls { journal, id, case, .. } = &self.calls;
        let ordinary = case.graph.declared().filter(|&node| !case.graph.nodes[node].finally);
        let from = self.rng.choice(Vec::from_iter(ordinary)).filter(|_| self.rng.u8(..3) == 0);
        let may_be_refused = from.is_some() || self.is_unfinished();
        let result = match from {
            Some(node) => journal.rerun_from(id, &Path::ROOT.node(node).to_string()),
            None => journal.rerun_failed(id),
        };
        case.note(("rerun from", from, result.as_ref().map_err(ToString::to_string)));
        if let Err(error) = result {
            return assert!(may_be_refused && error.kind() == DurableErrorKind::Refused, "{error}");
        }
        if self.is_unfinished() {
            self.earlier = self.calls.traces.len();
            let last = self.calls.traces.last_mut().expect("a call was made");
            last.sends.append(&mut self.calls.sends);
        }
        if self.rng.bool() {
            let script = Arc::make_mut(&mut self.calls.script);
            (script.options, script.stop_between) = (None, None);
            self.calls.case.note("the calls have no more options");
        }
    }
}
