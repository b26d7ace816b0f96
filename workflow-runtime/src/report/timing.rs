//! What a timed run adds to its report.

use std::time::Duration;

use super::Report;
use crate::model::Path;
use crate::observe::{Timeline, Track};

/// When a node ran; see [`Report::timing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    start: Duration,
    duration: Duration,
    attempts: u32,
}

impl Timing {
    pub(super) fn of(track: &Track) -> Option<Self> {
        let start = track.start?;
        Some(Self { start, duration: track.end.saturating_sub(start), attempts: track.attempts })
    }

    /// The time from the start of the run to that of the node, which follows its `after`.
    #[must_use]
    pub fn start(&self) -> Duration {
        self.start
    }

    /// The time from there until it settled, with every attempt and round, the waits between them,
    /// and the waits for throttles.
    #[must_use]
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// How many attempts it made. An `each` makes one, whatever its items did, and a `repeat`
    /// counts those of its last round.
    #[must_use]
    pub fn attempts(&self) -> u32 {
        self.attempts
    }
}

impl<T, E> Report<T, E> {
    /// How long the run took, if it was [`timed`](crate::Options::timed).
    #[must_use]
    pub fn elapsed(&self) -> Option<Duration> {
        Some(self.timeline()?.elapsed)
    }

    /// When `node` ran, if it started and the run was [`timed`](crate::Options::timed). It also
    /// takes the path of an item, a round or a nested node, such as `outer[3]@0/inner`.
    #[must_use]
    pub fn timing(&self, node: &str) -> Option<Timing> {
        Timing::of(self.timeline()?.find(&Path::parse(node))?)
    }

    /// The nodes that decided how long the run took, first to last, if it was
    /// [`timed`](crate::Options::timed): the last to finish, the predecessor that it waited for
    /// longest, and so on back to the start.
    #[must_use]
    pub fn critical_path(&self) -> Option<Vec<&'static str>> {
        let path = self.timeline()?.critical_path(self.plan);
        Some(path.into_iter().map(|node| self.plan.nodes[node].name).collect())
    }

    pub(super) fn timeline(&self) -> Option<&Timeline> {
        self.details.as_ref()?.timeline.as_ref()
    }
}
