//! The load check. In each wave all clients ask for a quote at the next rate, one in ten hangs up
//! while its run waits, and the others must get the right price once the rate is set.

use crate::metrics::{Runs, Stats};
use anyhow::{Context, Result, ensure};
use axum::body::{self, Body, Bytes};
use axum::http::{Method, Request};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use std::process::Stdio;
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

/// How long any stage of a wave may take before its runs count as lost.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// The runs in flight at once, each on its own connection
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u16).range(10..=20_000))]
    clients: u16,
    /// The runs of each client
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(2..=1_000))]
    waves: u16,
}

pub async fn check(Args { clients, waves }: Args) -> Result<()> {
    let files = u64::from(clients) * 3 / 2 + 100;
    let allowed = rlimit::increase_nofile_limit(files)?;
    ensure!(allowed >= files, "{clients} clients need {files} open files; the limit is {allowed}");

    // In a process of its own, the service's memory is not confused with the clients'.
    let mut command = Command::new(std::env::current_exe()?);
    let mut server = command.arg("--port=0").stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
    let mut lines = BufReader::new(server.stdout.take().expect("piped")).lines();
    let greeting = lines.next_line().await?.context("the service did not start")?;
    let url = greeting.trim_start_matches("listening on ").to_owned();
    let service =
        Service { url, client: legacy::Client::builder(TokioExecutor::new()).build_http() };

    let (mut runs, mut heap) = (Runs::default(), Vec::new());
    println!("     runs   heap, MB   resident, MB");
    for wave in 1..=waves {
        let stats = service.wave(clients, 100 + wave, &mut runs).await?;
        let used = stats.heap_bytes as f64 / 1e6;
        let resident = stats.resident_bytes.map_or(f64::NAN, |bytes| bytes as f64 / 1e6);
        heap.push(used);
        if wave % waves.div_ceil(10) == 0 {
            println!("{:9} {used:10.2} {resident:14.2}", runs.started);
        }
    }
    let Runs { started, finished, dropped, .. } = runs;
    println!("{started} started = {finished} finished + {dropped} dropped");

    // Spare connections come and go, but a leak would lift even the lowest reading.
    let (early, late) = heap.split_at(heap.len() / 2);
    let highest_early = early.iter().copied().fold(0.0, f64::max);
    let lowest_late = late[late.len() / 2..].iter().copied().fold(f64::INFINITY, f64::min);
    ensure!(lowest_late <= highest_early * 1.01, "the service's heap grew");
    Ok(())
}

#[derive(Clone)]
struct Service {
    url: String,
    client: legacy::Client<HttpConnector, Body>,
}

impl Service {
    /// Runs one wave. `runs` is what the service must have counted, judging by its clients alone.
    async fn wave(&self, clients: u16, rate: u16, runs: &mut Runs) -> Result<Stats> {
        let (mut staying, mut leaving) = (JoinSet::new(), JoinSet::new());
        for quantity in 1..=clients {
            let group = if quantity % 10 == 0 { &mut leaving } else { &mut staying };
            group.spawn(self.clone().order(quantity, rate));
        }
        runs.started += usize::from(clients);
        runs.waiting = usize::from(clients);
        self.reaches(*runs).await?;

        runs.dropped += leaving.len();
        runs.waiting -= leaving.len();
        leaving.shutdown().await;
        self.reaches(*runs).await?;

        self.send(Method::PUT, &format!("/rate/{rate}")).await?;
        for answer in
            timeout(PATIENCE, staying.join_all()).await.context("a client got no answer")?
        {
            answer?;
            runs.finished += 1;
            runs.waiting -= 1;
        }
        self.reaches(*runs).await
    }

    async fn order(self, quantity: u16, rate: u16) -> Result<()> {
        let path = format!("/quote?product=tea&quantity={quantity}&wait=true");
        let total: u64 = serde_json::from_slice(&self.send(Method::GET, &path).await?)?;
        let expected = 4 * u64::from(quantity) * u64::from(rate);
        ensure!(total == expected, "a quote of {total} should be {expected}");
        Ok(())
    }

    async fn reaches(&self, expected: Runs) -> Result<Stats> {
        let start = Instant::now();
        loop {
            let answer = timeout(PATIENCE, self.send(Method::GET, "/stats")).await;
            let stats: Stats = serde_json::from_slice(&answer.context("the service hangs")??)?;
            if stats.runs == expected {
                return Ok(stats);
            }
            ensure!(
                start.elapsed() < PATIENCE,
                "expected {expected:?}, but found {:?}",
                stats.runs
            );
            sleep(Duration::from_millis(5)).await;
        }
    }

    async fn send(&self, method: Method, path: &str) -> Result<Bytes> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let response = self.client.request(request.body(Body::empty())?).await?;
        ensure!(response.status().is_success(), "{path} answered {}", response.status());
        Ok(body::to_bytes(Body::new(response.into_body()), 1 << 20).await?)
    }
}
