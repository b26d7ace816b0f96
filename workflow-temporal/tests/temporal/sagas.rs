//! Steps and their undos: the workflows of `scenarios`, and what only Temporal can do to a saga.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize, Serializer};
use temporalio_common::protos::temporal::api::enums::v1::EventType;
use workflow_runtime::{DurableErrorKind, Options, Status, workflow};

use crate::support::*;

/// Notes the call, which fails if it `is_broken`.
fn call(log: &Log, name: &str, is_broken: bool) -> Result<(), Problem> {
    log.note(name);
    if is_broken { fail(name) } else { Ok(()) }
}

workflow! {
    /// `n` picks what fails, or what waits for a cancellation.
    #[distributed]
    pub workflow Order(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node reserve(log: &Log) { log.note("reserve"); }
        #[retry(1, backoff = 30s, only = |error| error.0 == "busy")]
        node charge(log: &Log, n: u32) -> Result<u32, Problem> {
            call(log, "charge", n == 1)?;
            if n == 3 || n == 4 { log.until_cancelled().await; }
            if n == 4 { fail("busy") } else { Ok(499) }
        }
        #[commit]
        node ship(log: &Log, n: u32) -> Result<(), Problem> {
            call(log, "ship", n == 2 || n == 6)?;
            if n == 5 { log.until_cancelled().await; }
            Ok(())
        }

        #[undo(reserve)]
        node release(log: &Log) { log.note("release"); }
        #[undo(charge)]
        node refund(log: &Log, n: u32, charge: &u32) -> Result<(), Problem> {
            call(log, &format!("refund {charge}"), n == 6)
        }
        #[undo]
        node alert(log: &Log) { log.note("alert"); }
        #[finally(reserve)]
        node close(log: &Log) { log.note("close"); }

        edge n -> [charge, ship, refund];
        edge reserve => charge => ship;
        edge charge -> refund;
    }

    #[distributed]
    pub workflow Checkout(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node hold(log: &Log) { log.note("hold"); }
        #[retry(1, backoff = 0ms)]
        node order(log: &Log, n: u32) -> Result<(), Problem> = workflow Order;
        #[undo(hold)]
        node free(log: &Log) { log.note("free"); }
        edge n -> order;
        edge hold => order;
    }

    /// Each item commits in its first attempt, which then fails, or hangs if `n` is 0.
    #[distributed]
    pub workflow Dispatch(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node hold(n: u32) -> Vec<u32> { vec![n] }
        #[each(n)]
        #[retry(1, backoff = 1ms)]
        node parcel(log: &Log, n: u32) -> Result<(), Problem> = workflow Parcel;
        node after(parcel: Vec<()>) { drop(parcel) }
        #[undo(hold)]
        node free(log: &Log) { log.note("free"); }
        edge n -> hold -> parcel.n;
        edge parcel -> after;
    }

    #[distributed]
    pub workflow Parcel(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node pack() {}
        #[undo(pack)]
        node unpack(log: &Log) { log.note("unpack"); }
        #[commit]
        node ship(log: &Log) -> Result<(), Problem> { if log.note("ship") == 1 { Ok(()) } else { fail("gone") } }
        node email(log: &Log, n: u32) -> Result<(), Problem> {
            if n == 0 { log.hang("email").await } else { fail("email") }
        }
        edge n -> email;
        edge pack => ship => email;
    }

    /// Night 2 cannot be booked, and night 0 cannot be cancelled.
    #[distributed]
    pub workflow Trip(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node nights(n: u32) -> Vec<u32> { (0..n).collect() }
        #[each(night, limit = 1, key = |night| format!("n/{night}"))]
        node book(night: u32) -> Result<u32, Problem> { if night == 2 { fail("full") } else { Ok(100 + night) } }
        node pay() -> Result<(), Problem> { fail("declined") }
        #[undo(book)]
        #[when(n < 9)]
        node cancel(log: &Log, n: u32, book: Result<&u32, &Problem>, #[attempt] at: workflow_runtime::Attempt) -> Result<(), Problem> {
            call(log, &format!("{} of {n} {book:?}", at.path()), book == Ok(&100))
        }
        edge n -> [nights, cancel];
        edge nights -> book.night;
        edge book => pay;
        edge book -> cancel;
    }

    #[distributed]
    workflow Twice(#[context] log: &Log) -> Result<(), Problem> {
        #[retry(1, backoff = 0ms)]
        node middle(log: &Log) -> Result<(), Problem> = workflow Middle;
    }

    #[distributed]
    workflow Middle(#[context] log: &Log) -> Result<(), Problem> {
        node inner(log: &Log) -> Result<(), Problem> = workflow Keyed;
    }

    #[distributed]
    workflow Keyed(#[context] log: &Log) -> Result<(), Problem> {
        node quote(log: &Log, #[idempotency_key] key: String) -> Vec<u32> { note_key(log, &key); vec![0, 1] }
        node open(log: &Log, #[idempotency_key] key: String) { note_key(log, &key) }
        #[each(n)]
        node book(log: &Log, n: u32, #[idempotency_key] key: String) -> u32 { note_key(log, &key); n }
        node pay() -> Result<(), Problem> { fail("declined") }
        #[undo(book)]
        node cancel(log: &Log, #[idempotency_key] key: String, #[idempotency_key(book)] step: String) {
            note_key(log, &format!("{key} of {}", step.rsplit_once('/').unwrap().1));
        }
        #[finally(open)]
        node shut(log: &Log, #[idempotency_key] key: String) { note_key(log, &key) }
        edge quote -> book.n;
        edge [open, book] => pay;
    }

    /// `n` picks the node whose value does not encode, or the item whose undo panics.
    #[distributed]
    workflow Troubled(#[context] log: &Log, n: u32) -> Result<(), Problem> {
        node seats() -> Vec<u32> { vec![3, 4] }
        #[each(seat, limit = 1)]
        node reserve(seat: u32) -> u32 { seat }
        node charge(n: u32) -> Fragile { Fragile(n == 1) }
        #[commit]
        node ship(n: u32) -> Result<Fragile, Problem> { if n == 3 { fail("ship") } else { Ok(Fragile(n == 2)) } }
        #[undo(reserve)]
        node release(log: &Log, n: u32, reserve: &u32) { assert_ne!(n, *reserve); log.note(format!("release {reserve}")); }
        #[undo(charge)]
        node refund(log: &Log) { log.note("refund"); }
        #[undo]
        node alert(log: &Log) { log.note("alert"); }
        edge n -> [charge, ship, release];
        edge seats -> reserve.seat;
        edge reserve => charge => ship;
        edge reserve -> release;
    }

    /// Ports of every shape on the items of steps.
    #[distributed]
    workflow Tour(#[context] log: &Log, rows: Vec<u32>) -> Result<(), Problem> {
        #[each(row, keep_going, limit = 1)]
        node seat(row: &u32) -> Result<Seat, Problem> {
            if *row == 2 { fail("taken") } else { Ok(Seat { row: *row, name: format!("seat {row}") }) }
        }
        #[each(rows, batch = 2, limit = 1)]
        node meals(rows: Vec<u32>) -> u32 { rows.iter().sum() }
        node pay(seat: Vec<Result<Seat, Problem>>, meals: &[u32]) -> Result<(), Problem> {
            fail(&format!("{} {meals:?}", seat.len()))
        }

        #[undo(seat)]
        node unseat(log: &Log, row: Option<u32>, name: Result<&str, Problem>) -> usize {
            log.note(format!("unseat {row:?} {name:?}"))
        }
        #[undo(meals)]
        #[retry(1, backoff = 0ms)]
        node unorder(log: &Log, meals: u32) -> Result<(), Problem> = workflow Unorder;
        #[undo]
        node alert(log: &Log, unseat: Option<Vec<usize>>, pay: Result<(), &Problem>) {
            log.note(format!("alert {unseat:?} {pay:?}"));
        }
        #[finally(meals)]
        node wash(log: &Log, meals: &[u32]) { log.note(format!("wash {meals:?}")); }

        edge rows -> [seat.row, meals.rows];
        edge [seat, meals] -> pay;
        edge seat.row -> unseat.row;
        edge seat.name -> unseat.name;
        edge meals -> [unorder, wash];
        edge [unseat, pay] -> alert;
    }

    #[distributed]
    workflow Unorder(#[context] log: &Log, meals: u32) -> Result<(), Problem> {
        node call_off(log: &Log, meals: u32) -> Result<(), Problem> {
            if log.note(format!("unorder {meals}")) == 1 { fail("busy") } else { Ok(()) }
        }
        edge meals -> call_off;
    }

    #[distributed]
    workflow Crowd(seats: Vec<u32>) {
        #[each(seat)]
        node reserve(seat: u32) { let _ = seat; }
        #[undo(reserve)]
        node release() {}
        edge seats -> reserve;
    }
}

fn note_key(log: &Log, key: &str) {
    log.note(key.split_once(':').unwrap().1);
}

#[derive(Clone, Serialize, Deserialize)]
struct Seat {
    row: u32,
    name: String,
}

#[derive(Deserialize)]
struct Fragile(bool);

impl Serialize for Fragile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0 {
            Err(serde::ser::Error::custom("it broke"))
        } else {
            false.serialize(serializer)
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_undone_or_torn_down_has_new_keys_in_the_next_attempt() {
    let (here, there) = (Log::default(), Log::shared());
    Twice::run(&here).await.unwrap_err();
    let client = served::<Twice>((Arc::clone(&there),)).await;
    run::<Twice>(&client, ()).await.into_result().unwrap_err();

    let [here, there] = [here.lines(), there.lines()].map(BTreeSet::from_iter);
    assert_eq!(there, here);
    let second = there.iter().filter_map(|key| key.strip_prefix("middle/inner/"));
    assert_eq!(
        Vec::from_iter(second.filter(|key| key.contains('#'))).join(", "),
        "book#2[0], book#2[1], cancel#2[0] of book#2[0], cancel#2[1] of book#2[1], open#2, shut#2"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_undos_of_items_are_given_and_show_what_they_do_in_a_local_run() {
    fn heard_by(events: &Mutex<Vec<String>>) -> Options<'_> {
        Options::new().on_event(|event| events.lock().unwrap().push(event.to_string()))
    }
    let sorted = |log: &Log, events: Mutex<Vec<String>>| {
        let mut lines = [log.lines(), events.into_inner().unwrap()].concat();
        lines.sort();
        lines
    };
    let (here, there, rows) = (Log::default(), Log::shared(), || vec![1, 2, 4]);
    let [heard_here, heard_there] = Default::default();
    let local = Tour::run_with(heard_by(&heard_here), &here, rows()).await;
    let client = served::<Tour>((Arc::clone(&there),)).await;
    let run = client.start::<Tour>(&unique("run"), heard_by(&heard_there), (rows(),)).await;
    assert_eq!(no_hang(run.unwrap().report()).await.into_result(), local.into_result());

    let expected = [r#"unseat Some(4) Ok("seat 4")"#, r#"unseat None Err(Problem("taken"))"#];
    assert_names(&there.lines().join(", "), &expected);
    assert_eq!(sorted(&there, heard_there), sorted(&here, heard_here));
}

#[tokio::test(flavor = "multi_thread")]
async fn trouble_undoes_what_is_known_and_names_the_rest() {
    let check = async |n, kind, parts: &[&str], calls: &str| {
        let log = Log::shared();
        let client = served::<Troubled>((Arc::clone(&log),)).await;
        assert_names(&trouble(run::<Troubled>(&client, (n,)).await, kind), parts);
        assert_eq!(log.lines().join(", "), calls);
    };
    let step = ["it broke", "node `charge` may have taken effect, and nothing takes that back"];
    let commit = ["node `ship` may have taken effect, so the steps that it depends on are not"];
    let undo = ["item 0 of node `release` panicked"];
    tokio::join!(
        check(1, DurableErrorKind::Codec, &step, "release 3, release 4, alert"),
        check(2, DurableErrorKind::Codec, &commit, "alert"),
        check(3, DurableErrorKind::Crashed, &undo, "refund, release 4, alert"),
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn no_item_starts_unless_the_history_has_room_for_every_undo() {
    let client = served::<Crowd>(()).await;
    let report = run::<Crowd>(&client, (vec![0; 4_500],)).await;
    assert_eq!(report.status("release"), Some(Status::Skipped));
    let message = trouble(report, DurableErrorKind::TooLarge);
    assert_names(&message, &["the 4500 items of node `reserve` and their undos"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_nested_run_that_is_terminated_may_have_committed() {
    let id = unique("run");
    let log = Log::of_run(&id);
    let client = served::<Checkout>((Arc::clone(&log),)).await;
    let run = client.start::<Checkout>(&id, Options::new(), (5,)).await.unwrap();
    no_hang(log.until("ship")).await;
    let nested = nested_id(&id).await.unwrap();
    SERVER.cli(&["workflow", "terminate", "--workflow-id", &nested]).unwrap();
    let report = no_hang(run.report()).await;
    assert_eq!(report.status("free"), Some(Status::Skipped));
    let message = trouble(report, DurableErrorKind::Backend);
    assert_names(&message, &["the run nested in node `order` may have committed"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_step_whose_worker_leaves_after_a_cancellation_ends_elsewhere_and_is_undone() {
    let (client, id) = (client().await, unique("run"));
    // The first worker watches a run that is never cancelled, so its `charge` never ends.
    let (first, second) = (Log::of_run("no such run"), Log::of_run(&id));
    let worker =
        |log| workflow_temporal::Worker::new(&client).register::<Order>((Arc::clone(log),));
    let leaving = tokio::spawn(worker(&first).run(std::future::pending::<()>()));
    let run = client.start::<Order>(&id, Options::new(), (3,)).await.unwrap();
    no_hang(first.until("charge")).await;
    client.cancel(&id).await.unwrap();
    leaving.abort();
    serve(worker(&second));

    let report = no_hang(run.report()).await;
    assert_eq!(report.status("charge"), Some(Status::Succeeded));
    assert_eq!(second.lines(), ["charge", "refund 499", "release", "alert", "close"]);
    assert_eq!(count(&history(&id).await.unwrap(), EventType::ActivityTaskCancelRequested), 0);
}
