//! The public view of a workflow's shape.

mod arrows;
mod diagram;
mod parts;

use std::fmt::{self, Debug, Formatter};

pub(crate) use arrows::{Arrow, Role, Vertex, arrows, vertices};
pub use parts::{EdgeInfo, InputInfo, NodeInfo, PortInfo};

use crate::plan::Plan;

/// The nodes, ports and edges of a workflow, as constant data: `Name::GRAPH`.
///
/// ```
/// # use workflow_runtime::workflow;
/// workflow! {
///     workflow Shout(text: &str) -> String {
///         node upper(text: &str) -> String { text.to_uppercase() }
///         edge text -> upper -> return;
///     }
/// }
///
/// let edges: Vec<_> = Shout::GRAPH.edges().map(|edge| edge.to_string()).collect();
/// assert_eq!(edges, ["text -> upper.text", "upper -> return"]);
/// assert!(Shout::GRAPH.mermaid().starts_with("flowchart"));
/// ```
pub struct Graph {
    plan: Plan,
}

impl Graph {
    /// The workflow's name.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.plan.name
    }

    /// The workflow's doc comment.
    #[must_use]
    pub fn docs(&self) -> &'static str {
        self.plan.docs
    }

    /// The inputs, in the order that `run` takes them.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = InputInfo> + use<> {
        self.plan.inputs.iter().map(InputInfo)
    }

    /// The nodes, in the order they are declared.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeInfo> + use<> {
        self.plan.nodes[self.plan.declared()].iter().map(NodeInfo)
    }

    /// The node called `name`.
    #[must_use]
    pub fn node(&self, name: &str) -> Option<NodeInfo> {
        self.nodes().find(|node| node.name() == name)
    }

    /// The edges into each node in turn, then the edge to `return`. A port that a context or a
    /// pattern feeds by its name has no edge. A `match` has an edge for each node of each arm, and a
    /// merge or a race has one for each alternative.
    pub fn edges(&self) -> impl Iterator<Item = EdgeInfo> {
        arrows(&self.plan).filter_map(|arrow| arrow.info(&self.plan))
    }

    /// A [Mermaid](https://mermaid.js.org) flowchart, with types on data edges, order edges
    /// dashed, and a diamond for each `match`.
    #[must_use]
    pub fn mermaid(&self) -> String {
        diagram::draw(&self.plan, diagram::Mermaid)
    }

    /// The same diagram in the DOT language of [Graphviz](https://graphviz.org).
    #[must_use]
    pub fn dot(&self) -> String {
        diagram::draw(&self.plan, diagram::Dot)
    }
}

impl Debug for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("name", &self.name())
            .field("inputs", &self.inputs().collect::<Vec<_>>())
            .field("nodes", &self.nodes().collect::<Vec<_>>())
            .field("edges", &self.edges().collect::<Vec<_>>())
            .finish()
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
