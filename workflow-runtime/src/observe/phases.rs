//! Reading a timeline in the detail that a chart needs.

use std::ops::Range;
use std::time::Duration;

use super::{Timeline, Track};
use crate::model::{Path, Status};

/// What a node or an item was doing for a while.
pub(crate) enum Phase<'a> {
    Attempt { number: u32, status: Status, error: Option<&'a str> },
    Backoff,
}

impl Track {
    /// Its attempts and the waits between them, in order.
    pub fn phases(&self) -> Vec<(Range<Duration>, Phase<'_>)> {
        let mut phases = Vec::new();
        let Some(mut from) = self.start else { return phases };
        let mut number = 1;
        for (index, retry) in self.retries.iter().enumerate() {
            let error = retry.error.as_deref();
            phases.push((from..retry.at, Phase::Attempt { number, status: Status::Failed, error }));
            let next_event = self.retries.get(index + 1).map_or(self.end, |next| next.at);
            from = retry.at.saturating_add(retry.delay).min(next_event);
            if from > retry.at {
                phases.push((retry.at..from, Phase::Backoff));
            }
            number += 1;
        }
        // A stop may have come during the last wait.
        if self.retries.is_empty() || self.attempts >= number {
            let (status, error) = (self.status(), self.error.as_deref());
            phases.push((from..self.end, Phase::Attempt { number, status, error }));
        }
        phases
    }
}

impl Timeline {
    /// The tracks that this one is part of, innermost first.
    pub fn ancestors(&self, track: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.tracks[track].parent, |&outer| self.tracks[outer].parent)
    }

    /// The same as [`Event::path`](super::Event::path).
    pub fn path(&self, track: usize) -> String {
        // An item's track lies under that of its node, and its segment stands for both.
        let (mut path, mut is_item) = (Path::default(), false);
        for track in [track].into_iter().chain(self.ancestors(track)) {
            let subject = self.tracks[track].subject;
            if !is_item {
                path.nest_in(subject);
            }
            is_item = subject.item.is_some();
        }
        path.to_string()
    }
}
