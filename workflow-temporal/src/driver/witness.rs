//! What a replay shows of a run, for the observers of its caller.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use workflow_runtime::__private::backend::{Item, PastEvent, Plan};

pub(crate) enum Sighting {
    Event(PastEvent),
    NestedStarted(NestedRun),
    NestedEnded { run_id: String },
}

/// A child workflow, and the node or item in which it is nested.
pub(crate) struct NestedRun {
    pub(crate) id: String,
    pub(crate) run_id: String,
    pub(crate) plan: &'static Plan,
    pub(crate) node: usize,
    pub(crate) item: Option<Item>,
}

/// Keeps sightings in order, each with the time of its workflow task. Clones share them.
#[derive(Clone)]
pub(crate) struct Witness(Arc<Mutex<Seen>>);

struct Seen {
    now: SystemTime,
    sightings: Vec<(SystemTime, Sighting)>,
}

impl Witness {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(Seen { now: SystemTime::UNIX_EPOCH, sightings: Vec::new() })))
    }

    pub(super) fn set_time(&self, now: SystemTime) {
        self.lock().now = now;
    }

    pub(super) fn see(&self, sighting: Sighting) {
        let Seen { now, sightings } = &mut *self.lock();
        sightings.push((*now, sighting));
    }

    pub(crate) fn take(&self) -> Vec<(SystemTime, Sighting)> {
        mem::take(&mut self.lock().sightings)
    }

    fn lock(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
