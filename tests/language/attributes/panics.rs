use std::future::pending;

use workflow_runtime::{Options, workflow};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn catch_panic_works_on_any_thread_and_is_never_retried() {
    workflow! {
        workflow Inner(log: Log) {
            node boom(log: &Log) { log.note("try"); panic!("nested") }
            edge log -> boom;
        }
        workflow Risky(#[context] log: Log) -> Result<(), Error> {
            #[catch_panic] #[retry(3)] #[timeout(1s)]
            node inline(log: &Log) { log.note("try"); panic!("inline") }
            #[catch_panic] #[retry(3)] #[spawn]
            node task(log: Log) { log.note("try"); panic!("task {}", log.now()) }
            #[catch_panic] #[retry(3)] #[blocking]
            node thread(log: Log) { log.note("try"); std::panic::panic_any(7) }
            #[catch_panic] #[retry(3)]
            node nested(log: Log) = workflow Inner;
        }
    }
    let log = Log::new();
    let report = Risky::run_with(Options::new().max_concurrency(1), log.clone()).await;
    let errors: Vec<_> = report.failures().iter().map(|f| f.error().to_string()).collect();
    let messages = ["inline", "task 0", "a payload that is not text", "nested"];
    assert_eq!(errors, messages.map(|message| format!("panicked: {message}")));
    assert_eq!(log.count(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_panic_drops_running_nodes_lets_finally_run_and_then_unwinds() {
    workflow! {
        #[on_failure(ignore)]
        workflow Risky(#[context] log: Log, #[context] culprit: &'static str, items: [u64; 2]) -> Result<(), Error> {
            #[retry(3)]
            node inline(culprit: &str) { nap(5).await; assert!(culprit != "inline", "inline") }
            #[spawn]
            node task(culprit: &'static str) { nap(5).await; assert!(culprit != "task", "task") }
            #[each(ms, keep_going)]
            #[allow(deprecated, reason = "only the panic matters")]
            node item(culprit: &str, ms: u64) { nap(ms).await; assert!(culprit != "item", "item") }
            #[spawn]
            node sibling(log: Log) { log.work("sibling", 99).await }
            #[finally]
            node tidy(log: &Log) { log.work("tidy", 1).await }
            edge items -> item;
        }
    }
    for culprit in ["inline", "task", "item"] {
        let log = Log::new();
        assert_eq!(panic_of(Risky::run(log.clone(), culprit, [99, 5])).await, culprit);
        assert_eq!(log.text(), "sibling 0..5 dropped, tidy 5..6");
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_finally_spares_the_others_and_the_first_panic_unwinds() {
    workflow! {
        workflow Twice(#[context] log: &Log, is_calm: bool) {
            node work(is_calm: bool) { assert!(is_calm, "first") }
            #[finally]
            node beside(log: &Log) { log.work("beside", 10).await }
            #[finally]
            node boom() -> u8 { nap(5).await; panic!("second") }
            #[finally]
            node after(log: &Log, boom: Option<u8>) { log.note(format!("after {boom:?}")) }
            edge is_calm -> work;
            edge boom -> after;
        }
    }
    for (is_calm, message) in [(false, "first"), (true, "second")] {
        let log = Log::new();
        assert_eq!(panic_of(Twice::run(&log, is_calm)).await, message);
        assert_eq!(log.text(), "after None 5, beside 0..10");
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_while_a_stop_drops_a_node_still_lets_finally_run() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("dropped");
        }
    }
    async fn armed() {
        let _bomb = Bomb;
        pending().await
    }
    workflow! {
        workflow Mined(#[context] log: &Log, items: [(); 3]) {
            node plain() = armed;
            #[each(_item)]
            node map(_item: ()) { armed().await }
            #[spawn]
            node task() = armed;
            #[finally]
            node tidy(log: &Log) { log.note("tidy") }
            edge items -> map;
        }
    }
    let log = Log::new();
    assert_eq!(panic_of(Mined::run_with(cancel_at(5), &log, [(); 3])).await, "dropped");
    assert_eq!(log.text(), "tidy 5");
}

/// Past 16 items, each has a waker of its own, and nothing wakes one that has panicked.
#[tokio::test(start_paused = true)]
async fn a_wide_each_ends_when_an_item_panics_after_the_abort() {
    workflow! {
        workflow Inner(n: u64) {
            node work(n: u64) { nap(10 + n).await; assert!(n != 1 && n != 2, "record {n}") }
            #[finally]
            node tidy() { nap(50).await }
            edge n -> work;
        }
        workflow Nesting(#[context] log: Log, items: Vec<u64>) {
            #[each(n)]
            node item(n: u64) = workflow Inner;
            #[finally]
            node unlock(log: &Log) { log.note("unlock") }
            edge items -> item;
        }
    }
    for width in [16, 40] {
        let log = Log::new();
        let run = panic_of(Nesting::run(log.clone(), (0..width).collect()));
        let patience = std::time::Duration::from_secs(1);
        assert_eq!(tokio::time::timeout(patience, run).await.as_deref(), Ok("record 1"));
        assert_eq!(log.text(), format!("unlock {}", 59 + width));
    }
}
