//! A pipeline on a worker: the same tree as in a local run, with its ports from the request.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::codecs;
use super::request::{self, Subject};
use crate::expand::adapters::Adapters;
use crate::expand::checks;
use crate::expand::pipeline::Tree;
use crate::graph::{Edge, Graph, Source};

/// Runs the pipeline of `source`, and encodes how it ended.
pub fn run(graph: &Graph<'_>, source: usize) -> TokenStream {
    let node = &graph.nodes[source];
    // All are decoded first, since what a port borrows has to outlive the tree.
    let edges = node.parts.iter().flat_map(|&part| graph.port_edges(part));
    let decoded = edges.filter(|edge| is_fed_at_once(edge));
    let decoded = decoded.map(|edge| request::bind_port(graph, edge, Subject::Node, &fed(edge)));

    let store = node.cursor_port().map(|(_, cursor)| {
        let codec = checks::cursor_codec(graph.syntax, node.syntax, cursor).expression();
        quote!(__pipeline.store(#codec))
    });
    let tree = Tree { graph, is_local: false, bind_ports: &|part| bind_ports(graph, part) };
    let (statements, task) = tree.pipeline(source, store);

    let (parts, codecs) =
        (&node.parts, node.parts.iter().map(|&part| codecs::of_node(graph, part)));
    let values = Vec::from_iter(parts.iter().map(|part| format_ident!("__value{part}")));
    quote! {
        #(#decoded)*
        let __pipeline = __call.pipeline();
        #statements
        let __task = #task;
        let __reply = __pipeline.run(#source, __task, &__ports, |(#(#values,)*), __parts| {
            #(__parts.add(#parts, #values, #codecs())?;)*
            __wf::Ok(())
        }).await;
        __wf::Ok(__reply)
    }
}

/// Statements that bind the ports of a `part`, and the contexts that its attributes read.
fn bind_ports(graph: &Graph<'_>, part: &Adapters<'_, '_>) -> TokenStream {
    let contexts = graph.nodes[part.index].contexts.iter();
    let contexts = contexts.map(|&input| request::bind_input(graph, input));
    let values = graph.port_edges(part.index).map(|edge| {
        let fed = fed(edge);
        if is_fed_at_once(edge) { quote!(#fed) } else { quote!(()) }
    });
    let names = &part.ports;
    quote!(#(#contexts)* #(#[allow(clippy::let_unit_value)] let #names = #values;)*)
}

/// Items come later, and so does all that the run gives each attempt.
fn is_fed_at_once(edge: &Edge<'_>) -> bool {
    !edge.is_stream() && edge.source != Source::Run
}

/// The variable for the port that `edge` feeds.
fn fed(edge: &Edge<'_>) -> Ident {
    format_ident!("__fed{}", edge.number)
}
