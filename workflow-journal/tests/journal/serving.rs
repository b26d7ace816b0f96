//! Running a test beside a worker.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use tokio::sync::oneshot;
use workflow_runtime::worker::Worker;
use workflow_runtime::{DurableError, DurableErrorKind, Graph, Journal, Report, RunError, RunInfo};

use crate::support::{Error, Script};

pub const HOUR: u64 = 3600;

/// The contexts of a workflow that takes only a script.
pub fn contexts(s: &Script) -> (Arc<Script>,) {
    (Arc::new(s.clone()),)
}

/// Runs `test` beside a local worker, and then shuts that down.
pub async fn served<T>(worker: Worker, test: impl Future<Output = T>) -> T {
    let (stop, stopped) = oneshot::channel::<()>();
    let (result, value) = tokio::join!(worker.run_local(stopped), test.inspect(|_| drop(stop)));
    result.unwrap();
    value
}

pub fn info(journal: &Journal, id: &str) -> RunInfo {
    journal.run_info(id).unwrap().expect("the run exists")
}

/// Waits on the real clock, for what threads or other processes do.
pub async fn until(what: &str, is_so: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < Duration::from_secs(60), "still not so: {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

#[track_caller]
pub fn assert_error<T: Debug>(
    result: Result<T, DurableError>,
    kind: DurableErrorKind,
    words: &str,
) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

/// The trouble in a report.
#[track_caller]
pub fn trouble<T: Debug, E: Debug>(report: Report<T, E>) -> DurableError {
    match report.into_result() {
        Err(RunError::Durable(error)) => error,
        other => panic!("expected trouble, got {other:?}"),
    }
}

/// How a run went.
#[derive(Debug, PartialEq)]
pub struct Ending<T> {
    pub result: Result<T, RunError<Error>>,
    pub calls: String,
    /// On tokio's clock.
    pub seconds: u64,
    /// The report's statuses, causes and failures.
    pub table: String,
}

impl<T: Debug> Ending<T> {
    pub fn new(graph: &Graph, report: Report<T, Error>, s: &Script, elapsed: Duration) -> Self {
        let causes = Vec::from_iter(graph.nodes().map(|node| report.cause(node.name())));
        let table = format!("{report:?} {causes:?}");
        Self { result: report.into_result(), calls: s.calls(), seconds: elapsed.as_secs(), table }
    }
}

/// Runs a workflow as "r", beside a scenario that begins a second later: once under `run_durable`,
/// and once under a worker, which evicts it. Gives the [`Ending`], which has to be the same.
macro_rules! both_ways {
    ($W:ident, $acts:expr, async |$journal:ident| $scenario:expr) => {{
        use ::workflow_runtime::{Journal, Options, worker::Worker};
        use $crate::serving::{Ending, contexts, served};
        use $crate::support::script;

        let mut endings = Vec::new();
        for has_worker in [false, true] {
            let ($journal, s) = (&Journal::in_memory().unwrap(), script($acts));
            let began = ::tokio::time::Instant::now();
            let run = async {
                let report = if has_worker {
                    let run = $journal.start::<$W>("r", Options::new(), ()).await.unwrap();
                    served(Worker::new($journal).register::<$W>(contexts(&s)), run.report()).await
                } else {
                    $W::run_durable($journal, "r", Options::new(), &s).await
                };
                Ending::new(&$W::GRAPH, report, &s, began.elapsed())
            };
            let scenario = async {
                $crate::support::after(1).await;
                $scenario
            };
            let limit = ::std::time::Duration::from_secs(1 << 24);
            let both = ::tokio::time::timeout(limit, async { ::tokio::join!(run, scenario) });
            endings.push(both.await.expect("the run hangs").0);
        }
        assert_eq!(endings[0], endings[1], "`run_durable` and a worker disagree");
        endings.remove(0)
    }};
}
pub(crate) use both_ways;
