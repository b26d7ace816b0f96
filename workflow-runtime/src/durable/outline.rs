//! What the macro tells of a `#[durable]` workflow, beyond its plan.

use crate::plan::Plan;

/// Only the macro implements this.
pub trait Durable {
    fn outline() -> &'static Outline;
}

#[derive(Debug)]
pub struct Outline {
    /// The name under which its runs are recorded.
    pub name: &'static str,
    pub version: u32,
    pub plan: &'static Plan,
    /// One for each of the plan's nodes.
    pub nodes: &'static [NodeOutline],
}

#[derive(Debug)]
pub struct NodeOutline {
    pub each: Option<Gathers>,
    pub nested: Option<fn() -> &'static Outline>,
    pub catches_panics: bool,
}

/// What the value of an `each` is a list of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Gathers {
    Values,
    /// With `keep_going`.
    Results,
}
