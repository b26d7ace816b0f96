//! The words in which all later layers speak of a run: statuses, stops, paths, errors and records.

mod durable_error;
mod error;
mod history;
mod path;
mod status;
mod stop;
#[cfg(feature = "journal")]
mod stored_graph;

pub use durable_error::{DurableError, DurableErrorKind, durable_error};
pub use error::{ErrorVtable, Failure, Panicked, RunError, TimedOut, panicked, timed_out};
pub(crate) use error::{MOST_SOURCES, SourceOf};
pub(crate) use history::{
    History, NodeHistory, Outcome, Record, RecordedEnding, RecordedStop, StopCause,
};
pub(crate) use path::NodeRef;
pub use path::{Path, Segment};
pub use status::{Cause, NodeEnd, Status, TurnEnd};
pub use stop::{Stop, StopLevel};
#[cfg(feature = "journal")]
pub(crate) use stored_graph::{StoredGraph, StoredNode, StoredWorkflow};
