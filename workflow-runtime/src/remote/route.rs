//! Which run a message belongs to. Histories store these, so their serde names are frozen.

use std::num::NonZero;

use serde::{Deserialize, Serialize};

use super::ports::Ports;
use crate::durable::Writing;

/// How a worker finds the code and the contexts of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Route {
    #[serde(default, skip_serializing_if = "Format::is_first")]
    format: Format,
    /// The type of the outermost workflow, which is the one that is registered.
    pub workflow: String,
    #[serde(rename = "shape")]
    pub fingerprint: String,
    /// Tells the outermost run from every other, also from an earlier one under the same id.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub run: String,
    /// The id of the outermost run, if one of its nodes, nested or not, has an `#[attempt]` port.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The nodes in which the run is nested, from the outside in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<Hop>,
}

impl Route {
    /// The route of a run that is not nested, and has yet to learn its `run`.
    pub(super) fn new(workflow: String, fingerprint: String) -> Self {
        Self {
            format: Format::CURRENT,
            workflow,
            fingerprint,
            run: String::new(),
            id: None,
            path: Vec::new(),
        }
    }

    /// The format that the run started with.
    pub fn format(&self) -> Format {
        self.format
    }
}

/// The rules by which a run's messages and commands are made. A run, and those nested in it, keep
/// the format that it started with. Workers leave alone a run in a format that they do not know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub enum Format {
    /// That of the first release, whose messages name no format.
    #[default]
    One = 1,
    Two = 2,
}

impl Format {
    /// That of new runs.
    pub const CURRENT: Self = Self::Two;

    /// How a run in this format writes its texts, on a back end that takes `most_bytes` in one.
    pub(super) fn writing(self, most_bytes: usize) -> Writing {
        if self.is_first() { Writing::FORMAT_1 } else { Writing::at_most(most_bytes) }
    }

    fn is_first(&self) -> bool {
        *self == Self::One
    }
}

impl From<Format> for u32 {
    fn from(format: Format) -> Self {
        format as Self
    }
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        let known = [Self::One, Self::Two].into_iter().find(|&format| u32::from(format) == number);
        known.ok_or_else(|| format!("it comes from a later release, with format {number}"))
    }
}

/// A node or item in which a run is nested.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hop {
    pub node: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<usize>,
    /// The item's key as a path spells it, if the `each` has `key`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<u32>,
    /// The number of the attempt, if the node has an `#[attempt]` port.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u32>,
    /// As in a request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generation: Option<NonZero<u32>>,
    /// Empty unless the inner workflow has a context that no outer one feeds.
    #[serde(default, skip_serializing_if = "Ports::is_empty")]
    pub ports: Ports,
}
