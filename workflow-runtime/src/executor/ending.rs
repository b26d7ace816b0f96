//! What the executor tells of a run that is over.

use std::sync::OnceLock;

use super::ParentLink;
use super::straight::Choices;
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
    pub(crate) ends: Ends,
    pub(crate) timeline: Option<Timeline>,
    /// Of items and nested nodes, if the run is recorded.
    pub(crate) statuses: Statuses,
    /// Of each `keep_going` node that has failed items, and of each part of a pipeline.
    pub(crate) tallies: Vec<(usize, Tally)>,
}

/// How each node ended, by number.
#[derive(Debug)]
pub(crate) enum Ends {
    Known(Vec<NodeEnd>),
    /// Few callers ask why a node was left out, so the ledger works that out for the first who does.
    Implied(Choices, OnceLock<Vec<NodeEnd>>),
}

impl Ending {
    /// Of a run that went straight all the way.
    pub(crate) fn after(choices: Choices) -> Box<Self> {
        let details =
            Box::write(Box::new_uninit(), Details::of(Ends::Implied(choices, OnceLock::new())));
        Box::new(Self { details: Some(details), ..Self::default() })
    }
}

impl Details {
    /// The details of a run that was not timed.
    pub fn new(ends: Vec<NodeEnd>) -> Self {
        Self::of(Ends::Known(ends))
    }

    #[inline]
    fn of(ends: Ends) -> Self {
        Self { ends, timeline: None, statuses: Statuses::default(), tallies: Vec::new() }
    }
}
