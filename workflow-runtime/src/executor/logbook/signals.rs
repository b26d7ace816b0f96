//! Waiting for signals.
//!
//! A sender in another process can commit a value at any time, so the memory decides whether a
//! signal is taken. A run that wants to go on without a signal first *closes* it, and then looks
//! once more.

use std::sync::Arc;
use std::task::{Poll, Waker};

use super::Logbook;
use crate::backend::{Change, SignalName, Ticket};
use crate::model::{Moment, StoredValue};

impl Logbook {
    pub fn await_signal(&self, node: usize, until: Option<Moment>) {
        let (scope, signal) = (Arc::clone(&self.scope), self.signal_name(node));
        self.memory().record(Change::Awaited { scope, signal, until }, false);
    }

    /// Once the ticket is committed, what [`Self::poll_signal`] gives is final.
    pub fn close_signal(&self, node: usize) -> Ticket {
        let (scope, signal) = (Arc::clone(&self.scope), self.signal_name(node));
        self.memory().record(Change::Closed { scope, signal }, false)
    }

    /// Comes after the record of a signal's success.
    pub(super) fn consume_signal(&self, node: usize) {
        let (scope, signal) = (Arc::clone(&self.scope), self.signal_name(node));
        self.memory().record(Change::Consumed { scope, signal }, false);
    }

    fn signal_name(&self, node: usize) -> SignalName {
        let racers = self.plan.nodes[node].attributes.racers;
        let first = racers.first().map_or(node, |&racer| racer.into());
        SignalName { node: self.plan.nodes[node].name, race: self.plan.nodes[first].name }
    }

    /// The value that the run has to take.
    pub fn poll_signal(&self, node: usize, waker: &Waker) -> Poll<StoredValue> {
        match self.past.signal(node).and_then(|signal| signal.taken.clone()) {
            Some(value) => Poll::Ready(value),
            None => self.memory().poll_signal(&self.scope.join(self.segment(node, None)), waker),
        }
    }
}
