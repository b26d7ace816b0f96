//! The list of runs, and the figures of a workflow.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use workflow_runtime::{Options, workflow};

use super::client::{Console, escaped, serve};
use crate::support::Act::{Fail, Hang, Panic, Pass};
use crate::support::{Error, Script, place, script, suspend};

workflow! {
    #[durable]
    pub workflow Job(#[context] s: &Script) -> Result<u32, Error> {
        node work(s: &Script) -> Result<u32, Error> { s.step("work").await }
        edge work -> return;
    }

    #[durable]
    workflow Other() {}
}

/// The ids on all the pages of a search.
fn ids(console: &Console, query: &str) -> Vec<String> {
    let next = |page: &super::client::Reply| Some(console.page(&page.next_page()?));
    std::iter::successors(Some(console.page(query)), next).flat_map(|page| page.ids()).collect()
}

#[tokio::test(start_paused = true)]
async fn runs_are_counted_and_found_by_what_they_are_doing() {
    let place = place();
    let [passes, fails, hangs, panics] =
        [Pass(0), Fail(0), Hang, Panic(0)].map(|act| script([("work", act)]));
    let job = |id, s| Job::run_durable(&place.journal, id, Options::new(), s);
    let _ = (job("good", &passes).await, job("bad", &fails).await);
    let _ = Other::run_durable(&place.journal, "other", Options::new()).await;
    suspend(job("left", &hangs)).await;
    for _ in 0..5 {
        AssertUnwindSafe(job("stuck", &panics)).catch_unwind().await.unwrap_err();
    }
    let mut running = Box::pin(job("busy", &hangs));
    suspend(&mut running).await;

    let console = serve(&place.path, &[]);
    console.page("").assert_says(&[
        "6 all 1 ► running 1 ◷ waiting 1 ! held 1 ✕ failed 0 ■ cancelled 2 ✓ succeeded",
        "`work` failed: ",
        "no worker or call has taken it",
        "work panics",
    ]);
    console.page("?workflow=Other").assert_says(&["1 all 0 ► running 0 ◷ waiting 0 ! held"]);
    for (query, found) in [
        ("", "busy stuck left other bad good"),
        ("?state=running", "busy"),
        ("?state=waiting", "left"),
        ("?state=held&workflow=Job&within=1h", "stuck"),
        ("?state=held&within=0s", ""),
        ("?state=succeeded&workflow=Job", "good"),
        ("?within=0s", ""),
        ("?within=500000y&state=failed", "bad"),
        ("?find=b", "bad busy"),
        ("?find=b&state=running", "busy"),
        ("?find=b&workflow=Other", ""),
        ("?find=%25", ""),
    ] {
        assert_eq!(ids(&console, query).join(" "), found, "{query}");
    }
    console.page("run?id=busy").assert_rows(&["running work"]);
    console.page("run?id=left").assert_rows(&["pending work"]).assert_says(&["call 1 dropped"]);
    console.page("run?id=stuck").assert_says(&["Release…", "call 5 panicked"]);
}

#[tokio::test(start_paused = true)]
async fn pages_have_each_run_once() {
    let (place, hangs) = (place(), script([("work", Hang)]));
    let all = Vec::from_iter((0..150).map(|number| format!("run-{number:03}")));
    let mut running = Vec::new();
    for (number, id) in all.iter().enumerate() {
        let mut run = Box::pin(Job::run_durable(&place.journal, id, Options::new(), &hangs));
        suspend(&mut run).await;
        running.extend((number % 2 == 1).then_some(run));
    }
    let console = serve(&place.path, &[]);
    let newest_first =
        |skip, step| Vec::from_iter(all.iter().rev().skip(skip).step_by(step).cloned());
    assert_eq!(console.page("").ids().len(), 50);
    assert_eq!(ids(&console, ""), newest_first(0, 1));
    assert_eq!(ids(&console, "?state=running"), newest_first(0, 2));
    assert_eq!(ids(&console, "?state=waiting"), newest_first(1, 2));
    assert_eq!(ids(&console, "?find=run-"), all);
    assert_eq!(ids(&console, "?find=run-0"), all[..100]);
}

#[tokio::test]
async fn a_run_with_any_id_can_be_opened_and_removed_by_its_links() {
    let (place, long) = (place(), "é".repeat(100_000));
    let odd = [
        "",
        ".",
        "..",
        "a/../b",
        "#?&id=%41+",
        " ",
        "\0\r\n\x1b[2J\u{202e}",
        "<img src=x>\"'",
        "token=1",
        &long,
    ];
    let console = serve(&place.path, &[]);
    for id in odd {
        Job::run_durable(&place.journal, id, Options::new(), &script([]))
            .await
            .into_result()
            .unwrap();
        let list =
            console.page(&format!("?find={}", escaped(&String::from_iter(id.chars().take(3)))));
        let run = console.page(&list.all("<td class=\"id\"><a href=\"", "\"")[0]);
        let links = run.all("class=\"button\" href=\"", "\"");
        let preview = console.page(links.iter().find(|link| link.ends_with("do=remove")).unwrap());
        for page in [&list, &run, &preview] {
            assert!(
                !page.body.contains(['\0', '\x1b', '\u{202e}']) && !page.body.contains("<img"),
                "{id:?}"
            );
            assert!(page.body.len() < 60_000);
        }
        assert_eq!(console.confirm(&preview, "").status, 303);
        assert!(place.journal.runs().unwrap().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn figures_count_the_failures_that_were_rerun_and_rank_the_times() {
    let place = place();
    let job = async |id: &str, act| {
        let _ =
            Job::run_durable(&place.journal, id, Options::new(), &script([("work", act)])).await;
    };
    for seconds in 1..=18 {
        job(&seconds.to_string(), Pass(seconds)).await;
    }
    job("failed", Fail(19)).await;
    job("mended", Fail(1)).await;
    place.journal.rerun_failed("mended").unwrap();
    job("mended", Pass(50)).await;
    let page = serve(&place.path, &[]).page("workflow?name=Job");
    page.assert_says(&["Over 20 runs", "work 20 2 (10.0%) 1 (5.0%) 10s 19s mended"]);
}
