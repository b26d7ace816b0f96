//! The types of the state's members.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Lifetime, Type};

use crate::expand::naming;
use crate::expand::ports::{self, Content};
use crate::graph::{Edge, Graph, Source};
use crate::{text, types};

/// The lifetime of what a run lends to its nodes.
pub fn run_lifetime(_: Span) -> Lifetime {
    Lifetime::new("'__run", Span::call_site())
}

/// What the cell of the edge's port holds, if the port needs a cell. In `input_types` every
/// lifetime has a name.
pub fn cell_type(graph: &Graph<'_>, input_types: &[Type], edge: &Edge<'_>) -> Option<TokenStream> {
    let is_at_hand = ports::borrowed_input(edge).is_some() || graph.carries_undone_item(edge);
    if !edge.carries_value() || is_at_hand || edge.source == Source::Run || edge.is_stream() {
        return None;
    }
    if graph.matched_by(edge).is_some() {
        // The source is matched as it is handed on, so only the number of the arm has to wait.
        return Some(quote!(__wf::u16));
    }
    let Some(port) = edge.reading.value else { return Some(naming::value_type(graph.syntax)) };
    let declared = || types::name_lifetimes(port, run_lifetime).into_token_stream();
    let is_spelt_as = |input: usize| {
        edge.fields.is_empty()
            && text::compact(port) == text::compact(&graph.inputs[input].syntax.ty)
    };
    Some(match (edge.source, Content::of(graph, edge)) {
        (_, Content::Items) => {
            let item = declared();
            quote!(__wf::Vec<#item>)
        }
        // The input keeps its own lifetimes, which cannot be shortened if the type is invariant.
        (Source::Input(input), content) if content == Content::Collection || is_spelt_as(input) => {
            input_types[input].to_token_stream()
        }
        (Source::Node(node), Content::Collection) => {
            let collection = naming::named_value(graph.syntax, graph.nodes[node].syntax);
            let reference = edge.reading.borrows.map(|_| quote!(&'__run));
            quote!(#reference #collection)
        }
        _ => declared(),
    })
}

/// What the node's `LentValue` holds, if a port borrows from the node: the value or, where only
/// the output has an exact name, the output.
pub fn lent_type(graph: &Graph<'_>, node: usize) -> Option<TokenStream> {
    let syntax = graph.nodes[node].syntax;
    (graph.declared().contains(&node) && graph.is_lent(Source::Node(node))).then(|| {
        match naming::has_items(graph.syntax, syntax) {
            true => naming::named_value(graph.syntax, syntax).into_token_stream(),
            false => naming::spelt_value(graph.syntax, syntax)
                .as_ref()
                .unwrap_or(&syntax.output)
                .to_token_stream(),
        }
    })
}
