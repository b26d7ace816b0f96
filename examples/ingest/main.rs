//! A map over files: each is parsed on the blocking pool, and a corrupt one spoils no other.
//!
//! ```text
//! cargo run --example ingest -- ~/sales
//! cargo run --example ingest -- ~/sales --journal runs.db   # kill it, and run it again
//! ```

#[path = "../common/mod.rs"]
mod common;
mod sales;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use common::printable;
use sales::Totals;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use workflow_runtime::{Journal, Options, Report, RunState, workflow};

workflow! {
    /// Totals the sales in the CSV files of a directory.
    #[durable]
    workflow Ingest(directory: &Path, delimiter: u8) -> Result<Summary> {
        node list(directory: &Path) -> Result<Vec<PathBuf>> {
            let files = csv_files(directory).await;
            files.with_context(|| format!("cannot read {}", directory.display()))
        }

        #[each(file, keep_going)]
        #[blocking]
        node parse(file: PathBuf, delimiter: u8) -> Result<Totals> {
            sales::read(&file, delimiter).with_context(|| file.display().to_string())
        }

        node merge(parse: Vec<Result<Totals>>) -> Summary = merge;

        edge directory -> list -> parse.file;
        edge delimiter -> parse -> merge -> return;
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Summary {
    totals: Totals,
    ingested: usize,
    problems: Vec<String>,
}

async fn csv_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut entries = tokio::fs::read_dir(directory).await?;
    let mut files = Vec::new();
    while let Some(entry) = entries.next_entry().await? {
        files.push(entry.path());
    }
    files.retain(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("csv")));
    files.sort();
    Ok(files)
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

/// Totals the sales in a directory of CSV files: UTF-8, with the columns `product` and `quantity`
/// named on the first line.
#[derive(Parser)]
struct Args {
    /// Where the files are
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/sales"))]
    directory: PathBuf,
    /// What separates the columns
    #[arg(long, default_value_t = ',')]
    delimiter: char,
    /// Records the run in FILE, so that the same command goes on from where it was killed
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    #[command(flatten)]
    timeline: common::Timeline,
}

#[tokio::main]
async fn main() -> ExitCode {
    common::exit(run(Args::parse()).await)
}

async fn run(args: Args) -> Result<()> {
    ensure!(args.delimiter.is_ascii(), "the delimiter must be an ASCII character");
    let (directory, delimiter) = (&args.directory, args.delimiter as u8);
    let options = args.timeline.options()?.progress();
    let report = match &args.journal {
        Some(file) => run_durably(file, options, directory, delimiter).await?,
        None => Ingest::run_with(options, directory, delimiter).await,
    };
    args.timeline.save(&report)?;

    let Summary { totals, ingested, problems } = report.into_result()?;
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

/// A journal has one run for each directory, whose full path is the id.
async fn run_durably(
    file: &Path,
    options: Options<'_>,
    directory: &Path,
    delimiter: u8,
) -> Result<Report<Summary, anyhow::Error>> {
    let found = directory.canonicalize();
    let directory = found.with_context(|| format!("cannot read {}", directory.display()))?;
    let (journal, id) = (Journal::open(file)?, directory.to_string_lossy());
    match journal.runs()?.iter().find(|run| run.id() == id).map(|run| run.state()) {
        Some(RunState::Unfinished) => eprintln!("resuming run {id:?}"),
        Some(_) => eprintln!(
            "run {id:?} has ended, so no file is read; `workflow-journal remove` forgets it"
        ),
        None => {}
    }
    Ok(Ingest::run_durable(&journal, &id, options, &directory, delimiter).await)
}
