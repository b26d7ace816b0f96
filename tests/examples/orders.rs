use crate::support::{Running, Sandbox, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

const AT_ONCE: &str = "--ship-after=0s";
const NO_REMINDER: &str = "--remind-after=1d";

struct Shop {
    process: Running,
    address: String,
}

impl Shop {
    fn start(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut process = sandbox.start("orders", &[&["--port=0"], arguments].concat());
        let address = process.next_line().replace("listening on http://", "");
        assert!(address.starts_with("127.0.0.1:"), "{address}");
        Self { process, address }
    }

    fn ask(&self, request: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = "Host: test\r\nConnection: close\r\nContent-Type: application/json";
        let length = body.len();
        let request =
            format!("{request} HTTP/1.1\r\n{head}\r\nContent-Length: {length}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let status = response.split(' ').nth(1).unwrap().parse().unwrap();
        (status, response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    #[track_caller]
    fn accepts(&self, request: &str, body: &str) {
        assert_eq!(self.ask(request, body), (202, String::new()));
    }

    #[track_caller]
    fn refuses(&self, request: &str, body: &str, status: u16, words: &str) {
        let answer = self.ask(request, body);
        assert!(answer.0 == status && answer.1.contains(words), "{request} {body}: {answer:?}");
    }

    #[track_caller]
    fn place(&self, id: &str, changes: Value) {
        self.accepts("POST /orders", &order(id, changes));
    }

    fn show(&self, id: &str) -> Value {
        serde_json::from_str(&self.ask(&format!("GET /orders/{id}"), "").1).unwrap()
    }

    #[track_caller]
    fn await_in(&self, id: &str, list: &str, entry: &str) {
        eventually(entry, || self.show(id)[list].as_array().unwrap().contains(&entry.into()));
    }

    #[track_caller]
    fn assert_ends(&self, id: &str, state: &str, history: &[&str]) {
        eventually("the order ends", || self.show(id)["state"] != "unfinished");
        assert_eq!(self.show(id), json!({"state": state, "waiting_for": [], "history": history}));
    }
}

/// A small order that can be shipped, but for the `changes`.
fn order(id: &str, changes: Value) -> String {
    let mut order =
        json!({"id": id, "product": "tea", "quantity": 2, "card": "4242", "address": "1 Elm St"});
    order.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    order.to_string()
}

fn large() -> Value {
    json!({"product": "teapot"})
}

const ASKED: [&str; 2] = ["reserved 2 teapot", "emailed the manager: please approve"];

#[test]
fn a_small_order_is_shipped_once_however_often_it_is_sent() {
    let sandbox = Sandbox::new();
    let shop = Shop::start(&sandbox, &[AT_ONCE]);
    for _ in 0..2 {
        shop.place("a", json!({}));
        shop.place("a", json!({}));
        shop.assert_ends(
            "a",
            "succeeded",
            &["reserved 2 tea", "charged 800 cents", "shipped parcel-a"],
        );
    }
    shop.refuses("POST /orders", &order("a", json!({"quantity": 3})), 409, "quantity");
    shop.refuses("DELETE /orders/a", "", 409, "has been shipped");
    shop.refuses("PUT /orders/a/approval", r#""approve""#, 409, "approval");
}

#[test]
fn a_large_order_waits_through_restarts_for_its_reminder_and_its_approval() {
    let sandbox = Sandbox::new();
    let start = || Shop::start(&sandbox, &[AT_ONCE, "--remind-after=1s"]);
    let mut shop = start();
    shop.place("a", large());
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        shop.await_in("a", "waiting_for", "approval");
        shop.process.signal(signal);
        assert_eq!(shop.process.wait().code, (signal != Signal::KILL).then_some(0));
        shop = start();
    }
    let reminder = "emailed the manager: still waiting";
    shop.await_in("a", "history", reminder);
    shop.accepts("PUT /orders/a/approval", r#""approve""#);
    let rest = [reminder, "charged 12000 cents", "shipped parcel-a"];
    shop.assert_ends("a", "succeeded", &[&ASKED[..], &rest].concat());
    shop.accepts("PUT /orders/a/approval", r#""approve""#);
    shop.refuses("PUT /orders/a/approval", r#""reject""#, 409, "another value");
}

#[test]
fn a_large_order_that_is_rejected_or_cancelled_is_never_charged() {
    let sandbox = Sandbox::new();
    let shop = Shop::start(&sandbox, &[NO_REMINDER]);
    for (request, state, why) in [
        ("PUT /orders/failed/approval", "failed", "the manager rejected the order"),
        ("DELETE /orders/cancelled", "cancelled", "cancelled"),
    ] {
        shop.place(state, large());
        shop.await_in(state, "waiting_for", "approval");
        shop.accepts(request, r#""reject""#);
        let rest = ["released 2 teapot", &format!("emailed the customer: {why}")];
        shop.assert_ends(state, state, &[ASKED, rest].concat());
    }
}

#[test]
fn an_approval_can_come_too_late() {
    let sandbox = Sandbox::new();
    let shop = Shop::start(&sandbox, &[NO_REMINDER, "--approve-within=50ms"]);
    shop.place("a", large());
    let rest = ["released 2 teapot", "emailed the customer: no answer came in time"];
    shop.assert_ends("a", "failed", &[ASKED, rest].concat());
    shop.refuses("PUT /orders/a/approval", r#""approve""#, 409, "approval");
}

#[test]
fn a_paid_order_that_is_cancelled_after_a_restart_is_refunded() {
    let sandbox = Sandbox::new();
    let shop = Shop::start(&sandbox, &["--ship-after=1d"]);
    shop.place("a", json!({}));
    shop.await_in("a", "history", "charged 800 cents");
    shop.process.ctrl_c();
    assert_eq!(shop.process.wait().output(), "a: reserved 2 tea\na: charged 800 cents\n");

    let shop = Shop::start(&sandbox, &["--ship-after=1d"]);
    shop.accepts("DELETE /orders/a", "");
    let undone = ["refunded 800 cents", "released 2 tea", "emailed the customer: cancelled"];
    shop.assert_ends(
        "a",
        "cancelled",
        &[&["reserved 2 tea", "charged 800 cents"][..], &undone].concat(),
    );
}

#[test]
fn a_step_that_fails_undoes_those_before_it() {
    let sandbox = Sandbox::new();
    let shop = Shop::start(&sandbox, &[AT_ONCE]);
    shop.place("a", json!({"address": "nowhere"}));
    let sorry = "emailed the customer: the carrier knows no such address";
    let history =
        ["reserved 2 tea", "charged 800 cents", "refunded 800 cents", "released 2 tea", sorry];
    shop.assert_ends("a", "failed", &history);

    shop.place("b", json!({"card": "declined"}));
    let sorry = "emailed the customer: the card was declined";
    shop.assert_ends("b", "failed", &["reserved 2 tea", "released 2 tea", sorry]);

    shop.place("c", json!({}));
    shop.await_in("c", "history", "shipped parcel-c");
    shop.place("d", json!({"quantity": 99}));
    shop.assert_ends("d", "failed", &["emailed the customer: only 98 left in stock"]);
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let sandbox = Sandbox::new();
    let shop = Shop::start(&sandbox, &[]);
    for (changes, words) in [
        (json!({"id": "a/b"}), "`id` takes"),
        (json!({"id": ""}), "`id` takes"),
        (json!({"product": "gold"}), "`tea` or `teapot`"),
        (json!({"quantity": 0}), "quantity"),
        (json!({"quantity": 70_000}), "quantity"),
        (json!({"address": " "}), "`address` is empty"),
        (json!({"colour": "red"}), "unknown field `colour`"),
    ] {
        shop.refuses("POST /orders", &order("a", changes), 422, words);
    }
    shop.refuses("POST /orders", "{", 400, "JSON");
    shop.refuses("PUT /orders/a/approval", r#""maybe""#, 422, "`approve` or `reject`");
    for request in ["GET /orders/a", "DELETE /orders/a", "PUT /orders/a/approval"] {
        shop.refuses(request, r#""approve""#, 404, r#"there is no order "a""#);
    }
}

#[test]
fn a_port_in_use_or_a_file_in_the_way_is_an_error() {
    let (sandbox, taken) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port().to_string();
    sandbox.run("orders", &["--port", &port]).assert_error(&["cannot listen", &port]);
    sandbox
        .write("notes", "")
        .run("orders", &["--port=0", "--folder=notes"])
        .assert_error(&["cannot create notes"]);
}
