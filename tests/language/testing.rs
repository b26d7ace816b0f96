//! `#[testable]`: one node alone, and stand-ins.

use std::io::{Error, ErrorKind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tokio::time::{Duration, Instant, sleep};
use workflow_runtime::{Options, StandIns, Status, workflow};

workflow! {
    workflow Shout(text: &str) -> String {
        node shout(text: &str) -> String { text.to_uppercase() }
        edge text -> shout -> return;
    }

    #[testable]
    workflow Page(url: &str) -> Result<String, Error> {
        #[retry(2, backoff = 1s)]
        #[timeout(10s)]
        node fetch(url: &str) -> Result<String, Error> { panic!("no network for {url}") }
        node body(fetch: Result<String, Error>) -> String {
            fetch.unwrap_or_else(|error| format!("cached after {:?}", error.kind()))
        }
        #[blocking]
        node trim(body: String) -> String { body.trim().to_owned() }
        node loud(text: &str) -> String = workflow Shout;
        edge url -> fetch -> body -> trim -> loud -> return;
    }
}

#[tokio::test]
async fn a_node_is_called_alone_with_plain_arguments() {
    assert_eq!(Page::nodes().body(Err(ErrorKind::NotFound.into())).await, "cached after NotFound");
    assert_eq!(Page::nodes().trim(" a ".to_owned()), "a");
    assert_eq!(Page::nodes().loud("a").await, "A");
}

#[tokio::test(start_paused = true)]
async fn a_stand_in_forces_a_failure_and_the_attributes_still_apply() {
    let calls = AtomicUsize::new(0);
    let stand_ins = Page::stand_ins().fetch(|url| {
        assert_eq!(url, "here");
        calls.fetch_add(1, Relaxed);
        Err(ErrorKind::NotFound.into())
    });
    let report = Page::run_with_stand_ins(stand_ins, Options::new(), "here").await;
    assert_eq!(report.status("fetch"), Some(Status::Failed));
    assert_eq!(report.into_result().unwrap(), "CACHED AFTER NOTFOUND");
    assert_eq!(calls.into_inner(), 3);
}

#[tokio::test(start_paused = true)]
async fn an_async_stand_in_can_time_out() {
    let stand_ins = Page::stand_ins()
        .fetch_async(|_| async {
            sleep(Duration::MAX).await;
            Ok(String::new())
        })
        .trim(|body| body)
        .loud(str::to_owned);
    let start = Instant::now();
    let run = tokio::spawn(Page::run_with_stand_ins(stand_ins, Options::new(), "here"));
    assert_eq!(run.await.unwrap().into_result().unwrap(), "cached after TimedOut");
    assert_eq!(start.elapsed().as_secs(), 10 + 1 + 10 + 2 + 10);
}

#[tokio::test]
async fn stand_ins_take_items_and_generics() {
    workflow! {
        #[testable]
        workflow Show<'a, T>(items: &'a [T]) -> Vec<String> where T: ToString {
            #[each(item)]
            node run(item: &'a T) -> String { item.to_string() }
            edge items -> run -> return;
        }
    }
    assert_eq!(Show::run(&[1, 2]).await, ["1", "2"]);
    let stand_ins = Show::stand_ins().run(|item| format!("<{item}>"));
    let report = Show::run_with_stand_ins(stand_ins, Options::new(), &[1, 2]).await;
    assert_eq!(report.into_result().unwrap(), ["<1>", "<2>"]);
}

#[tokio::test]
async fn a_fixture_takes_and_returns_stand_ins() {
    workflow! {
        #[testable]
        workflow Roll<'a, T: ToString, const N: u32>(label: &'a T) -> String {
            node die() -> u32 { N }
            node show(label: &'a T, die: u32) -> String { format!("{} {die}", label.to_string()) }
            edge [label, die] -> show -> return;
        }
    }
    type Die = Roll<'static, char, 1>;
    fn loaded(face: &u32) -> StandIns<'_, Die> {
        Die::stand_ins().die(|| *face)
    }
    fn quiet(stand_ins: StandIns<'_, Die>) -> StandIns<'_, Die> {
        stand_ins.show(|_, die| die.to_string())
    }
    let face = 6;
    let report = Die::run_with_stand_ins(loaded(&face), Options::new(), &'d').await;
    assert_eq!(report.into_result().unwrap(), "d 6");
    let report = Die::run_with_stand_ins(quiet(loaded(&face)), Options::new(), &'d').await;
    assert_eq!(report.into_result().unwrap(), "6");
}
