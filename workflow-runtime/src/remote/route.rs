//! Which run a message belongs to. Histories store these, so their serde names are frozen.

use serde::{Deserialize, Deserializer, Serialize, de};

use super::ports::Ports;

/// How a worker finds the code and the contexts of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(clippy::manual_non_exhaustive, reason = "`format` is there for serde")]
pub struct Route {
    /// Absent in format 1. A later release names its own, so that this one leaves its runs alone.
    #[serde(default, skip_serializing, deserialize_with = "refuse_format")]
    #[expect(dead_code, reason = "only its absence matters")]
    format: (),
    /// The type of the outermost workflow, which is the one that is registered.
    pub workflow: String,
    #[serde(rename = "shape")]
    pub fingerprint: String,
    /// Tells the outermost run from every other, also from an earlier one under the same id.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub run: String,
    /// The nodes in which the run is nested, from the outside in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<Hop>,
}

impl Route {
    /// The route of a run that is not nested, and has yet to learn its `run`.
    pub(super) fn new(workflow: String, fingerprint: String) -> Self {
        Self { format: (), workflow, fingerprint, run: String::new(), path: Vec::new() }
    }
}

fn refuse_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<(), D::Error> {
    let format = u32::deserialize(deserializer)?;
    Err(de::Error::custom(format_args!("it comes from a later release, with format {format}")))
}

/// A node or item in which a run is nested.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hop {
    pub node: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<usize>,
    /// Empty unless the inner workflow has a context that no outer one feeds.
    #[serde(default, skip_serializing_if = "Ports::is_empty")]
    pub ports: Ports,
}
