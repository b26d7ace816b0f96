use std::cell::RefCell;
use std::num::ParseIntError;

use tokio::time::Duration;
use workflow_runtime::Status::{Cancelled, Failed};
use workflow_runtime::{Options, workflow};

use crate::support::*;

async fn down(log: &Log) -> Outcome {
    log.note("try");
    fail("down")
}

#[tokio::test(start_paused = true)]
async fn waits_begin_at_100_ms_and_double_up_to_30_s() {
    workflow! {
        workflow Flaky(#[context] log: &Log, #[context] retries: u32) -> Result<(), Error> {
            #[retry(retries)]
            node call(log: &Log) -> Outcome = down;
        }
    }
    for (retries, ms) in [(0, 0), (1, 100), (3, 700), (9, 51_100), (11, 51_100 + 2 * 30_000)] {
        let log = Log::new();
        assert_eq!(Flaky::run(&log, retries).await, fail("down"));
        assert_eq!((log.count(), log.now()), (1 + retries as usize, ms));
    }
}

#[tokio::test(start_paused = true)]
async fn jitter_takes_up_to_half_off_a_wait() {
    workflow! {
        workflow Flaky(#[context] log: &Log) -> Result<(), Error> {
            #[retry(1, backoff = 1s, jitter)]
            node call(log: &Log) -> Outcome = down;
        }
    }
    let mut waits = Vec::new();
    for _ in 0..200 {
        let log = Log::new();
        Flaky::run(&log).await.unwrap_err();
        waits.push(log.now());
    }
    waits.sort_unstable();
    assert!((500..625).contains(&waits[0]) && (875..=1000).contains(&waits[199]), "{waits:?}");
}

#[tokio::test(start_paused = true)]
async fn no_attempt_starts_after_within_and_none_is_cut_short_by_it() {
    workflow! {
        workflow Flaky(#[context] log: &Log, #[context] ms: u64) -> Result<(), Error> {
            node before() { nap(100).await }
            #[retry(9, backoff = 10ms, within = Duration::from_millis(ms))]
            node call(log: &Log) -> Outcome { log.work("try", 5).await; fail("down") }
            edge before => call;
        }
    }
    for (ms, end) in [(14, 105), (15, 120), (39, 120), (40, 145)] {
        let log = Log::new();
        assert_eq!(Flaky::run(&log, ms).await, fail("down"));
        assert_eq!(log.now(), end, "within {ms}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_servers_delay_replaces_one_wait_and_yields_only_to_within() {
    struct Busy(Option<u64>);
    impl Busy {
        fn retry_after(&self) -> Option<Duration> {
            self.0.map(Duration::from_millis)
        }
    }
    impl From<Busy> for Error {
        fn from(_: Busy) -> Self {
            Self::Own("busy")
        }
    }
    workflow! {
        workflow Polite(#[context] log: &Log) -> Result<(), Error> {
            #[retry(9, backoff = 10ms, max_backoff = 50ms, within = 1s, delay = Busy::retry_after)]
            node call(log: &Log) -> Result<(), Busy> {
                log.note("try");
                Err(Busy([Some(500), None, Some(0), Some(500)][log.count() - 1]))
            }
        }
    }
    let log = Log::new();
    assert_eq!(Polite::run(&log).await, fail("busy"));
    assert_eq!((&*log.text(), log.now()), ("try 0, try 500, try 520, try 520", 520));
}

#[tokio::test(start_paused = true)]
async fn only_sees_the_nodes_own_error_and_is_not_asked_about_a_timeout() {
    workflow! {
        workflow Picky(#[context] log: &Log) -> anyhow::Result<u8> {
            #[retry(9, backoff = 0s, only = |error: &ParseIntError| error.to_string().contains("empty"))]
            #[timeout(10ms)]
            node parse(log: &Log) -> Result<u8, ParseIntError> {
                let (ms, text) = [(99, "1"), (1, ""), (1, "x")][log.count()];
                log.work("try", ms).await;
                text.parse()
            }
            edge parse -> return;
        }
    }
    let log = Log::new();
    assert!(Picky::run(&log).await.unwrap_err().is::<ParseIntError>());
    assert_eq!(log.text(), "try 0..10 dropped, try 10..11, try 11..12");
}

#[tokio::test(start_paused = true)]
async fn each_attempt_gets_its_ports_afresh_and_when_is_tested_once() {
    workflow! {
        workflow Fresh(#[context] seen: &RefCell<Vec<String>>, text: String) -> Result<(), Error> {
            #[when({ seen.borrow_mut().push("when".into()); true })]
            #[retry(1)]
            node call(seen: &RefCell<Vec<String>>, mut text: String) -> Outcome {
                text.push('!');
                seen.borrow_mut().push(text);
                fail("down")
            }
            edge text -> call;
        }
    }
    let seen = RefCell::default();
    Fresh::run(&seen, "a".into()).await.unwrap_err();
    assert_eq!(seen.into_inner(), ["when", "a!", "a!"]);
}

#[tokio::test(start_paused = true)]
async fn a_drain_waits_for_retries_and_a_cancellation_does_not() {
    workflow! {
        #[on_failure(fail_fast)]
        workflow Flaky(#[context] log: &Log) -> Result<(), Error> {
            #[retry(2, backoff = 10ms)]
            node call(log: &Log) -> Outcome = down;
        }
    }
    let cases = [
        (Options::new(), Failed, 30, "`call` failed: down"),
        (drain_at(5), Failed, 30, "the run was cancelled"),
        (cancel_at(5), Cancelled, 5, "the run was cancelled"),
    ];
    for (options, status, end, error) in cases {
        let log = Log::new();
        let report = Flaky::run_with(options, &log).await;
        assert_eq!((report.status("call"), log.now()), (Some(status), end));
        assert_eq!(report.failures().len(), usize::from(status == Failed));
        assert_eq!(verdict(report), error);
    }
}
