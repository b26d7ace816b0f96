//! What can be seen of a run from outside, in terms that the programs and the interpreter share.

use workflow_runtime::Status;

use crate::graph::{Millis, NodeId, Source};

pub struct Trace {
    pub events: Vec<(Millis, Event)>,
    pub finished_at: Millis,
    pub ending: Ending,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Tested(NodeId, Vec<Seen>),
    Began(NodeId, Vec<Seen>),
    Ended(NodeId),
    Dropped(NodeId),
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Output(Seen),
    Report { result: Seen, statuses: Vec<Status>, failures: Vec<Fault> },
    Panic(NodeId),
}

/// What a port or an output held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seen {
    Value(Source),
    Nothing,
    Error(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Error { node: NodeId, attempt: usize },
    TimedOut(NodeId),
    CaughtPanic(NodeId),
    RunTimedOut,
    Cancelled,
}

impl Fault {
    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::Error { node, .. } | Self::TimedOut(node) | Self::CaughtPanic(node) => Some(node),
            Self::RunTimedOut | Self::Cancelled => None,
        }
    }
}
