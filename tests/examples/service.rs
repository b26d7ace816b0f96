use crate::support::{Running, Sandbox, eventually};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

struct Service {
    process: Running,
    address: String,
}

impl Service {
    fn start(sandbox: &Sandbox) -> Self {
        Self::start_with(sandbox, &["--port=0"])
    }

    fn start_with(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let mut process = sandbox.start("service", arguments);
        let address = process.next_line().replace("listening on http://", "");
        Self { process, address }
    }

    fn send(&self, request: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{request} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n").unwrap();
        stream
    }

    fn ask(&self, request: &str) -> (u16, String) {
        answer(self.send(request))
    }
}

fn answer(mut stream: TcpStream) -> (u16, String) {
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let status = response.split(' ').nth(1).unwrap().parse().unwrap();
    (status, response.split_once("\r\n\r\n").unwrap().1.to_owned())
}

#[test]
fn quotes_follow_the_rate_and_bad_orders_are_refused() {
    let sandbox = Sandbox::new();
    let service = Service::start(&sandbox);
    assert_eq!(service.ask("GET /quote?product=tea&quantity=3"), (200, "1200".into()));
    assert_eq!(service.ask("PUT /rate/150").0, 200);
    assert_eq!(service.ask("GET /quote?product=coffee&quantity=2"), (200, "2700".into()));
    // The failed lookup ends the run at once, without the wait for a rate.
    assert_eq!(service.ask("GET /quote?product=gold&quantity=1&wait=true").0, 404);
    assert_eq!(service.ask("GET /quote?product=tea&quantity=-1").0, 400);
}

#[test]
fn ctrl_c_cancels_the_runs_in_flight_and_answers_their_clients() {
    let sandbox = Sandbox::new();
    let service = Service::start(&sandbox);
    let waiting = service.send("GET /quote?product=tea&quantity=1&wait=true");
    eventually("the run waits", || service.ask("GET /stats").1.contains(r#""waiting":1"#));
    service.process.ctrl_c();
    assert_eq!(service.process.wait().output(), "");
    assert_eq!(answer(waiting).0, 503);
}

#[test]
fn the_timeline_is_that_of_the_latest_run() {
    let sandbox = Sandbox::new();
    let service = Service::start_with(&sandbox, &["--port=0", "--timeline=run.html"]);
    for (product, title) in [("tea", "<title>Quote succeeded"), ("gold", "<title>Quote failed")] {
        service.ask(&format!("GET /quote?product={product}&quantity=1"));
        assert!(sandbox.read("run.html").contains(title));
    }
}

#[test]
fn no_run_is_lost_when_clients_disconnect() {
    let ended = Sandbox::new().run("service", &["load", "--clients=100", "--waves=20"]);
    assert!(ended.output().contains("2000 started = 1800 finished + 200 dropped"), "{ended:#?}");
}

#[test]
fn a_port_in_use_is_an_error() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    Sandbox::new().run("service", &["--port", &port]).assert_error(&["cannot listen", &port]);
}
