//! Handing a value to the slots of its ports, with no more clones than it takes.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Type;

use super::state::State;
use super::{at, checks, outputs};
use crate::graph::{Graph, Link, Source};
use crate::{text, types};

/// A source's value, as its links find it.
pub struct Supply<'t> {
    /// An expression for where it lies.
    pub place: TokenStream,
    /// Its type, if that is spelt out.
    pub ty: Option<&'t Type>,
    /// How an error should write its type.
    pub shown_as: &'static str,
}

/// Statements that hand out an input, but for what ports borrow as they start.
pub fn deliver_input(state: &State<'_, '_>, input: usize) -> TokenStream {
    let syntax = state.graph.inputs[input].syntax;
    let name = &syntax.ident;
    deliver(
        state,
        Source::Input(input),
        &Supply { place: quote!(#name), ty: Some(&syntax.ty), shown_as: "{Self}" },
    )
}

/// Statements that hand out a node's `__value`.
pub fn deliver_output(state: &State<'_, '_>, node: usize) -> TokenStream {
    let syntax = state.graph.nodes[node].syntax;
    let ty = outputs::spelt_value(state.graph.syntax, syntax);
    let (keep, place) = match state.home(node) {
        None => (quote!(), quote!(__value)),
        Some(home) if ty.is_some() || syntax.attributes.each.is_some() => {
            (quote!(let __value = #home.keep(__value);), quote!((*__value)))
        }
        Some(home) => {
            let kind = outputs::bind_kind(syntax);
            (quote!(#kind let __value = __kind.keep(&mut #home, __value);), quote!((*__value)))
        }
    };
    let deliveries =
        deliver(state, Source::Node(node), &Supply { place, ty: ty.as_ref(), shown_as: "{Self}" });
    quote!(#keep #deliveries)
}

fn deliver(state: &State<'_, '_>, source: Source, supply: &Supply<'_>) -> TokenStream {
    let graph = state.graph;
    let mut links: Vec<_> = graph
        .outgoing(source)
        .filter_map(|(index, link)| Some((state.slot(index)?, link)))
        .collect();
    // Fields are cloned first, so that the last owner of the whole can have it by move.
    links.sort_by_key(|(_, link)| link.fields.is_empty());
    let mover = links
        .len()
        .checked_sub(1)
        .filter(|&last| links[last].1.fields.is_empty() && !graph.is_lent(source));

    let mut statements = TokenStream::new();
    let mut cloners = HashMap::new();
    for (index, (slot, link)) in links.iter().enumerate() {
        let place = supply.part(link);
        let value = if link.reading.borrows.is_some() {
            lent_to_slot(graph, link, supply)
        } else if link.is_move
            || Some(index) == mover
            || supply.type_of(link).is_some_and(types::is_surely_copy)
        {
            owned(graph, link, supply, &place)
        } else {
            let count = cloners.len();
            let cloner = cloners.entry(link.fields_text()).or_insert_with(|| {
                let (name, cloner) = (format_ident!("__clone{count}"), cloner(graph, link, supply));
                statements.extend(quote!(let #name = #cloner;));
                name
            });
            owned(graph, link, supply, &quote!(#cloner(&#place)))
        };
        statements.extend(quote_spanned!(at(link.span)=> #slot = __wf::Some(#value);));
    }
    statements
}

impl Supply<'_> {
    /// Where the part that `link` carries lies.
    pub fn part(&self, link: &Link<'_>) -> TokenStream {
        let (place, fields) = (&self.place, link.fields);
        quote_spanned!(at(link.span)=> #place #(.#fields)*)
    }

    fn type_of(&self, link: &Link<'_>) -> Option<&Type> {
        self.ty.filter(|_| link.fields.is_empty())
    }

    /// Whether `link` carries a value that is spelt as `ty`, so that there is nothing to check.
    fn is_spelt(&self, link: &Link<'_>, ty: &Type) -> bool {
        self.type_of(link).is_some_and(|own| text::compact(own) == text::compact(ty))
    }
}

pub fn cloner(graph: &Graph<'_>, link: &Link<'_>, supply: &Supply<'_>) -> TokenStream {
    if supply.type_of(link).is_some_and(|ty| text::compact(ty) == "String") {
        return quote!(__wf::Clone::clone);
    }
    let (from, to) = (graph.source_text(link), graph.target_text(link.target));
    let borrow = if supply.type_of(link).is_some_and(types::is_unique_reference) {
        "a `&mut` can go to one port only; to share it, lend a `&Mutex` or a `&RefCell`"
    } else {
        "borrow it with a port of type `&{Self}`, or derive `Clone`"
    };
    let (why, repair) = if !link.fields.is_empty() {
        (
            format!("`{to}` needs a copy of `{from}`"),
            format!("write `edge move {from} -> …`, {borrow}"),
        )
    } else if graph.is_lent(link.source) {
        (
            format!("`{to}` needs its own copy of `{from}`, which is also borrowed"),
            borrow.to_owned(),
        )
    } else {
        let owners = graph
            .outgoing(link.source)
            .filter(|(_, other)| other.carries_value() && other.fields.is_empty());
        let last =
            owners.last().map(|(_, last)| graph.target_text(last.target)).unwrap_or_default();
        (format!("`{to}` and `{last}` both own the value of `{from}`"), borrow.to_owned())
    };
    let place = supply.part(link);
    checks::cloner(link.span, &why, &repair, &quote!(&#place))
}

/// What goes in the slot of an owning port.
pub fn owned(
    graph: &Graph<'_>,
    link: &Link<'_>,
    supply: &Supply<'_>,
    value: &TokenStream,
) -> TokenStream {
    let Some(port) = link.reading.value else { return value.clone() };
    match graph.carries_items(link) {
        true if link.fields.is_empty() => value.clone(),
        true => collected(graph, link, &checks::iterates(graph, link, value)),
        false if supply.is_spelt(link, port) => value.clone(),
        false => checks::fits(graph, link, port, value),
    }
}

/// What goes in the slot of a borrowing port.
pub fn lent_to_slot(graph: &Graph<'_>, link: &Link<'_>, supply: &Supply<'_>) -> TokenStream {
    let place = supply.part(link);
    match graph.carries_items(link) {
        true if link.fields.is_empty() => quote!(&#place),
        true => collected(graph, link, &lent_items(graph, link, &place)),
        false => lent(graph, link, supply),
    }
}

/// The reference that a port borrows or, for an `each`, one to the collection.
pub fn lent(graph: &Graph<'_>, link: &Link<'_>, supply: &Supply<'_>) -> TokenStream {
    let place = supply.part(link);
    match link.reading.borrows {
        Some(pointee) if !graph.carries_items(link) && !supply.is_spelt(link, pointee) => {
            let shown_as = if link.fields.is_empty() { supply.shown_as } else { "{Self}" };
            checks::lends(graph, link, pointee, &quote!(&#place), shown_as)
        }
        _ => quote!(&#place),
    }
}

/// A method call, to reach the collection behind an `Arc` or a `Box`.
pub fn lent_items(graph: &Graph<'_>, link: &Link<'_>, collection: &TokenStream) -> TokenStream {
    let items = quote_spanned!(at(link.span)=> __wf::IntoIterator::into_iter(#collection.iter()));
    super::durable::ordered(graph, link, items)
}

/// The `__item` of a collection, as its port takes it.
pub fn item(graph: &Graph<'_>, link: &Link<'_>) -> TokenStream {
    match (link.reading.borrows, link.reading.value) {
        (Some(pointee), _) => checks::lends(graph, link, pointee, &quote!(__item), "{Self}"),
        (None, Some(port)) => checks::fits(graph, link, port, &quote!(__item)),
        (None, None) => quote!(__item),
    }
}

fn collected(graph: &Graph<'_>, link: &Link<'_>, items: &TokenStream) -> TokenStream {
    let item = item(graph, link);
    quote_spanned!(at(link.span)=> __wf::Iterator::collect(__wf::Iterator::map(#items, |__item| #item)))
}
