//! From a tree to a checked graph: names, cycles, and what may fail or be skipped.

mod cycles;
mod distributed;
mod flow;
mod limits;
mod names;
mod order;
mod rules;
#[cfg(test)]
mod tests;
mod values;

use proc_macro2::{Span, TokenStream};
use syn::{Member, Type};

use crate::errors::Errors;
use crate::syntax::{self, Marker, Parameter, Policy};
use crate::text;
pub use limits::check_size;

pub struct Graph<'a> {
    pub syntax: &'a syntax::Workflow,
    pub inputs: Vec<Input<'a>>,
    pub nodes: Vec<Node<'a>>,
    pub links: Vec<Link<'a>>,
    /// The link to `return`.
    pub output: Option<usize>,
    /// The nodes in the order they start if each succeeds at once.
    pub order: Vec<order::Stride>,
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
    /// One link for each port, in order, then the `=>` links.
    pub incoming: Vec<usize>,
    pub outgoing: Vec<usize>,
    /// The contexts that its attributes read, other than through ports.
    pub contexts: Vec<usize>,
}

/// One edge, with lists and chains taken apart. Contexts and keys have them too.
pub struct Link<'a> {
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
    /// The far end of a `=>`.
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
    pub is_sole_heir: bool,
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
pub fn check<'a>(workflow: &'a syntax::Workflow, errors: &mut Errors) -> Option<Graph<'a>> {
    check_size(workflow).map_err(|error| errors.push(error)).ok()?;
    if !workflow.is_whole {
        return None;
    }
    let mut graph = names::resolve(workflow, errors);
    rules::check_attributes(&graph, errors);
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

impl Link<'_> {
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
    pub fn outgoing(&self, source: Source) -> impl Iterator<Item = (usize, &Link<'a>)> + Clone {
        let links = match source {
            Source::Input(input) => &self.inputs[input].outgoing[..],
            Source::Node(node) => &self.nodes[node].outgoing,
            Source::Key => &[],
        };
        links.iter().map(|&link| (link, &self.links[link]))
    }

    pub fn incoming(&self, node: usize) -> impl Iterator<Item = &Link<'a>> + Clone {
        self.nodes[node].incoming.iter().map(|&link| &self.links[link])
    }

    /// Without repeats.
    pub fn successors(&self, node: usize) -> Vec<usize> {
        let mut nodes: Vec<_> =
            self.outgoing(Source::Node(node)).filter_map(|(_, link)| link.target.node()).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    pub fn port(&self, target: Target) -> Option<&'a Parameter> {
        let Target::Port { node, port } = target else { return None };
        Some(&self.nodes[node].syntax.ports[port])
    }

    /// Whether the link carries the collection of an `each`.
    pub fn carries_items(&self, link: &Link<'_>) -> bool {
        matches!(link.target, Target::Port { node, port } if self.nodes[node].each_port() == Some(port))
    }

    /// Whether the source's value has to stay where it is, since something refers to it.
    pub fn is_lent(&self, source: Source) -> bool {
        matches!(source, Source::Input(input) if self.inputs[input].is_read)
            || self.outgoing(source).any(|(_, link)| link.reading.borrows.is_some())
    }

    pub fn source_name(&self, source: Source) -> &'a str {
        match source {
            Source::Input(input) => &self.inputs[input].syntax.name,
            Source::Node(node) => &self.nodes[node].syntax.name,
            Source::Key => "idempotency_key",
        }
    }

    /// Such as `post.author`.
    pub fn source_text(&self, link: &Link<'_>) -> String {
        format!("{}{}", self.source_name(link.source), link.fields_text())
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
