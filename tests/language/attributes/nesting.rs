use std::num::ParseIntError;

use tokio::time::Duration;
use workflow_runtime::Status::{Cancelled, Failed, Succeeded};
use workflow_runtime::{Options, workflow};

use crate::support::*;

workflow! {
    /// Takes `ms`, then 10 more, and cleans up for 5. Fails after the first step if `ms` is odd.
    workflow Job(#[context] log: Log, ms: u64) -> Result<(), Error> {
        node first(log: &Log, ms: u64) -> Outcome {
            log.work("first", ms).await;
            if ms % 2 == 1 { fail("odd") } else { Ok(()) }
        }
        node second(log: &Log) { log.work("second", 10).await }
        #[finally]
        node tidy(log: &Log) { log.work("tidy", 5).await }
        edge ms -> first => second;
    }

    workflow Middle(#[context] log: Log, ms: u64) -> Result<(), Error> {
        #[spawn]
        node job(log: Log, ms: u64) -> Outcome = workflow Job;
        edge ms -> job;
    }

    workflow Outer(#[context] log: Log, ms: u64) -> Result<(), Error> {
        node job(log: Log, ms: u64) -> Outcome = workflow Middle;
        #[finally]
        node outer(log: &Log) { log.note("outer") }
        edge ms -> job;
    }
}

#[tokio::test]
async fn a_workflow_of_another_crate_or_module_nests_and_its_error_converts() {
    mod local {
        workflow_runtime::workflow! {
            pub(super) workflow Double(n: u16) -> u16 {
                node double(n: u16) -> u16 { n * 2 }
                edge n -> double -> return;
            }
        }
    }
    workflow! {
        workflow Both(text: String) -> anyhow::Result<u16> {
            node parse(text: &str) -> Result<u16, ParseIntError> = workflow workflow_suite::library::Parse<u16>;
            node double(n: u16) -> u16 = workflow local::Double;
            edge text -> parse -> double -> return;
        }
    }
    assert_eq!(Both::run(" 21 ".into()).await.unwrap(), 42);
    let report = Both::run_with(Options::new(), "x".into()).await;
    assert!(report.failures()[0].error().is::<ParseIntError>());
    assert_eq!(verdict(report), "`parse` failed: invalid digit found in string");
}

#[tokio::test(start_paused = true)]
async fn a_stop_passes_through_every_level_and_task_and_clean_up_goes_from_the_inside_out() {
    let whole = "first 0..10, second 10..20, tidy 20..25, outer 25";
    let cases = [
        (cancel_at(4), Cancelled, "first 0..4 dropped, tidy 4..9, outer 9"),
        (drain_at(4), Cancelled, "first 0..10, tidy 10..15, outer 15"),
        (drain_at(2).cancel_on(nap(4)), Cancelled, "first 0..4 dropped, tidy 4..9, outer 9"),
        (drain_at(14), Succeeded, whole),
        (cancel_at(22), Succeeded, whole),
        (Options::new().cancel_on(async {}), Cancelled, "outer 0"),
    ];
    for (options, status, expected) in cases {
        let log = Log::new();
        let report = Outer::run_with(options, log.clone(), 10).await;
        assert_eq!((report.status("job"), &*log.text()), (Some(status), expected));
        assert_eq!(verdict(report), "the run was cancelled");
    }
}

#[tokio::test(start_paused = true)]
async fn an_inner_failure_during_a_drain_is_reported() {
    let report = Outer::run_with(drain_at(4), Log::new(), 9).await;
    assert_eq!(report.status("job"), Some(Failed));
    assert_eq!(report.failures()[0].to_string(), "`job` failed: odd");
}

#[tokio::test(start_paused = true)]
async fn a_siblings_failure_or_panic_waits_for_the_inner_clean_up() {
    workflow! {
        workflow Pair(#[context] log: Log, ms: u64, panics: bool) -> Result<(), Error> {
            node job(log: Log, ms: u64) -> Outcome = workflow Job;
            #[on_failure(fail_fast)]
            node sibling(panics: bool) -> Outcome { nap(4).await; assert!(!panics, "boom"); fail("sibling") }
            edge ms -> job;
            edge panics -> sibling;
        }
    }
    let log = Log::new();
    assert_eq!(Pair::run(log.clone(), 10, false).await, fail("sibling"));
    assert_eq!(log.text(), "first 0..4 dropped, tidy 4..9");
    let log = Log::new();
    assert_eq!(panic_of(Pair::run(log.clone(), 10, true)).await, "boom");
    assert_eq!(log.text(), "first 0..4 dropped, tidy 4..9");
}

workflow! {
    workflow Patient(#[context] log: Log, ms: u64) -> Result<(), Error> {
        #[retry(1, backoff = 10ms)]
        #[timeout(8ms)]
        node job(log: Log, ms: u64) -> Outcome = workflow Job;
        edge ms -> job;
    }

    workflow Batch(#[context] log: Log, times: Vec<u64>) -> Result<(), Error> {
        #[each(ms, limit = 2)]
        node job(log: Log, ms: u64) -> Outcome = workflow Job;
        edge times -> job;
    }
}

#[tokio::test(start_paused = true)]
async fn a_timed_out_attempt_cleans_up_before_the_next() {
    let log = Log::new();
    let error = Patient::run(log.clone(), 10).await.unwrap_err();
    assert_eq!(error.to_string(), "`job` timed out after 8ms");
    assert_eq!(log.text(), "first 0..8 dropped, tidy 8..13, first 23..31 dropped, tidy 31..36");
}

#[tokio::test(start_paused = true)]
async fn a_failed_item_stops_the_other_inner_runs_and_waits_for_them() {
    let log = Log::new();
    assert_eq!(Batch::run(log.clone(), vec![50, 1, 2]).await, fail("odd"));
    assert_eq!(log.text(), "first 0..1, tidy 1..6, first 0..6 dropped, tidy 6..11");
}

#[tokio::test(start_paused = true)]
async fn after_a_drain_no_inner_run_begins_only_to_clean_up() {
    let log = Log::new();
    let report = Patient::run_with(drain_at(10), log.clone(), 1).await;
    assert_eq!((report.status("job"), &*log.text()), (Some(Cancelled), "first 0..1, tidy 1..6"));

    let log = Log::new();
    let report = Batch::run_with(drain_at(5), log.clone(), vec![2, 4, 2]).await;
    assert_eq!(report.status("job"), Some(Cancelled));
    assert_eq!(
        log.text(),
        "first 0..2, first 0..4, second 2..12, second 4..14, tidy 12..17, tidy 14..19"
    );
}

#[tokio::test(start_paused = true)]
async fn the_inner_runs_own_timeout_is_the_nodes_failure() {
    workflow! {
        #[timeout(limit)]
        workflow Inner(#[context] limit: Duration) -> Result<(), Error> {
            node stall() { nap(99).await }
        }
        workflow Around(limit: Duration) -> Result<(), Error> {
            node inner(limit: Duration) -> Outcome = workflow Inner;
            edge limit -> inner;
        }
    }
    let report = Around::run_with(Options::new(), Duration::from_millis(3)).await;
    assert_eq!(verdict(report), "`inner` failed: `Inner` timed out after 3ms");
}

#[tokio::test(start_paused = true)]
async fn an_inner_stop_counts_after_an_outer_drain() {
    workflow! {
        workflow Inner() -> Result<(), Error> {
            #[on_failure(fail_fast)]
            node pay() -> Outcome { nap(20).await; fail("declined") }
        }
        workflow Outer() -> Result<(), Error> {
            node inner() -> Outcome = workflow Inner;
        }
    }
    let report = Outer::run_with(drain_at(10)).await;
    assert_eq!(report.status("inner"), Some(Failed));
    assert_eq!(report.failures().len(), 1);
}
