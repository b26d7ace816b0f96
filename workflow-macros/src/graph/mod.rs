//! From a tree to a checked graph: names, cycles, and what may fail or be skipped.

mod cycles;
mod distributed;
mod flow;
mod limits;
mod links;
mod names;
mod namesakes;
mod nesting;
mod order;
mod pipelines;
mod presence;
mod queries;
mod receivers;
mod routes;
mod rules;
mod steps;
#[cfg(test)]
mod tests;
mod values;
mod withdrawals;

use std::ops::Range;

use proc_macro2::{Span, TokenStream};
use syn::{Member, Type};

use crate::errors::Errors;
use crate::syntax::{self, Join, Parameter, Policy, Runtime};
pub use limits::check_size;
pub use links::links;
pub use namesakes::check_namesakes;
pub use nesting::check_nesting;
pub use routes::{Route, routes};

pub struct Graph<'a> {
    pub syntax: &'a syntax::Workflow,
    pub inputs: Vec<Input<'a>>,
    /// A node for each match, so that a match is decided before anything else starts, and then the
    /// declared nodes.
    pub nodes: Vec<Node<'a>>,
    pub matches: Vec<Match<'a>>,
    /// The nodes of each race.
    pub races: Vec<Vec<usize>>,
    pub edges: Vec<Edge<'a>>,
    /// The first edge to `return`.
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
    /// The node starts after all ordinary nodes, as an undo does too.
    pub is_finally: bool,
    /// The edges into the ports, in order, then the `=>` edges.
    pub incoming: Vec<usize>,
    /// The first edge into each port.
    pub ports: Vec<usize>,
    pub outgoing: Vec<usize>,
    /// The contexts that the node's attributes read, other than through ports.
    pub contexts: Vec<usize>,
    /// The index in `Graph::races`.
    pub race: Option<usize>,
    /// The nodes whose `withdraw_on` names this node.
    pub withdraws: Vec<usize>,
    /// The step that the node undoes or tears down.
    pub step: Option<usize>,
    /// The node has an undo or a teardown.
    pub is_step: bool,
    pub undo: Option<usize>,
    /// The nodes that wait for this node without an edge: undos, `finally` nodes and pipelines.
    pub waiters: Vec<usize>,
    /// The `~>` edges that leave the node. They are not among `outgoing`.
    pub streams: Vec<usize>,
    /// The source of the pipeline that the node is a part of.
    pub source: Option<usize>,
    /// All the parts of the pipeline that this node is the source of, itself first.
    pub parts: Vec<usize>,
}

/// A match has the same index in `Graph::matches` as its node has in `Graph::nodes`. That node has a
/// `=>` edge to each node of an arm, and an edge to each port that a binding feeds.
pub struct Match<'a> {
    pub syntax: &'a syntax::Match,
    /// The nodes of each arm, in rising order.
    pub arms: Vec<Vec<usize>>,
}

/// One source and one target. Lists and chains are taken apart, and the ports that a context, a
/// binding or the run itself feeds have an edge too.
pub struct Edge<'a> {
    /// The index in `Graph::edges`.
    pub number: usize,
    pub source: Source,
    pub fields: &'a [Member],
    pub target: Target,
    /// The numbers of all the alternatives, this edge among them, if it is in a merge or a race.
    pub alternatives: Range<usize>,
    pub join: Join,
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
    /// The run itself, which gives an idempotency key, an `Attempt` or an `Emitter`.
    Run,
    /// The items that a part of a pipeline gives to `~>`.
    Stream(usize, Outlet),
}

/// Which items of a part a `~>` edge carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outlet {
    /// What is sent to the `#[emit]` port with this number.
    Port(usize),
    Outputs,
    Failed,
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
    pipelines::resolve(runtime, &mut graph, errors);
    steps::resolve(&mut graph, errors);
    graph.order = order::start_order(&graph);
    pipelines::check_order(&graph, errors);
    steps::check_order(&graph, errors);
    withdrawals::check(&mut graph, errors);
    flow::read_ports(&mut graph, errors);
    receivers::mark_sole_receivers(&mut graph);
    values::check(&graph, errors);
    distributed::check(&graph, errors);
    if errors.count() > 0 {
        return None;
    }
    if graph.nodes.iter().any(|node| node.is_finally) {
        graph.order = order::with_finally_last(&graph);
    }
    Some(graph)
}
