//! Looking back: each call, rerun and attempt, as `show --json` tells them.

use std::path::Path;
use std::time::SystemTime;

use serde_json::Value;
use workflow_runtime::__private::backend::{RunCount, counts};
use workflow_runtime::worker::Worker;
use workflow_runtime::{Attempt, Journal, Options, RunState, workflow};

use crate::cli::{parsed, text, timeless};
use crate::support::Act::{Fail, Hang, Panic, Pass};
use crate::support::{
    Error, Script, after, child, child_directory, fixture, place, script, suspend,
};

workflow! {
    #[durable]
    workflow Flaky(#[context] s: &Script) -> Result<(), Error> {
        node first(s: &Script) -> Result<u32, Error> { s.step("first").await }
        #[retry(2, backoff = 10s, max_backoff = 10s)]
        node second(s: &Script, #[attempt] n: Attempt) -> Result<u32, Error> { s.step(format!("try{}", n.number())).await }
        edge first => second;
    }
}

/// The rows of a list in `show --json`: their `fields`, and their times in seconds since the first call.
fn told(path: &Path, list: &str, fields: &[&str]) -> Vec<String> {
    let run = parsed("show", path, &["id"]);
    let time = |value: &Value| humantime::parse_rfc3339(value.as_str()?).ok();
    let start = time(&run["calls"][0]["started_at"]).unwrap_or(SystemTime::UNIX_EPOCH);
    let row = |row: &Value| {
        let times = ["started_at", "ended_at"].map(|end| time(&row[end]));
        let times = times.map(|it| {
            it.map(|it| it.duration_since(start).unwrap().as_secs_f64().round().to_string())
        });
        let fields = fields.iter().map(|field| &row[field]).filter(|value| !value.is_null());
        let words = fields.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        Vec::from_iter(words.chain([times.map(Option::unwrap_or_default).join("-")])).join(" ")
    };
    run[list].as_array().unwrap().iter().map(row).collect()
}

pub fn nodes(path: &Path) -> Vec<String> {
    told(path, "nodes", &["node", "status", "attempts"])
}

pub fn attempts(path: &Path) -> Vec<String> {
    told(path, "earlier_attempts", &["node", "attempt", "status", "followed_by", "error"])
}

fn calls(path: &Path) -> Vec<String> {
    told(path, "calls", &["call", "ending"])
}

#[tokio::test(start_paused = true)]
async fn a_rerun_keeps_the_failure_and_every_attempt() {
    let place = place();
    let (journal, path) = (&place.journal, &*place.path);
    let s = script([("first", Pass(5)), ("try1", Fail(1)), ("try2", Fail(2)), ("try3", Fail(3))]);
    let _ = Flaky::run_durable(journal, "id", Options::new(), &s).await;
    assert_eq!(nodes(path), ["first succeeded 1 0-5", "second failed 3 5-31"]);
    after(69).await;
    journal.rerun_failed("id").unwrap();
    let _ = Flaky::run_durable(journal, "id", Options::new(), &script([("try1", Pass(4))])).await;

    assert_eq!(nodes(path), ["first succeeded 1 0-5", "second succeeded 1 100-104"]);
    let earlier = [
        r#"second 1 failed retry {"Step":"try1"} 5-6"#,
        r#"second 2 failed retry {"Step":"try2"} 16-18"#,
        r#"second 3 failed rerun {"Step":"try3"} 28-31"#,
    ];
    assert_eq!(attempts(path), earlier);
    let shown = timeless(&text("show", path, &["id"]));
    let end = "CALL STARTED TOOK END\n1 T 31s failed\nrerun T of the failures\n2 T 4s succeeded\n";
    assert!(shown.ends_with(end) && shown.contains("second 2 failed T 2s retry {"), "{shown}");

    journal.rerun_from("id", "first").unwrap();
    assert_eq!(attempts(path).len(), 5);
    assert_eq!(calls(path), ["1 failed 0-31", "2 succeeded 100-104"]);
    assert_eq!(parsed("show", path, &["id"])["reruns"][1]["from"], "first");

    journal.remove("id").unwrap();
    let _ = Flaky::run_durable(journal, "id", Options::new(), &script([])).await;
    assert_eq!((attempts(path).len(), calls(path).len()), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn an_attempt_after_a_restart_begins_when_it_does_and_not_when_it_was_due() {
    let (place, s) = (place(), script([("try1", Fail(1)), ("try2", Fail(1))]));
    let _ = Flaky::run_durable(&place.journal, "id", Options::new().suspend_on(after(2)), &s).await;
    assert_eq!(nodes(&place.path)[1], "second 1 0-");
    after(98).await;
    let _ = Flaky::run_durable(&place.journal, "id", Options::new(), &s).await;
    assert!(attempts(&place.path)[1].ends_with(" 100-101"));
    assert_eq!(calls(&place.path), ["1 suspended 0-2", "2 succeeded 100-111"]);
}

#[tokio::test(start_paused = true)]
async fn each_call_tells_how_it_ended() {
    use futures::FutureExt;

    let place = place();
    let call = async |s: Script| Flaky::run_durable(&place.journal, "id", Options::new(), &s).await;
    suspend(call(script([("first", Pass(3)), ("try1", Hang)]))).await;
    assert_eq!(calls(&place.path), ["1 dropped 0-3"]);
    std::panic::AssertUnwindSafe(call(script([("try1", Panic(2))])))
        .catch_unwind()
        .await
        .unwrap_err();
    let look = async {
        after(1).await;
        calls(&place.path)
    };
    let (_, meanwhile) = tokio::join!(call(script([("try1", Pass(2))])), look);
    assert_eq!(meanwhile, ["1 dropped 0-3", "2 panicked 1000-1002", "3 1002-"]);
    assert_eq!(parsed("show", &place.path, &["id"])["calls"][1]["message"], "try1 panics");

    // A run that has ended is only read.
    let _ = call(script([])).await;
    assert_eq!(calls(&place.path)[2..], ["3 succeeded 1002-1004"]);
}

#[tokio::test]
async fn a_call_that_died_and_the_step_that_it_interrupted_are_told() {
    workflow! {
        #[durable]
        workflow Pay(#[context] dies: bool) {
            #[commit]
            node charge(dies: bool) { if dies { std::process::exit(3) } }
        }
    }
    if let Some(directory) = child_directory() {
        let journal = Journal::open(directory.join("runs.db")).unwrap();
        let _ = Pay::run_durable(&journal, "id", Options::new(), true).await;
    }
    let place = place();
    let test = "archive::a_call_that_died_and_the_step_that_it_interrupted_are_told";
    assert_eq!(child(test, place.path.parent().unwrap()).status().unwrap().code(), Some(3));
    assert_eq!(parsed("show", &place.path, &["id"])["calls"][0]["ending"], "died");
    let _ = Pay::run_durable(&place.journal, "id", Options::new(), false).await;
    let run = parsed("show", &place.path, &["id"]);
    assert_eq!([&run["calls"][0]["ending"], &run["calls"][1]["ending"]], ["died", "succeeded"]);
    assert!(
        timeless(&text("show", &place.path, &["id"])).contains("charge 1 interrupted T resume")
    );
}

#[tokio::test(start_paused = true)]
async fn trouble_is_kept_with_its_call() {
    workflow! {
        #[durable]
        workflow Huge() { node text() -> String { "x".repeat(65 << 20) } }
    }
    let place = place();
    let _ = Huge::run_durable(&place.journal, "id", Options::new()).await;
    let call = &parsed("show", &place.path, &["id"])["calls"][0];
    assert_eq!(call["ending"], "met trouble");
    assert!(call["message"].as_str().unwrap().contains("the value of `text`"), "{call}");
}

#[tokio::test(start_paused = true)]
async fn a_workers_calls_end_when_the_run_only_waits() {
    workflow! {
        #[distributed]
        workflow Later() { #[after(1h)] node late() { after(7).await } }
    }
    let place = place();
    let run = place.journal.start::<Later>("id", Options::new(), ()).await.unwrap();
    Worker::new(&place.journal).register::<Later>(()).run_local(run.report()).await.unwrap();
    assert_eq!(calls(&place.path), ["1 left to wait 0-0", "2 succeeded 3600-3607"]);
    assert_eq!(nodes(&place.path), ["late succeeded 1 3600-3607"]);
}

#[tokio::test(start_paused = true)]
async fn a_node_that_is_cut_short_has_its_times() {
    let (place, s) = (place(), script([("first", Pass(2)), ("try1", Hang)]));
    let _ = Flaky::run_durable(&place.journal, "id", Options::new().cancel_on(after(9)), &s).await;
    assert_eq!(nodes(&place.path)[1], "second cancelled 1 2-9");
    place.journal.rerun_failed("id").unwrap();
    assert_eq!(attempts(&place.path), ["second 1 cancelled rerun 2-9"]);
}

#[tokio::test(start_paused = true)]
async fn the_nodes_of_a_nested_attempt_outlast_the_next() {
    workflow! {
        #[durable]
        workflow Inner(#[context] s: &Script) -> anyhow::Result<()> {
            node a() { after(1).await }
            node b(s: &Script) -> anyhow::Result<()> {
                s.note("b");
                anyhow::ensure!(s.calls() == "b b", anyhow::anyhow!("refused").context("no stock"));
                Ok(())
            }
            edge a => b;
        }
        #[durable]
        workflow Outer(#[context] s: &Script) -> anyhow::Result<()> {
            #[retry(1, backoff = 5s)]
            node inner(s: &Script) -> anyhow::Result<()> = workflow Inner;
        }
    }
    let place = place();
    let _ = Outer::run_durable(&place.journal, "id", Options::new(), &script([])).await;
    let earlier = [
        "inner/a 1 succeeded outer retry 0-1",
        "inner/b 1 failed outer retry no stock: refused 1-1",
        "inner 1 failed retry no stock: refused 0-1",
    ];
    assert_eq!(attempts(&place.path), earlier);
    assert_eq!(nodes(&place.path)[0], "inner succeeded 2 0-7");
}

#[tokio::test(start_paused = true)]
async fn of_many_rounds_it_keeps_the_first_the_retried_the_slowest_and_the_last() {
    workflow! {
        #[durable]
        workflow Count(n: u32) -> anyhow::Result<u32> {
            #[repeat(n, until = |n| *n == 1000)]
            #[retry(1, backoff = 0s)]
            node count(n: u32, #[attempt] attempt: Attempt) -> anyhow::Result<u32> {
                after(if n == 700 { 60 } else { 1 }).await;
                anyhow::ensure!(n != 500 || attempt.number() > 1, "once more");
                Ok(n + 1)
            }
            edge n -> count -> return;
        }
    }
    let place = place();
    let report = Count::run_durable(&place.journal, "id", Options::new(), 0).await;
    assert_eq!(report.into_result().unwrap(), 1000);
    let earlier = attempts(&place.path);
    assert_eq!(earlier[99], "count@99 1 succeeded next round 99-100");
    let late = [
        "count@500 1 failed retry once more 500-501",
        "count@500 2 succeeded next round 501-502",
        "count@700 1 succeeded next round 701-761",
        "count@999 1 succeeded end of loop 1059-1060",
    ];
    assert_eq!(earlier[110..], late);
}

#[tokio::test(start_paused = true)]
async fn of_many_items_a_rerun_keeps_the_first_the_failed_and_the_slowest() {
    workflow! {
        #[durable]
        workflow Many(#[context] s: &Script, all: Vec<u32>) -> Result<(), Error> {
            #[each(n, finish_all)]
            node work(s: &Script, n: u32) -> Result<u32, Error> { s.step(n).await }
            edge all -> work;
        }
    }
    let (place, s) = (place(), script([("400", Fail(0)), ("600", Pass(9))]));
    let _ = Many::run_durable(&place.journal, "id", Options::new(), &s, (0..1000).collect()).await;
    assert_eq!(attempts(&place.path), [""; 0]);
    place.journal.rerun_from("id", "work").unwrap();
    let earlier = attempts(&place.path);
    assert!(earlier.contains(&r#"work[400] 1 failed rerun {"Step":"400"} 0-0"#.to_owned()));
    assert!(earlier.contains(&"work[600] 1 succeeded rerun 0-9".to_owned()));
    // The first hundred, the ten slowest, the failed one and the node.
    assert_eq!(earlier.len(), 112);
}

#[tokio::test(start_paused = true)]
async fn the_counts_follow_every_change_and_an_upgrade() {
    let (_directory, path) = fixture("format-1.db");
    let journal = Journal::open(&path).unwrap();
    let check = || {
        let mut told = counts(&journal).unwrap();
        for run in journal.runs().unwrap() {
            let is_its =
                |it: &&mut RunCount| (&*it.workflow, it.state) == (run.workflow(), run.state());
            told.iter_mut().find(is_its).unwrap().runs -= 1;
        }
        assert!(!told.is_empty() && told.iter().all(|count| count.runs == 0), "{told:?}");
    };
    check();
    for (id, act) in [("a", Pass(0)), ("b", Fail(0)), ("c", Fail(0))] {
        let _ = Flaky::run_durable(&journal, id, Options::new(), &script([("first", act)])).await;
        check();
    }
    journal.rerun_failed("b").unwrap();
    check();
    journal.remove("c").unwrap();
    check();
    assert!(journal.prune(std::time::Duration::ZERO).unwrap() > 1);
    check();
    assert!(counts(&journal).unwrap().iter().all(|count| count.state == RunState::Unfinished));
}

#[tokio::test(start_paused = true)]
async fn an_observer_that_comes_late_hears_of_every_failed_attempt() {
    workflow! {
        #[distributed]
        workflow Third() -> anyhow::Result<()> {
            #[retry(2, backoff = 10s)]
            node fetch(#[attempt] attempt: Attempt) -> anyhow::Result<()> {
                after(1).await;
                anyhow::ensure!(attempt.number() == 3, "no answer {}", attempt.number());
                Ok(())
            }
        }
    }
    let (place, heard) = (place(), std::sync::Mutex::new(Vec::new()));
    Third::run_durable(&place.journal, "id", Options::new()).await.into_result().unwrap();
    let options = Options::new().on_event(|event| heard.lock().unwrap().push(event.to_string()));
    let run = place.journal.start::<Third>("id", options, ()).await.unwrap();
    run.report().await.into_result().unwrap();

    let plain = std::sync::Mutex::new(Vec::new());
    let _ =
        Third::run_with(Options::new().on_event(|it| plain.lock().unwrap().push(it.to_string())))
            .await;
    assert_eq!(*heard.lock().unwrap(), *plain.lock().unwrap());
    assert_eq!(heard.lock().unwrap().len(), 4);
}

#[test]
fn a_removal_that_upgrades_the_file_is_counted() {
    let (_directory, path) = fixture("format-1.db");
    let journal = Journal::open(&path).unwrap();
    let runs = journal.runs().unwrap();
    journal.remove(runs[0].id()).unwrap();
    let counted: u64 = counts(&journal).unwrap().iter().map(|count| count.runs).sum();
    assert_eq!(counted, runs.len() as u64 - 1);
}
