//! What a run asks of workers. Histories store these, so they are frozen.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::Outcome;
use crate::model::{Path, Segment};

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
    fn is_empty(&self) -> bool {
        self.values.is_empty() && self.failures.is_empty() && self.item.is_none()
    }

    pub fn size(&self) -> usize {
        let errors = self.failures.values().map(|fault| fault.error.len());
        self.values.values().map(Encoded::size).chain(errors).sum()
    }
}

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
    pub shape: String,
    /// Tells the outermost run from every other, also from an earlier one under the same id.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub run: String,
    /// The nodes in which the run is nested, from the outside in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<Hop>,
}

impl Route {
    /// The route of a run that is not nested, and has yet to learn its `run`.
    pub(super) fn new(workflow: String, shape: String) -> Self {
        Self { format: (), workflow, shape, run: String::new(), path: Vec::new() }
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub route: Route,
    /// Empty for [`Job::Deadline`].
    pub node: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<usize>,
    pub job: Job,
    pub ports: Ports,
}

impl Request {
    /// As messages name it.
    pub fn subject(&self) -> String {
        let (scope, node) = (self.scope(), Segment::new(self.node.clone(), None));
        match (&self.job, self.item) {
            (Job::Deadline, _) if scope.is_empty() => "the workflow's `timeout`".to_owned(),
            (Job::Deadline, _) => format!("the `timeout` of the workflow in node `{scope}`"),
            (_, Some(item)) => format!("item {item} of node `{}`", scope.join(node)),
            (_, None) => format!("node `{}`", scope.join(node)),
        }
    }

    /// The node with its item.
    pub fn segment(&self) -> Segment {
        Segment::new(self.node.clone(), self.item)
    }

    pub(super) fn idempotency_key(&self) -> String {
        self.scope().join(self.segment()).idempotency_key(&self.route.run)
    }

    fn scope(&self) -> Path {
        self.route.path.iter().map(|hop| Segment::new(hop.node.clone(), hop.item)).collect()
    }
}

/// Everything that takes the user's code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Job {
    /// Read the workflow's `timeout`.
    Deadline,
    /// Test the node's `when`, and split its collection.
    Prepare,
    /// Run the body once.
    Attempt,
    /// Make the inputs of a nested run from the node's ports.
    Enter,
    /// Make the node's value or error from the end of a nested run.
    Leave(ChildEnd),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ChildEnd {
    Ended(Box<Outcome>),
    /// The node's `timeout` cut it short.
    Expired(Duration),
}

impl Job {
    /// The name that Temporal shows.
    pub fn activity_type(&self, node: &str) -> String {
        let suffix = match self {
            Self::Deadline => ":timeout",
            Self::Prepare => ":prepare",
            Self::Attempt => "",
            Self::Enter => ":enter",
            Self::Leave(_) => ":leave",
        };
        format!("{node}{suffix}")
    }
}
