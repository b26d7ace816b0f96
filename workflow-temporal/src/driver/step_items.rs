//! What an `each` step keeps of its items for its undo, as text.

use std::cell::RefCell;
use std::collections::BTreeMap;

use workflow_runtime::__private::backend::{
    Encoded, EncodedFailure, Plan, PortPlan, Request, Text,
};

/// By the number of the step.
#[derive(Default)]
pub(super) struct StepItems(RefCell<BTreeMap<usize, Step>>);

struct Step {
    limit: usize,
    items: Vec<EndedItem>,
}

/// An item that has begun and ended.
pub(super) struct EndedItem {
    pub(super) index: usize,
    pub(super) key: Option<String>,
    pub(super) result: Result<Encoded, Text>,
}

impl StepItems {
    pub(super) fn begin(&self, step: usize, limit: usize) {
        self.0.borrow_mut().insert(step, Step { limit, items: Vec::new() });
    }

    pub(super) fn add(&self, step: usize, item: EndedItem) {
        self.0.borrow_mut().entry(step).and_modify(|step| step.items.push(item));
    }

    /// Whether `undo` is due for any item.
    pub(super) fn has_any_for(&self, plan: &Plan, undo: usize) -> bool {
        let steps = self.0.borrow();
        let step = plan.undoes_items_of(undo).and_then(|step| steps.get(&step));
        step.is_some_and(|step| step.items.iter().any(|item| item.is_due(plan, undo)))
    }

    /// The step's `limit`, and in their order the items that `undo` is due for.
    pub(super) fn take_for(&self, plan: &Plan, undo: usize) -> (usize, Vec<EndedItem>) {
        let step = plan.undoes_items_of(undo).and_then(|step| self.0.borrow_mut().remove(&step));
        let Step { limit, mut items } = step.expect("an undo without items is skipped");
        items.retain(|item| item.is_due(plan, undo));
        items.sort_by_key(|item| item.index);
        (limit, items)
    }
}

impl EndedItem {
    fn is_due(&self, plan: &Plan, undo: usize) -> bool {
        self.result.is_ok() || plan.undoes_failures(undo)
    }

    /// Gives the ports of `undo` on its step this item's value or error.
    pub(super) fn feed(&self, plan: &Plan, undo: usize, request: &mut Request) {
        for (step, port) in ports_on_items(plan, undo) {
            let node = step.to_owned();
            match &self.result {
                Ok(value) => _ = request.ports.values.insert(node, value.clone()),
                Err(error) if port.accepts.failure() => {
                    let item = request.segment().item.map(|item| item.to_string());
                    let failure = EncodedFailure { node, item, error: error.clone() };
                    request.ports.failures.insert(port.name.to_owned(), failure);
                }
                Err(_) => {}
            }
        }
    }
}

/// The ports of `node` that take one item of its step, each with the name of that step.
pub(super) fn ports_on_items(
    plan: &Plan,
    node: usize,
) -> impl Iterator<Item = (&'static str, &'static PortPlan)> {
    let step = plan.undoes_items_of(node);
    let feeds = plan.nodes[node].inlet().feeds().filter(move |feed| feed.source_node() == step);
    feeds.filter_map(move |feed| Some((plan.nodes[step?].name, feed.port?)))
}
