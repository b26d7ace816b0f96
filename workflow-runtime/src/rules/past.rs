//! What a resumed run owes to its earlier calls.

use std::collections::BTreeSet;
use std::mem;

use crate::model::{History, NodeHistory, Outcome, Record, RecordedStop, StopCause};
use crate::plan::{Gathers, NodePlan, Plan};

/// Whether the failure of one item is the failure of its whole node.
pub(crate) fn item_failure_ends_node(node: &NodePlan) -> bool {
    node.attributes.each == Some(Gathers::Values)
}

/// The history of one run, by the numbers of today's plan.
pub(crate) struct Past {
    nodes: Vec<NodePast>,
    stop: Option<RecordedStop>,
}

struct NodePast {
    /// Records and nested runs are taken out as they are replayed.
    history: NodeHistory,
    had_begun: bool,
    /// A drain came while the node was running, and would have let it finish.
    was_draining: bool,
    /// How many items have to start to reach the last one that failed or left a nested run open.
    items_to_resume: usize,
    has_failed_item: bool,
    /// The items, or the node itself, whose nested run was resumed under an abort from outside.
    aborted: BTreeSet<Option<usize>>,
}

impl NodePast {
    fn new(node: &NodePlan, history: NodeHistory, stop: Option<&RecordedStop>) -> Self {
        let failed = history.items().rfind(|(_, record)| record.outcome == Outcome::Failed);
        let failed = failed.map(|(item, _)| item).filter(|_| item_failure_ends_node(node));
        let open = history.nested.keys().rfind(|item| !history.records.contains_key(item));
        let was_draining = stop.is_some_and(|stop| stop.running.iter().any(|it| it == node.name));
        Self {
            had_begun: history.has_begun() || was_draining,
            was_draining,
            items_to_resume: failed.max(open.copied().flatten()).map_or(0, |last| last + 1),
            has_failed_item: failed.is_some(),
            aborted: BTreeSet::new(),
            history,
        }
    }
}

impl Past {
    pub fn new(plan: &Plan, mut history: History) -> Self {
        let nodes = plan.nodes.iter().map(|node| {
            let own = history.nodes.remove(node.name).unwrap_or_default();
            NodePast::new(node, own, history.stop.as_ref())
        });
        Self { nodes: nodes.collect(), stop: history.stop }
    }

    pub fn stop(&self) -> Option<&RecordedStop> {
        self.stop.as_ref()
    }

    /// The position of a node's or an item's own outcome among the records, until it is taken.
    pub fn sequence(&self, node: usize, item: Option<usize>) -> Option<i64> {
        let record = self.nodes[node].history.records.get(&item)?;
        record.outcome.is_own().then_some(record.sequence)
    }

    pub fn outcome(&self, node: usize) -> Option<Outcome> {
        self.nodes[node].history.outcome(None)
    }

    /// Takes the record of a node's or an item's own outcome.
    pub fn take_record(&mut self, node: usize, item: Option<usize>) -> Option<Record> {
        self.sequence(node, item)?;
        self.nodes[node].history.records.remove(&item)
    }

    /// Takes the records of a node's items, in their order.
    pub fn take_items(&mut self, node: usize) -> impl Iterator<Item = Record> + use<> {
        mem::take(&mut self.nodes[node].history).records.into_values()
    }

    /// Takes the history of the run that is nested in a node or an item, if that run had begun.
    pub fn take_nested(&mut self, node: usize, item: Option<usize>) -> Option<History> {
        let past = &mut self.nodes[node];
        past.aborted.remove(&item);
        let history = past.history.nested.remove(&item)?;
        if let Some(RecordedStop { cause: StopCause::Cancelled, aborts: true, .. }) = history.stop {
            past.aborted.insert(item);
        }
        Some(history)
    }

    /// Whether the nested run that was last taken had been aborted from outside.
    pub fn was_aborted(&self, node: usize, item: Option<usize>) -> bool {
        self.nodes[node].aborted.contains(&item)
    }

    /// Whether the node got past its `when`.
    pub fn had_begun(&self, node: usize) -> bool {
        self.nodes[node].had_begun
    }

    /// Whether a node or an item has to start even under an abort. It then holds a nested run whose
    /// `finally` nodes are still due, or an item's failure that has yet to become the node's.
    pub fn must_resume(&self, node: usize, item: Option<usize>) -> bool {
        let past = &self.nodes[node];
        past.history.nested.contains_key(&item) || item.is_none() && past.items_to_resume > 0
    }

    pub fn items_to_resume(&self, node: usize) -> usize {
        self.nodes[node].items_to_resume
    }

    /// Whether a recorded drain was waiting for the node.
    pub fn was_draining(&self, node: usize) -> bool {
        self.nodes[node].was_draining
    }

    /// Whether the recorded failure of an item is going to fail the node.
    pub fn has_failed_item(&self, node: usize) -> bool {
        self.nodes[node].has_failed_item
    }

    pub fn add_failed_item(&mut self, node: usize) {
        self.nodes[node].has_failed_item = true;
    }
}
