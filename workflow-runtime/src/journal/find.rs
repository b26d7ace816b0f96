//! Listing runs a page at a time.

use std::fmt::{self, Display, Formatter};
use std::num::ParseIntError;
use std::str::FromStr;
use std::time::SystemTime;

use super::{Journal, Result, RunInfo, RunState};

/// Which runs [`Journal::find`] gives. Each method narrows it.
///
/// ```
/// use workflow_runtime::{Journal, RunFilter, RunState};
///
/// let journal = Journal::in_memory()?;
/// let mut filter = RunFilter::new().workflow("purchase").state(RunState::Failed);
/// loop {
///     let page = journal.find(&filter)?;
///     page.runs().iter().for_each(|run| println!("{}", run.id()));
///     let Some(next) = page.next() else { break };
///     filter = filter.after(next);
/// }
/// # Ok::<(), workflow_runtime::DurableError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RunFilter {
    pub(super) workflow: Option<String>,
    pub(super) state: Option<RunState>,
    pub(super) since: Option<SystemTime>,
    pub(super) before: Option<SystemTime>,
    pub(super) after: Option<RunCursor>,
    pub(super) limit: usize,
}

impl RunFilter {
    /// All runs, 100 to a page.
    pub fn new() -> Self {
        Self { workflow: None, state: None, since: None, before: None, after: None, limit: 100 }
    }

    /// Only the runs of this [workflow](RunInfo::workflow), in any version.
    pub fn workflow(self, name: impl Into<String>) -> Self {
        Self { workflow: Some(name.into()), ..self }
    }

    /// Only the runs in this state.
    pub fn state(self, state: RunState) -> Self {
        Self { state: Some(state), ..self }
    }

    /// Only the runs that started at `time` or later.
    pub fn started_since(self, time: SystemTime) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Only the runs that started before `time`.
    pub fn started_before(self, time: SystemTime) -> Self {
        Self { before: Some(time), ..self }
    }

    /// At most so many `runs` to a page.
    ///
    /// # Panics
    ///
    /// If `runs` is 0.
    #[track_caller]
    pub fn limit(self, runs: usize) -> Self {
        assert!(runs > 0, "a filter's `limit` must be at least 1");
        Self { limit: runs, ..self }
    }

    /// The page after the one whose [`next`](RunPage::next) this is.
    pub fn after(self, cursor: RunCursor) -> Self {
        Self { after: Some(cursor), ..self }
    }
}

impl Default for RunFilter {
    fn default() -> Self {
        Self::new()
    }
}

/// Some of the runs that a [`RunFilter`] lets through.
#[derive(Clone, Debug)]
pub struct RunPage {
    pub(super) runs: Vec<RunInfo>,
    pub(super) next: Option<RunCursor>,
}

impl RunPage {
    /// From the newest to the oldest.
    #[must_use]
    pub fn runs(&self) -> &[RunInfo] {
        &self.runs
    }

    /// Where the next page begins, unless this is the last.
    #[must_use]
    pub fn next(&self) -> Option<RunCursor> {
        self.next
    }
}

/// The end of a page. It stays valid while runs come and go, and its text can stand in a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunCursor {
    pub(super) started_at: i64,
    pub(super) run: i64,
}

impl Display for RunCursor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.started_at, self.run)
    }
}

impl FromStr for RunCursor {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (started_at, run) = text.split_once('.').unwrap_or((text, ""));
        Ok(Self { started_at: started_at.parse()?, run: run.parse()? })
    }
}

impl Journal {
    /// One page of the runs that `filter` lets through, without reading the others.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn find(&self, filter: &RunFilter) -> Result<RunPage> {
        self.store().read(|file| file.find(filter))
    }
}
