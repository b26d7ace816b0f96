//! Lists, shows, signals, stops and repairs the runs in a journal.

mod json;
mod plain;

use std::io::{ErrorKind, Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use futures_executor::block_on;
use workflow_runtime::__private::backend::{Inspection, inspect, offer, printable};
use workflow_runtime::{DurableError, Journal, RunInfo};

/// Lists, shows, signals, stops and repairs the runs in a journal, also while they are running.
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
    /// Send a value to a signal; a worker or a running call has to accept it
    Signal {
        #[command(flatten)]
        run: Run,
        /// Such as `approval` or `review[3]@0/approval`
        path: String,
        /// Such as `true`, `'"Yes"'` or `'{"cents":499}'`
        #[arg(value_name = "JSON", allow_negative_numbers = true)]
        value: String,
        /// How long to wait for that, before the value is taken back
        #[arg(long, value_name = "TIME", default_value = "5s", value_parser = humantime::parse_duration)]
        wait: Duration,
    },
    /// Stop a run: its running nodes are dropped, and its undos and `finally` nodes run
    Cancel(Run),
    /// Stop a run as `cancel` does, but let its running nodes finish
    Drain(Run),
    /// Forget a run's failures, its stop and what followed, so that its next call runs those; or
    /// release a run that is held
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
    /// A run that was held.
    Released(Box<Inspection>),
    /// A run, after the signal with this path has had its value.
    Sent(RunInfo, String),
    /// A run, as it stood when it was asked to stop.
    Stopped(RunInfo),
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
        Command::Signal { run, path, value, wait } => {
            let journal = open(run.journal)?;
            offer(&journal, &run.id, &path, &value, wait)?;
            Ok(Answer::Sent(look(&journal, &run.id)?.info, path))
        }
        Command::Cancel(run) => stop(run, Journal::cancel),
        Command::Drain(run) => stop(run, Journal::drain),
        Command::RerunFailed(run) => {
            let journal = open(run.journal)?;
            let is_held = journal.run_info(&run.id)?.is_some_and(|run| run.held().is_some());
            journal.rerun_failed(&run.id)?;
            look(&journal, &run.id).map(if is_held { Answer::Released } else { Answer::Rerun })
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

fn stop(
    run: Run,
    request: impl AsyncFnOnce(&Journal, &str) -> Result<(), DurableError>,
) -> Result<Answer, DurableError> {
    let journal = Journal::open_existing(run.journal)?;
    let before = journal.run_info(&run.id)?;
    block_on(request(&journal, &run.id))?;
    before.map_or_else(|| Ok(inspect(&journal, &run.id)?.info), Ok).map(Answer::Stopped)
}

/// In UTC, to the second. A damaged clock may give a time that has no such form.
fn timestamp(time: std::time::SystemTime) -> String {
    use std::fmt::Write;
    let mut text = String::new();
    write!(text, "{}", humantime::format_rfc3339_seconds(time))
        .map_or_else(|_| "?".into(), |()| text)
}
