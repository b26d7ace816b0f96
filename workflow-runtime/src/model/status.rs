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
    /// It did not run, because its `when` was false or a skip reached it.
    Skipped,
    /// It was dropped, or never started, because the run stopped.
    Cancelled,
    /// It has not settled: the run was suspended, or is alive elsewhere.
    Pending,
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
        })
    }
}

/// A settled node's status, and the node that the status goes back to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeEnd {
    pub status: Status,
    origin: u16,
}

impl NodeEnd {
    pub const SUCCEEDED: Self = Self { status: Status::Succeeded, origin: 0 };

    #[inline]
    pub fn new(status: Status, origin: usize) -> Self {
        Self { status, origin: origin as u16 }
    }

    /// The node whose failure, false `when` or cancellation caused the status.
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
}

impl Cause {
    /// The cause of a settled node's status, unless the node ran to its end or has yet to.
    #[inline]
    pub(crate) fn of(plan: &Plan, end_of: impl Fn(usize) -> NodeEnd, node: usize) -> Option<Self> {
        if matches!(end_of(node).status, Status::Succeeded | Status::Failed | Status::Pending) {
            return None;
        }
        let origin = end_of(node).origin();
        Some(match end_of(origin).status {
            Status::Failed => Self::Failed(plan.nodes[origin].name),
            Status::Skipped => Self::When(plan.nodes[origin].name),
            _ => Self::Stopped,
        })
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(node) => write!(f, "`{node}` failed"),
            Self::When(node) => write!(f, "the `when` of `{node}` was false"),
            Self::Stopped => f.write_str("the run stopped"),
        }
    }
}
