//! Matches, merges, races, waits, rounds and throttles give what they give in a local run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use workflow_runtime::{Attempt, Exhausted, Options, Report, Status, Throttle, workflow};

use crate::support::{Log, run, served};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Setback {
    Refused(u32),
    Exhausted(Exhausted),
}

impl From<Exhausted> for Setback {
    fn from(exhausted: Exhausted) -> Self {
        Self::Exhausted(exhausted)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Job {
    Search { words: String },
    Refine(Vec<u32>),
    Store(Vec<u32>, String),
}

struct App {
    log: Log,
    model: Throttle,
}

workflow! {
    #[distributed]
    workflow Work(#[context] app: &App, job: Job) -> Result<String, Setback> {
        node read(job: &Job) -> Job { job.clone() }

        node stuck(words: &str) -> String { std::future::pending::<()>().await; words.to_owned() }
        node broken() -> Result<String, Setback> { Err(Setback::Refused(0)) }
        #[after(200ms)]
        #[throttle(app.model, cost = words.len() as u32)]
        node late(words: String, broken: Result<String, Setback>) -> String { format!("{words} {broken:?}") }
        node found(text: String) -> String { text }

        #[each(n, limit = 1)]
        #[repeat(n, until = |n| *n >= 10, max = 3, every = 1ms)]
        node refine(app: &App, n: u32) -> Result<u32, Setback> = workflow Double;
        node refined(refine: Vec<u32>) -> String { format!("{refine:?}") }

        #[each(rows, batch = 2, finish_all)]
        #[repeat(max = 2)]
        node store(app: &App, rows: Vec<u32>, table: &str, #[attempt] at: Attempt) -> Result<u32, Setback> {
            app.log.note(format!("{} {table} {rows:?}", at.path()));
            if rows[0] == 0 { Err(Setback::Refused(rows[1])) } else { Ok(rows.iter().sum()) }
        }
        node stored(store: Vec<u32>) -> String { format!("{store:?}") }

        node other() -> String { "empty".to_owned() }
        #[withdraw_on(read)]
        #[after(1h)]
        node remind() {}

        edge job -> read;
        edge match &read {
            Job::Search { words } if !words.is_empty() => [stuck, broken, late],
            Job::Store(rows, table) => store,
            _ => [],
        }
        edge match job { Job::Refine(n) => refine, Job::Search { words } if words.is_empty() => other, _ => [] }
        edge broken -> late;
        edge first [stuck, late] -> found;
        edge refine -> refined;
        edge store -> stored;
        node any(text: Option<String>) -> String { text.unwrap_or_default() }
        edge found | refined | stored | other -> any -> return;
    }

    #[distributed]
    workflow Double(#[context] app: &App, n: u32) -> Result<u32, Setback> {
        #[retry(1, backoff = 0ms)]
        node double(app: &App, n: u32, #[attempt] at: Attempt) -> Result<u32, Setback> {
            app.log.note(format!("{} #{} {:?}", at.path(), at.number(), at.round()));
            if at.number() == 1 && n == 6 { Err(Setback::Refused(n)) } else { Ok(2 * n) }
        }
        edge n -> double -> return;
    }

    #[distributed]
    workflow Named() -> Option<String> {
        node name(#[attempt] at: Attempt) -> Option<String> { at.run().map(str::to_owned) }
        edge name -> return;
    }
}

impl App {
    fn new() -> Self {
        Self { log: Log::default(), model: Throttle::new().concurrency(1) }
    }

    /// All that a run shows of itself.
    fn seen(&self, report: Report<String, Setback>) -> (Vec<Option<Status>>, Vec<String>, String) {
        let statuses = Work::GRAPH.nodes().map(|node| report.status(node.name())).collect();
        let mut lines = self.log.lines();
        lines.sort();
        (statuses, lines, format!("{:?}", report.into_result().map_err(|it| format!("{it:?}"))))
    }
}

#[tokio::test]
async fn a_run_on_temporal_ends_as_a_local_run_does() {
    let (here, there) = (App::new(), Arc::new(App::new()));
    let client = served::<Work>((Arc::clone(&there),)).await;
    let search = |words: &str| Job::Search { words: words.to_owned() };
    for (job, expected) in [
        (search("kettle"), "kettle Err(Refused(0))"),
        (search(""), "empty"),
        (Job::Refine(vec![3, 20]), "[12, 40]"),
        (Job::Refine(vec![1]), "rounds: 3"),
        (Job::Store(vec![1, 2, 3], "t".to_owned()), "[3, 3]"),
        (Job::Store(vec![1, 2, 0, 4, 0, 6], "u".to_owned()), "Refused(4)"),
    ] {
        let local = here.seen(Work::run_with(Options::new(), &here, job.clone()).await);
        assert!(local.2.contains(expected), "{local:?}");
        assert_eq!(there.seen(run::<Work>(&client, (job,)).await), local);
    }
}

#[tokio::test]
async fn an_attempt_knows_the_id_of_its_run() {
    let (client, id) = (served::<Named>(()).await, crate::support::unique("named"));
    let run = client.start::<Named>(&id, Options::new(), ()).await.unwrap();
    assert_eq!(run.report().await.into_result().unwrap(), Some(id));
}
