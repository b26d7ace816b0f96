//! What [`Options::timed`](crate::Options::timed) keeps of a run's events.

use std::collections::HashMap;
use std::time::Duration;

use super::{Cause, Event, EventKind, Place};
use crate::plan::Plan;
use crate::report::Status;

/// When each node and item ran.
#[derive(Debug)]
pub(crate) struct Timeline {
    /// The run's own nodes by number, then items and nested nodes, each after its parent.
    pub records: Vec<Record>,
    /// The run's own nodes, in the order they settled.
    pub settled: Vec<usize>,
    pub elapsed: Duration,
}

/// One node or item. Times count from the start of the run.
#[derive(Debug)]
#[cfg_attr(not(feature = "html"), allow(dead_code, reason = "some fields are only drawn"))]
pub(crate) struct Record {
    pub place: Place,
    /// The record of the `each` or the nested workflow that this one is part of.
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
}

/// An attempt that failed and was not the last.
#[derive(Debug)]
#[cfg_attr(not(feature = "html"), allow(dead_code, reason = "it is only drawn"))]
pub(crate) struct Retry {
    pub at: Duration,
    pub delay: Duration,
    pub error: Option<String>,
}

impl Record {
    fn new(place: Place, parent: Option<usize>) -> Self {
        Self {
            place,
            parent,
            start: None,
            end: Duration::ZERO,
            status: None,
            cause: None,
            error: None,
            attempts: 0,
            retries: Vec::new(),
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
    records: Vec<Record>,
    settled: Vec<usize>,
    /// The unsettled records below the run's own nodes, by parent, node and item.
    open: HashMap<(usize, usize, Option<usize>), usize>,
}

impl Recorder {
    pub(super) fn record(&mut self, event: &Event<'_>) {
        if self.records.is_empty() {
            let plan = event.within.first().unwrap_or(&event.place).plan;
            let own = |node| Record::new(Place { plan, node, item: None }, None);
            self.records.extend((0..plan.nodes.len()).map(own));
        }
        let outer = event.within.iter().fold(None, |outer, &place| Some(self.find(outer, place)));
        let index = self.find(outer, event.place);
        let (record, at) = (&mut self.records[index], event.time());
        record.attempts = event.attempt;
        match event.kind {
            EventKind::Started => record.start = Some(at),
            EventKind::Retried => {
                let delay = event.delay.unwrap_or_default();
                record.retries.push(Retry { at, delay, error: event.message.clone() });
            }
            EventKind::Settled => {
                (record.end, record.status, record.cause) = (at, event.status, event.cause);
                record.error.clone_from(&event.message);
                match record.parent {
                    Some(parent) => _ = self.open.remove(&(parent, event.place.node, event.item())),
                    None => self.settled.push(index),
                }
            }
        }
    }

    /// The record of `place` in the nested run of `outer`, or in the run itself.
    fn find(&mut self, outer: Option<usize>, place: Place) -> usize {
        let whole = Place { item: None, ..place };
        let node = outer.map_or(place.node, |outer| self.child(outer, whole));
        if place.item.is_some() { self.child(node, place) } else { node }
    }

    fn child(&mut self, parent: usize, place: Place) -> usize {
        *self.open.entry((parent, place.node, place.item)).or_insert_with(|| {
            self.records.push(Record::new(place, Some(parent)));
            self.records.len() - 1
        })
    }

    pub(super) fn finish(mut self, elapsed: Duration) -> Timeline {
        for index in 0..self.records.len() {
            if let Record { status: None, parent: Some(parent), .. } = self.records[index] {
                self.records[index].end = self.records[parent].end;
            }
        }
        Timeline { records: self.records, settled: self.settled, elapsed }
    }
}

impl Timeline {
    /// For each node, the one whose settling left it nothing more to wait for.
    pub fn releasers(&self, plan: &Plan) -> Vec<Option<usize>> {
        let mut releasers = vec![None; plan.nodes.len()];
        let mut ordinary = plan.nodes.len() - plan.finally.len();
        for &node in &self.settled {
            let mut waiting = plan.nodes[node].successors.iter().chain(&[]);
            if !plan.nodes[node].traits.is_finally {
                ordinary -= 1;
                if ordinary == 0 {
                    waiting = plan.nodes[node].successors.iter().chain(plan.finally);
                }
            }
            waiting.for_each(|&next| releasers[usize::from(next)] = Some(node));
        }
        releasers
    }

    /// The nodes that ran on the chain of waits that ends with the last node to finish.
    pub fn critical_path(&self, plan: &Plan) -> Vec<usize> {
        let ran = |node: &usize| self.records[*node].start.is_some();
        let releasers = self.releasers(plan);
        let last = self.settled.iter().copied().rfind(ran);
        let chain = std::iter::successors(last, |&node| releasers[node]);
        let mut path: Vec<_> = chain.filter(ran).collect();
        path.reverse();
        path
    }
}
