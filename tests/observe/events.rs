//! `Options::on_event`.

use std::io::Error;
use std::panic::AssertUnwindSafe;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use workflow_runtime::{Cause, EventKind, Options, Status, workflow};

use crate::workflows::{Batch, Check, moderate, ms, nap};

/// Writes each event after its time in milliseconds.
fn logging(log: &mut Vec<String>) -> Options<'_> {
    Options::new().on_event(|event| log.push(format!("{} {event}", event.time().as_millis())))
}

#[tokio::test(start_paused = true)]
async fn starts_retries_and_skips_are_told_as_they_happen() {
    let mut log = Vec::new();
    assert!(moderate(logging(&mut log), false, None).await.into_result().unwrap());
    let expected = [
        "0 text started",
        "0 reputation started",
        "35 reputation failed attempt 1, retrying in 50ms: busy",
        "40 text succeeded",
        "40 image skipped: the `when` of `image` was false",
        "40 audit skipped: the `when` of `image` was false",
        "120 reputation succeeded",
        "120 decide started",
        "130 decide succeeded",
    ];
    assert_eq!(log, expected);
}

#[tokio::test(start_paused = true)]
async fn each_node_settles_once_with_its_attempts_cause_and_error() {
    let (mut settled, mut delays) = (Vec::new(), Vec::new());
    let options = Options::new().on_event(|event| delays.extend(event.delay())).on_event(|event| {
        assert_eq!(event.status().is_some(), event.kind() == EventKind::Settled);
        let (node, error) = (event.node().to_owned(), event.error().map(String::from));
        settled.extend(event.status().map(|it| (node, it, event.attempt(), event.cause(), error)));
    });
    assert!(moderate(options, true, Some("down")).await.into_result().is_err());
    let upstream = |node: &str| {
        (node.to_owned(), Status::UpstreamFailed, 0, Some(Cause::Failed("text")), None)
    };
    let expected = [
        ("text".to_owned(), Status::Failed, 1, None, Some("down".to_owned())),
        upstream("image"),
        upstream("audit"),
        ("reputation".to_owned(), Status::Succeeded, 2, None, None),
        upstream("decide"),
    ];
    assert_eq!(settled, expected);
    assert_eq!(delays, [ms(50)]);
}

#[tokio::test(start_paused = true)]
async fn observers_are_called_in_the_order_they_were_added() {
    let calls = Mutex::new(String::new());
    let options = Options::new()
        .on_event(|_| calls.lock().unwrap().push('a'))
        .on_event(|_| calls.lock().unwrap().push('b'));
    Check::run_with(options, 1).await.into_result().unwrap();
    assert_eq!(*calls.lock().unwrap(), "abab");
}

#[tokio::test(start_paused = true)]
async fn a_stop_cancels_the_running_and_the_unstarted() {
    let mut log = Vec::new();
    assert!(
        moderate(logging(&mut log).cancel_on(nap(60)), true, None).await.into_result().is_err()
    );
    let cancelled = ["image", "reputation", "decide", "audit"];
    assert_eq!(log[5..], cancelled.map(|node| format!("60 {node} cancelled: the run stopped")));
}

#[tokio::test(start_paused = true)]
async fn items_and_their_nested_nodes_have_names_indices_and_paths() {
    let mut seen = Vec::new();
    let options = Options::new().on_event(|event| {
        if event.status() == Some(Status::Failed) {
            let (node, error) = (event.node().to_owned(), event.error().unwrap().to_owned());
            seen.push((node, event.path(), event.item(), event.item_count(), error, event.time()));
        }
    });
    assert_eq!(Batch::run_with(options, vec![1, 2, 3]).await.into_result().unwrap(), 2);
    let expected = [
        ("check/test".into(), "check[2]/test".into(), None, None, "three".into(), ms(40)),
        ("check".into(), "check[2]".into(), Some(2), Some(3), "three".into(), ms(40)),
    ];
    assert_eq!(seen, expected);
}

#[tokio::test(start_paused = true)]
async fn an_item_dropped_for_another_says_so() {
    workflow! {
        workflow Strict(numbers: Vec<u64>) -> Result<Vec<u64>, Error> {
            #[each(number)]
            node check(number: u64) -> Result<u64, Error> = Check::run;
            edge numbers -> check -> return;
        }
    }
    let mut log = Vec::new();
    assert!(Strict::run_with(logging(&mut log), vec![9, 3]).await.into_result().is_err());
    let expected = [
        "30 check[1] failed: three",
        "30 check[0] cancelled: `check` failed",
        "30 check failed: three",
    ];
    assert_eq!(log[3..], expected);
}

#[tokio::test(start_paused = true)]
async fn a_spawned_workflow_reports_live_on_the_clock_of_the_outermost_run() {
    workflow! {
        workflow Middle(number: u64) -> Result<u64, Error> {
            node inner(number: u64) -> Result<u64, Error> = workflow Check;
            edge number -> inner -> return;
        }
        workflow Outer() -> Result<u64, Error> {
            node first() -> u64 { nap(5).await; 2 }
            #[spawn]
            node middle(number: u64) -> Result<u64, Error> = workflow Middle;
            edge first -> middle -> return;
        }
    }
    let (began, mut log) = (tokio::time::Instant::now(), Vec::new());
    let options = logging(&mut log).on_event(|event| assert_eq!(event.time(), began.elapsed()));
    Outer::run_with(options).await.into_result().unwrap();
    let expected = [
        "5 middle started",
        "5 middle/inner started",
        "5 middle/inner/test started",
        "25 middle/inner/test succeeded",
        "25 middle/inner succeeded",
        "25 middle succeeded",
    ];
    assert_eq!(log[2..], expected);
}

#[tokio::test]
async fn a_panic_in_an_observer_waits_for_the_finally_nodes() {
    workflow! {
        workflow Tidy(#[context] is_tidy: &AtomicBool) {
            node work() {}
            #[finally]
            node tidy(is_tidy: &AtomicBool) { is_tidy.store(true, Ordering::Relaxed) }
        }
    }
    let (is_tidy, mut panics, mut events) = (AtomicBool::new(false), 0, 0);
    let options = Options::new().on_event(|_| {
        panics += 1;
        panic!("observer");
    });
    let run = Tidy::run_with(options.on_event(|_| events += 1), &is_tidy);
    let payload = AssertUnwindSafe(run).catch_unwind().await.unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"observer"));
    assert_eq!((is_tidy.into_inner(), panics, events), (true, 1, 4));
}

#[tokio::test(start_paused = true)]
async fn the_error_of_a_retry_an_item_and_a_node_has_its_sources() {
    async fn read(_: u8) -> anyhow::Result<()> {
        Err(anyhow::Error::new(Error::other("no disk")).context("reading"))
    }
    workflow! {
        workflow Load(files: [u8; 1]) -> anyhow::Result<()> {
            #[each(file, keep_going)]
            #[allow(deprecated, reason = "the test reads the failures, and no node does")]
            node some(file: u8) -> anyhow::Result<()> = read;
            #[each(file)]
            #[retry(1)]
            node all(file: u8) -> anyhow::Result<()> = read;
            edge files -> [some, all];
        }
    }
    let mut errors = Vec::new();
    let options = Options::new().on_event(|event| {
        errors.extend(event.error().map(|error| format!("{} {error}", event.path())));
    });
    Load::run_with(options, [0]).await.into_result().unwrap_err();
    let paths = ["some[0]", "all[0]", "all[0]", "all"];
    assert_eq!(errors, paths.map(|path| format!("{path} reading: no disk")));
}

#[tokio::test(start_paused = true)]
async fn a_caught_panic_loses_no_event_of_its_nested_run() {
    workflow! {
        workflow Inner() -> anyhow::Result<()> {
            node boom() { tokio::task::yield_now().await; panic!("oh") }
            #[finally]
            node tidy() -> anyhow::Result<()> { anyhow::bail!("the cluster is still there") }
        }
        workflow Outer() -> anyhow::Result<()> {
            #[catch_panic]
            node inner() -> anyhow::Result<()> = workflow Inner;
        }
    }
    let mut settled = Vec::new();
    let options = Options::new().timed();
    let options = options.on_event(|event| settled.extend(event.status().map(|_| event.path())));
    let page = Outer::run_with(options).await.html();
    assert_eq!(settled, ["inner/boom", "inner/tidy", "inner"]);
    assert!(page.contains("the cluster is still there"));
}

#[tokio::test(start_paused = true)]
async fn a_page_stays_small_under_a_hundred_thousand_retries() {
    workflow! {
        workflow Poll(#[context] retries: u32, items: std::ops::Range<u8>) -> Result<(), String> {
            #[each(n, keep_going)] #[retry(retries, backoff = 1ms, max_backoff = 1ms)]
            #[allow(deprecated, reason = "the test reads the failures, and no node does")]
            node poll(n: u8) -> Result<(), String> { Err(format!("{n} is not ready")) }
            edge items -> poll;
        }
    }
    let page = Poll::run_with(Options::new().timed(), 100_000, 0..1).await.html();
    assert!(page.len() < 100_000, "{} bytes", page.len());
    assert!(page.contains("99901 more attempts failed") && page.contains("attempt 100001 failed"));
}
