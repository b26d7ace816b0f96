//! Why a run stops, and how hard.

use std::time::Duration;

/// Why a run has no output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The failure of this node.
    Failed(usize),
    TimedOut(Duration),
    Cancelled,
    /// Only the call has ended. This is never recorded.
    Suspended,
    #[cfg(feature = "durable")]
    Durable(super::DurableError),
}

/// How far running work may go on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum StopLevel {
    #[default]
    Go,
    /// Running bodies finish. All other work is *parked*: it stays as it is, for the next call or
    /// for a real stop.
    Suspend,
    /// Running nodes finish, and no other node starts.
    Drain,
    /// Work ends as soon as it can. It stays pending while it waits for threads or `finally` nodes.
    Abort,
}

impl StopLevel {
    /// The level of work that had this level, and is then told `next`. A real stop is never taken
    /// back, but a suspension is, for `finally` nodes that a real stop wants to be run.
    #[inline]
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        if self == Self::Suspend { next } else { self.max(next) }
    }

    /// Whether this is a real stop, which ends the run.
    #[inline]
    pub fn stops(self) -> bool {
        self >= Self::Drain
    }

    #[inline]
    pub fn aborts(self) -> bool {
        self >= Self::Abort
    }
}
