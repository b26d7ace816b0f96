//! Lists, shows and repairs the runs in a journal.

mod json;
mod plain;

use std::io::{ErrorKind, Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use workflow_runtime::__private::backend::{Inspection, inspect, printable};
use workflow_runtime::{DurableError, Journal, RunInfo};

/// Lists, shows and repairs the runs in a journal, also while they are running.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, and errors too
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the runs, from the oldest to the newest
    List {
        /// The journal's file
        journal: PathBuf,
    },
    /// Show a run's inputs, nodes, values and failures
    Show {
        #[command(flatten)]
        run: Run,
        /// Do not shorten values, errors and lists of items
        #[arg(long)]
        full: bool,
    },
    /// Forget a run's failures, its stop and what followed, so that its next call runs those
    RerunFailed(Run),
    /// Forget a node and all downstream, so that the run's next call runs those
    RerunFrom {
        #[command(flatten)]
        run: Run,
        /// Such as `fetch`, `fetch[3]` or `outer/inner`
        node: String,
    },
    /// Delete a run
    Remove(Run),
    /// Delete the runs that ended long enough ago
    Prune {
        /// The journal's file
        journal: PathBuf,
        /// Such as `30d`, `12h` or `0s`
        #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
        older_than: Duration,
    },
}

#[derive(Args)]
struct Run {
    /// The journal's file
    journal: PathBuf,
    /// The id of the run
    id: String,
}

/// What a command has to say.
enum Answer {
    Runs(Vec<RunInfo>),
    /// One run, and whether its text is wanted in full.
    Run(Box<Inspection>, bool),
    /// A run, after a part of it was forgotten.
    Rerun(Box<Inspection>),
    Removed(usize),
}

fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    let text = match execute(command) {
        Ok(answer) if json => json::answer(&answer),
        Ok(answer) => plain::answer(&answer),
        Err(error) if json => {
            eprintln!("{}", json::error(&error));
            return ExitCode::FAILURE;
        }
        Err(error) => return fail(&error.to_string()),
    };
    match writeln!(stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            fail(&format!("cannot print: {error}"))
        }
        _ => ExitCode::SUCCESS,
    }
}

fn fail(message: &str) -> ExitCode {
    eprintln!("error: {}", printable(message));
    ExitCode::FAILURE
}

fn execute(command: Command) -> Result<Answer, DurableError> {
    let open = Journal::open_existing;
    let look = |journal: &Journal, id: &str| inspect(journal, id).map(Box::new);
    match command {
        Command::List { journal } => open(journal)?.runs().map(Answer::Runs),
        Command::Show { run, full } => Ok(Answer::Run(look(&open(run.journal)?, &run.id)?, full)),
        Command::RerunFailed(run) => {
            let journal = open(run.journal)?;
            journal.rerun_failed(&run.id)?;
            look(&journal, &run.id).map(Answer::Rerun)
        }
        Command::RerunFrom { run, node } => {
            let journal = open(run.journal)?;
            journal.rerun_from(&run.id, &node)?;
            look(&journal, &run.id).map(Answer::Rerun)
        }
        Command::Remove(run) => open(run.journal)?.remove(&run.id).map(|()| Answer::Removed(1)),
        Command::Prune { journal, older_than } => {
            open(journal)?.prune(older_than).map(Answer::Removed)
        }
    }
}

/// In UTC, to the second. A damaged clock may give a time that has no such form.
fn timestamp(time: std::time::SystemTime) -> String {
    use std::fmt::Write;
    let mut text = String::new();
    write!(text, "{}", humantime::format_rfc3339_seconds(time))
        .map_or_else(|_| "?".into(), |()| text)
}
