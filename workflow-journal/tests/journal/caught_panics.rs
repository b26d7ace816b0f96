//! An undo or a `finally` node that panics in a run nested under `catch_panic`.

use workflow_runtime::{DurableErrorKind, Options, Report, workflow};

use crate::support::Act::{Fail, Hang, Panic, Pass};
use crate::support::{Error, Script, place, script, suspend};

workflow! {
    #[durable]
    workflow Sale(#[context] s: &Script) -> Result<(), Error> {
        node charge(s: &Script) -> Result<u32, Error> { s.step("charge").await }
        node ship(s: &Script) -> Result<u32, Error> { s.step("ship").await }
        #[undo(charge)]
        node refund(s: &Script) -> Result<u32, Error> { s.step("refund").await }
        #[finally]
        node audit(s: &Script) -> Result<u32, Error> { s.step("audit").await }
        #[finally]
        node close(s: &Script) -> Result<u32, Error> { s.step("close").await }
        edge charge => ship;
        edge audit => close;
    }

    #[durable]
    workflow Shop(#[context] s: &Script) -> Result<(), Error> {
        #[catch_panic]
        node sale(s: &Script) -> Result<(), Error> = workflow Sale;
    }

    #[durable]
    workflow Patient(#[context] s: &Script) -> Result<(), Error> {
        #[retry(1)]
        #[catch_panic]
        node sale(s: &Script) -> Result<(), Error> = workflow Sale;
    }
}

fn panic_of(report: &Report<(), Error>) -> &str {
    let Error::Panicked(panic) = report.failures()[0].error() else { panic!("{report:?}") };
    panic.message()
}

#[tokio::test(start_paused = true)]
async fn it_does_not_run_again_after_the_nodes_that_follow_it() {
    // In the second case the nested run has no stop, with which a panic is recorded too.
    for (panicking, ship) in [("refund", Fail(0)), ("audit", Pass(0))] {
        let (place, second) = (place(), script([]));
        let first = script([("ship", ship), (panicking, Panic(1)), ("close", Hang)]);
        let run = |s| Shop::run_durable(&place.journal, "a", Options::new(), s);
        suspend(run(&first)).await;
        assert_eq!(panic_of(&run(&second).await), format!("{panicking} panics"));
        assert_eq!(second.calls(), "close");
    }
}

#[tokio::test(start_paused = true)]
async fn no_attempt_builds_on_a_step_whose_undo_has_panicked() {
    let acts = [("ship", Fail(0)), ("refund", Panic(1))];
    let s = script(acts);
    assert_eq!(panic_of(&Patient::run_with(Options::new(), &s).await), "refund panics");
    assert_eq!(s.calls(), "charge ship refund audit close");

    let (place, second) = (place(), script([]));
    let first = script(acts.into_iter().chain([("close", Hang)]));
    let run = |s| Patient::run_durable(&place.journal, "a", Options::new(), s);
    suspend(run(&first)).await;
    assert_eq!((panic_of(&run(&second).await), &*second.calls()), ("refund panics", "close"));
}

#[tokio::test(start_paused = true)]
async fn no_rerun_builds_on_it_either() {
    let (place, second) = (place(), script([]));
    let first = script([("ship", Fail(0)), ("refund", Panic(1))]);
    let run = |s| Shop::run_durable(&place.journal, "a", Options::new(), s);
    run(&first).await.into_result().unwrap_err();
    let refusal = place.journal.rerun_from("a", "sale/ship").unwrap_err();
    assert_eq!(refusal.kind(), DurableErrorKind::Refused, "{refusal}");

    place.journal.rerun_failed("a").unwrap();
    run(&second).await.into_result().unwrap_err();
    assert_eq!(second.calls(), "refund audit close");

    let third = script([]);
    place.journal.rerun_failed("a").unwrap();
    assert_eq!(run(&third).await.into_result(), Ok(()));
    assert_eq!(third.calls(), "charge ship audit close");
}
