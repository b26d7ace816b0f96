//! What a journal tells of each of its runs.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::time::SystemTime;

use crate::model::Status;

/// How far a recorded run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RunState {
    /// It is being executed, waits, is suspended or is held.
    Unfinished,
    /// It gave its output.
    Succeeded,
    /// A failure was left unhandled, or its `timeout` passed.
    Failed,
    /// It was stopped from outside.
    Cancelled,
}

impl Display for RunState {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unfinished => "unfinished",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        })
    }
}

/// A run as it stood when [`Journal::runs`](super::Journal::runs) or
/// [`Journal::run_info`](super::Journal::run_info) was called.
#[derive(Clone, Debug)]
pub struct RunInfo {
    pub(super) id: String,
    pub(super) workflow: String,
    pub(super) version: u32,
    pub(super) state: RunState,
    pub(super) started_at: SystemTime,
    pub(super) ended_at: Option<SystemTime>,
    pub(super) is_running: bool,
    pub(super) crashes: u32,
    pub(super) last_panic: Option<String>,
    pub(super) held: Option<String>,
    pub(super) waiting_for: Vec<String>,
    pub(super) wakes_at: Option<SystemTime>,
    pub(super) statuses: BTreeMap<String, Status>,
}

impl RunInfo {
    /// The id that was given to `run_durable` or to `start`.
    #[must_use]
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The `name` in the workflow's `#[durable]`, or else the name of its type.
    #[must_use]
    pub fn workflow(&self) -> &str {
        &self.workflow
    }

    /// The `version` in the workflow's `#[durable]`, or else 1.
    #[must_use]
    pub fn version(&self) -> u32 {
        self.version
    }

    /// How far the run has come.
    #[must_use]
    pub fn state(&self) -> RunState {
        self.state
    }

    /// When the run was first called.
    #[must_use]
    pub fn started_at(&self) -> SystemTime {
        self.started_at
    }

    /// When the run ended, unless it is unfinished.
    #[must_use]
    pub fn ended_at(&self) -> Option<SystemTime> {
        self.ended_at
    }

    /// Whether a call or a worker, in any process, has the run in memory.
    #[must_use]
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    /// How many of the run's latest calls in a row recorded no outcome, and ended in a panic or
    /// the death of their process. A suspension, trouble or a dropped future is no crash.
    #[must_use]
    pub fn crashes(&self) -> u32 {
        self.crashes
    }

    /// Why workers leave the run alone, if they do: it has crashed five times in a row, or has met
    /// trouble that would come again.
    #[must_use]
    pub fn held(&self) -> Option<&str> {
        self.held.as_deref()
    }

    /// The paths of the signals that the run waits for.
    #[must_use]
    pub fn waiting_for(&self) -> &[String] {
        &self.waiting_for
    }

    /// When the first of the run's recorded waits ends: an `after`, an `every`, a backoff or a
    /// signal's `timeout`. For a run that has left a worker's memory, a workflow's `timeout` counts too.
    #[must_use]
    pub fn wakes_at(&self) -> Option<SystemTime> {
        self.wakes_at
    }

    /// How `node` or `outer/inner` ended, or `None` if there is no such node or it has not settled.
    #[must_use]
    pub fn status(&self, node: &str) -> Option<Status> {
        self.statuses.get(node).copied()
    }
}
