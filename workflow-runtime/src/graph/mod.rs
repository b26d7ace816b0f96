//! The public view of a workflow's shape.

mod diagram;
mod parts;

use std::fmt::{self, Debug, Formatter};

pub use parts::{EdgeInfo, InputInfo, NodeInfo, PortInfo};

use crate::plan::{Feed, Plan, Source};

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

    /// The edges into each node in turn, then the edge to `return`. A port that a context feeds by
    /// its name has no edge.
    pub fn edges(&self) -> impl Iterator<Item = EdgeInfo> {
        arrows(&self.plan).map(|arrow| arrow.info(&self.plan))
    }

    /// A [Mermaid](https://mermaid.js.org) flowchart, with types on data edges and order edges
    /// dashed.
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

/// Anything that an edge can begin or end at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Vertex {
    Input(usize),
    Node(usize),
    Return,
}

impl Vertex {
    pub fn name(self, plan: &Plan) -> &'static str {
        match self {
            Self::Input(input) => plan.inputs[input].name,
            Self::Node(node) => plan.nodes[node].name,
            Self::Return => "return",
        }
    }
}

/// An edge with both of its ends.
#[derive(Clone, Copy)]
pub(crate) struct Arrow {
    pub from: Vertex,
    pub to: Vertex,
    pub feed: Feed,
}

impl Arrow {
    pub fn info(&self, plan: &Plan) -> EdgeInfo {
        EdgeInfo {
            source: self.from.name(plan),
            fields: self.feed.edge.fields,
            target: self.to.name(plan),
            port: self.feed.port.filter(|_| self.to != Vertex::Return).map(|port| port.name),
            ty: self.feed.port.map(|port| port.ty),
        }
    }
}

/// The edges that the user wrote.
pub(crate) fn arrows(plan: &Plan) -> impl Iterator<Item = Arrow> {
    let into_nodes = plan.nodes.iter().enumerate();
    let into_nodes = into_nodes.flat_map(|(index, node)| {
        node.inlet().feeds().map(move |feed| (Vertex::Node(index), feed))
    });
    let into_return = plan.output.feeds().map(|feed| (Vertex::Return, feed));
    into_nodes.chain(into_return).filter_map(|(to, feed)| {
        let from = match feed.edge.source {
            Source::Node(node) => Vertex::Node(node.into()),
            Source::Input(index) => {
                let input = &plan.inputs[usize::from(index)];
                if input.is_context && input.name == feed.port_name() && feed.edge.fields.is_empty()
                {
                    return None;
                }
                Vertex::Input(index.into())
            }
        };
        Some(Arrow { from, to, feed })
    })
}

/// What a picture shows: every node, and the inputs and `return` where an edge touches them.
pub(crate) fn vertices(plan: &Plan) -> impl Iterator<Item = Vertex> {
    let is_used = |input: &Vertex| arrows(plan).any(|arrow| arrow.from == *input);
    let inputs = (0..plan.inputs.len()).map(Vertex::Input).filter(is_used);
    let nodes = (0..plan.nodes.len()).map(Vertex::Node);
    inputs.chain(nodes).chain(plan.output.edges.first().map(|_| Vertex::Return))
}

/// Wraps the macro's tables.
pub const fn graph(plan: Plan) -> Graph {
    Graph { plan }
}

/// The tables behind a graph.
pub const fn plan_of(graph: &Graph) -> &Plan {
    &graph.plan
}
