//! A map over files: each is parsed on the blocking pool, and a corrupt one spoils no other.
//!
//! ```text
//! cargo run -p ingest --example ingest -- ~/sales
//! cargo run -p ingest --example ingest -- ~/sales --journal runs.db   # stop or kill it, and run it again
//! ```

mod sales;
mod summary;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use example_common as common;
use sales::Totals;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use summary::{Summary, merge};
use workflow_runtime::{Journal, Options, Report, RunState, workflow};

workflow! {
    /// Totals the sales in the CSV files of a directory.
    #[durable]
    workflow Ingest(directory: &Path, delimiter: u8) -> Result<Summary> {
        node list(directory: &Path) -> Result<Vec<PathBuf>> = sales::list;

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

/// Totals the sales in a directory of CSV files: UTF-8, with the columns `product` and `quantity`
/// named on the first line.
#[derive(Parser)]
struct Args {
    /// Where the files are
    #[arg(default_value_os_t = common::sample("sales"))]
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
    let stop = common::first_request_to_stop("finishing the files that are being read")?;
    let options = args.timeline.options()?.progress().suspend_on(stop);
    let report = match &args.journal {
        Some(file) => run_durably(file, options, directory, delimiter).await?,
        None => Ingest::run_with(options, directory, delimiter).await,
    };
    args.timeline.save(&report)?;

    report.into_result()?.print(directory)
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
