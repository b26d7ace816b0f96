//! What a port gets as its node starts.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Type;

use super::checks;
use super::state::State;
use super::values::{self, Supply};
use crate::graph::{Graph, Link, Source, Wrapping};
use crate::{text, types};

/// An expression for the port that a link leads to. For an `each` it is the collection.
pub fn receive(state: &State<'_, '_>, index: usize) -> TokenStream {
    let link = &state.graph.links[index];
    let Some(slot) = state.slot(index) else {
        return match link.source {
            Source::Input(input) => borrow_input(state, link, input),
            Source::Node(_) | Source::Key => {
                let key = quote!(__wf::Clone::clone(&__key));
                let port = state.graph.port(link.target).map(|port| &port.ty);
                port.map_or_else(|| key.clone(), |port| checks::fits(state.graph, link, port, &key))
            }
        };
    };
    let received = || {
        let error = error(state, link);
        quote!({
            let __error = #error;
            __wf::received(&mut #slot, __error)
        })
    };
    match link.reading.wrapping {
        Wrapping::Bare => quote!(__wf::take(&mut #slot)),
        Wrapping::Option => quote!(#slot.take()),
        Wrapping::OptionOfResult => received(),
        Wrapping::Result => {
            let received = received();
            quote!(__wf::take(&mut #received))
        }
        Wrapping::ResultOfOption => {
            let received = received();
            quote!(__wf::Option::transpose(#received))
        }
    }
}

/// The workflow's output, if the run has one.
pub fn output(state: &State<'_, '_>) -> TokenStream {
    let Some(index) = state.graph.output else { return quote!(__wf::Some(())) };
    match state.slot(index) {
        Some(slot) if state.graph.links[index].reading.wrapping == Wrapping::Bare => {
            quote!(#slot.take())
        }
        _ => {
            let output = receive(state, index);
            quote!(__wf::Some(#output))
        }
    }
}

fn borrow_input(state: &State<'_, '_>, link: &Link<'_>, input: usize) -> TokenStream {
    let (reference, ty) = (state.lent_input(input), &state.graph.inputs[input].syntax.ty);
    let (ty, shown_as) = match types::shared_reference(ty).filter(|_| state.is_lent_as_is(input)) {
        Some(reference) => (&*reference.elem, "&{Self}"),
        None => (ty, "{Self}"),
    };
    values::lent(
        state.graph,
        link,
        &Supply { place: quote!((*#reference)), ty: Some(ty), shown_as },
    )
}

/// The `X` of a port `Result<T, &X>`, unless the workflow's error is itself that reference.
pub fn lent_error<'a>(graph: &Graph<'_>, link: &Link<'a>) -> Option<&'a Type> {
    let reference = types::shared_reference(link.reading.error?)?;
    let own = types::in_result(&graph.syntax.output)
        .and_then(|(_, error)| types::shared_reference(error));
    let is_own = own.is_some_and(|own| text::compact(&own.elem) == text::compact(&reference.elem));
    (!is_own).then_some(&reference.elem)
}

/// An `Option` of the error that arrives at a `Result` port.
fn error(state: &State<'_, '_>, link: &Link<'_>) -> TokenStream {
    let (Some(source), Some(port)) = (link.source_node(), link.reading.error) else {
        return quote!(__wf::None);
    };
    let graph = state.graph;
    let (failure, error) = match lent_error(graph, link) {
        Some(pointee) => (
            quote!(__state.failures.lend(__origin, __state.shelf)),
            checks::port_error(graph, link, pointee, true),
        ),
        None if link.reading.is_sole_heir => {
            (quote!(__state.failures.take(__origin)), checks::port_error(graph, link, port, false))
        }
        None => {
            let shelf = if state.has_shelf() {
                quote!(__wf::Some(__state.shelf))
            } else {
                quote!(__wf::None)
            };
            let copy = checks::cloned_failure(graph, link, port);
            let failure = quote!({
                let __failure = __state.failures.get(__origin, #shelf);
                #copy
            });
            (failure, checks::port_error(graph, link, port, false))
        }
    };
    quote! {
        match __turn.failure_from(#source) {
            __wf::Some(__origin) => {
                let __failure = #failure;
                __wf::Some(#error)
            }
            __wf::None => __wf::None,
        }
    }
}
