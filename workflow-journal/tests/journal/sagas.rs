//! Steps and undos where they meet items, nesting and panics.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use workflow_runtime::{Options, Status, workflow};

use crate::support::Act::{Fail, Hang, Panic, Pass};
use crate::support::{Error, Script, after, failed, place, script, suspend};

async fn assert_panics(run: impl Future) {
    assert!(AssertUnwindSafe(run).catch_unwind().await.is_err(), "the run should panic");
}

workflow! {
    #[durable]
    workflow Trip(#[context] s: &Script, nights: Vec<u8>) -> Result<(), Error> {
        #[each(night, limit = 3)]
        node book(s: &Script, night: u8) -> Result<u8, Error> { s.step(format!("book{night}")).await.map(|_| night) }
        node pay(s: &Script) -> Result<u32, Error> { s.step("pay").await }
        #[undo(book)]
        node cancel(s: &Script, book: u8) -> Result<(), Error> {
            s.step(format!("cancel{book}")).await?;
            s.note(format!("cancelled{book}"));
            Ok(())
        }
        edge nights -> book => pay;
        edge book -> cancel;
    }

    #[durable]
    workflow Parcel(#[context] s: &Script, _n: u8) -> Result<u32, Error> {
        node pack(s: &Script) -> Result<u32, Error> { s.step("pack").await }
        #[commit]
        node ship(s: &Script) -> Result<u32, Error> { s.step("ship").await }
        #[undo(pack)]
        node unpack(s: &Script) -> Result<u32, Error> { s.step("unpack").await }
        edge pack => ship -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_the_undo_of_one_item_stops_no_other() {
    let (first, second) = (("cancel0", Panic(1)), ("cancel1", Panic(1)));
    let s = script([("pay", Fail(0)), first, second, ("cancel2", Pass(2))]);
    assert_panics(Trip::run(&s, vec![0, 1, 2, 3])).await;
    let undos = "cancel0 cancel1 cancel2 cancel3 cancelled3 cancelled2";
    assert_eq!(s.calls(), format!("book0 book1 book2 book3 pay {undos}"));
}

#[tokio::test(start_paused = true)]
async fn an_item_of_a_step_that_panics_after_another_has_failed_runs_to_its_end() {
    let (place, s) = (place(), script([("book0", Fail(1)), ("book1", Panic(2))]));
    assert_panics(Trip::run_durable(&place.journal, "t", Options::new(), &s, vec![0, 1])).await;
    let s = script([]);
    let report = Trip::run_durable(&place.journal, "t", Options::new(), &s, vec![0, 1]).await;
    assert_eq!(report.into_result(), failed("book", "book0"));
    assert_eq!(s.calls(), "book1 cancel1 cancelled1");
}

#[tokio::test(start_paused = true)]
async fn an_each_step_needs_no_reader_of_its_value() {
    workflow! {
        workflow Hold(#[context] s: &Script, seats: Vec<u8>) -> Result<(), Error> {
            #[each(seat)]
            node hold(s: &Script, seat: u8) -> Result<u32, Error> { s.step(seat).await }
            #[undo(hold)]
            node release(s: &Script) { s.note("release") }
            edge seats -> hold;
        }
    }
    let s = script([("2", Fail(1))]);
    assert_eq!(Hold::run(&s, vec![1, 2]).await, Err(Error::Step("2".into())));
    assert_eq!(s.calls(), "1 2 release");
}

#[tokio::test(start_paused = true)]
async fn a_commit_in_an_item_keeps_the_outer_steps() {
    workflow! {
        #[durable]
        workflow Order(#[context] s: &Script, parcels: Vec<u8>) -> Result<(), Error> {
            node charge(s: &Script) { s.note("charge") }
            #[each(n)]
            node send(s: &Script, n: u8) -> Result<u32, Error> = workflow Parcel;
            node email(s: &Script) -> Result<u32, Error> { s.step("email").await }
            #[undo(charge)]
            node refund(s: &Script) { s.note("refund") }
            edge parcels -> send;
            edge charge => send => email;
        }
    }
    let (place, s) = (place(), script([("email", Fail(0))]));
    let report = Order::run_durable(&place.journal, "o", Options::new(), &s, vec![1]).await;
    assert_eq!(report.into_result(), failed("email", "email"));
    assert_eq!(s.calls(), "charge pack ship email");
}

#[tokio::test(start_paused = true)]
async fn a_nested_run_gets_no_other_attempt_when_its_failed_undo_is_tried_again() {
    workflow! {
        #[durable]
        workflow Order(#[context] s: &Script, n: u8) -> Result<(), Error> {
            node charge(s: &Script) { s.note("charge") }
            #[retry(1)]
            node send(s: &Script, n: u8) -> Result<u32, Error> = workflow Parcel;
            #[undo(charge)]
            node refund(s: &Script) { s.note("refund") }
            edge n -> send;
            edge charge => send;
        }
    }
    let (place, s) = (place(), script([("ship", Fail(0)), ("unpack", Fail(0))]));
    let report = Order::run_durable(&place.journal, "o", Options::new(), &s, 1).await;
    assert_eq!(report.into_result(), failed("send", "ship"));
    assert_eq!(s.calls(), "charge pack ship unpack refund");

    let s = script([]);
    place.journal.rerun_failed("o").unwrap();
    let report = Order::run_durable(&place.journal, "o", Options::new(), &s, 1).await;
    assert_eq!(report.into_result(), failed("send", "ship"));
    assert_eq!(s.calls(), "unpack");
}

#[tokio::test(start_paused = true)]
async fn a_failed_undo_in_a_step_that_was_undone_is_tried_again_with_the_key_that_it_had() {
    workflow! {
        #[durable]
        workflow Payment(#[context] s: &Script) -> Result<(), Error> {
            node charge(s: &Script) -> Result<u32, Error> { s.step("charge").await }
            #[undo(charge)]
            node void(s: &Script, _charge: Result<u32, &Error>, #[idempotency_key(charge)] key: String) -> Result<u32, Error> {
                s.note(key.split_once(':').unwrap().1);
                s.step("void").await
            }
            edge charge -> void;
        }

        #[durable]
        workflow Order(#[context] s: &Script) -> Result<(), Error> {
            node pay(s: &Script) -> Result<(), Error> = workflow Payment;
            #[undo(pay)]
            node apologize(s: &Script, _pay: Result<(), &Error>) { s.note("apologize") }
            edge pay -> apologize;
        }
    }
    let (place, s) = (place(), script([("charge", Fail(0)), ("void", Fail(0))]));
    Order::run_durable(&place.journal, "o", Options::new(), &s).await.into_result().unwrap_err();
    assert_eq!(s.calls(), "charge pay/charge void apologize");

    let s = script([]);
    place.journal.rerun_failed("o").unwrap();
    Order::run_durable(&place.journal, "o", Options::new(), &s).await.into_result().unwrap_err();
    assert_eq!(s.calls(), "pay/charge void");
}

#[tokio::test(start_paused = true)]
async fn a_step_stays_torn_down_when_its_teardown_runs_again_and_fails() {
    workflow! {
        #[durable]
        workflow Trial(#[context] s: &Script) -> Result<(), Error> {
            node create(s: &Script) { s.note("create") }
            node load(s: &Script) { s.note("load") }
            node test(s: &Script) -> Result<u32, Error> { s.step("test").await }
            #[undo(load)]
            node unload(s: &Script) -> Result<u32, Error> { s.step("unload").await }
            #[finally(create)]
            node delete(s: &Script) -> Result<u32, Error> { s.step("delete").await }
            edge create => load => test;
        }
    }
    let place = place();
    let calls = async |failing: &[&str]| {
        let s = script(failing.iter().map(|&node| (node, Fail(0))));
        let _ = Trial::run_durable(&place.journal, "t", Options::new(), &s).await;
        place.journal.rerun_failed("t").unwrap();
        s.calls()
    };
    assert_eq!(calls(&["test", "unload"]).await, "create load test unload delete");
    assert_eq!(calls(&["delete"]).await, "unload delete");
    assert_eq!(calls(&[]).await, "create load test delete");
}

#[tokio::test(start_paused = true)]
async fn a_caught_panic_in_the_undo_of_an_item_is_no_trouble() {
    workflow! {
        #[durable]
        workflow Guarded(#[context] s: &Script, nights: Vec<u8>) -> Result<(), Error> {
            #[catch_panic]
            node trip(s: &Script, nights: Vec<u8>) -> Result<(), Error> = workflow Trip;
            edge nights -> trip;
        }
    }
    let s = script([("pay", Fail(0)), ("cancel0", Panic(1)), ("cancel1", Pass(2))]);
    let report = Guarded::run_durable(&place().journal, "g", Options::new(), &s, vec![0, 1]).await;
    assert!(matches!(report.failures()[0].error(), Error::Panicked(_)));
    assert_eq!(s.calls(), "book0 book1 pay cancel0 cancel1 cancelled1");
}

#[tokio::test(start_paused = true)]
async fn rerun_failed_forgets_no_step_that_was_interrupted() {
    workflow! {
        #[durable]
        workflow Sale(#[context] s: &Script) -> Result<(), Error> {
            node coupon(s: &Script) -> Result<u32, Error> { s.step("coupon").await }
            node charge(s: &Script, _coupon: Result<u32, &Error>) -> Result<u32, Error> { s.step("charge").await }
            #[undo(charge)]
            node refund(s: &Script) { s.note("refund") }
            edge coupon -> charge;
        }
    }
    let (place, s) = (place(), script([("coupon", Fail(0)), ("charge", Hang)]));
    suspend(Sale::run_durable(&place.journal, "s", Options::new(), &s)).await;
    let refusal = place.journal.rerun_failed("s").unwrap_err();
    assert!(refusal.to_string().contains("`charge` has begun"), "{refusal}");

    let (s, options) = (script([]), Options::new().cancel_on(async {}));
    Sale::run_durable(&place.journal, "s", options, &s).await.into_result().unwrap_err();
    assert_eq!(s.calls(), "charge refund");
}

#[tokio::test(start_paused = true)]
async fn a_suspension_waits_for_a_nested_run_that_its_timeout_has_set_going_again() {
    workflow! {
        #[durable] #[timeout(3s)]
        workflow Inner(#[context] s: &Script) -> Result<(), Error> {
            #[after(1h)]
            node wait() {}
            #[undo]
            node alert(s: &Script) { after(5).await; s.note("alerted") }
        }

        #[durable]
        workflow Outer(#[context] s: &Script) -> Result<(), Error> {
            node inner(s: &Script) -> Result<(), Error> = workflow Inner;
            node slow() { after(4).await }
        }
    }
    let (s, options) = (script([]), Options::new().suspend_on(after(1)));
    Outer::run_durable(&place().journal, "o", options, &s).await.into_result().unwrap_err();
    assert_eq!(s.calls(), "alerted");
}

#[tokio::test(start_paused = true)]
async fn a_run_that_has_ended_withdraws_no_node_that_its_drain_had_cancelled() {
    workflow! {
        #[durable]
        workflow Ask(#[context] s: &Script) -> Result<(), Error> {
            #[on_failure(drain)]
            node ask(s: &Script) -> Result<u32, Error> { s.step("ask").await }
            signal answer: u8;
            #[withdraw_on(answer)]
            node remind() {}
            edge ask => remind;
        }
    }
    let (place, s) = (place(), script([("ask", Fail(1))]));
    for _ in 0..2 {
        let report = Ask::run_durable(&place.journal, "a", Options::new(), &s).await;
        assert_eq!(report.status("remind"), Some(Status::Cancelled));
    }
}
