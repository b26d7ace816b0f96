//! What a port gets on a worker, from `__ports` and `__contexts`.
//!
//! Each port decodes its own copy of its source, so no whole value is cloned.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::Index;

use super::{contexts, holder, is_reference, pointee, wires};
use crate::expand::state::State;
use crate::expand::values::{self, Supply};
use crate::expand::{checks, outputs, ports};
use crate::graph::{Graph, Link, Source, Wrapping};

/// Whether an `each` has been taken apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Whole,
    Item,
}

/// Statements that bind `name` to the port that a link leads to.
pub fn port(state: &State<'_, '_>, index: usize, stage: Stage, name: &Ident) -> TokenStream {
    let statements = optional_port(state, index, stage, name);
    quote! {
        #statements
        let mut __port = #name;
        let #name = __wf::take(&mut __port);
    }
}

/// The same in an `Option`, for a request that may have come without the port.
pub fn optional_port(
    state: &State<'_, '_>,
    index: usize,
    stage: Stage,
    name: &Ident,
) -> TokenStream {
    let (graph, link) = (state.graph, &state.graph.links[index]);
    let (kept, slot) = slot(state, index, stage);
    let (failure, received) = received(graph, index);
    let port = match link.reading.wrapping {
        Wrapping::Bare => quote!(__slot),
        Wrapping::Option => quote!(__wf::Some(__slot)),
        Wrapping::Result => received,
        Wrapping::OptionOfResult => quote!(__wf::Some(#received)),
        Wrapping::ResultOfOption => quote!(__wf::Some(__wf::Option::transpose(#received))),
    };
    quote! {
        #kept
        #failure
        let mut __slot = #slot;
        let #name = #port;
    }
}

/// The body of the function that gives the workflow's output.
pub fn output(state: &State<'_, '_>) -> TokenStream {
    let Some(link) = state.graph.output else { return quote!(__wf::Ok(())) };
    let port = port(state, link, Stage::Whole, &format_ident!("__output"));
    quote!(#port __wf::Ok(__output))
}

/// Statements that bind an input under its own name, as an attribute's expression sees it.
pub fn input(graph: &Graph<'_>, input: usize) -> TokenStream {
    let (name, held) = (&graph.inputs[input].syntax.ident, format_ident!("__input{input}"));
    let hold = hold(graph, Source::Input(input), &held);
    let read = is_owned_context(graph, Source::Input(input))
        .then(|| quote!(let #name = (&__wf::probe_of(#name)).read_context(#name);));
    quote! {
        #hold
        let #name = __wf::take(&mut #held);
        #read
    }
}

/// Whether the items of an `each` get this field without the rest of its value.
pub fn is_sent_apart(graph: &Graph<'_>, link: &Link<'_>) -> bool {
    let has_items = link.target.node().is_some_and(|node| graph.nodes[node].each_port().is_some());
    has_items && !link.fields.is_empty() && !graph.carries_items(link) && is_sent(graph, link)
}

/// Whether the link's value comes with a request, and not from the worker.
pub fn is_sent(graph: &Graph<'_>, link: &Link<'_>) -> bool {
    match link.source {
        Source::Input(input) => !graph.is_context(input),
        Source::Node(_) => true,
        Source::Key => false,
    }
}

/// Statements that bind `held` to an `Option` of the source's value. For a context that is
/// declared without `&`, it is of a reference all the same.
pub fn hold(graph: &Graph<'_>, source: Source, held: &Ident) -> TokenStream {
    let name = graph.source_name(source);
    match source {
        Source::Key => quote!(let mut #held = __wf::Some(__call.idempotency_key());),
        Source::Node(node) => {
            let form = wires::form(graph, node);
            quote!(let mut #held = __ports.value(#name, &#form)?;)
        }
        Source::Input(input) => {
            if let Some(position) = contexts(graph).position(|context| context == input) {
                let position = Index::from(position);
                return quote!(let mut #held = __wf::Some(__contexts.#position););
            }
            let (wire, ty) = (wires::of_input(input), pointee(&graph.inputs[input].syntax.ty));
            let lend = is_reference(graph, input)
                .then(|| quote!(let mut #held = #held.as_ref().map(__far::Borrow::<#ty>::borrow);));
            quote!(let mut #held = __ports.sent(#name, &#wire())?; #lend)
        }
    }
}

fn is_owned_context(graph: &Graph<'_>, source: Source) -> bool {
    matches!(source, Source::Input(input) if graph.is_context(input) && !is_reference(graph, input))
}

/// Statements that keep the source, and an `Option` of what the port gets from it.
fn slot(state: &State<'_, '_>, index: usize, stage: Stage) -> (TokenStream, TokenStream) {
    let (graph, link, held) = (state.graph, &state.graph.links[index], holder(index));
    let is_borrowed = link.reading.borrows.is_some();
    let mapped = |by_reference: bool, value: TokenStream| {
        let and = by_reference.then(|| quote!(&));
        quote!(match #and #held { __wf::Some(__value) => __wf::Some(#value), __wf::None => __wf::None })
    };
    if stage == Stage::Item && graph.carries_items(link) {
        let (port, wire) = (graph.target_text(link.target), wires::of_items(graph, link));
        let item = match link.reading.borrows {
            Some(pointee) => quote!(__far::Borrow::<#pointee>::borrow(__value)),
            None => quote!(__value),
        };
        return (quote!(let #held = __ports.item(#port, &#wire)?;), mapped(is_borrowed, item));
    }
    if stage == Stage::Item && is_sent_apart(graph, link) {
        let (name, wire) = (graph.source_text(link), wires::of_field(graph, link));
        let field = match (link.reading.borrows, link.reading.value) {
            (Some(pointee), _) => checks::lends(graph, link, pointee, &quote!(__value), "{Self}"),
            (None, Some(port)) => checks::fits(graph, link, port, &quote!(__value)),
            (None, None) => quote!(__value),
        };
        return (quote!(let #held = __ports.sent(#name, &#wire)?;), mapped(is_borrowed, field));
    }

    let spelt = link
        .source_node()
        .and_then(|node| outputs::spelt_value(graph.syntax, graph.nodes[node].syntax));
    let is_owned_context = is_owned_context(graph, link.source);
    // Whether `held` already has the reference that the port borrows through.
    let (ty, shown_as, is_behind) = match link.source {
        Source::Input(input) if is_borrowed && state.is_lent_as_is(input) => {
            (Some(pointee(&graph.inputs[input].syntax.ty)), "&{Self}", true)
        }
        Source::Input(input) => (Some(&graph.inputs[input].syntax.ty), "{Self}", is_owned_context),
        Source::Node(_) | Source::Key => (spelt.as_ref(), "{Self}", false),
    };
    let place = if is_borrowed || is_behind { quote!((*__value)) } else { quote!(__value) };
    let supply = Supply { place, ty, shown_as };
    let value = match link.source {
        Source::Input(_) if is_borrowed => values::lent(graph, link, &supply),
        _ if is_borrowed => values::lent_to_slot(graph, link, &supply),
        _ => values::owned(graph, link, &supply, &own(graph, link, &supply, is_owned_context)),
    };
    let is_collected = graph.carries_items(link)
        && !link.fields.is_empty()
        && !(is_borrowed && link.source_node().is_none());
    let value =
        if is_collected { quote!({ let __items: __wf::Vec<_> = #value; __items }) } else { value };
    (hold(graph, link.source, &held), mapped(is_borrowed && !is_behind, value))
}

/// The part that an owning port takes, by move or as a copy.
fn own(
    graph: &Graph<'_>,
    link: &Link<'_>,
    supply: &Supply<'_>,
    is_owned_context: bool,
) -> TokenStream {
    let part = supply.part(link);
    let cloner = if is_owned_context && (link.is_move || link.fields.is_empty()) {
        let (from, to) = (graph.source_text(link), graph.target_text(link.target));
        let why = format!("a worker keeps `{from}` for every run, so `{to}` needs a copy");
        let repair = "borrow it with a port of type `&{Self}`, or derive `Clone`";
        checks::cloner(link.span, &why, repair, &quote!(&#part))
    } else if link.is_move || link.fields.is_empty() {
        return part;
    } else {
        values::cloner(graph, link, supply)
    };
    quote!({ let __clone = #cloner; __clone(&#part) })
}

/// A statement that keeps the failure of a `Result` port, and an `Option` of the `Result`.
fn received(graph: &Graph<'_>, index: usize) -> (TokenStream, TokenStream) {
    let link = &graph.links[index];
    let (Some(port), Some(error)) = (graph.port(link.target), link.reading.error) else {
        return Default::default();
    };
    let (name, held) = (&port.name, format_ident!("__failure{index}"));
    let (and, error) = match ports::lent_error(graph, link) {
        Some(pointee) => (quote!(&), checks::port_error(graph, link, pointee, true)),
        None => (quote!(), checks::port_error(graph, link, error, false)),
    };
    let error = quote! {
        match #and #held { __wf::Some(__failure) => __wf::Some(#error), __wf::None => __wf::None }
    };
    (quote!(let #held = __ports.failure(#name)?;), quote!(__wf::received(&mut __slot, #error)))
}
