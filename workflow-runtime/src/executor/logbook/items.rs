//! Recording which items an `each` has. [`crate::rules::items`] has the rule.

use std::sync::Arc;

use super::{Logbook, lock};
use crate::backend::Change;
use crate::model::{Collection, Digest, DurableErrorKind, Item, Path};
use crate::plan::Source;
use crate::rules::items::{enrol, takes_keys};
use crate::text::counted;

/// The items of an `each`, as far as they can be told apart.
pub(crate) enum Listing {
    Keys(Vec<Item>),
    Digests {
        items: Vec<Digest>,
        whole: Digest,
    },
    /// The items are not `Serialize`.
    Count(usize),
}

impl Logbook {
    /// Whether something that is not recorded has a say in the items: a context, or a `batch` that
    /// is no plain number.
    fn has_context_items(&self, node: usize) -> bool {
        let node = &self.plan.nodes[node];
        self.context_inputs.feed(self.plan, node, node.attributes.each_port)
            || node.attributes.each_batch.is_some_and(|size| size.parse::<usize>().is_err())
    }

    /// Whether the items can differ from those of another call, in a way that matters.
    pub fn needs_listing(&self, node: usize) -> bool {
        let plan = &self.plan.nodes[node];
        let mut edges =
            plan.edges.iter().filter(|edge| edge.port == Some(plan.attributes.each_port));
        // Every call is checked against the inputs of the outermost run.
        let is_fixed =
            self.scope.is_empty() && edges.all(|edge| matches!(edge.source, Source::Input(_)));
        plan.attributes.each_key.is_some()
            || self.has_context_items(node)
            || !is_fixed && takes_keys(plan)
    }

    /// Compares the items with those of an earlier call, or records them. Says whether they may run.
    pub fn list(&mut self, node: usize, listing: Listing, key_scope: &Path) -> bool {
        let (count, digest, digests) = match listing {
            Listing::Keys(keys) => {
                self.past.keep_items(node, &keys);
                let collection = Collection { count: keys.len(), digest: None, names: keys };
                if self.past.collection(node) != Some(&collection) {
                    self.record_collection(node, collection, None);
                }
                return true;
            }
            Listing::Digests { items, whole } => (items.len(), Some(whole), items),
            Listing::Count(count) => (count, None, Vec::new()),
        };
        if let Some(known) = self.past.collection(node) {
            // Other items than a context's are the recorded ones, even if their type has changed.
            return !self.has_context_items(node) || self.are_the_same(node, known, count, digest);
        }
        let (mut names, mut roster) = (Vec::new(), None);
        if takes_keys(&self.plan.nodes[node]) && !digests.is_empty() {
            let path = key_scope.join(self.segment(node, None));
            let mut rosters = lock(&self.call.rosters);
            let enrolled = rosters.entry(path.clone()).or_default();
            let positions = enrol(enrolled, &digests);
            if !positions.iter().copied().eq(0..count) {
                names = positions.into_iter().map(Item::Number).collect();
            }
            roster = Some((path, enrolled.clone()));
        }
        self.record_collection(node, Collection { count, digest, names }, roster);
        true
    }

    fn are_the_same(
        &self,
        node: usize,
        known: &Collection,
        count: usize,
        digest: Option<Digest>,
    ) -> bool {
        let now = match Option::zip(known.digest, digest) {
            _ if known.count != count => count.to_string(),
            Some((known, digest)) if known != digest => "other ones".to_owned(),
            _ => return true,
        };
        self.refuse(DurableErrorKind::Mismatch, (node, None), |path| {
            format!(
                "`{path}` began with {} from a context, and now has {now}; give it the same items in \
                 the same order, or forget it with `rerun_from`",
                counted(known.count, "item")
            )
        });
        false
    }

    fn record_collection(
        &mut self,
        node: usize,
        collection: Collection,
        roster: Option<(Path, Vec<Digest>)>,
    ) {
        self.past.set_collection(node, collection.clone());
        // An item must not use its idempotency key before a resume would give it the same key.
        let is_barrier = roster.is_some();
        let (scope, node) = (Arc::clone(&self.scope), self.plan.nodes[node].name);
        self.memory().record(Change::Listed { scope, node, collection, roster }, is_barrier);
    }

    /// The number by which the idempotency key of the item at `index` goes.
    pub fn roster_position(&self, node: usize, index: usize) -> usize {
        let is_keyed = self.plan.nodes[node].attributes.each_key.is_some();
        match self.past.collection(node).and_then(|collection| collection.names.get(index)) {
            Some(&Item::Number(position)) if !is_keyed => position,
            _ => index,
        }
    }
}
