//! JSON-RPC over a server's standard input and output.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

/// How long a server may be silent. The first start builds the macro.
const PATIENCE: Duration = Duration::from_secs(600);

/// The codes with which a server asks for a request to be made again.
const TRY_AGAIN: [i64; 2] = [-32801, -32802];

/// The server ends when its input is closed, so it does not outlive this process.
pub struct Connection {
    server: Child,
    messages: Receiver<Value>,
    last_id: u64,
}

impl Connection {
    pub fn open(mut command: Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it))
        });
        Self { server, messages, last_id: 0 }
    }

    pub fn process(&self) -> u32 {
        self.server.id()
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": parameters }));
    }

    /// The result, or the message of the server's refusal.
    pub fn request(&mut self, method: &str, parameters: Value) -> Result<Value, String> {
        loop {
            self.last_id += 1;
            let id = self.last_id;
            self.send(
                json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": parameters }),
            );
            let mut reply =
                self.wait_for(|message| message["id"] == id && message["method"].is_null());
            match reply["error"]["code"].as_i64() {
                None => return Ok(reply["result"].take()),
                Some(code) if TRY_AGAIN.contains(&code) => {}
                Some(_) => return Err(reply["error"]["message"].to_string()),
            }
        }
    }

    /// Passes over messages until one `is_wanted`.
    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.messages.recv_timeout(PATIENCE).expect("a message from the server");
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn send(&mut self, message: Value) {
        let (text, input) = (message.to_string(), self.server.stdin.as_mut().unwrap());
        input
            .write_all(format!("Content-Length: {}\r\n\r\n{text}", text.len()).as_bytes())
            .unwrap();
    }
}

fn read(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let headers = output.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length =
        headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last()?;
    let mut body = vec![0; length];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
