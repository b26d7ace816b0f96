//! The public view of a workflow's shape.

use crate::plan::Plan;

/// The nodes, ports and edges of a workflow, as constant data: `Name::GRAPH`.
#[derive(Debug)]
pub struct Graph {
    plan: Plan,
}

impl Graph {
    /// The workflow's name.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.plan.name
    }
}

/// Wraps the macro's tables.
pub const fn graph(plan: Plan) -> Graph {
    Graph { plan }
}

/// The tables behind a graph.
pub const fn plan_of(graph: &Graph) -> &Plan {
    &graph.plan
}
