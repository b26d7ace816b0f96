//! What can be seen of a run from outside, in terms that the programs and the interpreter share.

use serde::{Deserialize, Serialize};
use workflow_runtime::{Report, Status};

use crate::graph::{Millis, NodeId};
use crate::path::Path;
use crate::values::{Visible, blame};

/// The least time between the end of one call and the start of the next.
pub const PAUSE: Millis = 1;

/// One call of a program. Its times count from the start of the run's first call.
#[derive(Debug)]
pub struct Trace {
    pub events: Vec<(Millis, Event)>,
    /// Those of the bodies that began, if they take any.
    pub keys: Vec<Keys>,
    /// What was sent since the call before ended.
    pub sends: Vec<Sent>,
    pub finished_at: Millis,
    /// `None` if the call was dropped.
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug)]
pub struct Keys {
    pub own: String,
    pub of_step: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Sent {
    pub at: Millis,
    pub signal: Path,
    /// Whether the journal said that the run was waiting for it.
    pub was_awaited: bool,
    pub is_accepted: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Tested(Path, Vec<Seen>),
    Began(Path, Vec<Seen>),
    Ended(Path),
    Dropped(Path),
}

impl Event {
    pub fn path(&self) -> Path {
        let (Self::Tested(path, _)
        | Self::Began(path, _)
        | Self::Ended(path)
        | Self::Dropped(path)) = self;
        *path
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Output(Seen),
    Report { result: Seen, statuses: Vec<Status>, failures: Vec<Blame> },
    Panic(Path),
}

impl Ending {
    pub fn of<T: Visible, E: Visible>(report: Report<T, E>) -> Self {
        Self::Report {
            statuses: (0..).map_while(|node| report.status(&format!("n{node}"))).collect(),
            failures: report.failures().iter().map(blame).collect(),
            result: report.into_result().seen(),
        }
    }

    /// Forgets in which order the failures happened.
    pub fn sorted(mut self) -> Self {
        if let Self::Report { failures, .. } = &mut self {
            failures.sort_by_key(|blame| blame.node);
        }
        self
    }
}

/// What a port or an output held.
#[derive(Clone, Debug, PartialEq)]
pub enum Seen {
    /// The value that was made there. The input is made at the root.
    Value(Path),
    Items(Vec<Seen>),
    /// An item of a batch, or the number of an attempt.
    Number(usize),
    Unit,
    Nothing,
    Error(Fault),
    Failure(Blame),
}

/// A fault, and the node that failed with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blame {
    pub node: NodeId,
    pub fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fault {
    /// `take` counts the times that the body at `path` had begun before.
    Error {
        path: Path,
        take: usize,
    },
    TimedOut(NodeId),
    Exhausted(NodeId),
    CaughtPanic(Path),
    RunTimedOut,
    Cancelled,
    Suspended,
}
