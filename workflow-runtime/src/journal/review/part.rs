//! A node, an item or a round, as far as the journal knows it.

use std::time::{Duration, SystemTime};

use super::Excerpt;
use crate::journal::store::{File, OutcomeRow, Records};
use crate::journal::{EarlierAttempt, Result, Sequel};
use crate::model::{Outcome, Path, Status, StoredNode};

pub struct Part {
    pub path: String,
    /// The last segment of the path.
    pub name: String,
    /// What the stored graph tells of a node. It is empty for an item or a round.
    pub declaration: String,
    pub is_signal: bool,
    pub progress: Progress,
    /// Why it did not run, or did not finish.
    pub cause: Option<String>,
    /// The start of its first attempt, or of its wait for a signal.
    pub began_at: Option<SystemTime>,
    /// The start of the attempt that gave its outcome. While it runs, the earliest that can have been.
    pub tried_at: Option<SystemTime>,
    pub ended_at: Option<SystemTime>,
    /// How many attempts have ended since it was last rerun.
    pub attempts: u32,
    /// The latest of those that its outcome does not tell of, from the oldest.
    pub earlier: Vec<EarlierAttempt>,
    /// How many there are before those.
    pub unread_attempts: u64,
    /// Whether its outcome is a record that a rerun can forget. That of a past round is not.
    pub has_outcome: bool,
    pub wait: Option<Wait>,
    pub value: Option<Excerpt>,
    pub error: Option<Excerpt>,
    /// What a signal was sent, until that is its value.
    pub sent: Option<Excerpt>,
    pub cursor: Option<Excerpt>,
    /// A run is nested in it, so its path is a scope.
    pub has_nested_run: bool,
    /// Of its items or its rounds, if it has any.
    pub counts: Option<Counts>,
    /// Its nested nodes, or some of its items or rounds.
    pub inner: Vec<Part>,
    /// There was no room for all of those.
    pub is_abridged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Settled(Status),
    /// The start of most nodes is not recorded, so this follows from what has settled.
    Running,
    Waiting,
    Pending,
}

pub struct Wait {
    pub object: WaitsFor,
    pub since: Option<SystemTime>,
    pub until: Option<SystemTime>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitsFor {
    Signal,
    Retry,
    /// That of an `after` or an `every`.
    Moment,
}

#[derive(Clone, Copy)]
pub struct Counts {
    pub are_rounds: bool,
    /// How many items there are in all. Not every `each` records that before it has ended.
    pub all: Option<usize>,
    /// The items that have settled, or the rounds that the journal has kept.
    pub recorded: usize,
    pub failed: usize,
    /// The index after the highest that an item is known to have.
    pub(super) end: usize,
}

impl Part {
    /// What its own records tell. Whether it runs is left to the caller, unless they say so.
    pub(super) fn new(
        file: &File<'_>,
        (path, node): (&Path, &StoredNode),
        records: Records,
        (is_live, now): (bool, SystemTime),
    ) -> Result<Self> {
        let Records { outcome, retry, signal, earlier, unread, entered } = records;
        let mut part = Self {
            path: path.to_string(),
            name: path.last().map(ToString::to_string).unwrap_or_default(),
            declaration: String::new(),
            is_signal: node.signal.is_some(),
            progress: Progress::Pending,
            cause: None,
            began_at: signal.as_ref().and_then(|it| it.awaited).or(entered.flatten()),
            tried_at: entered.flatten(),
            ended_at: None,
            attempts: retry.as_ref().map_or(0, |retry| retry.failed),
            earlier,
            unread_attempts: unread,
            has_outcome: outcome.is_some(),
            wait: None,
            value: None,
            error: None,
            sent: None,
            cursor: None,
            has_nested_run: false,
            counts: None,
            inner: Vec::new(),
            is_abridged: false,
        };
        if let Some(outcome) = outcome {
            part.settle(file, node, &outcome)?;
        } else if let Some(signal) = signal {
            if signal.is_open && signal.awaited.is_some() && signal.sent.is_none() {
                part.wait_for(WaitsFor::Signal, signal.awaited, signal.until);
            }
            part.sent = signal.sent;
        } else if let Some(retry) = retry {
            let since = part.earlier.last().and_then(|last| last.ended_at);
            match retry.failed {
                _ if retry.is_running || retry.next <= now => {
                    part.tried_at = part.tried_at.max(Some(retry.next));
                    part.progress = if is_live { Progress::Running } else { Progress::Pending };
                }
                0 => part.wait_for(WaitsFor::Moment, None, Some(retry.next)),
                _ => part.wait_for(WaitsFor::Retry, since, Some(retry.next)),
            }
        } else if entered.is_some() && is_live {
            part.progress = Progress::Running;
        }
        Ok(part)
    }

    fn wait_for(&mut self, object: WaitsFor, since: Option<SystemTime>, until: Option<SystemTime>) {
        (self.progress, self.wait) = (Progress::Waiting, Some(Wait { object, since, until }));
    }

    fn settle(&mut self, file: &File<'_>, node: &StoredNode, row: &OutcomeRow) -> Result<()> {
        (self.progress, self.attempts) = (Progress::Settled(row.outcome.status()), row.attempts);
        self.began_at = row.began.or(self.began_at);
        // The wait for a signal goes on across calls, and a first attempt is where a node begins.
        let tried = row.tried.filter(|_| !self.is_signal && !self.earlier.is_empty());
        (self.tried_at, self.ended_at) = (tried.or(self.began_at), row.ended);
        let text = file.outcome_excerpt(row)?;
        // An outcome that follows from the graph has the name of its origin for a value.
        let origin =
            Some(text.text.trim_matches('"')).filter(|it| !it.is_empty() && *it != node.name);
        match (row.outcome, origin) {
            (Outcome::Succeeded, _) => self.value = Some(text),
            (Outcome::Failed, _) => self.error = Some(text),
            (Outcome::WhenFalse, _) => self.cause = Some("its `when` was false".to_owned()),
            (Outcome::UpstreamFailed, Some(origin)) => {
                self.cause = Some(format!("`{origin}` failed"))
            }
            (Outcome::Skipped, None) if node.cleanup.is_some() => {
                self.cause = Some("it had nothing to undo".to_owned());
            }
            (_, origin) => self.cause = origin.map(|origin| format!("because of `{origin}`")),
        }
        Ok(())
    }

    /// The records of a wait can outlast the run or the node that it was in.
    pub(super) fn give_up_waits(&mut self) {
        if self.progress == Progress::Waiting {
            (self.progress, self.wait) = (Progress::Pending, None);
        }
        self.inner.iter_mut().for_each(Self::give_up_waits);
    }

    /// A round that another has followed, and all that was nested in it, has its end in the archive.
    pub(super) fn settle_as_past_round(&mut self) {
        let is_round =
            |it: &EarlierAttempt| matches!(it.sequel, Sequel::NextRound | Sequel::EndOfLoop);
        let Some(last) = self.earlier.pop_if(|last| is_round(last)) else { return };
        (self.progress, self.wait) =
            (Progress::Settled(last.status.unwrap_or(Status::Cancelled)), None);
        (self.tried_at, self.ended_at, self.attempts) = (last.began_at, last.ended_at, last.number);
        let retries = self.earlier.iter().rev().take_while(|it| it.sequel == Sequel::Retry);
        self.began_at = retries.last().map_or(last.began_at, |first| first.began_at);
        self.cause = last.error;
    }

    /// From its first attempt to its outcome.
    #[must_use]
    pub fn took(&self) -> Option<Duration> {
        Some(self.ended_at?.duration_since(self.began_at?).unwrap_or_default())
    }

    #[must_use]
    pub fn status(&self) -> Option<Status> {
        if let Progress::Settled(status) = self.progress { Some(status) } else { None }
    }
}
