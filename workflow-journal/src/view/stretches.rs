//! What a node, an item or a round did when.

use std::ops::Range;
use std::time::SystemTime;

use workflow_runtime::__private::backend::review::{Part, Progress, Wait, WaitsFor};
use workflow_runtime::__private::backend::{CallEnd, CallRecord, EarlierAttempt, Sequel};
use workflow_runtime::__private::drawing::{Look, Paint, shortened};
use workflow_runtime::Status;

use super::words::utc;

/// How many characters of an earlier error stand in the story of its bar.
pub(super) const LONGEST_ERROR: usize = 300;

/// A bar that has yet to be put on a scale.
pub(super) struct Stretch {
    pub paint: Paint,
    pub during: Range<SystemTime>,
    pub what: String,
}

/// In order. Whatever has not ended lasts until `now`.
pub(super) fn of_part(part: &Part, now: SystemTime) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    let next_starts = part.earlier.iter().skip(1).map(|next| next.began_at).chain([part.tried_at]);
    for (attempt, next) in part.earlier.iter().zip(next_starts) {
        let Some(began) = attempt.began_at.or(attempt.ended_at) else { continue };
        let ended = attempt.ended_at.unwrap_or(began);
        let look = attempt.status.map_or(Look::CANCELLED, Look::Of);
        let paint = if part.is_signal { Paint::Wait } else { Paint::Solid(look) };
        stretches.push(Stretch { paint, during: began..ended, what: story(attempt) });
        if let Some(next) = next.filter(|&next| attempt.sequel == Sequel::Retry && next > ended) {
            let what = "waited to retry".to_owned();
            stretches.push(Stretch { paint: Paint::Backoff, during: ended..next, what });
        }
    }
    stretches.extend(latest(part, now));
    stretches
}

fn latest(part: &Part, now: SystemTime) -> Option<Stretch> {
    if let Some(wait) = &part.wait {
        let paint = if wait.object == WaitsFor::Retry { Paint::Backoff } else { Paint::Wait };
        return Some(Stretch { paint, during: wait.since?..now, what: waiting(wait) });
    }
    let (paint, what) = match part.progress {
        Progress::Settled(status) if part.is_signal => {
            (Paint::Wait, format!("waited, and {status}"))
        }
        Progress::Settled(status) if part.attempts > 1 && part.counts.is_none() => {
            (Paint::Solid(Look::Of(status)), format!("attempt {} {status}", part.attempts))
        }
        Progress::Settled(status) => (Paint::Solid(Look::Of(status)), status.to_string()),
        Progress::Running => (Paint::Solid(Look::Running), "running".to_owned()),
        Progress::Waiting => (Paint::Wait, "waits for what is inside it".to_owned()),
        Progress::Pending => return None,
    };
    Some(Stretch { paint, during: part.tried_at?..part.ended_at.unwrap_or(now), what })
}

pub(super) fn waiting(wait: &Wait) -> String {
    let until = wait.until.map(|time| format!(" until {}", utc(time))).unwrap_or_default();
    match wait.object {
        WaitsFor::Signal => format!("waits for its value{until}"),
        WaitsFor::Retry => format!("waits to retry{until}"),
        WaitsFor::Moment => format!("waits{until}"),
    }
}

fn story(attempt: &EarlierAttempt) -> String {
    let end = attempt.status.map_or_else(|| "was interrupted".to_owned(), |it| it.to_string());
    let sequel = match attempt.sequel {
        Sequel::Rerun => ", before a rerun",
        Sequel::OuterRetry => ", before its outer node was retried",
        Sequel::NextRound | Sequel::EndOfLoop => ", in an earlier pass of its loop",
        Sequel::Retry | Sequel::Resume => "",
    };
    let error =
        attempt.error.as_deref().map(|error| format!(": {}", shortened(error, LONGEST_ERROR)));
    let number =
        if attempt.number == 0 { String::new() } else { format!("attempt {} ", attempt.number) };
    format!("{number}{end}{sequel}{}", error.unwrap_or_default())
}

pub(super) fn of_call(call: &CallRecord, now: SystemTime) -> Stretch {
    let end = if call.ending.is_some() { call.ended_at } else { now };
    let what = format!("call {} {}", call.number, call_ending(call));
    Stretch { paint: Paint::Solid(call_look(call)), during: call.began_at..end, what }
}

pub(super) fn call_ending(call: &CallRecord) -> String {
    call.ending.map_or_else(|| "is running".to_owned(), |ending| ending.to_string())
}

pub(super) fn call_look(call: &CallRecord) -> Look {
    match call.ending {
        None => Look::Running,
        Some(CallEnd::Succeeded) => Look::SUCCEEDED,
        Some(CallEnd::Failed) => Look::FAILED,
        Some(CallEnd::Cancelled) => Look::CANCELLED,
        Some(CallEnd::Evicted) => Look::Waiting,
        Some(CallEnd::Suspended | CallEnd::Dropped) => Look::Of(Status::Pending),
        Some(CallEnd::Trouble | CallEnd::Panicked | CallEnd::Died) => Look::Held,
    }
}
