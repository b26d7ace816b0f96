//! From a tree to a checked graph: names, cycles, and what may fail or be skipped.

mod cycles;
mod distributed;
mod flow;
mod limits;
mod names;
mod nesting;
mod order;
mod rules;
#[cfg(test)]
mod tests;
mod values;

use proc_macro2::{Span, TokenStream};
use syn::{Member, Type};

use crate::errors::Errors;
use crate::syntax::{self, Marker, Parameter, Policy, Runtime};
use crate::{text, types};
pub use limits::check_size;
pub use nesting::check_nesting;

pub struct Graph<'a> {
    pub syntax: &'a syntax::Workflow,
    pub inputs: Vec<Input<'a>>,
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
    /// The edge to `return`.
    pub output: Option<usize>,
    /// The start order: the nodes in the order in which they start if each succeeds at once.
    pub order: Vec<order::Place>,
}

pub struct Input<'a> {
    pub syntax: &'a Parameter,
    pub outgoing: Vec<usize>,
    /// A node's attribute reads this context.
    pub is_read: bool,
}

pub struct Node<'a> {
    pub syntax: &'a syntax::Node,
    pub policy: Policy,
    /// One edge for each port, in order, then the `=>` edges.
    pub incoming: Vec<usize>,
    pub outgoing: Vec<usize>,
    /// The contexts that the node's attributes read, other than through ports.
    pub contexts: Vec<usize>,
}

/// One source and one target. Lists and chains are taken apart, and the ports that a context or an
/// idempotency key feeds have an edge too.
pub struct Edge<'a> {
    /// The index in `Graph::edges`.
    pub number: usize,
    pub source: Source,
    pub fields: &'a [Member],
    pub target: Target,
    pub is_move: bool,
    /// The name that tells this edge from the others in its statement.
    pub span: Span,
    /// From the source to the target, to underline.
    pub tokens: TokenStream,
    pub reading: Reading<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Input(usize),
    Node(usize),
    Key,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Port {
        node: usize,
        port: usize,
    },
    /// The node that a `=>` leads to.
    After(usize),
    Return,
}

/// What a port's type means where it stands.
#[derive(Default)]
pub struct Reading<'a> {
    pub wrapping: Wrapping,
    /// The type within the wrapping. A `=>` has none, nor has `return` in a bare `Result`.
    pub value: Option<&'a Type>,
    /// The `X` of a `Result<T, X>` that accepts failures.
    pub error: Option<&'a Type>,
    /// The `U` of a `&U` that borrows from the source.
    pub borrows: Option<&'a Type>,
    /// No other port can see a failure that arrives here.
    pub is_sole_receiver: bool,
}

/// The layers of a port's type that stand for a skip or a failure.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wrapping {
    #[default]
    Bare,
    Option,
    Result,
    OptionOfResult,
    ResultOfOption,
}

/// Gives a graph only if no mistake was found, here or earlier.
pub fn check<'a>(
    runtime: &Runtime,
    workflow: &'a syntax::Workflow,
    errors: &mut Errors,
) -> Option<Graph<'a>> {
    check_size(workflow).map_err(|error| errors.push(error)).ok()?;
    if !workflow.is_whole {
        return None;
    }
    let mut graph = names::resolve(workflow, errors);
    rules::check_attributes(runtime, &graph, errors);
    rules::check_finally(&graph, errors);
    cycles::check(&graph, errors);
    graph.order = order::start_order(&graph);
    flow::read_ports(&mut graph, errors);
    values::check(&graph, errors);
    distributed::check(&graph, errors);
    (errors.count() == 0).then_some(graph)
}

impl Wrapping {
    pub fn accepts_skip(self) -> bool {
        !matches!(self, Self::Bare | Self::Result)
    }

    pub fn accepts_failure(self) -> bool {
        !matches!(self, Self::Bare | Self::Option)
    }
}

impl Target {
    pub fn node(self) -> Option<usize> {
        match self {
            Self::Port { node, .. } | Self::After(node) => Some(node),
            Self::Return => None,
        }
    }
}

impl Edge<'_> {
    pub fn source_node(&self) -> Option<usize> {
        match self.source {
            Source::Node(node) => Some(node),
            Source::Input(_) | Source::Key => None,
        }
    }

    pub fn carries_value(&self) -> bool {
        !matches!(self.target, Target::After(_))
    }

    /// Such as `.author.id`.
    pub fn fields_text(&self) -> String {
        self.fields.iter().map(|field| format!(".{}", text::compact(field))).collect()
    }
}

impl Node<'_> {
    pub fn is_finally(&self) -> bool {
        self.syntax.attributes.finally.is_some()
    }

    /// The port that takes the items of an `each`.
    pub fn each_port(&self) -> Option<usize> {
        let name = text::name(&self.syntax.attributes.each.as_ref()?.value.port);
        self.syntax.ports.iter().position(|port| port.name == name)
    }
}

impl<'a> Graph<'a> {
    pub fn outgoing(&self, source: Source) -> impl Iterator<Item = &Edge<'a>> + Clone {
        let edges = match source {
            Source::Input(input) => &self.inputs[input].outgoing[..],
            Source::Node(node) => &self.nodes[node].outgoing,
            Source::Key => &[],
        };
        edges.iter().map(|&edge| &self.edges[edge])
    }

    pub fn incoming(&self, node: usize) -> impl Iterator<Item = &Edge<'a>> + Clone {
        self.nodes[node].incoming.iter().map(|&edge| &self.edges[edge])
    }

    /// Without repeats.
    pub fn successors(&self, node: usize) -> Vec<usize> {
        let mut nodes: Vec<_> =
            self.outgoing(Source::Node(node)).filter_map(|edge| edge.target.node()).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// The edge that feeds a port.
    pub fn edge_to(&self, node: usize, port: usize) -> &Edge<'a> {
        &self.edges[self.nodes[node].incoming[port]]
    }

    pub fn port(&self, target: Target) -> Option<&'a Parameter> {
        let Target::Port { node, port } = target else { return None };
        Some(&self.nodes[node].syntax.ports[port])
    }

    /// Whether the edge carries the collection of an `each`.
    pub fn carries_items(&self, edge: &Edge<'_>) -> bool {
        matches!(edge.target, Target::Port { node, port } if self.nodes[node].each_port() == Some(port))
    }

    /// Whether the source's value has to stay where it is, since something refers to it.
    pub fn is_lent(&self, source: Source) -> bool {
        matches!(source, Source::Input(input) if self.inputs[input].is_read)
            || self.outgoing(source).any(|edge| edge.reading.borrows.is_some())
    }

    /// Whether ports borrow through the input's own reference, which outlives the run, and not
    /// through a reference to the input.
    pub fn is_lent_as_is(&self, input: usize) -> bool {
        let borrows_the_reference = |edge: &Edge<'_>| {
            let pointee = edge.reading.borrows.and_then(types::shared_reference);
            pointee.is_some() && edge.fields.is_empty() && !self.carries_items(edge)
        };
        self.is_reference(input) && !self.outgoing(Source::Input(input)).any(borrows_the_reference)
    }

    /// Whether an input is declared as `&T`.
    pub fn is_reference(&self, input: usize) -> bool {
        types::shared_reference(&self.inputs[input].syntax.ty).is_some()
    }

    /// Whether `source` is a context that is declared without `&`.
    pub fn is_owned_context(&self, source: Source) -> bool {
        matches!(source, Source::Input(input) if self.is_context(input) && !self.is_reference(input))
    }

    /// The `X` of a port `Result<T, &X>`, unless the workflow's error is itself that reference.
    pub fn lent_error(&self, edge: &Edge<'a>) -> Option<&'a Type> {
        let pointee = &*types::shared_reference(edge.reading.error?)?.elem;
        let declared = types::in_result(&self.syntax.output)
            .and_then(|(_, error)| types::shared_reference(error));
        let is_declared = declared
            .is_some_and(|declared| text::compact(&declared.elem) == text::compact(pointee));
        (!is_declared).then_some(pointee)
    }

    pub fn source_name(&self, source: Source) -> &'a str {
        match source {
            Source::Input(input) => &self.inputs[input].syntax.name,
            Source::Node(node) => &self.nodes[node].syntax.name,
            Source::Key => "idempotency_key",
        }
    }

    /// Such as `post.author`.
    pub fn source_text(&self, edge: &Edge<'_>) -> String {
        format!("{}{}", self.source_name(edge.source), edge.fields_text())
    }

    /// Such as `report.stats`.
    pub fn target_text(&self, target: Target) -> String {
        let node = target.node().map_or("return", |node| &self.nodes[node].syntax.name);
        self.port(target).map_or_else(|| node.to_owned(), |port| format!("{node}.{}", port.name))
    }

    pub fn is_context(&self, input: usize) -> bool {
        self.inputs[input].syntax.is(Marker::Context)
    }
}
