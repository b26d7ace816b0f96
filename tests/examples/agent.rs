use rustix::process::Signal;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::{Running, Sandbox, eventually};

const KEY: &str = "key-of-the-test";
const STREAM: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n";

/// The test plays the model. The agent waits for each reply, so no test depends on timing.
struct Stage {
    sandbox: Sandbox,
    listener: TcpListener,
}

impl Stage {
    fn new() -> Self {
        let (sandbox, listener) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        sandbox.write("pages/tea.md", "# Tea\n\n## Brewing\n\nSteep oolong for three minutes.\n");
        listener.set_nonblocking(true).unwrap();
        Self { sandbox, listener }
    }

    fn start(&self, more: &[&str]) -> Running {
        let url = format!("--url=http://{}/v1/", self.listener.local_addr().unwrap());
        let usual = ["How long?", &url, "--model=m1", "--library=pages", "--rate=1000"];
        let arguments = [&usual, &["--journal=runs.db"][..], more].concat();
        self.sandbox.start_with("agent", &arguments, &[("AGENT_API_KEY", KEY)])
    }

    /// Takes the next request, whose prompt must have all of `words`.
    #[track_caller]
    fn asked(&self, words: &[&str]) -> Request {
        let mut accepted = None;
        eventually("the agent asks", || {
            accepted = self.listener.accept().ok();
            accepted.is_some()
        });
        let (stream, _) = accepted.unwrap();
        stream.set_nonblocking(false).unwrap();
        let mut reader = BufReader::new(&stream);
        let lines = (&mut reader).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        assert_eq!(head[0], "POST /v1/chat/completions HTTP/1.1");
        assert!(head.contains(&format!("authorization: Bearer {KEY}")), "{head:?}");

        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let body: Value = serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap();
        assert_eq!((&body["model"], &body["stream"]), (&json!("m1"), &json!(true)));
        let prompt = body["messages"].to_string();
        assert!(words.iter().all(|word| prompt.contains(word)), "no {words:?} in {prompt}");
        Request(stream)
    }

    #[track_caller]
    fn routes(&self) -> Request {
        self.asked(&["SEARCH:", "How long?"])
    }

    #[track_caller]
    fn writes(&self, round: u32) -> Request {
        let (draft, review) = (format!("draft {}", round - 1), format!("fault {}", round - 1));
        let words = ["Answer the question", "three minutes", &draft, &review];
        self.asked(if round == 1 { &words[..2] } else { &words })
    }

    #[track_caller]
    fn reviews(&self, round: u32) -> Request {
        self.asked(&["Check the draft", &format!("draft {round}")])
    }

    #[track_caller]
    fn rejects(&self, round: u32) {
        self.writes(round).reply(&format!("draft {round}"));
        self.reviews(round).reply(&format!("fault {round}"));
    }

    #[track_caller]
    fn approves(&self, round: u32) {
        self.writes(round).reply(&format!("draft {round}"));
        self.reviews(round).reply("APPROVED");
    }
}

struct Request(TcpStream);

impl Request {
    fn reply(self, text: &str) {
        self.send(&format!("{STREAM}{}data: [DONE]\n\n", token(text)));
    }

    fn send(&self, response: &str) {
        (&self.0).write_all(response.as_bytes()).unwrap();
    }
}

fn token(text: &str) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "delta": { "content": text } }] }))
}

#[test]
fn by_default_a_script_replies_and_the_agent_says_so() {
    let sandbox = Sandbox::new();
    let ended = sandbox.run("agent", &["--timeline=run.html"]);
    assert!(ended.output().starts_with("Put `#[retry(3)]` on the node, which"), "{ended:#?}");
    assert!(ended.stderr.contains("a scripted server at http://127.0.0.1:"), "{ended:#?}");
    assert!(ended.stderr.ends_with("round 4, review: APPROVED\n"), "{ended:#?}");
    assert!(sandbox.read("run.html").contains("<title>Agent succeeded in "));
}

#[test]
fn killed_in_round_3_it_does_not_pay_for_rounds_1_and_2_again() {
    let stage = Stage::new();
    let mut running = stage.start(&[]);
    stage.routes().reply("SEARCH: brewing");
    stage.rejects(1);
    stage.rejects(2);
    let unfinished = stage.writes(3);
    unfinished.send(&format!("{STREAM}{}", token("half a\ndraft")));
    running.await_note("round 3, write: half a");
    drop(running);

    let running = stage.start(&[]);
    stage.approves(3);
    assert_eq!(running.wait().output(), "draft 3\n");

    assert_eq!(stage.start(&[]).wait().output(), "draft 3\n");
    assert!(stage.listener.accept().is_err(), "a run that had ended asked again");
}

#[test]
fn ctrl_c_and_sigterm_finish_the_reply_and_suspend_the_run() {
    for signal in [Signal::INT, Signal::TERM] {
        let stage = Stage::new();
        let mut running = stage.start(&[]);
        stage.routes().reply("SEARCH: brewing");
        stage.rejects(1);
        let request = stage.writes(2);
        running.signal(signal);
        running.await_note("finishing the reply");
        request.reply("draft 2");
        assert!(running.wait().stderr.contains("error: the run was suspended"));

        let running = stage.start(&[]);
        stage.reviews(2).reply("APPROVED");
        assert_eq!(running.wait().output(), "draft 2\n");
    }
}

#[test]
fn a_refusal_is_not_retried_and_the_next_command_goes_on_from_it() {
    let stage = Stage::new();
    let running = stage.start(&[]);
    // No heading has this word, so the journal also holds the failure of a racer.
    stage.routes().reply("SEARCH: oolong");
    stage.rejects(1);
    stage.writes(2).send("HTTP/1.1 402 Payment Required\r\n\r\nout of\ncredit");
    let ended = running.wait();
    assert_eq!((ended.code, &*ended.stdout), (Some(1), ""));
    assert!(ended.stderr.ends_with("402 Payment Required: out of credit\n"), "{ended:#?}");

    let running = stage.start(&[]);
    stage.approves(2);
    assert_eq!(running.wait().output(), "draft 2\n");
}

#[test]
fn the_last_draft_is_the_answer_when_the_rounds_are_spent() {
    let stage = Stage::new();
    let running = stage.start(&["--rounds=1"]);
    stage.routes().reply("SEARCH: oolong");
    stage.rejects(1);
    let ended = running.wait();
    assert_eq!(ended.output(), "draft 1\n");
    assert!(ended.stderr.contains("the review still objects"), "{ended:#?}");
}

#[test]
fn half_a_reply_is_no_answer() {
    let stage = Stage::new();
    let running = stage.start(&[]);
    stage.routes().send(&format!("{STREAM}{}", token("Hel")));
    let cut = json!({ "choices": [{ "delta": {}, "finish_reason": "length" }] });
    stage.routes().send(&format!("{STREAM}{}data: {cut}\n\n", token("Hell")));
    let ended = running.wait();
    assert_eq!((ended.code, &*ended.stdout), (Some(1), ""));
    assert!(ended.stderr.contains("route: Hel[the reply broke off]\n"), "{ended:#?}");
    assert!(ended.stderr.ends_with("cut the reply short: length\n"), "{ended:#?}");
}

#[test]
fn events_may_be_split_anywhere_and_a_reply_stays_text() {
    let stage = Stage::new();
    let running = stage.start(&[]);
    let events = [": waiting\n\n", &token("maté\n"), &token("\x1b[2J"), "data:[DONE]\n\n"];
    let mut response =
        STREAM.replace("\r\n\r\n", "\r\ntransfer-encoding: chunked\r\n\r\n").into_bytes();
    for byte in events.concat().replace('\n', "\r\n").bytes() {
        response.extend([b'1', b'\r', b'\n', byte, b'\r', b'\n']);
    }
    let request = stage.routes();
    (&request.0).write_all(&response).unwrap();
    let ended = running.wait();
    assert_eq!(ended.output(), "maté\n\\u{1b}[2J\n");
    assert_eq!(ended.stderr, "route: maté\n    \\u{1b}[2J\n");
}

#[test]
fn a_search_that_finds_nothing_is_an_error() {
    let stage = Stage::new();
    let running = stage.start(&[]);
    stage.routes().reply("SEARCH: coffee");
    let ended = running.wait();
    assert_eq!(ended.code, Some(1));
    assert!(ended.stderr.ends_with("mentions \"coffee\"\n"), "{ended:#?}");
}

#[test]
fn bad_arguments_are_refused_before_anything_is_asked() {
    let stage = Stage::new();
    let address = stage.listener.local_addr().unwrap();
    for (url, cause) in [
        (format!("https://{address}"), "--features https"),
        (format!("ftp://{address}"), "has to begin with"),
        (format!("http://me:secret@{address}"), "not in the URL"),
    ] {
        stage.sandbox.run("agent", &["--model=m1", "--url", &url]).assert_error(&[cause]);
    }
    stage.sandbox.run("agent", &["--library=."]).assert_error(&["no Markdown page"]);
    stage.sandbox.run("agent", &[" "]).assert_error(&["the question is empty"]);
    assert!(stage.listener.accept().is_err());
}
