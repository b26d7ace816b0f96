//! What [`Options::timed`](crate::Options::timed) keeps of a run's events.

use std::collections::HashMap;
use std::time::Duration;

use super::{Event, EventKind};
use crate::model::{Cause, Item, NodeRef, Path, Segment, Status};

/// When each node and item ran.
#[derive(Debug)]
pub(crate) struct Timeline {
    /// The run's own nodes by number, then items, rounds and nested nodes, each after its parent.
    /// The track of a match stays empty.
    pub tracks: Vec<Track>,
    /// The run's own nodes, in the order they settled.
    pub settled: Vec<usize>,
    pub elapsed: Duration,
}

/// One node, item or round. Times count from the start of the run.
#[derive(Debug)]
#[cfg_attr(not(feature = "html"), allow(dead_code, reason = "some fields are only drawn"))]
pub(crate) struct Track {
    pub subject: Segment<NodeRef>,
    /// The track of the `each`, the `repeat` or the nested workflow that this one is part of.
    pub parent: Option<usize>,
    /// `None` if it never started.
    pub start: Option<Duration>,
    pub end: Duration,
    /// `None` until it settles.
    status: Option<Status>,
    pub cause: Option<Cause>,
    pub error: Option<String>,
    pub attempts: u32,
    pub retries: Vec<Retry>,
    pub waits: Vec<Wait>,
}

/// A wait other than a backoff.
#[derive(Debug)]
#[cfg_attr(not(feature = "html"), allow(dead_code, reason = "some fields are only drawn"))]
pub(crate) struct Wait {
    pub kind: WaitKind,
    pub start: Duration,
    /// `None` if what it waited for never started.
    pub end: Option<Duration>,
    /// How many retries of its track came before it.
    pub retries: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaitKind {
    /// With its length, since a wait for a slot may follow.
    After(Duration),
    Every,
    Throttle,
}

/// An attempt that failed and was not the last.
#[derive(Debug)]
#[cfg_attr(not(feature = "html"), allow(dead_code, reason = "it is only drawn"))]
pub(crate) struct Retry {
    pub attempt: u32,
    pub at: Duration,
    pub delay: Duration,
    pub error: Option<String>,
}

impl Track {
    fn new(subject: Segment<NodeRef>, parent: Option<usize>) -> Self {
        Self {
            subject,
            parent,
            start: None,
            end: Duration::ZERO,
            status: None,
            cause: None,
            error: None,
            attempts: 0,
            retries: Vec::new(),
            waits: Vec::new(),
        }
    }

    fn begin_wait(&mut self, kind: WaitKind, start: Duration) {
        self.waits.push(Wait { kind, start, end: None, retries: self.retries.len() });
    }

    fn end_wait(&mut self, at: Duration) {
        if let Some(wait) = self.waits.last_mut() {
            wait.end.get_or_insert(match wait.kind {
                WaitKind::After(length) => at.min(wait.start.saturating_add(length)),
                WaitKind::Every | WaitKind::Throttle => at,
            });
        }
    }

    /// What a panic tore down never settles.
    pub fn status(&self) -> Status {
        self.status.unwrap_or(Status::Cancelled)
    }
}

/// Builds a [`Timeline`].
#[derive(Default)]
pub(crate) struct Recorder {
    tracks: Vec<Track>,
    settled: Vec<usize>,
    /// The unsettled tracks below the run's own nodes, by parent, node and item.
    open: HashMap<(usize, usize, Option<Item>), usize>,
}

impl Recorder {
    pub(super) fn record(&mut self, event: &Event<'_>) {
        if self.tracks.is_empty() {
            let plan = event.outermost_plan();
            let own =
                |number| Track::new(Segment { node: NodeRef { plan, number }, item: None }, None);
            self.tracks.extend((0..plan.nodes.len()).map(own));
        }
        // A stream may have no end, so a timed run only counts its items.
        let is_streamed =
            |it: &Segment<NodeRef>| it.item.is_some() && it.node.get().attributes.part.is_some();
        let mut segments = event.scope.iter().chain([&event.subject]);
        if segments.any(is_streamed) {
            return;
        }
        let outer = event.scope.iter().fold(None, |outer, subject| Some(self.find(outer, subject)));
        let (whole, at) = (self.find_whole(outer, &event.subject), event.time());
        if event.own_round().is_some() {
            // The wait of an `every` lies between two rounds, and the second may never come.
            match (event.kind, event.delay) {
                (EventKind::Waiting, Some(_)) => {
                    return self.tracks[whole].begin_wait(WaitKind::Every, at);
                }
                (EventKind::Started, _) => self.tracks[whole].end_wait(at),
                _ => {}
            }
        }
        let index = self.find_round(whole, &event.subject);
        let track = &mut self.tracks[index];
        track.attempts = track.attempts.max(event.attempt);
        match event.kind {
            EventKind::Started => {
                track.start = Some(at);
                track.end_wait(at);
            }
            EventKind::Waiting => {
                track.begin_wait(event.delay.map_or(WaitKind::Throttle, WaitKind::After), at);
            }
            EventKind::Admitted => track.end_wait(at),
            EventKind::Retried => {
                let delay = event.delay.unwrap_or_default();
                track.retries.push(Retry {
                    attempt: event.attempt,
                    at,
                    delay,
                    error: event.message.clone(),
                });
            }
            EventKind::Settled => {
                (track.end, track.status, track.cause) = (at, event.status, event.cause);
                track.error.clone_from(&event.message);
                match track.parent {
                    Some(parent) => {
                        _ = self.open.remove(&(
                            parent,
                            event.subject.node.number,
                            event.subject.item.clone(),
                        ))
                    }
                    None => self.settled.push(index),
                }
            }
        }
    }

    /// The track of `subject` in the nested run of `outer`, or in the run itself.
    fn find(&mut self, outer: Option<usize>, subject: &Segment<NodeRef>) -> usize {
        let whole = self.find_whole(outer, subject);
        self.find_round(whole, subject)
    }

    /// The track of the node or item that `subject` is, or is a round of.
    fn find_whole(&mut self, outer: Option<usize>, subject: &Segment<NodeRef>) -> usize {
        let part = |item| Segment { node: subject.node, item };
        let node = outer.map_or(subject.node.number, |outer| self.child(outer, part(None)));
        let (item, _) = Item::split_round(subject.item.as_ref());
        item.map_or(node, |item| self.child(node, part(Some(item.clone()))))
    }

    /// The track of `subject` below `whole` if it is a round, and else `whole`.
    fn find_round(&mut self, whole: usize, subject: &Segment<NodeRef>) -> usize {
        match subject.item {
            Some(Item::Round(..)) => self.child(whole, subject.clone()),
            _ => whole,
        }
    }

    fn child(&mut self, parent: usize, subject: Segment<NodeRef>) -> usize {
        *self.open.entry((parent, subject.node.number, subject.item.clone())).or_insert_with(|| {
            self.tracks.push(Track::new(subject, Some(parent)));
            self.tracks.len() - 1
        })
    }

    pub(super) fn finish(mut self, elapsed: Duration, is_suspended: bool) -> Timeline {
        for index in 0..self.tracks.len() {
            if let Track { status: None, parent, .. } = self.tracks[index] {
                self.tracks[index].end = parent.map_or(elapsed, |parent| self.tracks[parent].end);
                // Within a node that has settled, only a panic leaves anything unsettled.
                let is_open = |parent: usize| self.tracks[parent].status() == Status::Pending;
                if is_suspended && parent.is_none_or(is_open) {
                    self.tracks[index].status = Some(Status::Pending);
                }
            }
        }
        Timeline { tracks: self.tracks, settled: self.settled, elapsed }
    }
}

impl Timeline {
    /// The track at `path`; that of the last attempt, if a nested run had several.
    pub fn find(&self, path: &Path) -> Option<&Track> {
        let (text, last) = (path.to_string(), path.last()?);
        let mut candidates = self.tracks.iter().enumerate().rev().filter(|(_, track)| {
            track.subject.item == last.item && track.subject.node.get().name == last.node
        });
        candidates.find(|&(index, _)| self.path(index) == text).map(|(_, track)| track)
    }

    /// The tracks that this one is part of, innermost first.
    pub fn ancestors(&self, track: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.tracks[track].parent, |&outer| self.tracks[outer].parent)
    }

    /// The same as [`Event::path`](super::Event::path).
    pub fn path(&self, track: usize) -> String {
        // The segment of an item or a round names all that it is part of, up to its node.
        let (mut path, mut is_item) = (Path::default(), false);
        for track in [track].into_iter().chain(self.ancestors(track)) {
            let subject = &self.tracks[track].subject;
            if !is_item {
                path.nest_in(subject.clone());
            }
            is_item = subject.item.is_some();
        }
        path.to_string()
    }
}
