//! One run in a line.

use std::time::SystemTime;

use super::Excerpt;
use crate::journal::{Journal, Result, RunState};
use crate::model::{DurableError, DurableErrorKind};
use crate::remote::StopRequest;

/// A [`RunState`] that tells unfinished runs apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// A call has it in memory.
    Running,
    /// For a signal, a moment, a worker or its next call.
    Waiting,
    Held,
    Failed,
    Cancelled,
    Succeeded,
}

impl Condition {
    pub const ALL: [Self; 6] =
        [Self::Running, Self::Waiting, Self::Held, Self::Failed, Self::Cancelled, Self::Succeeded];

    pub(in crate::journal) fn of(state: RunState, is_running: bool, is_held: bool) -> Self {
        match state {
            RunState::Unfinished if is_running => Self::Running,
            RunState::Unfinished if is_held => Self::Held,
            RunState::Unfinished => Self::Waiting,
            RunState::Failed => Self::Failed,
            RunState::Cancelled => Self::Cancelled,
            RunState::Succeeded => Self::Succeeded,
        }
    }

    #[must_use]
    pub fn state(self) -> RunState {
        match self {
            Self::Running | Self::Waiting | Self::Held => RunState::Unfinished,
            Self::Failed => RunState::Failed,
            Self::Cancelled => RunState::Cancelled,
            Self::Succeeded => RunState::Succeeded,
        }
    }
}

/// A run without its nodes. Most fields are those of a [`RunInfo`](crate::RunInfo).
pub struct Summary {
    /// Its key in the file, which a later run may get once this one is removed.
    pub number: i64,
    /// Changes with anything that is recorded of the run.
    pub revision: u64,
    pub id: String,
    pub workflow: String,
    pub version: u32,
    pub condition: Condition,
    pub started_at: SystemTime,
    pub ended_at: Option<SystemTime>,
    pub waiting_for: Vec<String>,
    pub wakes_at: Option<SystemTime>,
    pub held: Option<String>,
    pub crashes: u32,
    pub last_panic: Option<String>,
    pub stop_request: Option<StopRequest>,
    /// Why the run has no output, or will have none.
    pub cause: Option<String>,
    /// That of the node that the cause names.
    pub error: Option<Excerpt>,
}

/// A run that cannot be read, and can only be removed.
pub struct Damaged {
    pub number: i64,
    /// `None` if even that is lost.
    pub id: Option<String>,
    pub error: DurableError,
}

/// Whether the file's contents are at fault, so that asking again is of no use.
#[must_use]
pub fn is_damage(error: &DurableError) -> bool {
    error.kind() == DurableErrorKind::Format
}

/// Reads none of the run's nodes, so it is a cheap way to learn whether the run has changed.
pub fn summary(journal: &Journal, id: &str) -> Result<Summary> {
    journal.store().read(|file| file.summary(file.number_of(id)?))
}
