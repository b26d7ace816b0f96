//! Makes the calls of one durable run, and sends its signals during and between them.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;

use fastrand::Rng;
use futures::executor::block_on;
use futures::future::{Either, select};
use model_tests::graph::{Millis, TICK};
use model_tests::interpreter::Race;
use model_tests::lab::Lab;
use model_tests::path::Path;
use model_tests::script::Script;
use model_tests::trace::{Ending, Fault, Seen, Sent, Trace};
use tokio::time::{Duration, Instant, sleep_until, timeout};
use workflow_runtime::{DurableErrorKind, Journal, RunInfo};

use crate::cases::{
    Case, Family, assert_all_is_waited_for, assert_nothing_is_alive, for_each_case,
};
use crate::driver::{Cut, drive, options};

/// Checks so many `cases` of each durable graph, each as a run of its own.
pub fn for_each_run(
    family: &Family,
    cases: usize,
    check: impl AsyncFn(Calls, Rng) -> Result<(), Race>,
) {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let journal = Journal::open(directory.path().join("runs.db")).expect("a new journal");
    for_each_case(family, cases, true, async |case| {
        check(Calls::new(case, &journal), Rng::with_seed(!case.seed)).await
    });
}

pub struct Calls<'a> {
    pub case: &'a Case<'a>,
    /// That of the case, until a rerun takes its stops away.
    pub script: Arc<Script>,
    pub journal: &'a Journal,
    pub id: String,
    pub traces: Vec<Trace>,
    origin: Instant,
    /// What has been sent since the last call ended.
    pub sends: Vec<Sent>,
    /// The time of the last `send`.
    sent_until: Millis,
}

impl<'a> Calls<'a> {
    pub fn new(case: &'a Case<'a>, journal: &'a Journal) -> Self {
        let (script, id) = (Arc::clone(&case.script), case.seed.to_string());
        let (traces, sends, sent_until) = Default::default();
        Self { case, script, journal, id, traces, origin: Instant::now(), sends, sent_until }
    }

    /// Makes a call, and lets the script's pause pass.
    pub async fn call(&mut self, cut: Option<Cut>) {
        self.call_until(cut, std::future::pending()).await;
    }

    pub async fn call_until(
        &mut self,
        cut: Option<Cut>,
        suspension: impl Future<Output = ()> + Send,
    ) {
        let (lab, id) = (Lab::new(&self.script, &self.traces), self.id.clone());
        let run_durable = self.case.program.run_durable.expect("the graph is durable");
        let call = run_durable(self.journal, &id, options(&lab).suspend_on(suspension), &lab);
        let trace = match select(pin!(self.keep_sending()), pin!(drive(call, &lab, cut))).await {
            Either::Left((never, _)) => match never {},
            Either::Right((trace, _)) => trace,
        };
        let trace = Trace { sends: std::mem::take(&mut self.sends), ..trace };
        self.case.note(&trace);
        if trace.ending.is_some() {
            assert_all_is_waited_for(self.case.graph, &trace);
        }
        self.traces.push(trace);
        // A paused clock moves only when the tasks and threads of a dropped call have ended.
        let _ = timeout(Duration::from_millis(self.script.pause), self.keep_sending()).await;
        assert_nothing_is_alive();
    }

    pub fn info(&self) -> Option<RunInfo> {
        self.journal.run_info(&self.id).expect("the run is readable")
    }

    /// That of the last call, if the run has ended.
    pub fn report(&self) -> Option<Ending> {
        let suspended = Seen::Error(Fault::Suspended);
        let is_final =
            |it: &Ending| matches!(it, Ending::Report { result, .. } if *result != suspended);
        self.last().ending.clone().filter(is_final)
    }

    pub async fn check_it_has_ended(&mut self) {
        let report = self.report().expect("the run has no panics left, and does not end");
        self.call(None).await;
        assert_eq!(self.last().events, [], "a run that has ended runs again");
        assert_eq!(self.report().map(Ending::sorted), Some(report.sorted()), "the report changes");
    }

    pub fn random_cut(&self, rng: &mut Rng) -> Cut {
        // A run that waits for a signal takes few polls.
        match rng.u8(..3) < 1 + u8::from(self.case.graph.has_signals()) {
            true => Cut::AfterTime(rng.u64(1..8 * TICK)),
            false => Cut::AfterPolls(rng.usize(1..=3 * self.script.takes.len().max(2))),
        }
    }

    /// How many calls that are not cut it may take to end the run. Each but the last meets a panic.
    pub fn most_calls(&self) -> usize {
        1 + self.script.takes.values().map(Vec::len).sum::<usize>()
    }

    pub fn last(&self) -> &Trace {
        self.traces.last().expect("a call was made")
    }

    async fn keep_sending(&mut self) -> Infallible {
        while let Some((at, signal)) = self.script.next_send(self.sent_until) {
            sleep_until(self.origin + Duration::from_millis(at)).await;
            self.sent_until = at;
            self.send(signal);
        }
        std::future::pending().await
    }

    /// It blocks, so that the run and the clock stand still meanwhile.
    fn send(&mut self, signal: Path) {
        let send = self.case.program.send.expect("the graph has signals");
        let info = self.info();
        let result = block_on(send(self.journal, &self.id, signal, self.script.width));
        if let Err(error) = &result {
            let is_known = info.is_some();
            let kind =
                if is_known { DurableErrorKind::Refused } else { DurableErrorKind::NotFound };
            assert_eq!(error.kind(), kind, "{error}");
        }
        let at = self.origin.elapsed().as_millis() as Millis;
        let was_awaited = info.is_some_and(|info| info.waiting_for().contains(&signal.to_string()));
        self.sends.push(Sent { at, signal, was_awaited, is_accepted: result.is_ok() });
    }
}
