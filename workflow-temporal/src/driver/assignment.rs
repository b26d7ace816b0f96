//! What one node or item has to do.

use std::borrow::Cow;
use std::rc::Rc;

use workflow_runtime::__private::backend::{NodePlan, Plan, Request};

use super::budget::Cost;
use super::caller::Caller;
use super::context::RunContext;

/// A node, or one item of it, with what its ports were given.
#[derive(Clone)]
pub(super) struct Assignment {
    pub(super) run: Rc<RunContext>,
    pub(super) plan: &'static Plan,
    pub(super) node: usize,
    pub(super) request: Request,
    /// What its undo will add to the history, apart from its own value.
    pub(super) undo_cost: Option<Cost>,
}

impl Assignment {
    pub(super) fn node_plan(&self) -> &'static NodePlan {
        &self.plan.nodes[self.node]
    }

    /// The same, with the `number` of the attempt if the node's body asks for that.
    pub(super) fn for_attempt(&self, number: u32) -> Cow<'_, Self> {
        let mut assignment = Cow::Borrowed(self);
        if self.node_plan().attributes.reads_attempt {
            assignment.to_mut().request.attempt = Some(number);
        }
        assignment
    }

    /// Whether a signal may be sent to the run that it nests.
    pub(super) fn nests_signals(&self) -> bool {
        let inner = self.node_plan().attributes.inner;
        inner.is_some_and(|inner| inner().has_anywhere(NodePlan::is_signal))
    }

    /// The same, for the item at `index`.
    pub(super) fn for_item(&self, index: usize, key: Option<String>) -> Self {
        let mut item = self.clone();
        (item.request.item, item.request.key) = (Some(index), key);
        item.request.generation = self.run.generations.of(self.plan, self.node, &item.request);
        item
    }

    pub(super) fn caller(&self) -> Caller {
        Caller::new(&self.run, &self.request, self.node_plan().attributes.is_finally)
    }
}
