//! What a run asks of workers. Histories store these messages, so their serde names are frozen.

use std::num::NonZero;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::encoded_report::EncodedReport;
use super::ports::Ports;
use super::route::{Hop, Route};
use super::text::Text;
use crate::model::{Item, Path, Segment};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    pub route: Route,
    /// Empty for [`Job::Deadline`].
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
    /// How often the node, or the step that it undoes or tears down, has had new idempotency keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generation: Option<NonZero<u32>>,
    pub job: Job,
    pub ports: Ports,
}

impl Request {
    /// As messages name it.
    pub fn subject(&self) -> String {
        let (scope, node) = (self.scope(), Segment::new(self.node.clone(), None));
        match (&self.job, segment(&self.node, self.item, self.key.as_deref(), None).item) {
            (Job::Deadline, _) if scope.is_empty() => "the workflow's `timeout`".to_owned(),
            (Job::Deadline, _) => format!("the `timeout` of the workflow in node `{scope}`"),
            (Job::Pipeline { .. }, _) => format!("the pipeline of `{}`", scope.join(node)),
            (_, Some(item)) => format!("item {item} of node `{}`", scope.join(node)),
            (_, None) => format!("node `{}`", scope.join(node)),
        }
    }

    /// The node with its item and its round.
    pub fn segment(&self) -> Segment {
        segment(&self.node, self.item, self.key.as_deref(), self.round)
    }

    /// [`Self::segment`] as idempotency keys spell it.
    pub fn key_segment(&self) -> Segment {
        in_generation(self.segment(), self.generation)
    }

    pub(super) fn idempotency_key(&self) -> String {
        self.key_of(self.segment())
    }

    /// The key of `step`, which this request undoes or tears down. It names the same item, if the
    /// undo `has_its_items`.
    pub(super) fn step_key(&self, step: &'static str, has_its_items: bool) -> String {
        let item =
            segment(step, self.item, self.key.as_deref(), None).item.filter(|_| has_its_items);
        self.key_of(Segment::new(step, item))
    }

    fn key_of(&self, last: Segment) -> String {
        self.key_scope().join(in_generation(last, self.generation)).idempotency_key(&self.route.run)
    }

    /// [`Self::scope`] as idempotency keys spell it.
    pub(super) fn key_scope(&self) -> Path {
        self.route.path.iter().map(|hop| in_generation(segment_of(hop), hop.generation)).collect()
    }

    /// The path of the node that is meant at `depth`: one on the route, or else the request's own.
    pub(super) fn path_at(&self, depth: usize) -> Path {
        self.scope().join(self.segment()).iter().take(depth + 1).cloned().collect()
    }

    pub(super) fn scope(&self) -> Path {
        self.route.path.iter().map(segment_of).collect()
    }
}

fn segment_of(hop: &Hop) -> Segment {
    segment(&hop.node, hop.item, hop.key.as_deref(), hop.round)
}

fn in_generation(segment: Segment, generation: Option<NonZero<u32>>) -> Segment {
    segment.in_generation(generation.map_or(0, NonZero::get))
}

fn segment(node: &str, index: Option<usize>, key: Option<&str>, round: Option<u32>) -> Segment {
    let item = key.map(Item::parse).or(index.map(Item::Number));
    Segment::new(node.to_owned(), Item::in_round(item, round))
}

/// Everything that takes the user's code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Job {
    /// Read the workflow's `timeout`.
    Deadline,
    /// Test the node's `when`, read its `after` or a signal's `timeout`, and split its collection.
    Prepare,
    /// Run the body once, or ask the arms of a match.
    Attempt,
    /// Make the inputs of a nested run from the node's ports.
    Enter,
    /// Make the node's value or error from the end of a nested run.
    Leave(ChildEnd),
    /// Run the pipeline of which the node is the source.
    Pipeline {
        /// The last that an earlier worker stored.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cursor: Option<Text>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ChildEnd {
    Ended(Box<EncodedReport>),
    /// The node's `timeout` cut it short.
    Expired(Duration),
}

impl Job {
    /// The name that Temporal shows.
    pub fn activity_type(&self, node: &str) -> String {
        let suffix = match self {
            Self::Deadline => ":timeout",
            Self::Prepare => ":prepare",
            Self::Attempt | Self::Pipeline { .. } => "",
            Self::Enter => ":enter",
            Self::Leave(_) => ":leave",
        };
        format!("{node}{suffix}")
    }
}
