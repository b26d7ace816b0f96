//! The driver nests a node's attributes itself. Their order must be the one that the macro gives a
//! local run: `when`, `each`, `keep_going`, `retry`, `catch_panic`, `timeout`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use workflow_runtime::{Options, Panicked, TimedOut, workflow};

use crate::support::{Log, run, served};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Setback {
    Refused,
    TimedOut,
    Panicked(String),
}

impl From<TimedOut> for Setback {
    fn from(timed_out: TimedOut) -> Self {
        // The only code of the user's that runs outside `timeout` and inside `catch_panic`.
        assert!(!timed_out.to_string().contains("touchy"), "in the conversion");
        Self::TimedOut
    }
}

impl From<Panicked> for Setback {
    fn from(panicked: Panicked) -> Self {
        Self::Panicked(panicked.message().to_owned())
    }
}

type Kept = Vec<Result<usize, Setback>>;

async fn behave(log: &Log, item: String) -> Result<usize, Setback> {
    match (&*item, log.note(&*item)) {
        ("fails", _) | ("recovers" | "panics", 1) => Err(Setback::Refused),
        ("panics", _) => panic!("in the body"),
        ("hangs", _) => std::future::pending().await,
        (_, attempt) => Ok(attempt),
    }
}

workflow! {
    #[distributed]
    workflow Bodies(#[context] log: &Log, items: Vec<String>) -> Result<Kept, Setback> {
        #[when(log.note("when") > 0)]
        #[each(item, keep_going, limit = 1)]
        #[retry(2, backoff = 0ms)]
        #[catch_panic]
        #[timeout(300ms)]
        node all(log: &Log, item: String) -> Result<usize, Setback> = behave;

        #[catch_panic]
        #[timeout(1ms)]
        node touchy() { std::future::pending().await }

        node gather(all: Option<Kept>, touchy: Result<(), Setback>) -> Kept {
            all.into_iter().flatten().chain([touchy.map(|()| 0)]).collect()
        }

        edge items -> all.item;
        edge [all, touchy] -> gather -> return;
    }

    /// The `timeout` has a node of its own, since a busy server could make any item miss it.
    #[distributed]
    workflow Nests(#[context] log: &Log, items: Vec<String>) -> Result<Kept, Setback> {
        #[when(log.note("when") > 0)]
        #[each(item, keep_going, limit = 1)]
        #[retry(2, backoff = 0ms)]
        #[catch_panic]
        node all(log: &Log, item: String) -> Result<usize, Setback> = workflow Behaves;

        #[retry(1, backoff = 0ms)]
        #[catch_panic]
        #[timeout(500ms)]
        node slow(log: &Log) -> Result<usize, Setback> = workflow Hangs;

        #[catch_panic]
        #[timeout(1ms)]
        node touchy() -> Result<usize, Setback> = workflow Sleeps;

        node gather(
            all: Option<Kept>,
            slow: Option<Result<usize, Setback>>,
            touchy: Result<usize, Setback>,
        ) -> Kept {
            all.into_iter().flatten().chain(slow).chain([touchy]).collect()
        }

        edge items -> all.item;
        edge all => slow;
        edge [all, slow, touchy] -> gather -> return;
    }

    #[distributed]
    workflow Behaves(#[context] log: &Log, item: String) -> Result<usize, Setback> {
        node body(log: &Log, item: String) -> Result<usize, Setback> = behave;
        edge item -> body -> return;
    }

    #[distributed]
    workflow Sleeps() -> Result<usize, Setback> {
        node body() -> usize { std::future::pending().await }
        edge body -> return;
    }

    #[distributed]
    workflow Hangs(#[context] log: &Log) -> Result<usize, Setback> {
        node body() -> usize { std::future::pending().await }
        #[finally]
        node tidy(log: &Log) { log.note("tidy"); }
        edge body -> return;
    }
}

/// What the items and the log are, locally and on Temporal.
macro_rules! both {
    ($Workflow:ident, $items:expr) => {{
        let items = || Vec::from($items.map(str::to_owned));
        let (here, there) = (Log::default(), Log::shared());
        let local = $Workflow::run_with(Options::new(), &here, items()).await;
        let client = served::<$Workflow>((Arc::clone(&there),)).await;
        let remote = run::<$Workflow>(&client, (items(),)).await;
        [(local, here.lines()), (remote, there.lines())]
            .map(|(report, lines)| (report.into_result().unwrap(), lines.join(" ")))
    }};
}

fn panicked(text: &str) -> Result<usize, Setback> {
    Err(Setback::Panicked(text.to_owned()))
}

#[tokio::test(flavor = "multi_thread")]
async fn attributes_nest_around_a_body_as_they_do_locally() {
    let [local, remote] = both!(Bodies, ["works", "recovers", "fails", "panics", "hangs"]);
    assert_eq!(remote, local);
    let (kept, log) = remote;
    // `when` is outside `each`: one test for all items.
    assert_eq!(log.matches("when").count(), 1);
    // `each` is outside `keep_going` and `retry`: an item that worked is kept, and not run again.
    assert_eq!((&kept[0], log.matches("works").count()), (&Ok(1), 1));
    // `keep_going` is outside `retry`: only the last failure is kept.
    assert_eq!(kept[1..3], [Ok(2), Err(Setback::Refused)]);
    // `retry` is outside `catch_panic`, whose advice it takes: no third attempt.
    assert_eq!((&kept[3], log.matches("panics").count()), (&panicked("in the body"), 2));
    // `retry` is outside `timeout`: each attempt has the whole limit.
    assert_eq!((&kept[4], log.matches("hangs").count()), (&Err(Setback::TimedOut), 3));
    // `catch_panic` is outside `timeout`.
    assert_eq!(kept[5], panicked("in the conversion"));
}

#[tokio::test(flavor = "multi_thread")]
async fn attributes_nest_around_a_nested_run_as_they_do_locally() {
    let [local, remote] = both!(Nests, ["works", "recovers", "fails", "panics"]);
    assert_eq!(remote.0, local.0);
    let failures = [
        Err(Setback::Refused),
        panicked("in the body"),
        Err(Setback::TimedOut),
        panicked("in the conversion"),
    ];
    assert_eq!((&remote.0[..2], &remote.0[2..]), (&[Ok(1), Ok(2)][..], &failures[..]));
    let attempts = "when works recovers recovers fails fails fails panics panics tidy tidy";
    assert_eq!([remote.1, local.1], [attempts; 2]);
}
