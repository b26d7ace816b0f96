//! A node's error as it was before it became the workflow's, and where it began. It is stored, so
//! its names are frozen.

use super::{Exhausted, Item, Panicked, Stop, StoredValue, TimedOut, timed_out};
use crate::plan::Plan;

/// One way to make a recorded error again. A record has a list of them, the best first.
///
/// The list also tells where the error began, which even a run that records nothing keeps.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
pub enum OwnError {
    /// What the body gave.
    Raised(StoredValue),
    TimedOut(TimedOut),
    Panicked(Panicked),
    Exhausted(Exhausted),
    /// What ended the run that is nested in the node: the error of its `node`, or else its `timeout`.
    Nested {
        node: Option<String>,
        error: Box<OwnError>,
    },
    /// The workflow's error is an `io::Error`, and this is more of it than its messages.
    Converted(StoredValue),
    /// The error began in the round with this number.
    Round(u32),
    /// The error began at this path of the nested run.
    Within(String),
}

impl OwnError {
    /// The path at which the error of `node`, or of its `item`, began.
    pub(crate) fn path(node: &str, item: Option<&Item>, errors: &[Self]) -> String {
        let (mut round, mut within) = (None, String::new());
        for error in errors {
            match error {
                Self::Round(number) => round = Some(*number),
                Self::Within(path) => within = format!("/{path}"),
                _ => {}
            }
        }
        format!("{node}{}{within}", Item::label(Item::in_round(item.cloned(), round).as_ref()))
    }

    /// Those of a node whose nested run, of `plan`, ended with `stop`. `of_node` gives an inner node's.
    pub(crate) fn of_stop(
        plan: &Plan,
        stop: &Stop,
        of_node: impl FnOnce(usize) -> Option<Vec<Self>>,
    ) -> Vec<Self> {
        let (node, errors) = match *stop {
            Stop::Failed(node) => (Some(plan.nodes[node].name), of_node(node).unwrap_or_default()),
            Stop::TimedOut(limit) => (None, vec![Self::TimedOut(timed_out(plan.name, limit))]),
            _ => return Vec::new(),
        };
        let nest = |error| Self::Nested { node: node.map(str::to_owned), error: Box::new(error) };
        let is_error = |error: &Self| !matches!(error, Self::Round(_) | Self::Within(_));
        errors.into_iter().filter(is_error).map(nest).collect()
    }
}
