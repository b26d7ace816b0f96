//! Totals the files of the `ingest` example on several processes: any worker may parse any file.
//! A file with a bad row is skipped.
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
#[path = "../../examples/ingest/sheet/mod.rs"]
#[allow(dead_code, unused_imports, reason = "only `ingest` keeps rejects")]
mod sheet;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};
use common::printable;
use serde::{Deserialize, Serialize};
use sheet::{Sheet, Totals};
use tokio::signal::ctrl_c;
use workflow_runtime::{Options, workflow};
use workflow_temporal::{Client, Worker};

workflow! {
    /// Totals the sales in the CSV files of a directory that every worker can read.
    #[distributed(name = "ingest")]
    workflow Ingest(directory: &Path, delimiter: u8) -> Result<Summary> {
        node list(directory: &Path) -> Result<Vec<PathBuf>> { sheet::list(directory) }

        // Without a `limit`, a run would use only as many threads as one worker has cores.
        #[each(file, keep_going, limit = 64)]
        #[blocking]
        node parse(file: PathBuf, delimiter: u8) -> Result<Totals> {
            println!("parsing {}", printable(file.display()));
            total(&file, delimiter).with_context(|| file.display().to_string())
        }

        node merge(parse: Vec<Result<Totals>>) -> Summary = merge;

        edge directory -> list -> parse.file;
        edge delimiter -> parse -> merge -> return;
    }
}

fn total(file: &Path, delimiter: u8) -> Result<Totals> {
    let (mut sheet, mut totals) = (Sheet::open(file, Some(delimiter))?, Totals::new());
    while let Some(row) = sheet.next_row()? {
        let line = row.line;
        let sale = row.into_sale().with_context(|| format!("line {line}"))?;
        *totals.entry(sale.product).or_default() += i128::from(sale.quantity);
    }
    Ok(totals)
}

#[derive(Default, Serialize, Deserialize)]
struct Summary {
    totals: Totals,
    ingested: usize,
    problems: Vec<String>,
}

async fn merge(files: Vec<Result<Totals>>) -> Summary {
    let mut summary = Summary::default();
    for file in files {
        match file {
            Ok(totals) => {
                summary.ingested += 1;
                for (product, quantity) in totals {
                    *summary.totals.entry(product).or_default() += quantity;
                }
            }
            Err(error) => summary.problems.push(format!("{error:#}")),
        }
    }
    summary
}

impl Summary {
    fn print(self, directory: &Path) -> Result<()> {
        let Self { totals, ingested, problems } = self;
        for problem in &problems {
            eprintln!("skipped {}", printable(problem));
        }
        ensure!(ingested > 0, "no valid CSV file in {}", directory.display());
        for (product, quantity) in totals {
            println!("{quantity:8}  {}", printable(product));
        }
        println!("ingested {ingested} of {} file(s)", ingested + problems.len());
        Ok(())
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
