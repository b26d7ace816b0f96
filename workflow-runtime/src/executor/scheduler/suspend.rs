//! How a scheduler ends a call for `suspend_on`.
//!
//! Work that may not start is parked and not ended, so that a real stop can still take over and
//! find all as it was. The call ends when nothing but parked work is left.

use std::task::Poll;

use super::{Scheduler, logbook};
use crate::executor::ending::{Details, Ending};
use crate::model::{Stop, StopLevel};

impl Scheduler<'_, '_> {
    /// A run that is not recorded cannot go on later, so it drains.
    #[cold]
    pub(super) fn suspend(&mut self) {
        match logbook(&mut self.controls) {
            Some(_) => self.ledger.suspend(),
            None => self.ledger.stop(Stop::Cancelled, StopLevel::Drain),
        }
    }

    /// Has the outer run wait for this one again, since a real stop has outranked the suspension.
    pub(super) fn unpark(&self) {
        if let Some(parent) = self.controls.as_ref().and_then(|controls| controls.parent.as_ref()) {
            parent.set_parked(false);
        }
    }

    /// Ends a poll of a run that is being suspended.
    #[cold]
    pub(super) fn poll_suspended(&mut self) -> Poll<Ending> {
        let is_parked = self.running.is_subset_of(&self.parked);
        if let Some(parent) = self.controls.as_ref().and_then(|controls| controls.parent.as_ref()) {
            // The outermost run ends the call, and drops this one with it.
            parent.set_parked(is_parked);
            return Poll::Pending;
        }
        if !is_parked {
            return Poll::Pending;
        }
        let mut details = Details::new(self.ledger.ends_so_far());
        if let Some(controls) = &mut self.controls {
            details.timeline = controls.observers.end(true);
            details.tallies = std::mem::take(&mut controls.tallies);
        }
        Poll::Ready(Ending {
            stop: Some(Stop::Suspended),
            details: Some(Box::new(details)),
            parent: None,
        })
    }
}
