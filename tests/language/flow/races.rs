use workflow_runtime::Status::{Cancelled, Failed, Skipped, Succeeded, Withdrawn};
use workflow_runtime::{Cause, Options, workflow};

use crate::support::*;

workflow! {
    /// A racer fails if its time is odd.
    workflow Race(#[context] log: &Log, a: u64, b: u64, c: u64) -> Result<u64, Error> {
        node one(log: &Log, a: u64) -> Outcome<u64> = lap;
        node two(log: &Log, b: u64) -> Outcome<u64> = lap;
        node three(log: &Log, c: u64) -> Outcome<u64> = lap;
        edge a -> one;
        edge b -> two;
        edge c -> three;
        edge first [one, two, three] -> return;
    }

    workflow Tidies(#[context] log: &Log, ms: u64) -> u64 {
        node work(log: &Log, ms: u64) -> u64 { log.work("work", ms).await; ms }
        #[finally]
        node tidy(log: &Log) { log.work("tidy", 50).await }
        edge ms -> work -> return;
    }
}

const RACERS: [&str; 3] = ["one", "two", "three"];

async fn lap(log: &Log, ms: u64) -> Outcome<u64> {
    log.work(ms, ms).await;
    if ms % 2 == 1 { fail("odd") } else { Ok(ms) }
}

#[tokio::test(start_paused = true)]
async fn the_first_success_wins_and_makes_up_for_failures() {
    let log = Log::new();
    let report = Race::run_with(Options::new(), &log, 500, 11, 20).await;
    assert_eq!(log.text(), "11 0..11, 20 0..20, 500 0..20 dropped");
    assert_eq!(statuses(&report, RACERS), [Withdrawn, Failed, Succeeded]);
    assert_eq!(report.failures().len(), 1);
    assert_eq!(report.into_result(), Ok(20));
}

#[tokio::test(start_paused = true)]
async fn without_a_success_the_first_failure_as_written_is_passed_on() {
    let report = Race::run_with(Options::new(), &Log::new(), 31, 11, 21).await;
    assert_eq!(verdict(report), "`one` failed: odd");
}

#[tokio::test(start_paused = true)]
async fn a_tie_has_one_winner_and_a_racer_without_a_slot_never_starts() {
    let log = Log::new();
    let report = Race::run_with(Options::new().max_concurrency(2), &log, 10, 10, 2).await;
    assert_eq!(statuses(&report, RACERS), [Succeeded, Withdrawn, Withdrawn]);
    assert_eq!(log.text(), "10 0..10, 10 0..10 dropped");
}

#[tokio::test(start_paused = true)]
async fn the_run_waits_for_a_loser_and_its_predecessors_but_the_successor_does_not() {
    workflow! {
        workflow Slow(#[context] log: &Log, ms: u64) -> Result<u64, Error> {
            node nested(log: &Log, ms: u64) -> u64 = workflow Tidies;
            node before(log: &Log) -> Outcome { log.work("before", 90).await; fail("late") }
            node behind() -> u64 { 0 }
            node quick() -> u64 { nap(10).await; 1 }
            node next(log: &Log, n: u64) -> u64 { log.note("next"); n }
            edge ms -> nested;
            edge before => behind;
            edge first [nested, behind, quick] -> next -> return;
        }
    }
    // At 10 the second nested run has only its `finally` node left, and loses all the same.
    for (ms, text) in [
        (100, "work 0..10 dropped, next 10, tidy 10..60, before 0..90"),
        (5, "work 0..5, next 10, tidy 5..55, before 0..90"),
    ] {
        let log = Log::new();
        let report = Slow::run_with(Options::new(), &log, ms).await;
        assert_eq!(log.text(), text);
        assert_eq!(statuses(&report, ["nested", "behind"]), [Withdrawn; 2]);
        assert_eq!(report.into_result(), Ok(1));
    }
}

workflow! {
    workflow Upload(#[context] log: &Log, ms: u64) -> Result<u64, Error> {
        #[withdraw_on(send)]
        #[repeat(every = 40ms)]
        node tick(log: &Log) { log.note("tick") }
        node send(log: &Log, ms: u64) -> Outcome<u64> = lap;
        node ticked() {}
        edge tick => ticked;
        edge ms -> send -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn withdraw_on_holds_no_slot_and_ends_however_the_other_node_settles() {
    for ms in [100, 101] {
        let log = Log::new();
        let report = Upload::run_with(Options::new().max_concurrency(1), &log, ms).await;
        assert_eq!(log.text(), format!("tick 0, tick 40, tick 80, {ms} 0..{ms}"));
        assert_eq!(statuses(&report, ["tick", "ticked"]), [Withdrawn, Skipped]);
        assert_eq!(report.cause("ticked"), Some(Cause::Withdrawn("tick")));
        assert_eq!(report.into_result().is_ok(), ms == 100);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_withdraws_nothing() {
    let report = Upload::run_with(cancel_at(50), &Log::new(), 100).await;
    assert_eq!(statuses(&report, ["tick", "send"]), [Cancelled; 2]);
}

#[tokio::test(start_paused = true)]
async fn a_racer_without_attributes_wins_under_run_and_spares_a_hedge() {
    for (times, winner, text) in [
        ((40, 20, 60), 20, "20 0..20, 40 0..20 dropped, 60 0..20 dropped"),
        ((11, 40, 20), 20, "11 0..11, 20 0..20, 40 0..20 dropped"),
    ] {
        let log = Log::new();
        assert_eq!(Race::run(&log, times.0, times.1, times.2).await.unwrap(), winner);
        assert_eq!(log.text(), text);
    }
    workflow! {
        workflow Hedge(#[context] log: &Log) {
            node primary(log: &Log) { log.work("primary", 10).await }
            #[after(50ms)]
            node backup(log: &Log) { log.note("backup") }
            edge first [primary, backup] -> return;
        }
    }
    let log = Log::new();
    Hedge::run(&log).await;
    assert_eq!((log.text().as_str(), log.now()), ("primary 0..10", 10));
}
