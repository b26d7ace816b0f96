//! A commit outlasts the attempt that made it, a crash, and a rerun that forgets it.

use workflow_runtime::{DurableErrorKind, Options, RunError, workflow};

use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, place, script, suspend};

/// A step whose name says how often it has been called, as in `ship2`.
async fn counted(s: &Script, name: &str) -> Result<u32, Error> {
    let earlier = s.calls().split(' ').filter(|call| call.starts_with(name)).count();
    s.step(format!("{name}{}", earlier + 1)).await
}

workflow! {
    #[durable]
    workflow Sale(#[context] s: &Script) -> Result<(), Error> {
        node charge(s: &Script) -> Result<u32, Error> { counted(s, "charge").await }
        #[commit]
        node ship(s: &Script) -> Result<u32, Error> { counted(s, "ship").await }
        node email(s: &Script) -> Result<u32, Error> { counted(s, "email").await }
        #[undo(charge)]
        node refund(s: &Script) { s.note("refund") }
        edge charge => ship => email;
    }

    #[durable]
    workflow Held(#[context] s: &Script) -> Result<(), Error> {
        node hold() {}
        node check(s: &Script) -> Result<u32, Error> { counted(s, "check").await }
        node sale(s: &Script) -> Result<(), Error> = workflow Sale;
        #[undo(hold)]
        node free(s: &Script) { s.note("free") }
        edge hold => check => sale;
    }

    #[durable]
    workflow Thrice(#[context] s: &Script) -> Result<(), Error> {
        #[retry(2, backoff = 1h, max_backoff = 1h)]
        node held(s: &Script) -> Result<(), Error> = workflow Held;
    }
}

#[tokio::test(start_paused = true)]
async fn no_later_attempt_undoes_what_a_commit_depends_on() {
    let acts = [("email1", Fail(0)), ("check2", Fail(0)), ("ship2", Fail(0))];
    let calls = "check1 charge1 ship1 email1 check2 check3 charge2 ship2";

    let s = script(acts);
    Thrice::run(&s).await.unwrap_err();
    assert_eq!(s.calls(), calls);

    let (place, s) = (place(), script(acts));
    suspend(Thrice::run_durable(&place.journal, "t", Options::new(), &s)).await;
    assert_eq!(s.calls(), "check1 charge1 ship1 email1");
    Thrice::run_durable(&place.journal, "t", Options::new(), &s).await.into_result().unwrap_err();
    assert_eq!(s.calls(), calls);
}

#[tokio::test(start_paused = true)]
async fn a_commit_keeps_the_steps_of_its_own_item_alone() {
    workflow! {
        #[durable]
        workflow Item(#[context] s: &Script, _n: u8) -> Result<(), Error> {
            node sale(s: &Script) -> Result<(), Error> = workflow Sale;
        }

        #[durable]
        workflow Both(#[context] s: &Script) -> Result<(), Error> {
            node numbers() -> Vec<u8> { vec![0, 1] }
            #[each(n, limit = 1)]
            node item(s: &Script, n: u8) -> Result<(), Error> = workflow Item;
            edge numbers -> item;
        }

        #[durable]
        workflow Twice(#[context] s: &Script) -> Result<(), Error> {
            #[retry(1)]
            node both(s: &Script) -> Result<(), Error> = workflow Both;
        }
    }
    let acts = [("ship2", Fail(0)), ("ship3", Fail(0))];
    let (place, plain, durable) = (place(), script(acts), script(acts));
    Twice::run(&plain).await.unwrap_err();
    Twice::run_durable(&place.journal, "t", Options::new(), &durable)
        .await
        .into_result()
        .unwrap_err();
    let calls = "charge1 ship1 email1 charge2 ship2 refund charge3 ship3";
    assert_eq!([plain.calls(), durable.calls()], [calls, calls]);
}

#[tokio::test(start_paused = true)]
async fn a_commit_binds_no_attempt_after_its_outer_node_was_undone() {
    workflow! {
        #[durable]
        workflow Returnable(#[context] s: &Script) -> Result<(), Error> {
            node sale(s: &Script) -> Result<(), Error> = workflow Sale;
            node book(s: &Script) -> Result<u32, Error> { s.step("book").await }
            #[undo(sale)]
            node recall(s: &Script) { s.note("recall") }
            edge sale => book;
        }

        #[durable]
        workflow Twice(#[context] s: &Script) -> Result<(), Error> {
            #[retry(1)]
            node sale(s: &Script) -> Result<(), Error> = workflow Returnable;
        }
    }
    let acts = [("book", Fail(0)), ("ship2", Fail(0))];
    let (place, plain, durable) = (place(), script(acts), script(acts));
    Twice::run(&plain).await.unwrap_err();
    Twice::run_durable(&place.journal, "t", Options::new(), &durable)
        .await
        .into_result()
        .unwrap_err();
    let calls = "charge1 ship1 email1 book recall charge2 ship2 refund";
    assert_eq!([plain.calls(), durable.calls()], [calls, calls]);
}

#[tokio::test(start_paused = true)]
async fn a_rerun_that_forgets_a_commit_undoes_nothing_that_it_depends_on() {
    let (place, s) = (place(), script([("ship2", Fail(0)), ("ship3", Fail(0))]));
    let run = async || Held::run_durable(&place.journal, "h", Options::new(), &s).await;
    run().await.into_result().unwrap();
    for node in ["sale/ship", "hold"] {
        place.journal.rerun_from("h", node).unwrap();
        run().await.into_result().unwrap_err();
    }
    assert_eq!(s.calls(), "check1 charge1 ship1 email1 ship2 check2 charge2 ship3");
}

#[tokio::test(start_paused = true)]
async fn no_rerun_forgets_a_commit_that_may_have_landed_in_an_unfinished_run() {
    for hanging in ["ship1", "email1"] {
        let (place, s) = (place(), script([(hanging, Hang)]));
        suspend(Held::run_durable(&place.journal, "h", Options::new(), &s)).await;
        let error = place.journal.rerun_from("h", "sale/ship").unwrap_err();
        assert_eq!(error.kind(), DurableErrorKind::Refused, "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_resumed_each_step_fails_with_the_item_that_failed_first_in_time() {
    workflow! {
        #[durable]
        workflow Ship(#[context] s: &Script, parcels: Vec<u8>) -> Result<(), Error> {
            #[each(parcel)]
            #[commit]
            node ship(s: &Script, parcel: u8) -> Result<u32, Error> { s.step(parcel).await }
            edge parcels -> ship;
        }

        #[durable]
        workflow Outer(#[context] s: &Script, parcels: Vec<u8>) -> Result<(), Error> {
            node inner(s: &Script, parcels: Vec<u8>) -> Result<(), Error> = workflow Ship;
            edge parcels -> inner;
        }
    }
    // An earlier item fails later: before the crash, or in the attempt that the resume makes.
    for (before, after) in [(Fail(2), Pass(0)), (Hang, Fail(0))] {
        let first = script([("0", before), ("1", Fail(1)), ("2", Hang)]);
        let (place, second) = (place(), script([("0", after)]));
        let run = |s| Outer::run_durable(&place.journal, "o", Options::new(), s, vec![0, 1, 2]);
        suspend(run(&first)).await;
        for _ in 0..2 {
            let Err(RunError::Failed(failure)) = run(&second).await.into_result() else { panic!() };
            assert_eq!(
                (failure.path(), failure.error()),
                ("inner/ship[1]", &Error::Step("1".into()))
            );
        }
    }
}
