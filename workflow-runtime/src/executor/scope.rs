//! Where a durable run stands among the runs that are nested in each other.

use std::sync::Arc;

use super::logbook::Logbook;
use crate::model::{Path, Segment};

/// One run of a durable workflow, nested or not.
pub(crate) struct Scope {
    /// Tells the outermost run from every other run.
    nonce: Arc<str>,
    path: Arc<Path>,
    /// `None` if nothing is remembered of the run.
    pub logbook: Option<Logbook>,
}

impl Scope {
    pub fn outermost(nonce: &str, logbook: Option<Logbook>) -> Box<Self> {
        Box::new(Self { nonce: nonce.into(), path: Arc::default(), logbook })
    }

    /// The scope of the run that an `attempt` of `segment`, which is node number `node`, nests.
    pub(super) fn enter(&mut self, node: usize, segment: Segment, attempt: u32) -> Box<Self> {
        let (item, path) = (segment.item, Arc::new(self.path.join(segment)));
        let enter = |outer: &mut Logbook| outer.enter(node, item, attempt, Arc::clone(&path));
        let logbook = self.logbook.as_mut().map(enter);
        Box::new(Self { nonce: Arc::clone(&self.nonce), path, logbook })
    }

    /// What the idempotency keys of the nodes in this run are made of.
    pub fn key_parts(&self) -> (Arc<str>, Arc<Path>) {
        (Arc::clone(&self.nonce), Arc::clone(&self.path))
    }
}
