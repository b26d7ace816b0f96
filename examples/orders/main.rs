//! A shop behind axum. Each order is a run of the saga in `fulfil.rs`, which a worker carries through
//! waits, refunds and restarts. The README of the examples has the requests to try.
//!
//! ```text
//! cargo run -p orders --example orders
//! ```

mod api;
mod fulfil;
mod order;
mod shop;

use anyhow::{Context, Result};
use clap::Parser;
use example_common as common;
use fulfil::Fulfil;
use shop::{Shop, Terms};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use tokio::net::TcpListener;
use workflow_runtime::{Journal, worker::Worker};

/// Takes orders on loopback. Stop it and start it again, and they go on.
#[derive(Parser)]
struct Args {
    /// Where to listen, or 0 for any free port
    #[arg(long, default_value_t = 3000)]
    port: u16,
    /// Where to keep the journal, `runs.db`, and the shop's books, `shop.db`
    #[arg(long, default_value = "target/orders")]
    folder: PathBuf,
    #[command(flatten)]
    terms: Terms,
}

async fn serve(Args { port, folder, terms }: Args) -> Result<()> {
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
    let listener =
        TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let journal = Journal::open(folder.join("runs.db"))?;
    let shop = Arc::new(Shop::open(&folder.join("shop.db"), terms)?);

    // The worker also takes up the orders that an earlier process left unfinished.
    let worker = Worker::new(&journal)
        .register::<Fulfil>((Arc::clone(&shop),))
        .run(common::first_request_to_stop("finishing the steps that have begun")?);
    let server = axum::serve(listener, api::router(journal, shop))
        .with_graceful_shutdown(common::asked_to_stop()?);

    println!("listening on http://{}", server.local_addr()?);
    tokio::try_join!(async { anyhow::Ok(worker.await?) }, async { Ok(server.await?) })?;
    Ok(())
}

#[tokio::main]
async fn main() -> ExitCode {
    common::exit(serve(Args::parse()).await)
}
