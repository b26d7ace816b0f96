//! Values and errors as text. Histories store these, so their serde names are frozen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The inputs of a run that are not contexts, by name, in the codec's text.
pub type Inputs = BTreeMap<String, String>;

/// The value of an input or a node, in the codec's text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Encoded {
    Value(String),
    /// The value of an `each`, whose items were encoded apart.
    Items(Vec<Encoded>),
    /// An item that failed under `keep_going`.
    Error {
        error: String,
    },
}

impl Encoded {
    pub fn error(error: String) -> Self {
        Self::Error { error }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Value(text) | Self::Error { error: text } => text.len(),
            Self::Items(items) => items.iter().map(Self::size).sum(),
        }
    }
}

/// A node's own error, in the codec's text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EncodedFailure {
    pub node: String,
    /// The item whose failure it was, as a path spells it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
    pub error: String,
}

/// What has reached a node's ports.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ports {
    /// By source; one without a value is absent. An item gets fields apart, as `source.field`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, Encoded>,
    /// By port.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub failures: BTreeMap<String, EncodedFailure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
}

impl Ports {
    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty() && self.failures.is_empty() && self.item.is_none()
    }

    pub fn size(&self) -> usize {
        let errors = self.failures.values().map(|failure| failure.error.len());
        self.values.values().map(Encoded::size).chain(errors).sum()
    }
}
