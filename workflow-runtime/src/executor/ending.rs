//! What the executor tells of a run that is over.

use super::ParentLink;
use crate::model::{NodeEnd, Statuses, Stop, Tally};
use crate::observe::Timeline;

/// How a run ended, apart from its values and errors.
#[derive(Debug, Default)]
pub struct Ending {
    pub stop: Option<Stop>,
    pub details: Option<Box<Details>>,
    /// Waits to be told where the failure began, if that has ended a nested run.
    pub(crate) parent: Option<ParentLink>,
}

/// What a report tells beyond the result.
#[derive(Debug)]
pub struct Details {
    /// By node.
    pub ends: Vec<NodeEnd>,
    pub(crate) timeline: Option<Timeline>,
    /// Of items and nested nodes, if the run is recorded.
    pub(crate) statuses: Statuses,
    /// Of each `keep_going` node that has failed items, and of each part of a pipeline.
    pub(crate) tallies: Vec<(usize, Tally)>,
}

impl Details {
    /// The details of a run that was not timed.
    pub fn new(ends: Vec<NodeEnd>) -> Self {
        Self { ends, timeline: None, statuses: Statuses::default(), tallies: Vec::new() }
    }
}
