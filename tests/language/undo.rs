//! Undos, alerts, teardowns and commits, without a journal.

use std::cell::{Cell, RefCell};

use workflow_runtime::Status::{Cancelled, Failed, Skipped, Succeeded};
use workflow_runtime::{Attempt, Cause, Options, Throttle, workflow};

use crate::support::{Error, Log, Outcome, cancel_at, drain_at, fail, panic_of, statuses, verdict};

#[tokio::test(start_paused = true)]
async fn undos_go_last_step_first_and_side_by_side_and_then_come_alerts_and_finally_nodes() {
    workflow! {
        workflow Trip(#[context] log: &Log, #[context] pays: bool) -> Result<(), Error> {
            node account() {}
            node quote() {}
            node hotel() -> u32 { 7 }
            node flight() {}
            node pay(pays: bool) -> Outcome { if pays { Ok(()) } else { fail("declined") } }
            #[finally]
            node close(log: &Log) { log.work("close", 1).await }
            #[undo]
            node alert(log: &Log) { log.work("alert", 1).await }
            #[undo(account)]
            node delete(log: &Log) { log.work("delete", 5).await }
            #[undo(hotel)]
            node leave(log: &Log, hotel: u32) -> Outcome { log.work(hotel, 10).await; fail("too late") }
            #[undo(flight)]
            node refund(log: &Log) { log.work("refund", 20).await }
            edge account => quote => [hotel, flight] => pay;
            edge hotel -> leave;
        }
    }
    let log = Log::new();
    let report = Trip::run_with(Options::new(), &log, false).await;
    assert_eq!(log.text(), "7 0..10, refund 0..20, delete 20..25, alert 25..26, close 26..27");
    assert_eq!(statuses(&report, ["leave", "delete"]), [Failed, Succeeded]);
    assert_eq!(verdict(report), "`pay` failed: declined");

    let (log, mut causes) = (Log::new(), Vec::new());
    let options = Options::new().on_event(|event| causes.extend(event.cause()));
    let report = Trip::run_with(options, &log, true).await;
    assert_eq!((log.text(), verdict(report)), ("close 0..1".into(), "ok".into()));
    assert_eq!(causes, ["leave", "refund", "delete", "alert"].map(Cause::NothingToUndo));
}

#[tokio::test(start_paused = true)]
async fn a_result_port_also_undoes_a_step_that_began_and_failed() {
    workflow! {
        workflow Sale(#[context] log: &Log, #[context] is_open: bool) -> Result<(), Error> {
            node open(is_open: bool) -> Outcome { if is_open { Ok(()) } else { fail("closed") } }
            #[timeout(10ms)]
            node charge(log: &Log) -> u32 { log.work("charge", 50).await; 1 }
            #[undo(charge)]
            node refund(log: &Log, charge: Result<&u32, &Error>) { log.note(charge.is_ok()) }
            edge open => charge -> refund;
        }
    }
    for (is_open, text) in [(true, "charge 0..10 dropped, false 10"), (false, "")] {
        let log = Log::new();
        assert!(Sale::run(&log, is_open).await.is_err());
        assert_eq!(log.text(), text);
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_lets_a_step_end_and_undoes_it_before_it_goes_on() {
    workflow! {
        workflow Sale(#[context] log: &Log) {
            node charge(log: &Log) { log.work("charge", 50).await }
            node audit(log: &Log) { log.work("audit", 10).await; panic!("no auditor") }
            #[undo(charge)]
            node refund(log: &Log) { log.note("refund") }
        }
    }
    let log = Log::new();
    assert_eq!(panic_of(Sale::run(&log)).await, "no auditor");
    assert_eq!(log.text(), "audit 0..10, charge 0..50, refund 50");
}

#[tokio::test(start_paused = true)]
async fn a_step_that_is_denied_its_next_attempt_fails_at_once_with_its_last_error() {
    workflow! {
        workflow Sale(#[context] log: &Log, #[context] bank: &Throttle) -> Result<(), Error> {
            #[retry(2, backoff = 100ms)] #[throttle(bank)]
            node charge(log: &Log, bank: &Throttle) -> Outcome { let _ = bank; log.work("charge", 10).await; fail("busy") }
            #[undo(charge)]
            node refund(log: &Log, charge: Result<(), Error>) { log.note(charge.unwrap_err()) }
            edge charge -> refund;
        }
    }
    let free = Throttle::new();
    for (options, bank, text) in [
        (cancel_at(5), &free, "charge 0..10, busy 10"),
        (cancel_at(50), &free, "charge 0..10, busy 50"),
        (
            cancel_at(200),
            &Throttle::new().rate(1, std::time::Duration::from_secs(9)),
            "charge 0..10, busy 200",
        ),
        (drain_at(5), &free, "charge 0..10, charge 110..120, charge 320..330, busy 330"),
    ] {
        let log = Log::new();
        let report = Sale::run_with(options, &log, bank).await;
        assert_eq!((log.text(), report.status("charge")), (text.into(), Some(Failed)));
    }
}

workflow! {
    workflow Shipping(#[context] log: &Log, #[context] ships: bool) -> Result<(), Error> {
        node label(log: &Log) { log.work("label", 10).await }
        #[commit]
        node ship(log: &Log, ships: bool) -> Outcome {
            log.work("ship", 10).await;
            if ships { Ok(()) } else { fail("lost") }
        }
        #[undo(label)]
        node void(log: &Log) { log.note("void") }
        edge label => ship;
    }
}

#[tokio::test(start_paused = true)]
async fn a_stop_that_finds_only_a_commit_left_is_too_late() {
    for (stop, ships, text, result) in [
        (15, true, "label 0..10, ship 10..20", "ok"),
        (20, true, "label 0..10, ship 10..20", "ok"),
        (15, false, "label 0..10, ship 10..20, void 20", "the run was cancelled"),
        (5, true, "label 0..10, void 10", "the run was cancelled"),
    ] {
        for options in [cancel_at, drain_at] {
            let log = Log::new();
            let report = Shipping::run_with(options(stop), &log, ships).await;
            assert_eq!((log.text(), verdict(report)), (text.into(), result.into()));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_nested_commit_keeps_the_outer_steps_that_led_to_it() {
    workflow! {
        workflow Order(#[context] log: &Log, #[context] ships: bool, #[context] mails: bool) -> Result<(), Error> {
            node charge() {}
            node coupon() {}
            #[each(_parcel)]
            node deliver(log: &Log, ships: bool, _parcel: u8) -> Outcome = workflow Parcel;
            node parcels() -> Vec<u8> { vec![1] }
            #[when(mails)]
            node email() -> Outcome { fail("bounced") }
            #[undo(charge)]
            node refund(log: &Log) { log.note("refund") }
            #[undo(coupon)]
            node restore(log: &Log) { log.note("restore") }
            edge charge => parcels -> deliver => email;
        }
        workflow Parcel(#[context] log: &Log, #[context] ships: bool, _parcel: u8) -> Result<(), Error> {
            node send(log: &Log, ships: bool) -> Outcome = workflow Shipping;
        }
    }
    for (ships, end) in [(true, "restore 20"), (false, "void 20, refund 20, restore 20")] {
        let log = Log::new();
        assert!(Order::run(&log, ships, true).await.is_err());
        assert_eq!(log.text(), format!("label 0..10, ship 10..20, {end}"));
    }
    let log = Log::new();
    assert_eq!(verdict(Parcel::run_with(cancel_at(15), &log, true, 0).await), "ok");
}

#[tokio::test(start_paused = true)]
async fn a_nested_run_that_is_aborted_in_its_last_step_undoes_it_unless_it_is_a_step_itself() {
    workflow! {
        workflow Payment(#[context] log: &Log) {
            node charge(log: &Log) { log.work("charge", 10).await }
            #[undo(charge)]
            node refund(log: &Log) { log.note("inner refund") }
        }
        workflow Plain(#[context] log: &Log) {
            node pay(log: &Log) = workflow Payment;
        }
        workflow Step(#[context] log: &Log) {
            node pay(log: &Log) = workflow Payment;
            #[undo(pay)]
            node refund(log: &Log) { log.note("outer refund") }
        }
    }
    let log = Log::new();
    assert_eq!(Plain::run_with(cancel_at(5), &log).await.status("pay"), Some(Cancelled));
    assert_eq!(log.text(), "charge 0..10, inner refund 10");
    let log = Log::new();
    assert_eq!(Step::run_with(cancel_at(5), &log).await.status("pay"), Some(Succeeded));
    assert_eq!(log.text(), "charge 0..10, outer refund 10");
}

#[tokio::test(start_paused = true)]
async fn another_attempt_gives_undone_steps_new_keys_and_none_follows_a_failed_undo() {
    workflow! {
        #[durable]
        workflow Inner(#[context] keys: &RefCell<Vec<String>>, #[context] refunds: bool) -> Result<(), String> {
            node quote(keys: &RefCell<Vec<String>>, #[idempotency_key] key: String) { keys.borrow_mut().push(key) }
            node charge(keys: &RefCell<Vec<String>>, #[idempotency_key] key: String) { keys.borrow_mut().push(key) }
            node ship() -> Result<(), String> { Err("lost".into()) }
            #[undo(charge)]
            node refund(
                keys: &RefCell<Vec<String>>,
                refunds: bool,
                #[idempotency_key(charge)] of_step: String,
                #[idempotency_key] own: String,
            ) -> Result<(), String> {
                keys.borrow_mut().extend([of_step, own]);
                if refunds { Ok(()) } else { Err("no".into()) }
            }
            edge quote => charge => ship;
        }
        #[durable]
        workflow Outer(#[context] keys: &RefCell<Vec<String>>, #[context] refunds: bool) -> Result<(), String> {
            #[retry(1)]
            node sale(keys: &RefCell<Vec<String>>, refunds: bool) -> Result<(), String> = workflow Inner;
        }
    }
    let first = "quote charge charge refund";
    for (refunds, all) in
        [(true, &*format!("{first} quote charge#2 charge#2 refund#2")), (false, first)]
    {
        let keys = RefCell::default();
        assert_eq!(Outer::run(&keys, refunds).await, Err("lost".into()));
        let keys = keys.take();
        let keys = Vec::from_iter(keys.iter().map(|key| key.split_once(":sale/").unwrap().1));
        assert_eq!(keys.join(" "), all);
    }
}

/// Neither `Clone` nor `Copy`.
struct Booking {
    night: u64,
}

async fn book(log: &Log, night: u64) -> Outcome<Booking> {
    log.work(format!("book {night}"), night).await;
    if night.is_multiple_of(10) { Ok(Booking { night }) } else { fail("full") }
}

#[tokio::test(start_paused = true)]
async fn the_undo_of_an_each_runs_for_the_items_that_landed_under_the_limit_of_the_step() {
    workflow! {
        workflow Stay(#[context] log: &Log, nights: Vec<u64>) -> Result<(), Error> {
            #[each(night, limit = 2)]
            node book(log: &Log, night: u64) -> Outcome<Booking> = book;
            node pay(book: &[Booking]) -> Outcome { fail(if book.is_empty() { "nothing" } else { "declined" }) }
            #[undo(book)]
            node cancel(log: &Log, book: &Booking, night: u64, #[attempt] at: Attempt) -> Outcome {
                log.work(format!("{} {night}", at.path()), 100).await;
                if book.night == 10 { fail("kept") } else { Ok(()) }
            }
            edge nights -> book -> [pay, cancel];
            edge book.night -> cancel;
        }
    }
    let run = async |options, nights: &[u64]| {
        let log = Log::new();
        let report = Stay::run_with(options, &log, nights.to_vec()).await;
        let text = log.text();
        (text[text.find("cancel").unwrap_or(0)..].to_owned(), statuses(&report, ["book", "cancel"]))
    };
    let all = "cancel[0] 10 40..140, cancel[1] 20 40..140, cancel[2] 30 140..240";
    assert_eq!(run(Options::new(), &[10, 20, 30]).await, (all.into(), [Succeeded, Failed]));
    assert_eq!(run(cancel_at(15), &[10, 20, 30]).await, (all.into(), [Succeeded, Failed]));
    let late = "cancel[1] 20 20..120".to_owned();
    assert_eq!(run(Options::new(), &[5, 20, 30]).await, (late, [Failed, Succeeded]));
    let begun = "cancel[0] 20 30..130, cancel[1] 30 30..130".to_owned();
    assert_eq!(run(cancel_at(5), &[20, 30, 40]).await, (begun, [Cancelled, Succeeded]));
    assert_eq!(run(Options::new(), &[5]).await, ("book 5 0..5".into(), [Failed, Skipped]));
}

#[tokio::test(start_paused = true)]
async fn the_undo_of_an_each_takes_the_error_of_every_item_that_failed() {
    macro_rules! stay {
        ($($option:ident)?) => {{
            workflow! {
                workflow Stay(#[context] log: &Log, #[context] seen: &RefCell<Vec<Option<u64>>>, nights: Vec<u64>) -> Result<(), Error> {
                    #[each(night, key = |night| *night, $($option)?)]
                    node book(log: &Log, night: u64) -> Outcome<Booking> = book;
                    node pay() -> Outcome { fail("declined") }
                    #[undo(book)]
                    node cancel(seen: &RefCell<Vec<Option<u64>>>, book: Result<&Booking, &Error>, copy: Result<u64, Error>) {
                        assert_eq!(book.map(|it| it.night).map_err(Clone::clone), copy);
                        seen.borrow_mut().push(copy.ok());
                    }
                    edge nights -> book => pay;
                    edge book -> cancel.book;
                    edge book.night -> cancel.copy;
                }
            }
            let seen = RefCell::default();
            assert!(Stay::run(&Log::new(), &seen, vec![7, 10, 5]).await.is_err());
            seen.take()
        }};
    }
    assert_eq!([stay!(), stay!(keep_going), stay!(finish_all)], [[None, Some(10), None]; 3]);
}

#[tokio::test(start_paused = true)]
async fn teardowns_go_last_step_first_after_the_undos_and_their_failure_undoes_nothing() {
    workflow! {
        workflow Trial(#[context] log: &Log, #[context] passes: &Cell<bool>) -> Result<(), Error> {
            node network() {}
            node server(log: &Log) { log.work("server", 10).await }
            node test(passes: &Cell<bool>) -> Outcome { if passes.get() { Ok(()) } else { fail("red") } }
            #[finally(network)]
            node unplug(log: &Log) { log.note("unplug") }
            #[finally(server)]
            node halt(log: &Log) -> Outcome { log.work("halt", 5).await; fail("stuck") }
            #[undo(server)]
            node report(log: &Log) { log.work("report", 1).await }
            edge network => server => test;
        }
    }
    let undone = "server 0..10, report 10..11, halt 11..16, unplug 16";
    for (options, passes, text, result) in [
        (Options::new(), true, "server 0..10, halt 10..15, unplug 15", "`halt` failed: stuck"),
        (Options::new(), false, undone, "`test` failed: red"),
        (cancel_at(5), true, undone, "the run was cancelled"),
    ] {
        let log = Log::new();
        let report = Trial::run_with(options, &log, &Cell::new(passes)).await;
        assert_eq!((log.text(), verdict(report)), (text.into(), result.into()));
    }
}
