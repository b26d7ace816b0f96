use workflow_runtime::Status::{Failed, Skipped, Succeeded};
use workflow_runtime::{Failure, Options, workflow};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn ports_tell_what_became_of_each_source() {
    type Seen = std::sync::Mutex<String>;
    workflow! {
        workflow Sources(#[context] seen: &Seen) -> Result<(), Error> {
            node value() -> u8 { 1 }
            node failed() -> Outcome<u8> { fail("own") }
            node heir(failed: u8) -> u8 { failed }
            #[on_failure(ignore)]
            node ignored() -> Outcome<u8> { fail("ignored") }
            #[on_failure(skip)]
            node skipping() -> Outcome<u8> { fail("remembered") }
            node remembers(skipping: u8) -> u8 { skipping }
            #[when(false)]
            node off() -> u8 { 1 }
            node cancelled() -> u8 { nap(99).await; 1 }
            #[on_failure(fail_fast)]
            node stopper() -> Outcome<u8> { nap(1).await; fail("stop") }
            edge failed -> heir;
            edge skipping -> remembers;

            #[finally]
            node all(
                seen: &Seen,
                value: Option<Result<u8, &Error>>,
                failed: Option<u8>,
                heir: Result<u8, Failure<Error>>,
                ignored: Result<u8, Error>,
                remembers: Result<Option<u8>, &Error>,
                stopper: Result<&u8, &Error>,
                off: Option<Result<u8, &Error>>,
                cancelled: Result<Option<u8>, &Error>,
            ) {
                let heir = heir.unwrap_err();
                *seen.lock().unwrap() =
                    format!("{value:?} {failed:?} {heir} {ignored:?} {remembers:?} {stopper:?} {off:?} {cancelled:?}");
            }
            edge [value, failed, heir, ignored, remembers, stopper, off, cancelled] -> all;

            #[finally] node needs_value(_failed: u8) {}
            #[finally] node needs_failure(_cancelled: Result<u8, &Error>) {}
            #[finally] node ordered() {}
            edge failed -> needs_value;
            edge cancelled -> needs_failure;
            edge [failed, off, cancelled, needs_value] => ordered;
        }
    }
    let seen = Seen::default();
    let report = Sources::run_with(Options::new(), &seen).await;
    assert_eq!(
        seen.into_inner().unwrap(),
        r#"Some(Ok(1)) None `failed` failed: own Err(Own("ignored")) Err(Own("remembered")) Err(Own("stop")) None Ok(None)"#
    );
    assert_eq!(
        statuses(&report, ["needs_value", "needs_failure", "ordered"]),
        [Skipped, Skipped, Succeeded]
    );
}

#[tokio::test(start_paused = true)]
async fn it_can_fail_a_run_but_not_rescue_one_and_its_failure_stops_nothing() {
    workflow! {
        #[on_failure(fail_fast)]
        workflow Tidy(#[context] log: &Log, works: bool) -> Result<(), Error> {
            #[finally] #[on_failure(ignore)]
            node ignored() -> Outcome { fail("ignored") }
            #[finally]
            node slow(log: &Log) -> Outcome { log.work("slow", 10).await; fail("declared first") }
            #[finally]
            node quick() -> Outcome { fail("failed first") }
            #[finally]
            node handler(log: &Log, work: Result<(), &Error>, quick: Result<(), &Error>) {
                log.note(format!("{} {}", work.is_ok(), quick.is_ok()));
            }
            #[on_failure(continue)]
            node work(works: bool) -> Outcome { if works { Ok(()) } else { fail("work") } }
            edge works -> work;
            edge [work, quick] -> handler;
        }
    }
    for (works, error) in [(true, "declared first"), (false, "work")] {
        let log = Log::new();
        assert_eq!(Tidy::run(&log, works).await, fail(error));
        assert_eq!(log.text(), format!("{works} false 0, slow 0..10"));
    }
}

#[tokio::test(start_paused = true)]
async fn only_its_own_timeout_interrupts_it() {
    workflow! {
        #[timeout(5ms)]
        workflow Late(#[context] log: &Log) -> Result<(), Error> {
            node work() { nap(1).await }
            #[finally] #[timeout(20ms)] #[on_failure(ignore)]
            node stall(log: &Log) { log.work("stall", 99).await }
        }
    }
    let log = Log::new();
    let report = Late::run_with(cancel_at(3), &log).await;
    assert_eq!((report.status("stall"), &*log.text()), (Some(Failed), "stall 1..21 dropped"));
    assert_eq!(verdict(report), "ok");
}

#[tokio::test(start_paused = true)]
async fn every_attribute_works_in_a_stopped_run_and_under_a_limit() {
    workflow! {
        workflow Inner(log: &Log) {
            node inner(log: &Log) { log.work("inner", 1).await }
            edge log -> inner;
        }
        workflow Stopped(#[context] log: Log) -> Result<(), Error> {
            node list() -> Vec<u64> { vec![1, 2] }
            node work() { nap(99).await }
            node queued(log: &Log) { log.note("queued") }
            #[when(true)]
            node tested(log: &Log) { log.note("tested") }

            #[finally] #[each(ms)]
            node map(log: &Log, ms: u64) { log.work("item", ms).await }
            #[finally] #[retry(1, backoff = 1ms)] #[on_failure(ignore)]
            node again(log: &Log) -> Outcome { log.note("try"); fail("down") }
            #[finally] #[when(work.is_none())] #[spawn]
            node task(log: Log, work: Option<()>) { log.work("task", 1).await }
            #[finally] #[when(work.is_some())]
            node commit(log: &Log, work: Option<()>) { log.note("commit") }
            #[finally] #[blocking]
            node thread(log: Log) { log.note("thread") }
            #[finally]
            node nested(log: &Log) = workflow Inner;
            edge list -> map;
            edge work -> [task, commit];
        }
    }
    let log = Log::new();
    let report = Stopped::run_with(cancel_at(10).max_concurrency(1), log.clone()).await;
    assert_eq!(verdict(report), "the run was cancelled");
    assert_eq!(
        log.text(),
        "item 10..11, item 10..12, try 12, try 13, task 13..14, thread 14, inner 14..15"
    );
}
