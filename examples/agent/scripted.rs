//! A server that speaks the chat-completions API from a script. It knows one answer, and no model
//! is behind it. A reply depends on the request alone, so the script goes on after a restart.

use crate::prompts::{REVIEWER, ROUTER};
use axum::response::sse::{Event, Sse};
use axum::{Json, Router, response::IntoResponse, routing::post};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use std::convert::Infallible;
use std::time::Duration;
use tokio::net::TcpListener;

/// Each round's draft, and its review.
const ROUNDS: [(&str, &str); 4] = [
    ("Nodes can be retried.", "That is true, but it does not say how."),
    ("Put `#[retry(3)]` on the node.", "It leaves open how many attempts that makes."),
    (
        "Put `#[retry(3)]` on the node, which allows four attempts in all.",
        "It says nothing of the waits between them.",
    ),
    (
        "Put `#[retry(3)]` on the node, which allows four attempts in all. The first wait is \
         100 ms, or what `backoff` says, and each later one is twice as long.",
        "APPROVED",
    ),
];

/// Serves in the background, and returns the API's base.
pub async fn start() -> anyhow::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    let routes = Router::new().route("/v1/chat/completions", post(respond));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(url)
}

async fn respond(Json(request): Json<Value>) -> impl IntoResponse {
    let message = |index: usize| request["messages"][index]["content"].as_str().unwrap_or("");
    let chunks: Vec<_> = reply(message(0), message(1))
        .split_inclusive(' ')
        .map(|word| json!({ "choices": [{ "index": 0, "delta": { "content": word } }] }))
        .map(|chunk| chunk.to_string())
        .chain(["[DONE]".to_owned()])
        .collect();
    Sse::new(stream::iter(chunks).then(|data| async move {
        tokio::time::sleep(Duration::from_millis(40)).await;
        Ok::<_, Infallible>(Event::default().data(data))
    }))
}

fn reply(system: &str, user: &str) -> &'static str {
    let round = ROUNDS.iter().position(|(draft, _)| user.contains(&format!(">{draft}</draft>")));
    match (system, round) {
        (ROUTER, _) if user.to_lowercase().contains("retry") => "SEARCH: retry",
        (ROUTER, _) => "I am a script, and only know how to retry a node. For a model, use --url.",
        (REVIEWER, Some(round)) => ROUNDS[round].1,
        (REVIEWER, None) => "That draft is not in my script.",
        (_, Some(round)) => ROUNDS[(round + 1).min(ROUNDS.len() - 1)].0,
        (_, None) => ROUNDS[0].0,
    }
}
