//! The command line.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use clap::{Args, Parser, Subcommand, ValueEnum};
use humantime::parse_duration;
use workflow_runtime::{RunCursor, RunFilter, RunState};

use crate::console::Console;
use crate::timeline::Timeline;

/// Lists, shows, signals, stops and repairs the runs in a journal, also while they are running.
#[derive(Parser)]
#[command(version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print JSON, and errors too; one line for each id
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the runs, from the oldest to the newest
    List {
        /// The journal's file
        journal: PathBuf,
        #[command(flatten)]
        selection: Selection,
    },
    /// Show a run's inputs, nodes, values, failures, times, attempts and calls
    Show {
        /// The journal's file
        journal: PathBuf,
        /// The id of the run
        id: String,
        /// Do not shorten values, errors and lists
        #[arg(long)]
        full: bool,
    },
    /// Draw a run across its restarts and reruns, as one web page
    Timeline(Timeline),
    /// Serve a web console, and print the address that lets a browser in
    Serve(Console),
    /// Send a value to a signal; a worker or a running call has to accept it
    #[command(override_usage = "workflow-journal signal [OPTIONS] <JOURNAL> <ID>... <PATH> <JSON>")]
    Signal {
        /// The journal's file
        journal: PathBuf,
        /// The ids of the runs; a path, such as `approval` or `review[3]@0/approval`; and a value,
        /// such as `true`, `'"Yes"'` or `'{"cents":499}'`
        #[arg(value_name = "ID, PATH, JSON", required = true, allow_negative_numbers = true)]
        words: Vec<String>,
        /// How long to wait for that, before the value is taken back
        #[arg(long, value_name = "TIME", default_value = "5s", value_parser = parse_duration)]
        wait: Duration,
    },
    /// Stop runs: their running nodes are dropped, and their undos and `finally` nodes run
    Cancel(Runs),
    /// Stop runs as `cancel` does, but let their running nodes finish
    Drain(Runs),
    /// Forget a run's failures, its stop and what followed, so that its next call runs those; or
    /// release a run that is held
    RerunFailed {
        #[command(flatten)]
        runs: Runs,
        /// Say what would be forgotten and what would run again, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Forget a node and all downstream, so that the run's next call runs those
    #[command(override_usage = "workflow-journal rerun-from [OPTIONS] <JOURNAL> <ID>... <NODE>")]
    RerunFrom {
        /// The journal's file
        journal: PathBuf,
        /// The ids of the runs, and a node, such as `fetch`, `fetch[3]` or `outer/inner`
        #[arg(value_name = "ID, NODE", required = true)]
        words: Vec<String>,
        /// Say what would be forgotten and what would run again, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Delete runs
    Remove(Runs),
    /// Delete the runs that ended long enough ago
    Prune {
        /// The journal's file
        journal: PathBuf,
        /// Such as `30d`, `12h` or `0s`
        #[arg(long, value_name = "AGE", value_parser = parse_duration)]
        older_than: Duration,
    },
}

#[derive(Args)]
pub struct Runs {
    /// The journal's file
    pub journal: PathBuf,
    /// The ids of the runs
    #[arg(value_name = "ID", required = true)]
    pub ids: Vec<String>,
}

/// Which runs `list` shows.
#[derive(Args, Default, PartialEq)]
pub struct Selection {
    /// Only the runs of this workflow, in any version
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    /// Only the runs in this state
    #[arg(long)]
    state: Option<State>,
    /// Only the runs that started at most this long ago, such as `12h`
    #[arg(long, value_name = "AGE", value_parser = parse_duration)]
    newer_than: Option<Duration>,
    /// Only the runs that started longer ago than this, such as `30d`
    #[arg(long, value_name = "AGE", value_parser = parse_duration)]
    older_than: Option<Duration>,
    /// Only so many of the newest, as one page
    #[arg(long, value_name = "RUNS")]
    limit: Option<NonZero<usize>>,
    /// The page of older runs that the last page has named
    #[arg(long, value_name = "CURSOR", value_parser = parse_cursor)]
    page: Option<RunCursor>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum State {
    Unfinished,
    Succeeded,
    Failed,
    Cancelled,
}

impl Selection {
    /// `None` if it selects every run.
    pub fn filter(&self) -> Option<RunFilter> {
        let ago = |age| SystemTime::now().checked_sub(age).unwrap_or(SystemTime::UNIX_EPOCH);
        let mut filter = RunFilter::new();
        // A page keeps the filter's own limit, unless another is given.
        if self.limit.is_some() || self.page.is_none() {
            filter = filter.limit(self.limit.map_or(usize::MAX, NonZero::get));
        }
        filter = self.workflow.iter().fold(filter, RunFilter::workflow);
        filter = self.state.map(RunState::from).into_iter().fold(filter, RunFilter::state);
        filter = self.newer_than.map(ago).into_iter().fold(filter, RunFilter::started_since);
        filter = self.older_than.map(ago).into_iter().fold(filter, RunFilter::started_before);
        filter = self.page.into_iter().fold(filter, RunFilter::after);
        (*self != Self::default()).then_some(filter)
    }
}

fn parse_cursor(text: &str) -> Result<RunCursor, &'static str> {
    text.parse().map_err(|_| "expected the cursor that the last page named; pages have no numbers")
}

impl From<State> for RunState {
    fn from(state: State) -> Self {
        match state {
            State::Unfinished => Self::Unfinished,
            State::Succeeded => Self::Succeeded,
            State::Failed => Self::Failed,
            State::Cancelled => Self::Cancelled,
        }
    }
}

/// Splits `words` into one id or more, and the arguments that follow those, which have these `names`.
/// Clap allows only one argument after a list. Too few words end the program, as any bad argument does.
pub fn ids_then<'w, const N: usize>(
    words: &'w [String],
    names: [&str; N],
) -> (&'w [String], &'w [String; N]) {
    words.split_last_chunk().filter(|(ids, _)| !ids.is_empty()).unwrap_or_else(|| {
        let message = format!("expected at least one ID, and then {}\n", names.join(" and "));
        clap::Error::raw(clap::error::ErrorKind::TooFewValues, message).exit()
    })
}
