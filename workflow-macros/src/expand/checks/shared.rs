//! The checks that are declared once and used in several places: in a distributed workflow, by its
//! local runs and its workers.
//!
//! All use the same trait at the same span, so rustc reports a mistake once.

use proc_macro2::TokenStream;

use super::check::Check;
use super::{bodies, codecs, errors, values};
use crate::graph::{Edge, Graph, Source};
use crate::syntax::{Marker, Node, Runtime, Workflow};

pub fn declare_shared(runtime: &Runtime, graph: &Graph<'_>) -> TokenStream {
    let workflow = graph.syntax;
    if !workflow.is_distributed() {
        let of_run = graph.edges.iter().filter(|edge| edge.source == Source::Run);
        return of_run.filter_map(|edge| values::fits(graph, edge)?.declare(runtime)).collect();
    }
    let inputs = workflow.inputs.iter().filter(|input| !input.is(Marker::Context));
    let inputs = inputs.map(|input| codecs::input_codec(workflow, input));
    let nodes = workflow.nodes.iter().flat_map(|node| of_node(workflow, node));
    let edges = graph.edges.iter().flat_map(|edge| of_edge(graph, edge));
    inputs.chain(nodes).chain(edges).filter_map(|check| check.declare(runtime)).collect()
}

fn of_node(workflow: &Workflow, node: &Node) -> Vec<Check> {
    let mut checks = vec![errors::raised(workflow, node), codecs::value_codec(workflow, node)];
    checks.extend(errors::timed_out(workflow, node));
    checks.extend(errors::panicked(workflow, node));
    checks.extend(errors::exhausted(workflow, node));
    checks.extend(node.body.workflow().map(|inner| bodies::nested(workflow, node, inner)));
    checks
}

fn of_edge(graph: &Graph<'_>, edge: &Edge<'_>) -> Vec<Check> {
    let mut checks = Vec::new();
    checks.extend(values::fits(graph, edge));
    checks.extend(values::lends(graph, edge));
    checks.extend(values::port_cloner(graph, edge));
    checks.extend(values::loops(graph, edge));
    checks.extend(values::context_cloner(graph, edge));
    checks.extend(errors::port_error(graph, edge));
    if !edge.fields.is_empty() || graph.bound_by(edge).is_some() || graph.carries_undone_item(edge)
    {
        checks.push(values::source_cloner(graph, edge, None));
    }
    if !edge.fields.is_empty() {
        checks.push(codecs::field_codec(graph, edge));
    }
    if graph.carries_items(edge) {
        checks.extend([values::iterates(graph, edge), values::ordered(graph, edge)]);
        checks.push(codecs::item_codec(graph, edge));
    }
    checks
}
