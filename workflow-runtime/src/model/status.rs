//! How a node ended, and why.

use std::fmt::{self, Display, Formatter};

use crate::plan::Plan;

/// How a node ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It ran and gave a value.
    Succeeded,
    /// It ran and gave an error.
    Failed,
    /// It did not run, because it inherited a failure.
    UpstreamFailed,
    /// It did not run: its `when` was false, its arm was not chosen, a skip reached it, or it had
    /// nothing to undo.
    Skipped,
    /// It was dropped, or never started, because the run stopped.
    Cancelled,
    /// It has not settled: the run was suspended, or is alive elsewhere.
    Pending,
    /// It was dropped, or never started, because it lost a race or by its `withdraw_on`.
    Withdrawn,
}

impl Display for Status {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::UpstreamFailed => "upstream failed",
            Self::Skipped => "skipped",
            Self::Cancelled => "cancelled",
            Self::Pending => "pending",
            Self::Withdrawn => "withdrawn",
        })
    }
}

/// A settled node's status, and the node that the status goes back to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeEnd {
    pub status: Status,
    origin: u16,
    /// The node is an undo or a teardown, and was skipped because none was due.
    pub(crate) is_needless: bool,
}

impl NodeEnd {
    pub const SUCCEEDED: Self = Self { status: Status::Succeeded, origin: 0, is_needless: false };

    #[inline]
    pub fn new(status: Status, origin: usize) -> Self {
        Self { status, origin: origin as u16, is_needless: false }
    }

    pub(crate) fn needless(node: usize) -> Self {
        Self { is_needless: true, ..Self::new(Status::Skipped, node) }
    }

    /// The node whose failure, false `when`, choice, withdrawal or cancellation caused the status.
    #[inline]
    pub fn origin(self) -> usize {
        self.origin.into()
    }
}

/// What came of one poll of a node. Its value or error stays where the node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnEnd {
    Pending,
    Succeeded,
    Failed,
    /// The node's `when` was false.
    Skipped,
    Cancelled,
}

/// Why a node did not run, or did not finish. It names a node of the same workflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// This node failed: one upstream, or the `each` that a cancelled item was part of.
    Failed(&'static str),
    /// The `when` of this node, the same or one upstream, was false.
    When(&'static str),
    /// The run stopped.
    Stopped,
    /// The `match` on this source, such as `order.kind`, chose an arm with other nodes.
    Match(&'static str),
    /// This node upstream was withdrawn.
    Withdrawn(&'static str),
    /// This undo or teardown, the same or one upstream, had nothing to undo.
    NothingToUndo(&'static str),
}

impl Cause {
    /// The cause of a settled node's status, unless the status says it all.
    #[inline]
    pub(crate) fn of(plan: &Plan, end_of: impl Fn(usize) -> NodeEnd, node: usize) -> Option<Self> {
        let (Status::UpstreamFailed | Status::Skipped | Status::Cancelled) = end_of(node).status
        else {
            return None;
        };
        let origin = end_of(node).origin();
        Some(match end_of(origin).status {
            Status::Failed => Self::Failed(plan.nodes[origin].name),
            Status::Skipped
                if end_of(origin).is_needless || !plan.nodes[origin].attributes.has_when =>
            {
                Self::NothingToUndo(plan.nodes[origin].name)
            }
            Status::Skipped => Self::When(plan.nodes[origin].name),
            Status::Succeeded => Self::Match(plan.nodes[origin].ports[0].name),
            Status::Withdrawn => Self::Withdrawn(plan.nodes[origin].name),
            Status::UpstreamFailed | Status::Cancelled | Status::Pending => Self::Stopped,
        })
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(node) => write!(f, "`{node}` failed"),
            Self::When(node) => write!(f, "the `when` of `{node}` was false"),
            Self::Stopped => f.write_str("the run stopped"),
            Self::Match(source) => write!(f, "the `match` on `{source}` chose another arm"),
            Self::Withdrawn(node) => write!(f, "`{node}` was withdrawn"),
            Self::NothingToUndo(node) => write!(f, "`{node}` had nothing to undo"),
        }
    }
}
