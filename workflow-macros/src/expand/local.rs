//! Where the values and failures of a local run lie: in its state.
//!
//! A source fills the cells of its ports, with as few clones as possible. A node empties its
//! ports' cells as it starts.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::ports::{self, FailureSupply, Port, Supply};
use super::state::State;
use super::tokens::{at, option};
use super::{checks, naming, outputs};
use crate::graph::{Edge, Source};
use crate::types;

/// Statements that hand an input to the ports that own it.
pub fn deliver_input(state: &State<'_, '_>, input: usize) -> TokenStream {
    let syntax = state.graph.inputs[input].syntax;
    let name = &syntax.ident;
    deliver(state, Source::Input(input), &Supply { value: quote!(#name), ty: Some(&syntax.ty) })
}

/// Statements that hand a node's `__value` to its ports.
pub fn deliver_output(state: &State<'_, '_>, node: usize) -> TokenStream {
    let syntax = state.graph.nodes[node].syntax;
    let ty = naming::spelt_value(state.graph.syntax, syntax);
    let (keep, value) = match state.lent_value(node) {
        None => (quote!(), quote!(__value)),
        Some(lent) if ty.is_some() || syntax.attributes.each.is_some() => {
            (quote!(let __value = #lent.keep(__value);), quote!((*__value)))
        }
        Some(lent) => {
            let kind = outputs::bind_kind(syntax);
            (quote!(#kind let __value = __kind.keep(&mut #lent, __value);), quote!((*__value)))
        }
    };
    let deliveries = deliver(state, Source::Node(node), &Supply { value, ty: ty.as_ref() });
    quote!(#keep #deliveries)
}

fn deliver(state: &State<'_, '_>, source: Source, supply: &Supply<'_>) -> TokenStream {
    let graph = state.graph;
    let mut cells: Vec<_> =
        graph.outgoing(source).filter_map(|edge| Some((state.cell(edge)?, edge))).collect();
    // Fields are cloned first, so that the last owner of the whole value can have it by move.
    cells.sort_by_key(|(_cell, edge)| edge.fields.is_empty());
    let last = cells.last().map(|&(_, last)| last);
    let mover = last.filter(|last| last.fields.is_empty() && !graph.is_lent(source));

    let mut statements = TokenStream::new();
    let mut cloners = HashMap::new();
    for (cell, edge) in &cells {
        let content = ports::convert(graph, edge, supply, |part| {
            let is_moved = edge.is_move || mover.is_some_and(|mover| mover.number == edge.number);
            if is_moved || supply.type_of(edge).is_some_and(types::is_surely_copy) {
                return part;
            }
            let count = cloners.len();
            let cloner = cloners.entry(edge.fields_text()).or_insert_with(|| {
                let (name, cloner) = (format_ident!("__clone{count}"), supply.cloner(graph, edge));
                statements.extend(quote!(let #name = #cloner;));
                name
            });
            quote!(#cloner(&#part))
        });
        statements.extend(quote_spanned!(at(edge.span)=> #cell = __wf::Some(#content);));
    }
    statements
}

/// An expression for each port of a node that starts. For an `each` it is the collection.
pub fn receive_all(state: &State<'_, '_>, node: usize) -> impl Iterator<Item = TokenStream> {
    let edges = state.graph.incoming(node).filter(|edge| edge.carries_value());
    edges.map(|edge| receive(state, edge).required())
}

/// An `Option` of the workflow's output.
pub fn output(state: &State<'_, '_>) -> TokenStream {
    let Some(edge) = state.graph.output else { return quote!(__wf::Some(())) };
    receive(state, &state.graph.edges[edge]).optional()
}

fn receive(state: &State<'_, '_>, edge: &Edge<'_>) -> Port {
    let graph = state.graph;
    if let Some(cell) = state.cell(edge) {
        return ports::assemble(graph, edge, cell, failure(state, edge));
    }
    Port::Always(match ports::borrowed_input(edge) {
        Some(input) => {
            let supply = Supply::lent_input(graph, input, &state.lent_input(input));
            ports::convert(graph, edge, &supply, |part| part)
        }
        // The only other port without a cell is an idempotency key.
        None => {
            let key = quote!(__wf::Clone::clone(&__key));
            checks::fits(graph, edge).map_or_else(|| key.clone(), |check| check.of(&key))
        }
    })
}

/// `None` unless the port takes failures.
fn failure(state: &State<'_, '_>, edge: &Edge<'_>) -> Option<FailureSupply> {
    let (source, error) = (edge.source_node()?, edge.reading.error?);
    let failure = if state.graph.lent_error(edge).is_some() {
        quote!(__state.failures.lend(__found, __state.lent_failures))
    } else if edge.reading.is_sole_receiver {
        quote!(__state.failures.take(__found))
    } else {
        let lent = option(state.lends_failures.then(|| quote!(__state.lent_failures)));
        let copy = checks::cloned_failure(state.graph, edge, error).expression();
        quote!({
            let __failure = __state.failures.get(__found, #lent);
            #copy
        })
    };
    Some(FailureSupply { lookup: quote!(__turn.failure_from(#source)), failure })
}
