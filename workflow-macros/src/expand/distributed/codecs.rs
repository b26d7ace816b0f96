//! A function for the codec of each input and each node.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::parse_quote;

use super::generics;
use crate::expand::{checks, durable, naming};
use crate::graph::Graph;
use crate::types;

/// The function that gives the codec of an input.
pub fn of_input(graph: &Graph<'_>, input: usize) -> TokenStream {
    generics::instance(graph.syntax, &input_name(input))
}

fn input_name(input: usize) -> Ident {
    format_ident!("__input_codec{input}")
}

pub fn of_inputs(graph: &Graph<'_>) -> TokenStream {
    let inputs = graph.inputs.iter().enumerate().filter(|(index, _)| !graph.is_context(*index));
    let functions = inputs.map(|(index, input)| {
        let (function, ty) = (input_name(index), types::pointee(&input.syntax.ty));
        let codec = checks::input_codec(graph.syntax, input.syntax).expression();
        let signature = quote!(() -> __remote::InputCodec<#ty>);
        let header = generics::header(graph.syntax, &function, None, &signature);
        quote!(#header #codec)
    });
    functions.collect()
}

/// The function that gives the codec of a node's value or, for an `each` that is no stage, of
/// an item's.
pub fn of_node(graph: &Graph<'_>, node: usize) -> TokenStream {
    generics::instance(graph.syntax, &node_name(node))
}

fn node_name(node: usize) -> Ident {
    format_ident!("__codec{node}")
}

pub fn of_nodes(graph: &Graph<'_>) -> TokenStream {
    let functions = graph.declared().map(|index| {
        let node = &graph.nodes[index];
        let kept = graph.keeps_value(index).then_some(node.syntax);
        let ty = match kept {
            Some(stage) if graph.is_stage(index) => naming::named_value(graph.syntax, stage),
            Some(node) => naming::body_value(graph.syntax, node),
            None => parse_quote!(()),
        };
        let (function, codec) = (node_name(index), durable::kept_codec(graph.syntax, kept));
        let signature = quote!(() -> __wf::durable::ValueCodec<#ty>);
        let header = generics::header(graph.syntax, &function, None, &signature);
        quote!(#header #codec)
    });
    functions.collect()
}

/// How the node's value is put together from what its attempts gave.
pub fn form(graph: &Graph<'_>, node: usize) -> TokenStream {
    let (codec, form) =
        (of_node(graph, node), durable::form(graph.syntax, graph.nodes[node].syntax));
    if graph.is_stage(node) { quote!(#codec().whole()) } else { quote!(#codec().#form()) }
}
