//! A report as text, and what `Options::timed` adds to it.

use std::io::Error;

use anyhow::Context;
use workflow_runtime::{Cause, Options, workflow};

use crate::workflows::{Batch, moderate, ms, nap};

#[tokio::test(start_paused = true)]
async fn the_table_says_why_each_node_did_not_run() {
    let report = moderate(Options::new(), true, Some("the model is down")).await;
    let expected = "\
Moderation failed: `text` failed

node        status
text        failed: the model is down
image       upstream failed: `text` failed
reputation  succeeded
decide      upstream failed: `text` failed
audit       upstream failed: `text` failed";
    assert_eq!(report.to_string(), expected);
    assert_eq!(report.cause("decide"), Some(Cause::Failed("text")));
    assert_eq!([report.cause("text"), report.cause("nobody")], [None, None]);
    assert_eq!(
        (report.elapsed(), report.timing("text"), report.critical_path()),
        (None, None, None)
    );
}

#[tokio::test(start_paused = true)]
async fn a_timed_table_has_starts_durations_attempts_and_the_critical_path() {
    let report = moderate(Options::new().timed(), false, None).await;
    let expected = "\
Moderation succeeded in 130ms

node        start  duration  attempts  status
text           0s      40ms         1  succeeded
image                                  skipped: the `when` of `image` was false
reputation     0s     120ms         2  succeeded
decide      120ms      10ms         1  succeeded
audit                                  skipped: the `when` of `image` was false

critical path: reputation (120ms) -> decide (10ms)";
    assert_eq!(report.to_string(), expected);
    let timing = report.timing("decide").unwrap();
    assert_eq!((timing.start(), timing.duration(), timing.attempts()), (ms(120), ms(10), 1));
    assert_eq!((report.elapsed(), report.timing("image")), (Some(ms(130)), None));
}

#[tokio::test(start_paused = true)]
async fn the_critical_path_follows_the_longest_wait() {
    let report = moderate(Options::new().timed(), true, None).await;
    assert_eq!(report.critical_path().unwrap(), ["text", "image", "decide"]);
}

#[tokio::test(start_paused = true)]
async fn the_critical_path_passes_through_skips_and_on_to_finally_nodes() {
    workflow! {
        workflow Detour() {
            #[finally]
            node close() { nap(1).await }
            node quick() { nap(5).await }
            node slow() { nap(20).await }
            #[when(false)]
            node never() {}
            node last(never: Option<()>) { assert!(never.is_none()); nap(10).await }
            edge slow => never -> last;
            edge quick => [last, close];
        }
    }
    let report = Detour::run_with(Options::new().timed()).await;
    assert_eq!(report.critical_path().unwrap(), ["slow", "last", "close"]);
}

#[tokio::test(start_paused = true)]
async fn a_node_starts_when_it_gets_a_slot() {
    let report = moderate(Options::new().timed().max_concurrency(1), true, None).await;
    let timing = report.timing("reputation").unwrap();
    assert_eq!((timing.start(), timing.duration()), (ms(140), ms(120)));
}

#[tokio::test(start_paused = true)]
async fn items_are_counted() {
    let report = Batch::run_with(Options::new().timed(), vec![1, 2, 3]).await.to_string();
    assert!(report.contains("succeeded: 3 items, 1 failed\n"), "{report}");
}

#[tokio::test(start_paused = true)]
async fn the_first_line_tells_how_the_run_ended() {
    workflow! {
        #[timeout(2s)]
        workflow Slow() -> Result<(), Error> { node wait() { nap(9_000).await } }
        workflow Empty() {}
    }
    let timed = || Options::new().timed();
    let reports = [
        Slow::run_with(timed()).await.to_string(),
        Slow::run_with(timed().cancel_on(nap(5))).await.to_string(),
        Empty::run_with(timed()).await.to_string(),
    ];
    let expected =
        ["Slow timed out after 2s", "Slow was cancelled after 5ms", "Empty succeeded in 0s"];
    assert_eq!(reports.each_ref().map(|report| report.lines().next().unwrap()), expected);
}

#[tokio::test]
async fn an_error_is_shown_with_its_sources_even_if_a_port_took_it() {
    workflow! {
        workflow Load() -> anyhow::Result<()> {
            node read() -> anyhow::Result<()> { Err(Error::other("no disk")).context("reading") }
            node try_cache() -> anyhow::Result<()> { anyhow::bail!("cold") }
            node shrug(try_cache: Result<(), anyhow::Error>) { drop(try_cache) }
            edge try_cache -> shrug;
        }
    }
    let report = Load::run_with(Options::new()).await.to_string();
    assert!(report.contains("failed: reading: no disk\n"), "{report}");
    assert!(report.contains("failed: a `Result` port took the error\n"), "{report}");
    let report = Load::run_with(Options::new().timed()).await.to_string();
    assert!(report.contains("failed: cold\n"), "{report}");
}

#[tokio::test]
async fn an_error_that_is_its_own_source_is_shown_once() {
    #[derive(Debug)]
    struct Circular;

    impl std::fmt::Display for Circular {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("round and round")
        }
    }

    impl std::error::Error for Circular {
        fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
            Some(self)
        }
    }

    workflow! {
        workflow Spin() -> Result<(), Circular> {
            node turn() -> Result<(), Circular> { Err(Circular) }
        }
    }
    let report = Spin::run_with(Options::new().timed()).await.to_string();
    assert!(report.contains("failed: round and round\n"), "{report}");
}

#[tokio::test(start_paused = true)]
async fn control_characters_in_an_error_stay_text() {
    let report = moderate(Options::new(), true, Some("a\x1b[2J\r\nb\u{9b}\x07")).await.to_string();
    assert!(report.contains(r"failed: a\u{1b}[2J\r\nb\u{9b}\u{7}"), "{report}");
}

#[tokio::test(start_paused = true)]
async fn a_resumed_run_says_which_nodes_it_had_from_its_journal() {
    workflow! {
        #[durable]
        workflow Steps() {
            node first() {}
            node second() { tokio::time::sleep(ms(20)).await }
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let journal = workflow_runtime::Journal::open(folder.path().join("runs.db")).unwrap();
    let run = || Steps::run_durable(&journal, "id", Options::new().timed());
    tokio::time::timeout(ms(10), run()).await.unwrap_err();
    let table = "\
first                              succeeded: recorded earlier
second     0s      20ms         1  succeeded
";
    let report = run().await.to_string();
    assert!(report.contains(table), "{report}");
}
