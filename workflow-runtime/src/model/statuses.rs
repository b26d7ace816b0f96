//! The statuses of items and nested nodes, for the report of a durable run.

use std::collections::BTreeMap;

use super::{History, Item, Path, Segment, Status};

/// By the path of a node, and then by item, so that an item takes no room for a path.
#[derive(Debug, Default)]
pub(crate) struct Statuses(BTreeMap<Path, BTreeMap<Option<Item>, Status>>);

impl Statuses {
    /// Adds all that the `history` of the run in `scope` has recorded.
    pub fn add_history(&mut self, scope: &Path, history: &History) {
        for (name, node) in &history.nodes {
            let segment = |item: &Option<Item>| Segment::new(name.clone(), item.clone());
            for (item, record) in &node.records {
                self.set(scope, segment(item), record.outcome.status());
            }
            for (item, inner) in &node.nested {
                self.add_history(&scope.join(segment(item)), inner);
            }
        }
    }

    /// Leaves out the outermost run's own nodes, which every report has.
    pub fn set(&mut self, scope: &Path, Segment { node, item }: Segment, status: Status) {
        if !scope.is_empty() || item.is_some() {
            self.0.entry(scope.join(Segment::new(node, None))).or_default().insert(item, status);
        }
    }

    pub fn forget(&mut self, scope: &Path, Segment { node, item }: Segment) {
        if let Some(items) = self.0.get_mut(&scope.join(Segment::new(node, None))) {
            items.remove(&item);
        }
    }

    pub fn forget_nested_run(&mut self, scope: &Path) {
        let paths = self.0.range(scope.clone()..).map(|(path, _)| path);
        let within = paths.take_while(|path| path.starts_with(scope)).filter(|path| *path != scope);
        for path in Vec::from_iter(within.cloned()) {
            self.0.remove(&path);
        }
    }

    pub fn get(&self, path: &Path) -> Option<Status> {
        let (scope, Segment { node, item }) = path.split_scope()?;
        self.0.get(&scope.join(Segment::new(node.clone(), None)))?.get(item).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
