//! The colour, the mark and the word of a run or a part of it.

use std::fmt::{self, Display, Formatter};

use crate::model::Status;

/// A status, or what something that has not settled is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Of(Status),
    Running,
    Waiting,
    Held,
}

impl Look {
    pub const SUCCEEDED: Self = Self::Of(Status::Succeeded);
    pub const FAILED: Self = Self::Of(Status::Failed);
    pub const CANCELLED: Self = Self::Of(Status::Cancelled);
    pub const PENDING: Self = Self::Of(Status::Pending);

    /// In the order in which they are counted.
    pub(super) const ALL: [Self; 10] = [
        Self::Running,
        Self::Waiting,
        Self::Held,
        Self::SUCCEEDED,
        Self::FAILED,
        Self::Of(Status::UpstreamFailed),
        Self::Of(Status::Skipped),
        Self::Of(Status::Withdrawn),
        Self::CANCELLED,
        Self::PENDING,
    ];

    /// The class that gives the colour.
    #[must_use]
    pub fn class(self) -> &'static str {
        self.style().0
    }

    /// So that colour is never the only sign.
    #[must_use]
    pub fn mark(self) -> char {
        self.style().1
    }

    fn style(self) -> (&'static str, char) {
        match self {
            Self::Of(Status::Succeeded) => ("succeeded", '✓'),
            Self::Of(Status::Failed) => ("failed", '✕'),
            Self::Of(Status::UpstreamFailed) => ("upstream", '↳'),
            Self::Of(Status::Skipped) => ("skipped", '–'),
            Self::Of(Status::Withdrawn) => ("withdrawn", '↩'),
            Self::Of(Status::Cancelled) => ("cancelled", '■'),
            Self::Of(Status::Pending) => ("pending", '…'),
            Self::Running => ("running", '►'),
            Self::Waiting => ("waiting", '◷'),
            Self::Held => ("held", '!'),
        }
    }
}

impl Display for Look {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Of(status) => status.fmt(f),
            _ => f.pad(self.class()),
        }
    }
}
