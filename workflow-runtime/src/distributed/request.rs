//! What a run asks of workers, and what they reply. Histories store these, so they are frozen.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Outcome, Trouble};
use crate::task::{Advice, Backoff};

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
pub struct Fault {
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
    pub failures: BTreeMap<String, Fault>,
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
pub struct Route {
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
        let path = self.outer().join("/");
        let node =
            if path.is_empty() { self.node.clone() } else { format!("{path}/{}", self.node) };
        match (&self.job, self.item) {
            (Job::Deadline, _) if path.is_empty() => "the workflow's `timeout`".to_owned(),
            (Job::Deadline, _) => format!("the `timeout` of the workflow in node `{path}`"),
            (_, Some(item)) => format!("item {item} of node `{node}`"),
            (_, None) => format!("node `{node}`"),
        }
    }

    /// The node with its item, as `fetch` or `fetch[3]`.
    pub fn unit(&self) -> String {
        unit(&self.node, self.item)
    }

    pub(super) fn idempotency_key(&self) -> String {
        let path = [self.outer(), vec![self.unit()]].concat();
        format!("{}:{}", self.route.run, path.join("/"))
    }

    fn outer(&self) -> Vec<String> {
        self.route.path.iter().map(|hop| unit(&hop.node, hop.item)).collect()
    }
}

fn unit(node: &str, item: Option<usize>) -> String {
    item.map_or_else(|| node.to_owned(), |item| format!("{node}[{item}]"))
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
    Leave(Left),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Left {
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

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Deadline(Duration),
    /// The `when` is false.
    Skip,
    /// The `when` is true.
    Run,
    Split(Split),
    Entered {
        inputs: Inputs,
        timeout: Option<Duration>,
    },
    Value(String),
    Failed {
        error: String,
        /// `None` if the error is not worth another attempt, or the node has no `retry`.
        retry: Option<Again>,
    },
    Cancelled,
    Trouble(Trouble),
}

/// An `each`, ready to run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Split {
    pub items: Vec<String>,
    pub limit: NonZero<usize>,
    /// What every item gets besides.
    pub shared: Ports,
}

/// A `retry`'s settings and its advice on one error. Since they come from a worker, they may be
/// changed under a run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Again {
    retries: u32,
    backoff: Duration,
    max_backoff: Duration,
    jitter: bool,
    within: Option<Duration>,
    delay: Option<Duration>,
}

impl Again {
    pub(super) fn new(settings: Backoff, advice: Advice) -> Option<Self> {
        let Backoff { retries, backoff, max_backoff, jitter, within } = settings;
        let delay = match advice {
            Advice::Retry => None,
            Advice::RetryAfter(delay) => Some(delay),
            Advice::GiveUp => return None,
        };
        let within = (within < Duration::MAX).then_some(within);
        (retries > 0).then_some(Self { retries, backoff, max_backoff, jitter, within, delay })
    }

    pub fn into_parts(self) -> (Backoff, Advice) {
        let Self { retries, backoff, max_backoff, jitter, within, delay } = self;
        let within = within.unwrap_or(Duration::MAX);
        let advice = delay.map_or(Advice::Retry, Advice::RetryAfter);
        (Backoff { retries, backoff, max_backoff, jitter, within }, advice)
    }
}
