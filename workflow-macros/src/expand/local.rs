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
use super::{arms, checks, durable, naming, outputs};
use crate::graph::{Edge, Graph, Source, Target};
use crate::syntax::Marker;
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
        Some(lent) if ty.is_some() || naming::has_items(state.graph.syntax, syntax) => {
            let for_undo =
                state.graph.keeps_items(node).then(|| state.step_value(node)).into_iter();
            (
                quote!(let __value = #lent.keep(__value); #(#for_undo = __wf::Some(__value);)*),
                quote!((*__value)),
            )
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
    let owns_whole = |edge: &Edge<'_>| {
        let choice = graph.matched_by(edge).map(|choice| graph.matches[choice].syntax);
        edge.fields.is_empty() && !choice.is_some_and(|choice| choice.is_by_reference)
    };
    cells.sort_by_key(|(_cell, edge)| owns_whole(edge));
    let last = cells.last().map(|&(_, last)| last);
    let mover = last.filter(|last| owns_whole(last) && !graph.is_lent(source));

    let mut statements = TokenStream::new();
    let mut cloners = HashMap::new();
    for (cell, edge) in &cells {
        let own = |part: TokenStream| {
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
        };
        let content = match graph.matched_by(edge) {
            Some(choice) => choose(state, choice, supply, own),
            None => ports::convert(graph, edge, supply, own),
        };
        statements.extend(quote_spanned!(at(edge.span)=> #cell = __wf::Some(#content);));
    }
    statements
}

/// A block that matches the source, hands the bindings to their ports, and gives the arm's number.
fn choose(
    state: &State<'_, '_>,
    choice: usize,
    supply: &Supply<'_>,
    own: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    let (graph, value) = (state.graph, &supply.value);
    let edge = graph.edge_to(choice, 0);
    let is_by_reference = graph.matches[choice].syntax.is_by_reference;
    let through = Supply { value: quote!((*#value)), ty: None };
    let is_reference = matches!(edge.source, Source::Input(input) if graph.is_reference(input));
    let supply = if is_by_reference && is_reference { &through } else { supply };
    let scrutinee = arms::scrutinee(graph, choice, supply, own);
    let contexts = graph.nodes[choice].contexts.iter().map(|&input| state.bind_context(input));

    let body = |arm: arms::ArmOf<'_, '_>| {
        let edges = Vec::from_iter(arm.bindings());
        let last =
            HashMap::<_, _>::from_iter(edges.iter().map(|it| (graph.source_text(it), it.number)));
        let deliveries = edges.iter().map(|edge| {
            let content = arm.content(edge, last[&graph.source_text(edge)] == edge.number);
            let cell = state.cell(edge);
            quote_spanned!(at(edge.span)=> #cell = __wf::Some(#content);)
        });
        let number = arm.number as u16;
        quote!({ #(#deliveries)* #number })
    };
    let choosing = if state.has_choosers() {
        let check = arms::check(graph, choice);
        let chosen = arms::chosen(arms::arms(graph, choice), true, body, &quote!(0));
        quote!(#check let __chooser = &mut __state.choosers[#choice]; #chosen)
    } else {
        arms::plain(graph, choice, body)
    };
    quote!({ let __matched = #scrutinee; #(#contexts)* #choosing })
}

/// An expression for each port of a node that starts. For an `each` it is the collection, and the
/// undo of one has `()` for the ports that its items feed. So has a part of a pipeline for its streams,
/// and for all that the run gives it later.
pub fn receive_all(state: &State<'_, '_>, node: usize) -> impl Iterator<Item = TokenStream> {
    let (graph, is_part) = (state.graph, state.graph.nodes[node].source.is_some());
    graph.port_edges(node).map(move |edge| {
        let comes_later = edge.is_stream() || is_part && edge.source == Source::Run;
        if comes_later || graph.carries_undone_item(edge) {
            quote!(())
        } else {
            receive(state, edge).required()
        }
    })
}

/// Statements that bind `__undone` to the items that the undo of the `each` `step` is due for.
pub fn bind_undone(state: &State<'_, '_>, undo: usize, step: usize) -> TokenStream {
    let (graph, items, value) = (state.graph, state.step_items(step), state.step_value(step));
    let syntax = graph.nodes[step].syntax;
    let keeps_going = syntax.attributes.each.as_ref().is_some_and(|each| each.value.keeps_going);
    let mut edges = graph.incoming(undo).filter(|edge| graph.carries_undone_item(edge));
    let error = match edges.any(|edge| edge.reading.error.is_some()) {
        true => quote!(match __turn.has_failed(#step) {
            true => __wf::Some(__state.failures.lend(#step, __state.lent_failures).error()),
            false => __wf::None,
        }),
        false => quote!(__wf::None),
    };
    let recall = durable::recall_items(graph.syntax, syntax, &items);
    quote!(#recall let __undone = __wf::Undone::new::<#keeps_going, _>(#items, #value, #error, __turn);)
}

/// The port that `edge` feeds from the `__item` that an undo runs for.
pub fn receive_undone(graph: &Graph<'_>, edge: &Edge<'_>) -> TokenStream {
    let step = edge.source_node().map(|step| graph.nodes[step].syntax);
    let ty = step.and_then(|step| naming::spelt_body_value(graph.syntax, step));
    let supply = Supply { value: quote!((*__value)), ty };
    let content = ports::convert(graph, edge, &supply, |part| {
        let cloner = supply.cloner(graph, edge);
        quote!({ let __clone = #cloner; __clone(&#part) })
    });
    let failure = FailureSupply { lookup: quote!(__item.error()), failure: quote!(__found) };
    let port = ports::assemble(graph, edge, quote!(__cell), Some(failure)).required();
    quote!({
        let mut __cell = match __item.value() { __wf::Some(__value) => __wf::Some(#content), __wf::None => __wf::None };
        #port
    })
}

/// An `Option` of the workflow's output.
pub fn output(state: &State<'_, '_>) -> TokenStream {
    let Some(edge) = state.graph.output else { return quote!(__wf::Some(())) };
    receive(state, &state.graph.edges[edge]).optional()
}

/// The port that `edge` feeds, if the run itself is its source, for the attempt of `__turn`.
pub fn given_by_run(graph: &Graph<'_>, edge: &Edge<'_>) -> TokenStream {
    let given = match graph.port(edge.target) {
        Some(port) if port.is(Marker::Attempt) => quote!(__wf::attempt(__turn)),
        Some(port) if port.key_of.is_some() => quote!(__wf::durable::step_key(__turn)),
        _ => quote!(__wf::durable::idempotency_key(__turn)),
    };
    checks::fits(graph, edge).map_or_else(|| given.clone(), |check| check.of(&given))
}

/// The port that `first` and its alternatives feed.
fn receive(state: &State<'_, '_>, first: &Edge<'_>) -> Port {
    let graph = state.graph;
    let without_cell = |edge: &Edge<'_>| match ports::borrowed_input(edge) {
        Some(input) => {
            let supply = Supply::lent_input(graph, input, &state.lent_input(input));
            ports::convert(graph, edge, &supply, |part| part)
        }
        None => given_by_run(graph, edge),
    };
    if first.alternatives.len() == 1 && state.cell(first).is_none() {
        return Port::Always(without_cell(first));
    }
    let cells = graph
        .alternatives(first)
        .iter()
        .map(|edge| state.cell(edge).unwrap_or_else(|| option(Some(without_cell(edge)))));
    ports::assemble(graph, first, ports::merge(cells), failure(state, first))
}

/// `None` unless the port takes failures.
fn failure(state: &State<'_, '_>, edge: &Edge<'_>) -> Option<FailureSupply> {
    let (Target::Port { node, port }, error) = (edge.target, edge.reading.error?) else {
        return None;
    };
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
    let port = port as u16;
    let lookup = match state.graph.nodes[node].source {
        Some(_) => quote!(__turn.failure_at_part(#node, #port)),
        None => quote!(__turn.failure_at(#port)),
    };
    Some(FailureSupply { lookup, failure })
}
