//! Why a run stops, and how hard.

use std::time::Duration;

/// Why a run has no output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The failure of this node.
    Failed(usize),
    TimedOut(Duration),
    Cancelled,
    #[cfg(feature = "durable")]
    Durable(super::DurableError),
}

/// How far running work may go on. It only rises, until the `finally` nodes start afresh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum StopLevel {
    #[default]
    Go,
    /// Running nodes finish, and no other node starts.
    Drain,
    /// Work ends as soon as it can. It stays pending while it waits for threads or `finally` nodes.
    Abort,
}

impl StopLevel {
    #[inline]
    pub fn aborts(self) -> bool {
        self >= Self::Abort
    }
}
