//! Where a durable run stands among the runs that are nested in each other.

use std::sync::Arc;

use super::logbook::{Listing, Logbook};
use crate::model::{Item, Path, Segment};

/// One run of a durable workflow, nested or not.
pub(crate) struct Scope {
    /// Tells the outermost run from every other run.
    nonce: Arc<str>,
    /// The run's path as idempotency keys spell it: with each item's position on its roster.
    key_path: Path,
    /// `None` if nothing is remembered of the run.
    pub logbook: Option<Logbook>,
}

impl Scope {
    pub fn outermost(nonce: &str, logbook: Option<Logbook>) -> Box<Self> {
        Box::new(Self { nonce: nonce.into(), key_path: Path::default(), logbook })
    }

    /// The scope of the run that `segment`, of node number `node`, is about to nest.
    pub(super) fn enter(&mut self, node: usize, segment: Segment) -> Box<Self> {
        let key_path = self.key_path_of(node, segment.clone());
        let logbook = self.logbook.as_mut().map(|outer| outer.enter(node, segment.item));
        Box::new(Self { nonce: Arc::clone(&self.nonce), key_path, logbook })
    }

    pub(super) fn idempotency_key(&self, node: usize, segment: Segment) -> String {
        self.key_path_of(node, segment).idempotency_key(&self.nonce)
    }

    fn key_path_of(&self, node: usize, mut segment: Segment) -> Path {
        if let (Some(logbook), (Some(&Item::Number(index)), round)) =
            (&self.logbook, Item::split_round(segment.item.as_ref()))
        {
            let position = Item::Number(logbook.roster_position(node, index));
            segment.item = Item::in_round(Some(position), round);
        }
        self.key_path.join(segment)
    }

    /// Whether [`Self::list`] has to come before the first item of `node`.
    pub fn needs_listing(&self, node: usize) -> bool {
        self.logbook.as_ref().is_some_and(|logbook| logbook.needs_listing(node))
    }

    /// Tells the logbook the items of `node`. Says whether they may run.
    pub fn list(&mut self, node: usize, listing: Listing) -> bool {
        self.logbook.as_mut().is_none_or(|logbook| logbook.list(node, listing, &self.key_path))
    }
}
