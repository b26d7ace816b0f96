//! A client of the chat-completions API, whose replies arrive as server-sent events.

use crate::endpoint::Endpoint;
use anyhow::{Context, Result, anyhow, bail, ensure};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::{Response, header::CONTENT_TYPE};
use serde_json::{Value, json};

/// The most bytes of events in one reply. That is room for about 100,000 tokens.
const LONGEST_REPLY: usize = 32 << 20;

pub struct Prompt {
    pub system: &'static str,
    pub user: String,
}

/// A failure that asking again would repeat.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Lasting(String);

/// Whether another attempt could succeed.
pub fn may_pass(error: &anyhow::Error) -> bool {
    !error.is::<Lasting>()
}

pub struct Model {
    endpoint: Endpoint,
    name: String,
}

impl Model {
    pub fn new(endpoint: Endpoint, name: String) -> Self {
        Self { endpoint, name }
    }

    /// Returns a whole reply, and passes each of its tokens to `show` on arrival.
    pub async fn ask(&self, prompt: Prompt, show: impl Fn(&str)) -> Result<String> {
        let messages = json!([
            { "role": "system", "content": prompt.system },
            { "role": "user", "content": prompt.user },
        ]);
        let request = json!({ "model": self.name, "messages": messages, "stream": true });
        let mut events = Events::of(self.endpoint.post(request.to_string()).await?).await?;

        let mut reply = String::new();
        loop {
            let data = events.next().await?.context("the reply broke off")?;
            if data == "[DONE]" {
                break;
            }
            let chunk: Value = serde_json::from_str(&data).context("an event is not JSON")?;
            ensure!(chunk["error"].is_null(), "the server reported {}", chunk["error"]);
            let choice = &chunk["choices"][0];
            if let Some(token) = choice["delta"]["content"].as_str() {
                show(token);
                reply.push_str(token);
            }
            match choice["finish_reason"].as_str() {
                Some(reason @ ("length" | "content_filter")) => {
                    bail!(Lasting(format!("the server cut the reply short: {reason}")))
                }
                Some("stop") => break,
                _ => {}
            }
        }
        ensure!(!reply.trim().is_empty(), "the reply is empty");
        Ok(reply.trim().to_owned())
    }
}

/// The events in a response. The network may split them anywhere, even within a character.
struct Events {
    body: Limited<Incoming>,
    unread: hyper::body::Bytes,
}

impl Events {
    async fn of(response: Response<Incoming>) -> Result<Self> {
        let (head, body) = response.into_parts();
        if !head.status.is_success() {
            let problem = format!("the server answered {}{}", head.status, explanation(body).await);
            let busy = matches!(head.status.as_u16(), 408 | 429 | 500..);
            return Err(if busy { anyhow!(problem) } else { Lasting(problem).into() });
        }
        let kind = head.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or("");
        if !kind.starts_with("text/event-stream") {
            bail!(Lasting(format!("the server sent {kind:?}, not a stream of events")));
        }
        Ok(Self { body: Limited::new(body, LONGEST_REPLY), unread: Default::default() })
    }

    /// Returns the data of the next event that has any. An empty line ends an event.
    async fn next(&mut self) -> Result<Option<String>> {
        let mut data = String::new();
        while let Some(line) = self.line().await? {
            if let Some(more) = line.strip_prefix("data:") {
                data.push_str(more);
            } else if line.trim().is_empty() && !data.trim().is_empty() {
                return Ok(Some(data.trim().to_owned()));
            }
        }
        Ok(None)
    }

    /// Returns the next whole line, with its end.
    async fn line(&mut self) -> Result<Option<String>> {
        let mut line = Vec::new();
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                line.extend_from_slice(&self.unread.split_to(end + 1));
                return Ok(Some(String::from_utf8(line).context("an event is not UTF-8")?));
            }
            line.extend_from_slice(&self.unread);
            let Some(frame) = self.body.frame().await else { return Ok(None) };
            let frame = frame.map_err(|error| anyhow!("the reply broke off: {error}"))?;
            self.unread = frame.into_data().unwrap_or_default();
        }
    }
}

/// The start of a refusal's body, which usually names the cause.
async fn explanation(body: Incoming) -> String {
    let Ok(body) = Limited::new(body, 1 << 16).collect().await else { return String::new() };
    let body = body.to_bytes();
    let words: Vec<_> = str::from_utf8(&body).unwrap_or("").split_whitespace().collect();
    if words.is_empty() { String::new() } else { format!(": {:.300}", words.join(" ")) }
}
