//! A pipeline over CSV files of any size. Bad rows are set aside, and a kill loses nothing.
//!
//! ```text
//! cargo run -p ingest --example ingest -- ~/sales --rejects rejects.csv
//! cargo run -p ingest --example ingest -- ~/sales --journal runs.db   # stop or kill it, and run it again
//! ```

mod folder;
mod rejects;
mod sheet;
mod source;
mod summary;
mod tally;

use anyhow::{Context, Error, Result, bail, ensure};
use clap::Parser;
use example_common as common;
use rejects::Destination;
use sheet::{Row, Sale};
use source::{Cursor, Reading};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use summary::Summary;
use tally::Tally;
use workflow_runtime::{Emitter, Journal, Options, Report, RunState, workflow};

workflow! {
    /// Totals the sales in the CSV files of a directory.
    ///
    /// After a kill, `read` goes on from its cursor, so the rows since then arrive again. The tally
    /// knows them by file and line, and takes each once.
    #[durable(version = 2)]
    workflow Ingest(
        #[context] tally: Tally,
        #[context] destination: Destination,
        directory: &Path,
        delimiter: Option<u8>,
    ) -> Result<Summary> {
        node read(
            tally: Tally,
            directory: &Path,
            delimiter: Option<u8>,
            #[emit] rows: Emitter<Row, Cursor>,
        ) -> Result<Reading> = source::read;

        #[each(row)]
        node parse(row: Row) -> Result<Sale> { row.into_sale() }

        #[each(sales, batch = 5000, limit = 1)]
        #[blocking]
        node count(tally: Tally, sales: Vec<Sale>) -> Result<()> { tally.count(sales) }

        #[each(rejects, batch = 500, limit = 1)]
        #[blocking]
        node set_aside(tally: Tally, rejects: Vec<(Row, Error)>) -> Result<()> {
            tally.set_aside(rejects)
        }

        #[blocking]
        node sum_up(tally: Tally, destination: Destination, read: Reading) -> Result<Summary> {
            Summary::new(read, &tally, &destination)
        }

        edge [directory, delimiter] -> read;
        edge read ~> parse ~> count;
        edge parse.failed ~> set_aside;
        edge read -> sum_up -> return;
    }
}

/// Totals the sales in a directory of CSV files, whose headers name the columns `product` and
/// `quantity`.
#[derive(Parser)]
struct Args {
    /// Where the files are
    #[arg(default_value_os_t = common::sample("sales"))]
    directory: PathBuf,
    /// What separates the columns [default: the comma, semicolon, tab or bar of each file's header]
    #[arg(long)]
    delimiter: Option<char>,
    /// Writes the bad rows to FILE [default: a new file in the temporary folder]
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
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
    let is_ascii = args.delimiter.is_none_or(|delimiter| delimiter.is_ascii());
    ensure!(is_ascii, "the delimiter must be an ASCII character");
    let (directory, delimiter) = (&args.directory, args.delimiter.map(|it| it as u8));
    let destination = Destination::new(args.rejects.as_deref(), directory)?;
    let stop = common::first_request_to_stop("finishing the rows that have been read")?;
    let options = args.timeline.options()?.progress().suspend_on(stop);
    let report = match &args.journal {
        Some(file) => run_durably(file, options, destination, directory, delimiter).await?,
        None => {
            Ingest::run_with(options, Tally::temporary()?, destination, directory, delimiter).await
        }
    };
    args.timeline.save(&report)?;

    report.into_result()?.print(directory)
}

/// A journal has one run for each directory, whose full path is the id.
async fn run_durably(
    file: &Path,
    options: Options<'_>,
    destination: Destination,
    directory: &Path,
    delimiter: Option<u8>,
) -> Result<Report<Summary, Error>> {
    let found = directory.canonicalize();
    let directory = found.with_context(|| format!("cannot read {}", directory.display()))?;
    let (journal, id) = (Journal::open(file)?, directory.to_string_lossy());
    let find_run = || anyhow::Ok(journal.runs()?.into_iter().find(|run| run.id() == id));
    let forget = format!("`workflow-journal remove {file:?} {id:?}` forgets it");
    match find_run()? {
        Some(run) if run.version() == 1 => bail!(
            "run {id:?} was recorded by an earlier version of ingest; name another --journal, or {forget}"
        ),
        Some(run) if run.state() == RunState::Unfinished => eprintln!("resuming run {id:?}"),
        Some(_) => eprintln!("run {id:?} has ended, so no file is read; {forget}"),
        None => {}
    }

    let path = Tally::path_beside(file, &id);
    let tally = Tally::open(&path)?;
    let run =
        Ingest::run_durable(&journal, &id, options, tally, destination, &directory, delimiter);
    let report = run.await;
    if find_run()?.is_some_and(|run| run.state() == RunState::Succeeded) {
        // The journal has the summary now, so a tally that stays behind does no harm.
        _ = std::fs::remove_file(path);
    }
    Ok(report)
}
