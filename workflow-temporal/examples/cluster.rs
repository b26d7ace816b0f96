//! The `ingest` example, spread over processes: any worker may parse any file.
//!
//! ```text
//! temporal server start-dev
//! cargo run -p workflow-temporal --example cluster -- worker    # in as many terminals as you like
//! cargo run -p workflow-temporal --example cluster -- start january ~/sales
//! ```
//!
//! Kill a worker, or `start`, at any moment. The same `start` joins the run again.

#[path = "../../examples/common/terminal.rs"]
mod common;
#[path = "../../examples/ingest/sales.rs"]
mod sales;
#[path = "../../examples/ingest/summary.rs"]
mod summary;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};
use common::printable;
use sales::Totals;
use summary::{Summary, merge};
use tokio::signal::ctrl_c;
use workflow_runtime::{Options, workflow};
use workflow_temporal::{Client, Worker};

workflow! {
    /// Totals the sales in the CSV files of a directory that every worker can read.
    #[distributed(name = "ingest")]
    workflow Ingest(directory: &Path, delimiter: u8) -> Result<Summary> {
        node list(directory: &Path) -> Result<Vec<PathBuf>> = sales::list;

        // Without a `limit`, a run would use only as many threads as one worker has cores.
        #[each(file, keep_going, limit = 64)]
        #[blocking]
        node parse(file: PathBuf, delimiter: u8) -> Result<Totals> {
            println!("parsing {}", printable(file.display()));
            sales::read(&file, delimiter).with_context(|| file.display().to_string())
        }

        node merge(parse: Vec<Result<Totals>>) -> Summary = merge;

        edge directory -> list -> parse.file;
        edge delimiter -> parse -> merge -> return;
    }
}

/// Totals the sales in a directory of CSV files, on a Temporal cluster.
#[derive(Parser)]
struct Args {
    /// The Temporal server
    #[arg(long, global = true, default_value = "http://127.0.0.1:7233")]
    server: String,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Parses files for any run, until Ctrl-C
    Worker,
    /// Starts a run, or joins it if its id is known, and prints the totals
    Start {
        /// A name for the run
        id: String,
        /// Where the files are: UTF-8, with the columns `product` and `quantity`
        #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/data/sales"))]
        directory: PathBuf,
        /// What separates the columns
        #[arg(long, default_value_t = ',')]
        delimiter: char,
    },
}

#[tokio::main]
async fn main() -> ExitCode {
    common::exit(run(Args::parse()).await)
}

async fn run(args: Args) -> Result<()> {
    let client = Client::connect(&args.server, "default", "ingest").await?;
    match args.command {
        Command::Worker => Ok(Worker::new(&client).register::<Ingest>(()).run(ctrl_c()).await?),
        Command::Start { id, directory, delimiter } => {
            start(&client, &id, &directory, delimiter).await
        }
    }
}

async fn start(client: &Client, id: &str, directory: &Path, delimiter: char) -> Result<()> {
    ensure!(delimiter.is_ascii(), "the delimiter must be an ASCII character");
    // A worker has its own working directory.
    let inputs = (std::path::absolute(directory)?, delimiter as u8);
    let run = client.start::<Ingest>(id, Options::new(), inputs).await?;
    run.report().await.into_result()?.print(directory)
}
