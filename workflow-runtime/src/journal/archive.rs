//! What a journal keeps for people: each call, rerun and attempt. No resume reads any of it.
//!
//! The archive takes only what would otherwise be lost, so a run that goes through in one call and
//! one attempt for each node adds nothing to it.

use std::fmt::{self, Display, Formatter};
use std::time::SystemTime;

use super::RunState;
use crate::model::Status;

/// One call of a run.
#[derive(Clone, Debug)]
pub struct CallRecord {
    /// From 1. Format 1 kept no calls, so those are not counted.
    pub number: u32,
    pub began_at: SystemTime,
    /// For a call that is running, was dropped or has died, this is when it last wrote anything.
    pub ended_at: SystemTime,
    /// `None` while it is running.
    pub ending: Option<CallEnd>,
    /// That of the trouble or the panic.
    pub message: Option<String>,
}

/// How a call ended. The first three ended the run too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallEnd {
    Succeeded,
    Failed,
    Cancelled,
    Evicted,
    Suspended,
    Trouble,
    Panicked,
    Dropped,
    Died,
}

impl CallEnd {
    /// The end of the call that has left a run in this `state`, if the run has ended.
    pub(super) fn of_run(state: RunState) -> Option<Self> {
        match state {
            RunState::Unfinished => None,
            RunState::Succeeded => Some(Self::Succeeded),
            RunState::Failed => Some(Self::Failed),
            RunState::Cancelled => Some(Self::Cancelled),
        }
    }
}

impl Display for CallEnd {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Evicted => "left to wait",
            Self::Suspended => "suspended",
            Self::Trouble => "met trouble",
            Self::Panicked => "panicked",
            Self::Dropped => "dropped",
            Self::Died => "died",
        })
    }
}

/// A `rerun_failed` or a `rerun_from` that forgot something.
#[derive(Clone, Debug)]
pub struct RerunRecord {
    pub at: SystemTime,
    /// The number of the latest call before it.
    pub after_call: u32,
    /// The path that `rerun_from` was given.
    pub from: Option<String>,
}

/// An attempt that no outcome tells of any more, or ever did. Its value is not kept.
#[derive(Clone, Debug)]
pub struct EarlierAttempt {
    pub path: String,
    /// Rises in the order of the run's attempts and outcomes.
    pub sequence: i64,
    /// From 1. It begins again after a rerun. It is 0 for an end that was that of no attempt: of a
    /// signal, of a node or an item with parts, or of one that was stopped between two attempts.
    pub number: u32,
    /// `None` if it was recorded in format 1.
    pub began_at: Option<SystemTime>,
    /// `None` then too, and if it was interrupted.
    pub ended_at: Option<SystemTime>,
    /// `None` if it was interrupted.
    pub status: Option<Status>,
    pub sequel: Sequel,
    /// The messages of its error, or else the encoded error.
    pub error: Option<String>,
}

/// What followed an [`EarlierAttempt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequel {
    /// It failed, and `retry` allowed another.
    Retry,
    /// It was that of a step or a `commit`, was interrupted, and was made again.
    Resume,
    /// It was nested in a node that then made another attempt.
    OuterRetry,
    Rerun,
    /// It was a round, or was nested in one, and the loop went on.
    NextRound,
    /// It was the last round, whose outcome is that of its node or item.
    EndOfLoop,
}

impl Display for Sequel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Retry => "retry",
            Self::Resume => "resume",
            Self::OuterRetry => "outer retry",
            Self::Rerun => "rerun",
            Self::NextRound => "next round",
            Self::EndOfLoop => "end of loop",
        })
    }
}

/// How many runs of one workflow, in any version, are in one state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunCount {
    pub workflow: String,
    pub state: RunState,
    pub runs: u64,
}
