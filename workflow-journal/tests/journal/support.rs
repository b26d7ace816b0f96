//! A journal in a temporary directory, and a context that steers nodes and notes their calls.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use workflow_runtime::{DurableErrorKind, Journal, Panicked, Report, RunError, RunState, TimedOut};

macro_rules! serde_types {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        $item
    )*};
}
pub(crate) use serde_types;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Error {
    Step(String),
    TimedOut(TimedOut),
    Panicked(Panicked),
}

impl From<TimedOut> for Error {
    fn from(error: TimedOut) -> Self {
        Self::TimedOut(error)
    }
}

impl From<Panicked> for Error {
    fn from(error: Panicked) -> Self {
        Self::Panicked(error)
    }
}

/// What a step does after so many seconds. Any other succeeds at once.
#[derive(Clone, Copy, Debug)]
pub enum Act {
    Pass(u64),
    Fail(u64),
    Panic(u64),
    Hang,
}

#[derive(Clone, Default)]
pub struct Script {
    acts: Arc<BTreeMap<String, Act>>,
    calls: Arc<Mutex<Vec<String>>>,
}

pub fn script<'a>(acts: impl IntoIterator<Item = (&'a str, Act)>) -> Script {
    let acts = acts.into_iter().map(|(name, act)| (name.to_owned(), act));
    Script { acts: Arc::new(acts.collect()), ..Script::default() }
}

impl Script {
    pub fn note(&self, call: impl ToString) {
        self.calls.lock().unwrap().push(call.to_string());
    }

    pub async fn step(&self, name: impl ToString) -> Result<u32, Error> {
        let name = name.to_string();
        self.note(&name);
        let act = self.acts.get(&name).copied().unwrap_or(Act::Pass(0));
        match act {
            Act::Pass(0) | Act::Fail(0) | Act::Panic(0) => {}
            Act::Pass(seconds) | Act::Fail(seconds) | Act::Panic(seconds) => after(seconds).await,
            Act::Hang => std::future::pending().await,
        }
        match act {
            Act::Fail(_) => Err(Error::Step(name)),
            Act::Panic(_) => panic!("{name} panics"),
            _ => Ok(1),
        }
    }

    /// The calls so far, in order, with spaces between them.
    pub fn calls(&self) -> String {
        self.calls.lock().unwrap().join(" ")
    }
}

pub async fn after(seconds: u64) {
    tokio::time::sleep(Duration::from_secs(seconds)).await;
}

/// Drops a run once all that is left of it hangs. The clock has to be paused.
pub async fn suspend(run: impl Future<Output: Debug>) {
    let outcome = tokio::time::timeout(Duration::from_secs(1000), run).await;
    outcome.expect_err("the run should hang");
}

pub struct Place {
    pub journal: Journal,
    pub path: PathBuf,
    _directory: TempDir,
}

pub fn place() -> Place {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("runs.db");
    Place { journal: Journal::open(&path).unwrap(), path, _directory: directory }
}

impl Place {
    pub fn state(&self) -> RunState {
        self.journal.runs().unwrap()[0].state()
    }
}

/// A copy of a journal among the fixtures, with its log, as `runs.db` in a new directory.
pub fn fixture(name: &str) -> (TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    let path = directory.path().join("runs.db");
    std::fs::copy(&original, &path).unwrap();
    if original.with_extension("db-wal").exists() {
        std::fs::copy(original.with_extension("db-wal"), path.with_extension("db-wal")).unwrap();
    }
    (directory, path)
}

/// The names in a directory, in order.
pub fn names(directory: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names = Vec::from_iter(entries.map(|name| name.into_string().unwrap()));
    names.sort();
    names
}

/// The bytes of each file in a directory. Reading a journal so drops this process's locks on it.
pub fn files(directory: &Path) -> BTreeMap<String, Vec<u8>> {
    let read = |name: String| Some((name.clone(), std::fs::read(directory.join(name)).ok()?));
    names(directory).into_iter().filter_map(read).collect()
}

pub fn failed<T>(node: &str, step: &str) -> Result<T, RunError<Error>> {
    Err(RunError::Failed(workflow_runtime::Failure::new(node, Error::Step(step.to_owned()))))
}

/// Asserts that the run met trouble of this kind, with all of `words` in its message.
#[track_caller]
pub fn assert_trouble<T: Debug, E: Debug>(
    report: Report<T, E>,
    kind: DurableErrorKind,
    words: &[&str],
) {
    match report.into_result() {
        Err(RunError::Durable(error)) => {
            assert_eq!(error.kind(), kind, "{error}");
            assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
        }
        other => panic!("expected {kind:?}, got {other:?}"),
    }
}

const CHILD: &str = "JOURNAL_TEST_DIRECTORY";

/// Makes `command`, which starts this program, run only `test`, as a child that works in `directory`.
pub fn as_child(mut command: Command, test: &str, directory: &Path) -> Command {
    command.args(["--exact", test, "--nocapture"]).env(CHILD, directory);
    command.stdout(std::process::Stdio::null());
    command
}

pub fn child(test: &str, directory: &Path) -> Command {
    as_child(Command::new(std::env::current_exe().unwrap()), test, directory)
}

/// The directory to work in, if this process is such a child.
pub fn child_directory() -> Option<PathBuf> {
    std::env::var_os(CHILD).map(PathBuf::from)
}
