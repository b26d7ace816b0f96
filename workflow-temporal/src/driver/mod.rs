//! The Temporal workflow: workflow-runtime's executor, over nodes that only ask workers.
//!
//! Temporal replays everything in this module, so it calls no user code and reads no clock but the
//! history's. The order of its calls is a stored format: `tests/histories` pins it.

mod activity;
mod adapters;
mod assignment;
mod attempts;
mod budget;
mod caller;
mod clock;
mod close;
mod context;
mod draining;
mod execute;
mod gate;
mod generations;
mod inbox;
mod loose_ends;
mod nested;
mod nodes;
mod pipeline;
mod runner;
mod signal;
mod step_items;
mod tasks;
mod witness;
mod workflow;

pub(crate) use budget::MAX_COMMANDS;
pub(crate) use draining::DRAINING;
pub(crate) use execute::{ANOTHER_GRAPH, run};
pub(crate) use inbox::{Letter, SIGNAL};
pub(crate) use witness::{NestedRun, Sighting, Witness};
pub(crate) use workflow::{DRAIN, Settings, Workflow};
