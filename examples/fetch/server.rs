//! An HTTP server that misbehaves as told.

use axum::http::{StatusCode, Uri, header::RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use axum::{Router, routing::get};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;
use tokio::net::TcpListener;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Answer {
    /// The forecast
    #[value(name = "200")]
    Ok,
    /// An error that will last
    #[value(name = "404")]
    NotFound,
    /// A request to come back in a second
    #[value(name = "429")]
    TooManyRequests,
    /// An error that may pass
    #[value(name = "503")]
    Unavailable,
    /// No answer
    Stall,
}

/// Serves in the background, and returns the server's URL.
pub async fn start(answers: Vec<Answer>) -> anyhow::Result<Uri> {
    let (started, requests) = (Instant::now(), Arc::new(AtomicUsize::new(0)));
    let handler = move || {
        let answer = answers[requests.fetch_add(1, Relaxed).min(answers.len() - 1)];
        println!("{:5} ms  server: {answer:?}", started.elapsed().as_millis());
        respond(answer)
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/", listener.local_addr()?).parse()?;
    tokio::spawn(axum::serve(listener, Router::new().route("/", get(handler))).into_future());
    Ok(url)
}

async fn respond(answer: Answer) -> Response {
    match answer {
        Answer::Ok => "sunny, 21 °C".into_response(),
        Answer::NotFound => StatusCode::NOT_FOUND.into_response(),
        Answer::TooManyRequests => {
            (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")]).into_response()
        }
        Answer::Unavailable => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        Answer::Stall => std::future::pending().await,
    }
}
