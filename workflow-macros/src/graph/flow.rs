//! Where skips and failures can travel, and so what each port's type means.

use syn::Type;

use super::{Edge, Graph, Reading, Source, Target, Wrapping};
use crate::errors::Errors;
use crate::syntax::{Marker, Policy};
use crate::{text, types};

/// The skips and failures that a node may send in place of a value.
///
/// Only attributes count, since types are unknown here.
#[derive(Clone, Copy, Default)]
struct Hazards {
    skip: bool,
    failure: bool,
    /// A node whose `when` or `ignore` may cause a skip that remembers no failure.
    plain_skip: Option<usize>,
}

pub fn read_ports(graph: &mut Graph<'_>, errors: &mut Errors) {
    let mut hazards = vec![Hazards::default(); graph.nodes.len()];
    for position in 0..graph.order.len() {
        let node = graph.order[position].node;
        hazards[node] = own_hazards(graph, node);
        for index in 0..graph.nodes[node].incoming.len() {
            let edge = graph.nodes[node].incoming[index];
            let arriving = graph.edges[edge].source_node().map(|source| hazards[source]);
            let reading = read_port(graph, &graph.edges[edge], arriving);
            hazards[node].inherit(arriving.unwrap_or_default(), reading.wrapping);
            graph.edges[edge].reading = reading;
        }
    }
    read_return(graph, &hazards, errors);
    find_sole_receivers(graph);
}

fn own_hazards(graph: &Graph<'_>, index: usize) -> Hazards {
    let node = &graph.nodes[index];
    let skips_plainly = node.syntax.attributes.when.is_some() || node.policy == Policy::Ignore;
    Hazards {
        skip: skips_plainly || node.policy == Policy::Skip,
        failure: node.policy == Policy::Continue && graph.syntax.has_error_type(),
        plain_skip: skips_plainly.then_some(index),
    }
}

impl Hazards {
    fn inherit(&mut self, arriving: Self, port: Wrapping) {
        if !port.accepts_skip() {
            self.skip |= arriving.skip;
            self.plain_skip = self.plain_skip.or(arriving.plain_skip);
        }
        self.failure |= arriving.failure && !port.accepts_failure();
    }
}

/// `arriving` is `None` unless the source is a node.
fn read_port<'a>(graph: &Graph<'a>, edge: &Edge<'a>, arriving: Option<Hazards>) -> Reading<'a> {
    let (Some(port), Some(node)) = (graph.port(edge.target), edge.target.node()) else {
        return Reading::default();
    };
    let hazards = match arriving {
        _ if port.is(Marker::Value) || graph.carries_items(edge) => Hazards::default(),
        Some(_) if graph.nodes[node].is_finally() => {
            Hazards { skip: true, failure: true, plain_skip: None }
        }
        _ => arriving.unwrap_or_default(),
    };
    read_type(graph, edge, &port.ty, hazards)
}

fn read_type<'a>(
    graph: &Graph<'a>,
    edge: &Edge<'a>,
    ty: &'a Type,
    hazards: Hazards,
) -> Reading<'a> {
    let option = |ty| hazards.skip.then(|| types::in_option(ty)).flatten();
    let result = |ty| hazards.failure.then(|| types::in_result(ty)).flatten();
    let (wrapping, value, error) = match (option(ty), result(ty)) {
        (Some(inner), _) => match result(inner) {
            Some((value, error)) => (Wrapping::OptionOfResult, value, Some(error)),
            None => (Wrapping::Option, inner, None),
        },
        (_, Some((inner, error))) => match option(inner) {
            Some(value) => (Wrapping::ResultOfOption, value, Some(error)),
            None => (Wrapping::Result, inner, Some(error)),
        },
        (None, None) => (Wrapping::Bare, ty, None),
    };
    let borrows = borrowed(graph, edge.source, value);
    Reading { wrapping, value: Some(value), error, borrows, is_sole_receiver: false }
}

/// What a port borrows. The run cannot lend for a named lifetime, so such a reference is a value
/// like any other, unless the caller lent its source for as long.
fn borrowed<'a>(graph: &Graph<'_>, source: Source, ty: &'a Type) -> Option<&'a Type> {
    let reference = types::shared_reference(ty)?;
    let Some(wanted) = types::named_lifetime(reference) else { return Some(&reference.elem) };
    let Source::Input(input) = source else { return None };
    let given = types::named_lifetime(types::shared_reference(&graph.inputs[input].syntax.ty)?)?;
    (given.ident == wanted.ident || given.ident == "static").then_some(&reference.elem)
}

fn read_return(graph: &mut Graph<'_>, hazards: &[Hazards], errors: &mut Errors) {
    let (Some(index), Some(ty)) = (graph.output, graph.syntax.success_type()) else { return };
    let edge = &graph.edges[index];
    let arriving = edge.source_node().map(|source| hazards[source]).unwrap_or_default();
    let reading = read_type(graph, edge, ty, Hazards { failure: false, ..arriving });
    if let Some(origin) = arriving.plain_skip.filter(|_| !reading.wrapping.accepts_skip()) {
        let origin = graph.nodes[origin].syntax;
        let cause =
            if origin.attributes.when.is_some() { "`when`" } else { "`on_failure(ignore)`" };
        let fault = format!(
            "the output may be skipped: it comes from `{}`, and `{}` has {cause}",
            graph.source_name(edge.source),
            origin.name,
        );
        let repair = format!(
            "make the workflow return `Option<{}>`, or end in a node with an `Option` port",
            text::compact(ty)
        );
        errors.on(&edge.tokens, fault, repair);
    }
    graph.edges[index].reading = reading;
}

/// Where the paths that a set of failures could travel end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ends {
    Nowhere,
    At(usize),
    Scattered,
}

impl Ends {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nowhere, ends) | (ends, Self::Nowhere) => ends,
            _ if self == other => self,
            _ => Self::Scattered,
        }
    }
}

/// Marks the ports that may have a failure by move: two passes, where a search from each port
/// would be quadratic.
fn find_sole_receivers(graph: &mut Graph<'_>) {
    // Where a failure that the node holds would end.
    let mut held = vec![Ends::Scattered; graph.nodes.len()];
    for node in graph.order.iter().rev().map(|place| place.node) {
        let ends = graph.outgoing(Source::Node(node)).map(|edge| match edge.target.node() {
            _ if edge.reading.wrapping.accepts_failure() => Ends::At(edge.number),
            Some(target) if graph.nodes[target].is_finally() => Ends::Nowhere,
            Some(target) => held[target],
            None => Ends::Scattered,
        });
        // A failure with nowhere to go stays here, and fails the run.
        let ends = ends.fold(Ends::Nowhere, Ends::and);
        held[node] = if ends == Ends::Nowhere { Ends::Scattered } else { ends };
    }

    // Where all the failures that the node could come to hold would end.
    let mut sent = vec![Ends::Nowhere; graph.nodes.len()];
    for node in graph.order.iter().map(|place| place.node) {
        let own =
            if graph.nodes[node].policy == Policy::Continue { held[node] } else { Ends::Nowhere };
        let refusing = graph.incoming(node).filter(|edge| !edge.reading.wrapping.accepts_failure());
        sent[node] =
            refusing.filter_map(Edge::source_node).map(|source| sent[source]).fold(own, Ends::and);
    }

    for (index, edge) in graph.edges.iter_mut().enumerate() {
        let is_ordinary =
            matches!(edge.target, Target::Port { node, .. } if !graph.nodes[node].is_finally());
        edge.reading.is_sole_receiver =
            is_ordinary && edge.source_node().is_some_and(|source| sent[source] == Ends::At(index));
    }
}
