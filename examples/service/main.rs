//! An axum service whose handler runs a workflow that borrows the service's state. A client that
//! disconnects drops its run, and Ctrl-C cancels all runs through a `CancellationToken`.
//!
//! ```text
//! cargo run -p service --example service
//! curl 'localhost:3000/quote?product=tea&quantity=3'
//! curl 'localhost:3000/quote?product=tea&quantity=3&wait=true' &   # answered at the next rate
//! curl -X PUT localhost:3000/rate/108
//!
//! cargo run -p service --example service -- --timeline quote.html    # shows the latest run
//!
//! cargo run --release -p service --example service -- load
//! ```

mod load;
mod metrics;

use anyhow::Context;
use axum::extract::{Path, Query, State};
use axum::routing::{get, put};
use axum::{Json, Router, http::StatusCode};
use clap::Parser;
use example_common as common;
use metrics::{Metrics, Stats};
use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use tokio::{net::TcpSocket, sync::watch};
use tokio_util::sync::CancellationToken;
use workflow_runtime::{RunError, workflow};

workflow! {
    /// Prices an order, in cents of the customer's currency.
    #[on_failure(fail_fast)]
    workflow Quote(#[context] shop: &Shop, order: &Order) -> Result<u64, StatusCode> {
        node price(shop: &Shop, product: &str) -> Result<u64, StatusCode> {
            shop.prices.get(product).copied().ok_or(StatusCode::NOT_FOUND)
        }

        node rate(shop: &Shop, wait: bool) -> u16 {
            let mut rate = shop.rate.subscribe();
            if wait {
                rate.changed().await.expect("the shop outlives the run that borrows it");
            }
            *rate.borrow()
        }

        node total(price: u64, quantity: u16, rate: u16) -> u64 {
            price * u64::from(quantity) * u64::from(rate) / 100
        }

        edge order.product -> price;
        edge order.wait -> rate;
        edge [price, order.quantity, rate] -> total -> return;
    }
}

struct Shop {
    prices: HashMap<&'static str, u64>,
    /// The exchange rate, in percent.
    rate: watch::Sender<u16>,
    closing: CancellationToken,
    metrics: Metrics,
    timeline: common::Timeline,
    /// Held while the timeline is written, since requests overlap.
    saving: Mutex<()>,
}

#[derive(serde::Deserialize)]
struct Order {
    product: String,
    quantity: u16,
    /// Whether to wait for the next exchange rate.
    #[serde(default)]
    wait: bool,
}

async fn quote(shop: State<Arc<Shop>>, order: Query<Order>) -> Result<Json<u64>, StatusCode> {
    let options = shop.timeline.options().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    let options = options.cancel_on(shop.closing.cancelled());
    let report = shop.metrics.count(Quote::run_with(options, &shop, &order)).await;
    if report.elapsed().is_some() {
        let _saving = shop.saving.lock();
        shop.timeline.save(&report).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    }
    report.into_result().map(Json).map_err(|error| match error {
        RunError::Failed(failure) => failure.into_error(),
        _ => StatusCode::SERVICE_UNAVAILABLE,
    })
}

async fn set_rate(shop: State<Arc<Shop>>, Path(rate): Path<u16>) {
    shop.rate.send_replace(rate);
}

async fn stats(shop: State<Arc<Shop>>) -> Json<Stats> {
    Json(shop.metrics.stats(shop.rate.receiver_count()))
}

async fn serve(port: u16, timeline: common::Timeline) -> anyhow::Result<()> {
    // A file that cannot be written is better found now than at the first request.
    drop(timeline.options()?);
    let closing = CancellationToken::new();
    let shop = Shop {
        prices: HashMap::from([("tea", 400), ("coffee", 900)]),
        rate: watch::Sender::new(100),
        closing: closing.clone(),
        metrics: Metrics::default(),
        timeline,
        saving: Mutex::default(),
    };
    let router = Router::new()
        .route("/quote", get(quote))
        .route("/rate/{rate}", put(set_rate))
        .route("/stats", get(stats))
        .with_state(Arc::new(shop));

    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    let address = (Ipv4Addr::LOCALHOST, port).into();
    socket.bind(address).with_context(|| format!("cannot listen on {address}"))?;
    let listener = socket.listen(4096)?;
    println!("listening on http://{}", listener.local_addr()?);

    let ctrl_c = async move {
        tokio::signal::ctrl_c().await.expect("a handler for Ctrl-C");
        closing.cancel();
    };
    Ok(axum::serve(listener, router).with_graceful_shutdown(ctrl_c).await?)
}

/// Serves price quotes on loopback.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Args {
    /// Where to listen, or 0 for any free port
    #[arg(long, default_value_t = 3000)]
    port: u16,
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    timeline: common::Timeline,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Starts a service, and checks that under load it loses no run and leaks no memory
    Load(load::Args),
}

#[tokio::main]
async fn main() -> ExitCode {
    let args = Args::parse();
    common::exit(match args.command {
        Some(Command::Load(args)) => load::check(args).await,
        None => serve(args.port, args.timeline).await,
    })
}
