//! A flaky service: retries that honour `Retry-After`, a timeout, and a fallback. The example
//! starts the service itself, on loopback.
//!
//! ```text
//! cargo run -p fetch --example fetch                 # the third retry succeeds
//! cargo run -p fetch --example fetch -- 503          # none does
//! cargo run -p fetch --example fetch -- 404          # none is made
//! ```

mod server;

use axum::body::{self, Body};
use axum::http::{StatusCode, Uri, header::RETRY_AFTER};
use clap::Parser;
use example_common as common;
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use std::process::ExitCode;
use std::time::Duration;
use workflow_runtime::{TimedOut, workflow};

workflow! {
    /// Gets today's forecast, or makes do with yesterday's.
    workflow Forecast(#[context] client: &Client, url: Uri, cached: &str) -> Result<String, Error> {
        #[retry(3, backoff = 100ms, only = |e| e.is_transient(), delay = |e| e.retry_after())]
        #[timeout(1s)]
        node live(client: &Client, url: Uri) -> Result<String, Error> = get;

        node forecast(live: Result<String, Error>, cached: &str) -> String {
            live.unwrap_or_else(|error| format!("{cached} (from the cache: {error})"))
        }

        edge url -> live;
        edge [live, cached] -> forecast -> return;
    }
}

type Client = legacy::Client<HttpConnector, Body>;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("the server answered {status}")]
    Refused { status: StatusCode, retry_after: Option<Duration> },
    #[error(transparent)]
    Connection(#[from] legacy::Error),
    #[error(transparent)]
    Body(#[from] axum::Error),
    #[error(transparent)]
    TimedOut(#[from] TimedOut),
}

impl Error {
    fn is_transient(&self) -> bool {
        let Self::Refused { status, .. } = self else { return true };
        status.is_server_error() || *status == StatusCode::TOO_MANY_REQUESTS
    }

    fn retry_after(&self) -> Option<Duration> {
        let Self::Refused { retry_after, .. } = self else { return None };
        *retry_after
    }
}

async fn get(client: &Client, url: Uri) -> Result<String, Error> {
    let response = client.get(url).await?;
    let status = response.status();
    if !status.is_success() {
        let seconds =
            response.headers().get(RETRY_AFTER).and_then(|s| s.to_str().ok()?.parse().ok());
        return Err(Error::Refused { status, retry_after: seconds.map(Duration::from_secs) });
    }
    let bytes = body::to_bytes(Body::new(response.into_body()), 1 << 20).await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Fetches a forecast from a server that misbehaves as told.
#[derive(Parser)]
struct Args {
    /// What the server does with each request, the last for all that follow
    #[arg(default_values = ["429", "503", "stall", "200"])]
    answers: Vec<server::Answer>,
    #[command(flatten)]
    timeline: common::Timeline,
}

#[tokio::main]
async fn main() -> ExitCode {
    common::exit(run(Args::parse()).await)
}

async fn run(args: Args) -> anyhow::Result<()> {
    let url = server::start(args.answers).await?;
    let client = legacy::Client::builder(TokioExecutor::new()).build_http();
    let report = Forecast::run_with(args.timeline.options()?, &client, url, "rain, 12 °C").await;
    args.timeline.save(&report)?;
    println!("forecast: {}", report.into_result()?);
    Ok(())
}
