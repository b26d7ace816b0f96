//! Feature `tracing`, as the usual subscriber prints it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Error;
use std::sync::{LazyLock, Mutex};

use tempfile::NamedTempFile;
use tracing::instrument::WithSubscriber;
use tracing::{Id, Instrument, Level, Span, info, info_span};
use workflow_runtime::{Attempt, Emitter, Options, workflow};

use crate::workflows::{Batch, Check, moderate, nap};

/// The subscriber is global, because `blocking` nodes run on other threads.
static LOG: LazyLock<NamedTempFile> = LazyLock::new(|| {
    let log = NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let writer = File::options().append(true).open(log.path()).unwrap();
    let format = tracing_subscriber::fmt().without_time().with_target(false).with_ansi(false);
    format.with_max_level(Level::DEBUG).with_writer(writer).init();
    log
});

/// The lines that are logged inside `run`, which is told from other tests by its `name`.
async fn lines_of(name: &str, run: impl Future) -> Vec<String> {
    let path = LOG.path();
    run.instrument(info_span!("test", name)).await;
    let own = format!("test{{name={name:?}}}:");
    let log = fs::read_to_string(path).unwrap();
    let lines = log.lines().filter(|line| line.contains(&own));
    lines.map(|line| line.trim().replace(&own, "").replace("name=", "").replace('"', "")).collect()
}

#[tokio::test(start_paused = true)]
async fn lines_from_bodies_carry_their_node_wherever_it_runs() {
    workflow! {
        workflow Inner() { node deep() { info!("nested") } }
        workflow Outer() {
            node plain() -> Vec<u8> { nap(1).await; info!("after a wait"); vec![5, 6] }
            #[each(byte)]
            node items(byte: u8) { nap(1).await; info!("byte {byte}") }
            #[spawn]
            node task() { nap(1).await; info!("spawned") }
            #[blocking]
            node thread() { info!("blocking") }
            #[spawn]
            node nest() = workflow Inner;
            edge plain -> items => task => thread => nest;
        }
    }
    let expected = [
        "INFO workflow{Outer}:node{plain}: after a wait",
        "INFO workflow{Outer}:node{items}:item{index=0}: byte 5",
        "INFO workflow{Outer}:node{items}:item{index=1}: byte 6",
        "INFO workflow{Outer}:node{task}: spawned",
        "INFO workflow{Outer}:node{thread}: blocking",
        "INFO workflow{Outer}:node{nest}:workflow{Inner}:node{deep}: nested",
    ];
    assert_eq!(lines_of("bodies", Outer::run()).await, expected);
}

#[tokio::test(start_paused = true)]
async fn retries_and_failures_are_warnings_and_skips_are_debug_lines() {
    let lines = lines_of("trouble", moderate(Options::new(), true, Some("\x1b[2J"))).await;
    let expected = [
        "WARN workflow{Moderation}:node{reputation}: retrying workflow=Moderation node=reputation attempt=1 delay=50ms error=busy",
        r"WARN workflow{Moderation}:node{text}: failed workflow=Moderation node=text attempt=1 error=\u{1b}[2J",
        "DEBUG workflow{Moderation}: upstream failed workflow=Moderation node=image cause=`text` failed",
    ];
    assert_eq!(lines[..3], expected);
}

#[tokio::test(start_paused = true)]
async fn one_span_lasts_through_the_waits_and_the_rounds_of_a_node() {
    workflow! {
        workflow Looping(#[context] spans: &Mutex<HashSet<Id>>) -> Result<(), Error> {
            #[after(1s)]
            #[repeat(max = 3, every = 1s)]
            #[retry(1)]
            node poll(spans: &Mutex<HashSet<Id>>, #[attempt] at: Attempt) -> Result<(), Error> {
                spans.lock().unwrap().extend(Span::current().id());
                if at.round() == Some(0) { Ok(()) } else { Err(Error::other("down")) }
            }
        }
    }
    let expected = [
        "WARN workflow{Looping}:node{poll}: retrying workflow=Looping node=poll round=1 attempt=1 delay=100ms error=down",
        "WARN workflow{Looping}:node{poll}: failed workflow=Looping node=poll@1 attempt=2 error=down",
    ];
    let spans = Mutex::default();
    assert_eq!(lines_of("rounds", Looping::run(&spans)).await, expected);
    assert_eq!(spans.into_inner().unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_nested_failure_is_logged_once_at_each_level() {
    let lines = lines_of("levels", Batch::run(vec![3])).await;
    let expected = [
        "WARN workflow{Batch}:node{check}:item{index=0}:workflow{Check}:node{test}: failed workflow=Check node=test attempt=1 error=three",
        "WARN workflow{Batch}:node{check}:item{index=0}: failed workflow=Batch node=check item=0 attempt=1 error=three",
    ];
    assert_eq!(lines, expected);
}

#[tokio::test(start_paused = true)]
async fn the_failure_of_a_node_is_logged_with_the_path_where_it_began() {
    workflow! {
        workflow Inner() -> Result<(), Error> {
            node deep() -> Result<(), Error> { Err(Error::other("down")) }
        }
        workflow Outer() -> Result<(), Error> { node nest() -> Result<(), Error> = workflow Inner; }
    }
    let expected = "WARN workflow{Outer}:node{nest}: failed workflow=Outer node=nest/deep attempt=1 error=down";
    assert_eq!(lines_of("path", Outer::run()).await[1], expected);
}

#[tokio::test(start_paused = true)]
async fn a_subscriber_that_takes_only_warnings_still_learns_which_node_failed() {
    LazyLock::force(&LOG);
    let log = NamedTempFile::new().unwrap();
    let format = tracing_subscriber::fmt().without_time().with_ansi(false);
    let subscriber = format.with_max_level(Level::WARN).with_writer(log.reopen().unwrap()).finish();
    Check::run(3).with_subscriber(subscriber).await.unwrap_err();
    let expected =
        r#"WARN workflow_runtime: failed workflow="Check" node="test" attempt=1 error="three""#;
    assert_eq!(fs::read_to_string(log).unwrap().trim(), expected);
}

/// The warnings of `run`, without their spans, for a subscriber at this `level`.
async fn warnings_at(level: Level, run: impl Future) -> Vec<String> {
    LazyLock::force(&LOG);
    let log = NamedTempFile::new().unwrap();
    let format = tracing_subscriber::fmt().without_time().with_ansi(false).with_max_level(level);
    run.with_subscriber(format.with_writer(log.reopen().unwrap()).finish()).await;
    let log = fs::read_to_string(log).unwrap();
    log.lines().filter_map(|line| Some(line.split_once("workflow_runtime: ")?.1.into())).collect()
}

#[tokio::test(start_paused = true)]
async fn warnings_are_the_same_with_spans_and_without() {
    fn down<T>() -> Result<T, Error> {
        Err(Error::other("down"))
    }
    workflow! {
        workflow Flat() -> Result<(), Error> {
            node list() -> Vec<u8> { vec![1, 2] }
            #[each(item, keep_going)]
            #[retry(1)]
            node kept(item: u8) -> Result<(), Error> { if item == 1 { Ok(()) } else { down() } }
            node items(kept: Vec<Result<(), Error>>) -> Vec<u8> { vec![0; kept.len()] }
            #[each(item)]
            node lost(item: u8) -> Result<u8, Error> { down().map(|()| item) }
            #[repeat(max = 2)]
            #[retry(1, backoff = 1ms)]
            node rounds() -> Result<(), Error> { down() }
            #[finally]
            node last() -> Result<(), Error> { down() }
            edge list -> kept -> items -> lost;
        }

        workflow Deep() -> Result<(), Error> {
            #[on_failure(ignore)]
            node flat() -> Result<(), Error> = workflow Flat;
            node source(#[emit] out: Emitter<u8>) { out.send(1).await; }
            #[each(item)]
            #[retry(1)]
            node stage(item: u8) -> Result<(), Error> { down().map(|_: u8| assert_eq!(item, 1)) }
            edge source ~> stage;
        }
    }
    let runs = || async {
        let _ = (Flat::run().await, Deep::run().await);
        let _ = Flat::run_with(Options::new().on_event(|_| {})).await;
    };
    let with_spans = warnings_at(Level::INFO, runs()).await;
    assert_eq!(with_spans.len(), 3 * 7 + 4, "{with_spans:#?}");
    assert_eq!(warnings_at(Level::WARN, runs()).await, with_spans);
    assert_eq!(warnings_at(Level::ERROR, runs()).await, [""; 0]);
}

#[tokio::test]
async fn no_span_outlasts_the_poll_of_a_node_that_panics() {
    workflow! {
        workflow Fragile() -> Result<(), Error> {
            #[catch_panic]
            #[on_failure(ignore)]
            node snap() { panic!("snap") }
        }
    }
    let run = async {
        Fragile::run().await.unwrap();
        info!("afterwards");
    };
    assert_eq!(lines_of("panic", run).await.last().unwrap(), "INFO  afterwards");
}
