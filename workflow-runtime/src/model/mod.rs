//! The words in which all later layers speak of a run: statuses, stops, paths, errors and records.

mod aftermath;
mod durable_error;
mod error;
mod history;
mod item;
mod moment;
mod own_error;
mod path;
mod pipeline_end;
mod status;
mod statuses;
mod stop;
#[cfg(feature = "durable")]
#[cfg_attr(not(feature = "journal"), allow(dead_code, reason = "only a journal needs all of it"))]
mod stored_graph;

pub use crate::stored_value::{Encoding, StoredValue};
pub use aftermath::Aftermath;
pub use durable_error::{DurableError, DurableErrorKind, durable_error, resumable};
pub use error::{
    ErrorVtable, Exhausted, Failure, Panicked, RunError, TimedOut, panicked, timed_out,
};
pub(crate) use error::{MOST_SOURCES, SourceOf};
pub(crate) use history::{
    Collection, Generation, Generations, History, Mark, NodeHistory, Outcome, Record,
    RecordedEnding, RecordedStop, Retrying, Rosters, SignalState, StopCause,
};
pub use history::{Digest, StoredError};
pub use item::Item;
pub(crate) use item::Namer;
pub(crate) use moment::Moment;
pub use own_error::OwnError;
pub(crate) use path::NodeRef;
pub use path::{Path, Segment};
pub use pipeline_end::{PipelineEnd, Tally};
pub use status::{Cause, NodeEnd, Status, TurnEnd};
pub(crate) use statuses::Statuses;
pub use stop::{Stop, StopLevel};
#[cfg(feature = "journal")]
pub(crate) use stored_graph::{StoredCleanup, StoredEdge, StoredNode};
#[cfg(feature = "durable")]
pub(crate) use stored_graph::{StoredGraph, StoredWorkflow};
