//! Reading a timeline in the detail that a chart needs.

use std::ops::Range;
use std::time::Duration;

use super::Track;
use crate::model::Status;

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
        // A resumed node goes on with a later attempt.
        let mut number = self.retries.first().map_or(self.attempts.max(1), |retry| retry.attempt);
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
