//! Reading a timeline in the detail that a chart needs.

use std::ops::Range;
use std::time::Duration;

use super::{Track, WaitKind};
use crate::model::Status;

/// What a node, an item or a round was doing for a while.
pub(crate) enum Phase<'a> {
    Attempt { number: u32, status: Status, error: Option<&'a str> },
    Backoff,
    Wait(WaitKind),
}

impl WaitKind {
    /// What is waited for.
    pub fn object(self) -> &'static str {
        match self {
            Self::After(_) => "its `after`",
            Self::Every => "the next round",
            Self::Throttle => "a throttle",
        }
    }
}

impl Track {
    /// When it first waited or started, or else when it was passed over.
    pub fn begins(&self) -> Duration {
        let start = self.start.unwrap_or(self.end);
        self.waits.first().map_or(start, |wait| wait.start.min(start))
    }

    /// Its attempts and all its waits, in order. The rounds between two waits are one attempt.
    pub fn phases(&self) -> Vec<(Range<Duration>, Phase<'_>)> {
        let (mut phases, mut waits) = (Vec::new(), self.waits.iter().peekable());
        let mut from = self.start.unwrap_or(self.end);
        // A resumed node goes on with a later attempt.
        let mut number = self.retries.first().map_or(self.attempts.max(1), |retry| retry.attempt);
        for index in 0..=self.retries.len() {
            while let Some(wait) = waits.next_if(|wait| wait.retries == index) {
                if wait.kind == WaitKind::Every {
                    let rounds = Phase::Attempt { number, status: Status::Succeeded, error: None };
                    phases.push((from..wait.start, rounds));
                }
                phases.push((wait.start..wait.end.unwrap_or(self.end), Phase::Wait(wait.kind)));
                let Some(end) = wait.end else { return phases };
                from = from.max(end);
            }
            let Some(retry) = self.retries.get(index) else { break };
            let error = retry.error.as_deref();
            phases.push((from..retry.at, Phase::Attempt { number, status: Status::Failed, error }));
            let next_event = self.retries.get(index + 1).map_or(self.end, |next| next.at);
            from = retry.at.saturating_add(retry.delay).min(next_event);
            if from > retry.at {
                phases.push((retry.at..from, Phase::Backoff));
            }
            number += 1;
        }
        // A stop may have come during the last backoff.
        if self.start.is_some() && (self.retries.is_empty() || self.attempts >= number) {
            let (status, error) = (self.status(), self.error.as_deref());
            phases.push((from..self.end, Phase::Attempt { number, status, error }));
        }
        phases
    }
}
