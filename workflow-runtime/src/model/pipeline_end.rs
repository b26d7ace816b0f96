//! How the parts of a pipeline ended.

use super::Item;

/// What the task of a pipeline's source tells of the other parts, besides their values.
#[derive(Debug, Default)]
pub struct PipelineEnd {
    /// The part whose failure ended the pipeline, with its item if it is a stage.
    pub failed: Option<(usize, Option<Item>)>,
    /// The parts whose items nothing took any more.
    pub withdrawn: Vec<usize>,
    /// Of the items that a source sent, a stage started, or a sink was given.
    pub tallies: Vec<(usize, Tally)>,
}

/// How the items of a node ended. It is stored, so its names are frozen.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
pub struct Tally {
    pub all: usize,
    pub failed: usize,
}
