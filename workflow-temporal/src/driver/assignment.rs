//! What one node or item has to do.

use std::rc::Rc;

use workflow_runtime::__private::backend::{NodePlan, Plan, Request};

use super::caller::Caller;
use super::context::RunContext;

/// A node, or one item of it, with what its ports were given.
#[derive(Clone)]
pub(super) struct Assignment {
    pub(super) run: Rc<RunContext>,
    pub(super) plan: &'static Plan,
    pub(super) node: usize,
    pub(super) request: Request,
}

impl Assignment {
    pub(super) fn node_plan(&self) -> &'static NodePlan {
        &self.plan.nodes[self.node]
    }

    pub(super) fn caller(&self) -> Caller {
        Caller::new(&self.run, &self.request, self.node_plan().attributes.is_finally)
    }
}
