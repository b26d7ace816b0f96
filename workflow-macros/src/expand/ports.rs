//! What a port receives, in a local run and on a worker alike.
//!
//! [`convert`] turns a source's value into what the port's cell holds, and [`assemble`] turns the
//! cell and any failure into the port. The callers say only where the value and the failure lie.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Type;

use super::checks;
use super::tokens::at;
use crate::graph::{Edge, Graph, Source, Wrapping};
use crate::{text, types};

/// A source's value, as its edges find it.
pub struct Supply<'t> {
    /// An expression for the value, which can be borrowed or moved from.
    pub value: TokenStream,
    /// The value's type, if it is spelt out.
    pub ty: Option<&'t Type>,
}

impl<'t> Supply<'t> {
    /// An input that ports borrow, from the `reference` that is lent.
    pub fn lent_input(graph: &Graph<'t>, input: usize, reference: &TokenStream) -> Self {
        let ty = &graph.inputs[input].syntax.ty;
        let ty = if graph.is_lent_as_is(input) { types::pointee(ty) } else { ty };
        Self { value: quote!((*#reference)), ty: Some(ty) }
    }

    /// The value, or the field of it that `edge` carries.
    pub fn part(&self, edge: &Edge<'_>) -> TokenStream {
        let (value, fields) = (&self.value, edge.fields);
        quote_spanned!(at(edge.span)=> #value #(.#fields)*)
    }

    /// The type of what `edge` carries, if it is spelt out.
    pub fn type_of(&self, edge: &Edge<'_>) -> Option<&Type> {
        self.ty.filter(|_| edge.fields.is_empty())
    }

    /// A function that clones what `edge` carries.
    pub fn cloner(&self, graph: &Graph<'_>, edge: &Edge<'_>) -> TokenStream {
        if self.type_of(edge).is_some_and(|ty| text::compact(ty) == "String") {
            return quote!(__wf::Clone::clone);
        }
        let part = self.part(edge);
        checks::source_cloner(graph, edge, self.ty).of(&quote!(&#part))
    }

    /// Whether the port spells its type as the source does, so that there is nothing to check.
    fn surely_fits(&self, edge: &Edge<'_>) -> bool {
        let taken = edge.reading.borrows.or(edge.reading.value);
        let types = self.type_of(edge).zip(taken);
        types.is_some_and(|(given, taken)| text::compact(given) == text::compact(taken))
    }
}

/// What waits for a port until its node starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// The value that the port takes.
    Value,
    /// The collection of an `each`, or a reference to it.
    Collection,
    /// A `Vec` of what the port of an `each` takes, because the collection's type has no name: it is
    /// a field, a binding, or one of several alternatives.
    Items,
}

impl Content {
    pub fn of(graph: &Graph<'_>, edge: &Edge<'_>) -> Self {
        if !graph.carries_items(edge) {
            Self::Value
        } else if edge.alternatives.len() > 1 || graph.bound_by(edge).is_some() {
            Self::Items
        } else if edge.fields.is_empty() || borrowed_input(edge).is_some() {
            Self::Collection
        } else {
            Self::Items
        }
    }
}

/// The input that the port borrows from. Such a port needs no cell, since the input stays put.
pub fn borrowed_input(edge: &Edge<'_>) -> Option<usize> {
    let Source::Input(input) = edge.source else { return None };
    edge.reading.borrows.map(|_| input)
}

/// The [`Content`] for the port that `edge` feeds. Unless the port borrows, `own` is asked to move
/// or clone the part that the edge carries.
pub fn convert(
    graph: &Graph<'_>,
    edge: &Edge<'_>,
    supply: &Supply<'_>,
    own: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    let (part, is_borrowed) = (supply.part(edge), edge.reading.borrows.is_some());
    let content = Content::of(graph, edge);
    let given = match content {
        _ if !is_borrowed => own(part),
        Content::Items => part,
        Content::Value | Content::Collection => quote!(&#part),
    };
    match content {
        Content::Value if !supply.surely_fits(edge) => checked(graph, edge, &given),
        Content::Value | Content::Collection => given,
        Content::Items => {
            let (items, item) =
                (iterate(graph, edge, &given), checked(graph, edge, &quote!(__item)));
            quote_spanned! {at(edge.span)=>
                __wf::Iterator::collect::<__wf::Vec<_>>(__wf::Iterator::map(#items, |__item| #item))
            }
        }
    }
}

/// A value, or a reference for a port that borrows, as the type that the port takes.
pub fn checked(graph: &Graph<'_>, edge: &Edge<'_>, given: &TokenStream) -> TokenStream {
    let check = checks::lends(graph, edge).or_else(|| checks::fits(graph, edge));
    check.map_or_else(|| given.clone(), |check| check.of(given))
}

/// For the port of an `each`: an iterator over `content`, and its `__item` as the port takes it.
pub fn items(
    graph: &Graph<'_>,
    edge: &Edge<'_>,
    content: &TokenStream,
) -> (TokenStream, TokenStream) {
    if Content::of(graph, edge) == Content::Items {
        return (quote!(__wf::IntoIterator::into_iter(#content)), quote!(__item));
    }
    (iterate(graph, edge, content), checked(graph, edge, &quote!(__item)))
}

fn iterate(graph: &Graph<'_>, edge: &Edge<'_>, collection: &TokenStream) -> TokenStream {
    let items = if edge.reading.borrows.is_some() {
        // A method call also reaches a collection behind an `Arc` or a `Box`.
        quote_spanned!(at(edge.span)=> __wf::IntoIterator::into_iter(#collection.iter()))
    } else {
        checks::iterates(graph, edge).of(collection)
    };
    if graph.syntax.is_durable() { checks::ordered(graph, edge).of(&items) } else { items }
}

/// An `Option` of the first content that has arrived, from an `Option` for each alternative.
pub fn merge(cells: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let cells = Vec::from_iter(cells);
    if let [only] = &cells[..] {
        return only.clone();
    }
    quote!(({ let mut __merged = __wf::None; #(__merged = __wf::Option::or(__merged, #cells.take());)* __merged }))
}

/// Where the failure for a `Result` port lies.
pub struct FailureSupply {
    /// An `Option`, which is `Some(__found)` if a failure has arrived.
    pub lookup: TokenStream,
    /// The `Failure` from `__found`; a reference to it if the port borrows its error.
    pub failure: TokenStream,
}

/// An expression for a port.
pub enum Port {
    /// The port's type has a value for a skip, so the port is there even if nothing has arrived.
    Always(TokenStream),
    /// An `Option` to take the port from.
    IfFed(TokenStream),
}

impl Port {
    /// The port, for a node that starts.
    pub fn required(self) -> TokenStream {
        match self {
            Self::Always(port) => port,
            Self::IfFed(option) => quote!(__wf::take(&mut #option)),
        }
    }

    /// An `Option` of the port, which may not have been fed.
    pub fn optional(self) -> TokenStream {
        match self {
            Self::Always(port) => quote!(__wf::Some(#port)),
            Self::IfFed(option) => quote!(#option.take()),
        }
    }
}

/// The port that `edge` feeds, where `cell` is an `Option` of its [`Content`].
pub fn assemble(
    graph: &Graph<'_>,
    edge: &Edge<'_>,
    cell: TokenStream,
    failure: Option<FailureSupply>,
) -> Port {
    let result = || {
        let error = match failure.zip(checks::port_error(graph, edge)) {
            Some((FailureSupply { lookup, failure }, check)) => {
                let error = check.expression();
                quote! {
                    match #lookup {
                        __wf::Some(__found) => {
                            let __failure = #failure;
                            __wf::Some(#error)
                        }
                        __wf::None => __wf::None,
                    }
                }
            }
            None => quote!(__wf::None),
        };
        quote!({
            let __error = #error;
            __wf::received(&mut #cell, __error)
        })
    };
    match edge.reading.wrapping {
        Wrapping::Bare => Port::IfFed(cell),
        Wrapping::Option => Port::Always(quote!(#cell.take())),
        Wrapping::Result => Port::IfFed(result()),
        Wrapping::OptionOfResult => Port::Always(result()),
        Wrapping::ResultOfOption => {
            let result = result();
            Port::Always(quote!(__wf::Option::transpose(#result)))
        }
    }
}
