//! Steps across crashes, and reruns of runs that have undone some.

use workflow_runtime::DurableErrorKind::{Mismatch, Refused};
use workflow_runtime::{DurableError, Options, RunError, Status, workflow};

use crate::support::Act::{Fail, Hang, Pass};
use crate::support::{Error, Script, after, assert_trouble, failed, place, script, suspend};

/// What follows the run's own part of an idempotency key.
fn tail(key: &str) -> &str {
    key.split_once(':').unwrap().1
}

fn cancelled() -> Options<'static> {
    Options::new().cancel_on(async {})
}

#[track_caller]
fn assert_refused(result: Result<(), DurableError>, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == Refused && error.to_string().contains(words), "{error}");
}

workflow! {
    #[durable]
    workflow Order(#[context] s: &Script) -> Result<u32, Error> {
        node quote(s: &Script, #[idempotency_key] key: String) -> Result<u32, Error> { s.step(tail(&key)).await }
        #[retry(1, backoff = 1h, max_backoff = 1h)]
        node charge(s: &Script, #[idempotency_key] key: String) -> Result<u32, Error> { s.step(tail(&key)).await }
        #[commit]
        node ship(s: &Script) -> Result<u32, Error> { s.step("ship").await }
        #[undo(charge)]
        node refund(s: &Script, charge: Result<u32, &Error>, #[idempotency_key(charge)] key: String) -> Result<u32, Error> {
            s.step(format!("{}({})", if charge.is_ok() { "refund" } else { "void" }, tail(&key))).await
        }
        #[undo]
        node alert(s: &Script) { s.note("alert") }
        #[finally]
        node close(s: &Script) { s.note("close") }
        edge quote => charge => ship -> return;
        edge charge -> refund;
    }
}

#[tokio::test(start_paused = true)]
async fn a_step_that_a_crash_interrupted_runs_to_its_end_before_a_cancellation_undoes_it() {
    let (place, s) = (place(), script([]));
    suspend(Order::run_durable(&place.journal, "o", Options::new(), &script([("charge", Hang)])))
        .await;
    assert_refused(place.journal.rerun_from("o", "quote"), "`charge` has begun");
    let report = Order::run_durable(&place.journal, "o", cancelled(), &s).await;
    assert_eq!(report.into_result(), Err(RunError::Cancelled));
    assert_eq!(s.calls(), "charge refund(charge) alert close");
}

#[tokio::test(start_paused = true)]
async fn a_step_that_is_resumed_in_its_backoff_fails_at_once_with_its_last_error() {
    let (place, s) = (place(), script([]));
    suspend(Order::run_durable(
        &place.journal,
        "o",
        Options::new(),
        &script([("charge", Fail(0))]),
    ))
    .await;
    let report = Order::run_durable(&place.journal, "o", cancelled(), &s).await;
    assert_eq!(report.failures()[0].error(), &Error::Step("charge".into()));
    assert_eq!(s.calls(), "void(charge) alert close");
}

#[tokio::test(start_paused = true)]
async fn a_stop_that_came_too_late_stays_too_late() {
    let (place, s) = (place(), script([]));
    let options = Options::new().cancel_on(after(1));
    suspend(Order::run_durable(&place.journal, "o", options, &script([("ship", Hang)]))).await;
    for _ in 0..2 {
        assert_eq!(
            Order::run_durable(&place.journal, "o", Options::new(), &s).await.into_result(),
            Ok(1)
        );
        place.journal.rerun_failed("o").unwrap();
    }
    assert_eq!(s.calls(), "ship close");
}

#[tokio::test(start_paused = true)]
async fn a_rerun_waits_for_the_undos_tries_a_failed_one_alone_and_then_gives_the_step_a_new_key() {
    let place = place();
    let call = async |acts: &[_]| {
        let s = script(acts.iter().copied());
        let run = Order::run_durable(&place.journal, "o", Options::new(), &s);
        let result = tokio::time::timeout(std::time::Duration::from_secs(100), run).await;
        (s.calls(), result.ok().map(|report| report.into_result()))
    };
    let lost = || Some(failed("ship", "ship"));
    call(&[("ship", Fail(0)), ("refund(charge)", Hang)]).await;
    assert_refused(place.journal.rerun_failed("o"), "`refund` has yet to end");
    assert_refused(place.journal.rerun_from("o", "ship"), "`refund` has yet to end");

    let again = "refund(charge) alert close".to_owned();
    assert_eq!(call(&[("refund(charge)", Fail(0))]).await, (again.clone(), lost()));
    assert_refused(place.journal.rerun_from("o", "ship"), "the undo `refund` has failed");
    place.journal.rerun_failed("o").unwrap();
    assert_eq!(call(&[]).await, (again, lost()));

    place.journal.rerun_from("o", "ship").unwrap();
    call(&[("charge#2", Hang)]).await;
    let calls = "charge#2 ship refund(charge#2) alert close".to_owned();
    assert_eq!(call(&[("ship", Fail(0))]).await, (calls, lost()));
    place.journal.rerun_from("o", "quote").unwrap();
    assert_eq!(call(&[]).await, ("quote charge#3 ship close".into(), Some(Ok(1))));
}

#[tokio::test(start_paused = true)]
async fn a_failed_undo_in_a_nested_run_is_tried_again_while_all_around_it_stays_as_it_ended() {
    workflow! {
        #[durable]
        workflow Item(#[context] s: &Script, _n: u8) -> Result<u32, Error> {
            node order(s: &Script) -> Result<u32, Error> = workflow Order;
            edge order -> return;
        }
        #[durable]
        workflow Batch(#[context] s: &Script, items: Vec<u8>) -> Result<(), Error> {
            node reserve(s: &Script) { s.note("reserve") }
            #[each(n, limit = 1)] #[retry(3)] #[on_failure(fail_fast)]
            node all(s: &Script, n: u8) -> Result<u32, Error> = workflow Item;
            #[undo(reserve)]
            node release(s: &Script) { s.note("release") }
            #[finally]
            node tidy(s: &Script) { s.note("tidy") }
            edge items -> all;
            edge reserve => all;
        }
    }
    let place = place();
    let call = async |acts: &[_]| {
        let s = script(acts.iter().copied());
        let report = Batch::run_durable(&place.journal, "b", Options::new(), &s, vec![0, 1]).await;
        (s.calls().replace("all[0]/order/", ""), report.into_result().is_ok())
    };
    let first = call(&[("ship", Fail(0)), ("refund(all[0]/order/charge)", Fail(0))]).await;
    assert_eq!(
        first,
        ("reserve quote charge ship refund(charge) alert close release tidy".into(), false)
    );
    place.journal.rerun_failed("b").unwrap();
    assert_eq!(call(&[]).await, ("refund(charge) alert close tidy".into(), false));
    assert_eq!(call(&[]).await, (String::new(), false));
    place.journal.rerun_failed("b").unwrap();
    let second = "all[1]/order/quote all[1]/order/charge ship close";
    assert_eq!(call(&[]).await, (format!("reserve quote charge#2 ship close {second} tidy"), true));
}

#[tokio::test(start_paused = true)]
async fn a_nested_commit_is_remembered_after_its_run_has_ended() {
    workflow! {
        #[durable]
        workflow Sale(#[context] s: &Script) -> Result<(), Error> {
            node reserve() {}
            node order(s: &Script) -> Result<u32, Error> = workflow Order;
            node email(s: &Script) -> Result<u32, Error> { s.step("email").await }
            #[undo(reserve)]
            node release(s: &Script) { s.note("release") }
            edge reserve => order => email;
        }
    }
    let (place, s) = (place(), script([("email", Fail(0))]));
    suspend(Sale::run_durable(&place.journal, "s", Options::new(), &script([("email", Hang)])))
        .await;
    let report = Sale::run_durable(&place.journal, "s", Options::new(), &s).await;
    assert_eq!((report.status("release"), s.calls()), (Some(Status::Skipped), "email".into()));
    assert_eq!(
        place.journal.run_info("s").unwrap().unwrap().status("release"),
        Some(Status::Skipped)
    );
}

#[tokio::test(start_paused = true)]
async fn the_undo_of_an_each_finds_the_items_and_the_limit_of_earlier_calls() {
    workflow! {
        #[distributed]
        workflow Stay(#[context] s: &Script, nights: Vec<String>) -> Result<(), Error> {
            #[each(night, key = |night| night.clone(), limit = 3)]
            node book(s: &Script, night: String, #[idempotency_key] key: String) -> Result<String, Error> {
                s.step(tail(&key)).await.map(|_| night)
            }
            node pay(s: &Script) -> Result<u32, Error> { s.step("pay").await }
            #[undo(book)] #[retry(1, only = |_| false)]
            node cancel(s: &Script, book: String, #[idempotency_key(step)] key: String) -> Result<u32, Error> {
                s.step(format!("cancel({book},{})", tail(&key))).await
            }
            edge nights -> book => pay;
            edge book -> cancel;
        }
    }
    let place = place();
    let call = async |id, options, acts: &[_]| {
        let (s, nights) = (script(acts.iter().copied()), ["d", "c", "b", "a"].map(String::from));
        let run = Stay::run_durable(&place.journal, id, options, &s, nights.into());
        let _ = tokio::time::timeout(std::time::Duration::from_secs(100), run).await;
        s.calls()
    };
    let hangs =
        ["cancel(d,book[d])", "cancel(c,book[c])", "cancel(b,book[b])"].map(|it| (it, Hang));
    call("whole", Options::new(), &[("pay", Hang)]).await;
    assert_eq!(call("whole", cancelled(), &hangs).await, hangs.map(|it| it.0).join(" "));

    call(
        "part",
        Options::new(),
        &[("book[d]", Pass(1)), ("book[c]", Fail(2)), ("book[b]", Hang), ("book[a]", Fail(5))],
    )
    .await;
    let calls = call("part", Options::new(), &[("cancel(d,book[d])", Fail(0))]).await;
    assert_eq!(calls, "book[b] cancel(d,book[d]) cancel(b,book[b])");
    place.journal.rerun_failed("part").unwrap();
    assert_eq!(call("part", Options::new(), &[]).await, "cancel(d,book[d])");
    place.journal.rerun_failed("part").unwrap();
    assert_eq!(call("part", Options::new(), &[]).await, "book#2[d] book[c] book#2[b] book[a] pay");
}

#[tokio::test(start_paused = true)]
async fn a_step_that_was_torn_down_is_made_again_only_for_a_node_that_depends_on_it() {
    workflow! {
        #[durable]
        workflow Trial(#[context] s: &Script) -> Result<(), Error> {
            node create(s: &Script, #[idempotency_key] key: String) { s.note(tail(&key)) }
            node test(s: &Script) -> Result<u32, Error> { s.step("test").await }
            node lint(s: &Script) -> Result<u32, Error> { s.step("lint").await }
            #[finally(create)]
            node delete(s: &Script, #[idempotency_key] key: String) { s.note(tail(&key)) }
            edge create => test;
        }
    }
    for (broken, calls) in [("test", "create#2 test delete#2"), ("lint", "lint delete")] {
        let (place, s) = (place(), script([]));
        let _ =
            Trial::run_durable(&place.journal, "t", Options::new(), &script([(broken, Fail(0))]))
                .await;
        place.journal.rerun_failed("t").unwrap();
        Trial::run_durable(&place.journal, "t", Options::new(), &s).await.into_result().unwrap();
        assert_eq!(s.calls(), calls);
    }
}

#[tokio::test(start_paused = true)]
async fn a_step_that_has_begun_cannot_lose_its_undo() {
    workflow! {
        #[durable(name = "Order")]
        workflow Careless() -> Result<(), Error> {
            node quote() -> u32 { 1 }
            node charge() {}
            edge quote => charge;
        }
    }
    let place = place();
    suspend(Order::run_durable(&place.journal, "o", Options::new(), &script([("charge", Hang)])))
        .await;
    let report = Careless::run_durable(&place.journal, "o", Options::new()).await;
    assert_trouble(report, Mismatch, &["`charge` with the undo `refund`"]);
}
