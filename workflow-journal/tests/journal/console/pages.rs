//! What the pages of one run show.

use workflow_runtime::{Attempt, Emitter, Options, workflow};

use super::client::{Reply, escaped, serve};
use crate::cli::{error_kind, text};
use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, place, script, suspend};

workflow! {
    #[durable]
    workflow Check(#[context] s: &Script, name: String) -> Result<u32, Error> {
        node lint(s: &Script, name: &str) -> Result<u32, Error> { s.step(format!("lint {name}")).await }
        node test(s: &Script, name: &str) -> Result<u32, Error> { s.step(format!("test {name}")).await }
        edge name -> [lint, test];
        edge lint => test -> return;
    }

    #[durable]
    workflow Release(#[context] s: &Script, names: Vec<String>, count: u32) -> Result<(), Error> {
        #[retry(3)]
        node fetch(s: &Script, #[attempt] at: Attempt) -> Result<u32, Error> {
            s.step(format!("fetch {}", at.number())).await
        }
        #[each(name, key = |name| name.clone())]
        node check(s: &Script, name: String) -> Result<u32, Error> = workflow Check;
        node numbers(count: u32) -> Vec<u32> { (0..count).collect() }
        #[each(number, finish_all)] #[retry(1)]
        node build(s: &Script, number: u32, #[attempt] at: Attempt) -> Result<u32, Error> {
            s.step(format!("build {number} {}", at.number())).await.map(|_| number * 2)
        }
        #[repeat(fetch, until = |value| *value > 130, max = 500)]
        node polish(fetch: u32) -> u32 { fetch + 1 }
        node small(s: &Script) -> Result<u32, Error> { s.step("small").await }
        node large(s: &Script) -> Result<u32, Error> { s.step("large").await }
        #[finally]
        node tidy(s: &Script) -> Result<u32, Error> { s.step("tidy").await }
        edge names -> check;
        edge count -> numbers -> build;
        edge fetch => [check, numbers];
        edge fetch -> polish;
        edge match polish { 0 => small, _ => large }
    }
}

impl From<workflow_runtime::Exhausted> for Error {
    fn from(_: workflow_runtime::Exhausted) -> Self {
        Self::Step("exhausted".to_owned())
    }
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_run_shows_its_attempts_items_rounds_and_nested_runs() {
    let place = place();
    let s = script([
        ("fetch 1", Fail(2)),
        ("fetch 2", Pass(3)),
        ("test b/é", Pass(4)),
        ("build 7 1", Pass(20)),
        ("build 120 1", Fail(1)),
        ("build 130 1", Pass(40)),
        ("build 240 1", Fail(1)),
        ("build 240 2", Fail(1)),
    ]);
    let _ =
        Release::run_durable(&place.journal, "r", Options::new(), &s, names(&["a", "b/é"]), 250)
            .await;
    let console = serve(&place.path, &[]);
    let run = console.page("run?id=r");
    run.assert_rows(&[
        "failed build[240]",
        "succeeded build[120]",
        "succeeded build[130]",
        "skipped small",
    ]);
    run.assert_rows(&["succeeded check[b%2F%C3%A9]", "succeeded lint", "succeeded polish@129"]);
    run.assert_says(&[
        "for 2s: attempt 1 failed",
        "waited to retry",
        "for 3s: attempt 2 succeeded",
    ]);
    run.assert_says(&[
        "1 failed",
        "Showing 20 items",
        "because of `match polish`",
        "[\"a\",\"b/é\"]",
    ]);
    assert_eq!(run.all("<p id=\"path\">", "</p>")[0].matches("<a").count(), 4);

    let nested = console.page(&format!("run?id=r&path={}", escaped("check[b%2F%C3%A9]")));
    assert_eq!(nested.rows(), ["succeeded lint", "succeeded test"]);
    nested.assert_says(&["Release › check › [b%2F%C3%A9]", "for 4s: succeeded"]);

    let parts = |query: &str| {
        let next = |page: &Reply| Some(console.page(&page.next_page()?));
        let pages = std::iter::successors(Some(console.page(&format!("parts?id=r&{query}"))), next);
        let rows = pages.flat_map(|page| page.rows()).filter(|row| row.contains(['[', '@']));
        Vec::from_iter(rows.map(|row| row.split_once(' ').unwrap().1.to_owned()))
    };
    assert_eq!(parts("path=build"), Vec::from_iter((0..250).map(|it| format!("build[{it}]"))));
    assert_eq!(parts("path=build&from=249"), ["build[249]"]);
    assert_eq!(parts("path=build&only=failed"), ["build[240]"]);
    assert_eq!(parts("path=build&only=retried"), ["build[120]"]);
    assert_eq!(parts("path=build&only=slowest")[..2], ["build[130]", "build[7]"]);
    assert_eq!(parts("path=check"), ["check[a]", "check[b%2F%C3%A9]"]);
    assert_eq!(parts("path=check&from=b"), ["check[b%2F%C3%A9]"]);
    let rounds = parts("path=polish");
    assert_eq!((&*rounds[99], &**rounds.last().unwrap()), ("polish@99", "polish@129"));
}

#[tokio::test(start_paused = true)]
async fn every_keyed_item_is_on_one_page() {
    let (place, all) =
        (place(), Vec::from_iter((0..210).map(|it| "k-".repeat(it % 3) + &it.to_string())));
    let keys = [&all[..], &names(&["", "k", "k"])].concat();
    let _ = Release::run_durable(&place.journal, "r", Options::new(), &script([]), keys, 0).await;
    let console = serve(&place.path, &[]);
    let next = |page: &Reply| Some(console.page(&page.next_page()?));
    let pages = std::iter::successors(Some(console.page("parts?id=r&path=check")), next);
    let rows =
        Vec::from_iter(pages.take(9).flat_map(|page| page.rows()).filter(|row| row.contains('[')));
    assert_eq!((rows.len(), std::collections::BTreeSet::from_iter(&rows).len()), (213, 213));
}

#[tokio::test(start_paused = true)]
async fn a_node_runs_once_all_that_it_waits_for_has_settled() {
    let (place, s) = (place(), script([("lint b", Hang), ("large", Hang)]));
    let console = serve(&place.path, &[]);
    let mut run =
        Box::pin(Release::run_durable(&place.journal, "r", Options::new(), &s, names(&["b"]), 1));
    suspend(&mut run).await;
    let page = console.page("run?id=r");
    page.assert_rows(&["running check", "running check[b]", "running lint", "pending test"]);
    page.assert_rows(&["succeeded build", "running large", "pending tidy"]);
    console.page("run?id=r&path=check[b]").assert_rows(&["running lint", "pending test"]);
    console.page("parts?id=r&path=check").assert_rows(&["running check[b]"]);

    drop(run);
    assert!(console.page("run?id=r").rows().iter().all(|row| !row.starts_with("running")));
}

#[tokio::test(start_paused = true)]
async fn a_pipeline_runs_as_one_and_shows_its_cursor() {
    workflow! {
        #[durable]
        workflow Import(#[context] s: &Script) -> Result<(), Error> {
            node read(#[emit] rows: Emitter<u32, u32>) {
                for row in 0..9 {
                    rows.send(row).await;
                    rows.checkpoint(700 + row);
                }
            }
            #[each(row)]
            node write(s: &Script, row: u32) -> Result<u32, Error> { s.step(row).await }
            node publish() {}
            edge read ~> write => publish;
        }
    }
    let (place, s) = (place(), script([("3", Hang)]));
    let mut run = Box::pin(Import::run_durable(&place.journal, "i", Options::new(), &s));
    suspend(&mut run).await;
    let page = serve(&place.path, &[]).page("run?id=i");
    page.assert_rows(&["running read", "running write", "pending publish"]);
    page.assert_says(&["read.rows ~> write", "Cursor 702"]);
}

#[tokio::test(start_paused = true)]
async fn an_unchanged_run_is_not_drawn_again() {
    let (place, s) = (place(), script([("test a", Fail(0))]));
    let _ = Check::run_durable(&place.journal, "c", Options::new(), &s, "a".to_owned()).await;
    let console = serve(&place.path, &[]);
    let tags =
        ["", "run?id=c"].map(|link| (link, console.page(link).header("etag").unwrap().to_owned()));
    let statuses = || {
        tags.clone().map(|(link, tag)| {
            console
                .send(
                    &format!("GET /{link}"),
                    &[&console.bearer(), &format!("If-None-Match: {tag}")],
                    "",
                )
                .status
        })
    };
    assert_eq!(statuses(), [304, 304]);
    place.journal.rerun_failed("c").unwrap();
    assert_eq!(statuses(), [200, 200]);
}

#[tokio::test]
async fn a_long_text_is_cut_until_it_is_asked_for_and_markup_stays_text() {
    workflow! {
        #[durable]
        workflow Echo(text: String) -> std::io::Result<()> {
            node copy(text: &str) -> String { text.to_owned() }
            node fail(copy: String) -> std::io::Result<()> { Err(std::io::Error::other(copy)) }
            edge text -> copy -> fail -> return;
        }
    }
    let (place, long) = (place(), format!("<img src=x>\u{202e}{}", "€".repeat(500_000)));
    let _ = Echo::run_durable(&place.journal, "e", Options::new(), long.clone()).await;
    let console = serve(&place.path, &[]);
    let run = console.page("run?id=e");
    run.assert_says(&[
        "Value: the start of 1,500,016 bytes",
        "Error: the start of 1,500,014 bytes",
        "€€…",
    ]);
    for page in [&run, &console.page("")] {
        assert!(
            page.body.len() < 80_000
                && !page.body.contains("<img")
                && !page.body.contains('\u{202e}')
        );
    }
    let whole =
        run.all("href=\"text?", "\"").into_iter().map(|it| console.page(&format!("text?{it}")));
    let whole = Vec::from_iter(whole);
    assert!(whole.iter().all(|it| it.header("content-type") == Some("text/plain; charset=utf-8")));
    assert!(whole.len() == 3 && whole.iter().all(|it| it.body.trim_matches('"') == long));
}

#[tokio::test(start_paused = true)]
async fn a_timeline_spans_restarts_and_reruns_and_needs_nothing_else() {
    let place = place();
    let check = async |act| {
        let s = script([("lint a", Pass(2)), ("test a", act)]);
        let _ = Check::run_durable(&place.journal, "c", Options::new(), &s, "a".to_owned()).await;
    };
    suspend(check(Hang)).await;
    check(Fail(3)).await;
    place.journal.rerun_failed("c").unwrap();
    check(Pass(4)).await;

    let output = place.path.with_extension("html");
    assert!(
        text("timeline", &place.path, &["c", "-o", output.to_str().unwrap()]).starts_with("wrote ")
    );
    let body = std::fs::read_to_string(&output).unwrap();
    let page = Reply { status: 0, head: String::new(), body };
    page.assert_says(&[
        "call 1 dropped",
        "call 2 failed",
        "rerun of what had failed",
        "call 3 succeeded",
    ]);
    page.assert_says(&[
        "for 3s: attempt 1 failed, before a rerun",
        "for 4s: succeeded",
        "test, before a rerun",
    ]);
    assert!(page.all("href=\"", "\"").iter().all(|link| link.starts_with('#')));

    let (journal, log) = (place.path.to_str().unwrap(), format!("{}-wal", place.path.display()));
    for (id, output, kind) in [
        ("d", "x.html", "NotFound"),
        ("c", journal, "Refused"),
        ("c", &log, "Refused"),
        ("c", "/", "Backend"),
    ] {
        assert_eq!(error_kind("timeline", &place.path, &[id, "-o", output]), kind);
    }
}

#[tokio::test(start_paused = true)]
async fn an_item_waits_for_its_retry_only_while_its_run_goes_on() {
    workflow! {
        #[durable]
        workflow Sync(#[context] s: &Script, hosts: Vec<u32>) -> Result<(), Error> {
            #[each(host)] #[retry(1, backoff = 1d, max_backoff = 1d)]
            node copy(s: &Script, host: u32) -> Result<u32, Error> { s.step(host).await }
            edge hosts -> copy;
        }
    }
    let (place, s) = (place(), script([("1", Fail(0))]));
    let console = serve(&place.path, &[]);
    let sync = || Sync::run_durable(&place.journal, "s", Options::new(), &s, vec![0, 1]);
    suspend(sync()).await;
    let page = console.page("run?id=s");
    page.assert_rows(&["waiting copy", "waiting copy[1]"]).assert_says(&["waits to retry until"]);

    place.journal.cancel("s").await.unwrap();
    let _ = sync().await;
    for link in ["run?id=s", "parts?id=s&path=copy"] {
        let page = console.page(link);
        assert!(
            !page.assert_says(&["attempt 1 failed"]).text().contains("waits to retry"),
            "{link}"
        );
    }
}
