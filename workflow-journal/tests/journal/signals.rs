//! Sending signals, and what becomes of one that nobody sends.

use std::collections::HashSet;

use workflow_runtime::DurableErrorKind::{Mismatch, NotFound, Refused};
use workflow_runtime::{Journal, Options, RunError, Status, workflow};

use crate::serving::{HOUR, assert_error, both_ways, info, until};
use crate::support::Act::{Fail, Pass};
use crate::support::{Error, Script, after, place, script, suspend};

workflow! {
    #[distributed] #[testable]
    pub workflow Purchase(#[context] s: &Script) -> Result<u32, Error> {
        node ask(s: &Script) -> Result<u32, Error> { s.step("ask").await }
        #[timeout(3d)]
        signal approval: u32;
        #[after(24h)] #[withdraw_on(approval)]
        node remind(s: &Script) -> Result<u32, Error> { s.step("remind").await }
        node pay(s: &Script, approval: u32) -> Result<u32, Error> { s.step("pay").await.map(|_| approval) }
        #[finally]
        node close(s: &Script) { s.note("close") }

        edge ask => [approval, remind];
        edge approval -> pay -> return;
    }

    #[distributed]
    workflow Optional(#[context] s: &Script) -> Result<[Option<u32>; 3], Error> {
        node work(s: &Script) -> Result<u32, Error> { s.step("work").await }
        #[when(false)]
        signal unwanted: u32;
        #[withdraw_on(work)]
        signal hint: u32;
        #[timeout(1h)] #[on_failure(ignore)]
        signal late: u32;
        node all(unwanted: Option<u32>, hint: Option<u32>, late: Option<u32>) -> [Option<u32>; 3] {
            [unwanted, hint, late]
        }
        edge [unwanted, hint, late] -> all -> return;
    }
}

async fn approve(journal: &Journal, value: u32) -> Result<(), workflow_runtime::DurableError> {
    journal.send("r", Purchase::SIGNALS.approval, value).await
}

async fn purchase(journal: &Journal, s: &Script) -> Result<u32, RunError<Error>> {
    Purchase::run_durable(journal, "r", Options::new(), s).await.into_result()
}

#[track_caller]
fn assert_timed_out(result: Result<u32, RunError<Error>>) {
    let Err(RunError::Failed(failure)) = result else { panic!("{result:?}") };
    assert!(failure.node() == "approval" && matches!(failure.error(), Error::TimedOut(_)));
}

#[tokio::test(start_paused = true)]
async fn a_value_ends_the_wait_at_once_and_withdraws_the_reminder() {
    for (hours, calls) in [(1, "ask pay close"), (30, "ask remind pay close")] {
        let ending = both_ways!(Purchase, [], async |journal| {
            assert_eq!(info(journal, "r").waiting_for(), ["approval"]);
            after(hours * HOUR).await;
            approve(journal, 7).await.unwrap();
            assert!(info(journal, "r").waiting_for().is_empty());
        });
        assert_eq!(
            (ending.result, &*ending.calls, ending.seconds),
            (Ok(7), calls, hours * HOUR + 1)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_value_that_comes_before_the_wait_is_kept() {
    let ending = both_ways!(Purchase, [("ask", Pass(10))], async |journal| {
        approve(journal, 7).await.unwrap();
        assert_error(approve(journal, 8).await, Refused, "another value");
    });
    assert_eq!((ending.result, ending.seconds), (Ok(7), 10));
}

#[tokio::test(start_paused = true)]
async fn a_signal_is_set_once_also_after_the_run_has_ended() {
    let ending = both_ways!(Purchase, [("pay", Pass(10))], async |journal| {
        for _ in 0..3 {
            approve(journal, 7).await.unwrap();
            assert_error(approve(journal, 8).await, Refused, "another value");
            after(8).await;
        }
        assert!(!approve(journal, 8).await.unwrap_err().is_resumable());
    });
    assert_eq!((ending.result, &*ending.calls), (Ok(7), "ask pay close"));
}

#[tokio::test(start_paused = true)]
async fn equal_values_are_the_same_whatever_their_text() {
    workflow! {
        #[durable]
        workflow Tags() -> HashSet<u32> {
            signal tags: HashSet<u32>;
            edge tags -> return;
        }
    }
    let journal = &Journal::in_memory().unwrap();
    suspend(Tags::run_durable(journal, "r", Options::new())).await;
    for _ in 0..3 {
        journal.send("r", Tags::SIGNALS.tags, (0..50).collect()).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_signal_that_nobody_sends_times_out() {
    let ending = both_ways!(Purchase, [], async |journal| {
        after(73 * HOUR).await;
        assert_error(approve(journal, 7).await, Refused, "has timed out");
    });
    assert_eq!((&*ending.calls, ending.seconds), ("ask remind close", 72 * HOUR));
    assert_timed_out(ending.result);
}

#[tokio::test(start_paused = true)]
async fn time_decides_also_while_nobody_executes_the_run() {
    let (journal, s) = (&place().journal, &script([]));
    suspend(purchase(journal, s)).await;
    after(71 * HOUR).await;
    approve(journal, 7).await.unwrap();
    after(100 * HOUR).await;
    assert_eq!(purchase(journal, s).await, Ok(7));

    journal.remove("r").unwrap();
    suspend(purchase(journal, s)).await;
    after(72 * HOUR).await;
    assert_error(approve(journal, 7).await, Refused, "has timed out");
    assert_timed_out(purchase(journal, s).await);
}

#[tokio::test(start_paused = true)]
async fn a_signal_that_is_skipped_withdrawn_or_timed_out_is_refused() {
    let ending = both_ways!(Optional, [("work", Pass(10))], async |journal| {
        assert_eq!(info(journal, "r").waiting_for(), ["hint", "late"]);
        assert_error(journal.send("r", Optional::SIGNALS.unwanted, 1).await, Refused, "skipped");
        after(20).await;
        assert_eq!(info(journal, "r").waiting_for(), ["late"]);
        assert_error(journal.send("r", Optional::SIGNALS.hint, 1).await, Refused, "withdrawn");
    });
    assert_eq!((ending.result, ending.seconds), (Ok([None; 3]), HOUR));

    let ending = both_ways!(Optional, [("work", Pass(10))], async |journal| {
        journal.send("r", Optional::SIGNALS.hint, 1).await.unwrap();
        journal.send("r", Optional::SIGNALS.late, 2).await.unwrap();
    });
    assert_eq!((ending.result, ending.seconds), (Ok([None, Some(1), Some(2)]), 10));
}

#[tokio::test(start_paused = true)]
async fn a_failure_upstream_and_a_drain_end_the_wait() {
    let ending = both_ways!(Purchase, [("ask", Fail(0))], async |journal| {
        assert_error(approve(journal, 7).await, Refused, "upstream failed");
    });
    assert_eq!(ending.calls, "ask close");

    let ending = both_ways!(Purchase, [], async |journal| {
        journal.drain("r").await.unwrap();
        after(1).await;
        assert_error(approve(journal, 7).await, Refused, "cancelled");
    });
    assert_eq!(
        (ending.result, &*ending.calls, ending.seconds),
        (Err(RunError::Cancelled), "ask close", 1)
    );
}

#[tokio::test(start_paused = true)]
async fn a_mismatch_outranks_an_unknown_path_which_outranks_a_refusal() {
    let journal = &place().journal;
    assert_error(approve(journal, 7).await, NotFound, "no run \"r\"");
    purchase(journal, &script([("ask", Fail(0))])).await.unwrap_err();
    let [own, other] = [Purchase::SIGNALS.approval, Optional::SIGNALS.hint];
    assert_error(journal.send("r", other.at("nowhere"), 7).await, Mismatch, "`Purchase`");
    assert_error(journal.send("r", own.at("nowhere"), 7).await, NotFound, "`nowhere/approval`");
    assert_error(journal.send("r", own, 7).await, Refused, "no longer awaited");
}

#[tokio::test(start_paused = true)]
async fn a_rerun_forgets_the_value_and_the_moment_of_a_signal_that_it_forgets() {
    let (journal, s) = (&place().journal, &script([]));
    assert_timed_out(purchase(journal, s).await);
    journal.rerun_failed("r").unwrap();
    suspend(purchase(journal, s)).await;
    approve(journal, 7).await.unwrap();
    purchase(journal, &script([("pay", Fail(0))])).await.unwrap_err();

    journal.rerun_failed("r").unwrap();
    assert_eq!(purchase(journal, s).await, Ok(7));

    journal.rerun_from("r", "ask").unwrap();
    suspend(purchase(journal, s)).await;
    assert_eq!(info(journal, "r").waiting_for(), ["approval"]);
    approve(journal, 8).await.unwrap();
    assert_eq!(purchase(journal, s).await, Ok(8));
}

#[tokio::test(start_paused = true)]
async fn a_signal_holds_no_slot_and_a_suspension_leaves_it_waiting() {
    let (journal, s) = (&place().journal, &script([]));
    let options = Options::new().max_concurrency(1).suspend_on(after(25 * HOUR));
    let report = Purchase::run_durable(journal, "r", options, s).await;
    assert_eq!((report.status("approval"), &*s.calls()), (Some(Status::Pending), "ask remind"));
    approve(journal, 7).await.unwrap();
    assert_eq!(purchase(journal, s).await, Ok(7));
}

#[tokio::test(start_paused = true)]
async fn stand_ins_replace_the_nodes_around_a_signal() {
    let (journal, s) = (&Journal::in_memory().unwrap(), &script([]));
    let stand_ins = Purchase::stand_ins().pay(|_, approval| Ok(approval + 1));
    let run = Purchase::run_durable_with_stand_ins(stand_ins, journal, "r", Options::new(), s);
    let (report, ()) = tokio::join!(run, async {
        after(1).await;
        approve(journal, 7).await.unwrap();
    });
    assert_eq!((report.into_result(), &*s.calls()), (Ok(8), "ask close"));
}

#[tokio::test]
async fn a_running_call_hears_a_value_from_another_connection() {
    let (place, s) = (place(), &script([]));
    let (result, ()) = tokio::join!(purchase(&place.journal, s), async {
        let other = &Journal::open(&place.path).unwrap();
        let waits = || other.run_info("r").unwrap().is_some_and(|it| !it.waiting_for().is_empty());
        until("it waits", waits).await;
        approve(other, 7).await.unwrap();
    });
    assert_eq!(result, Ok(7));
}
