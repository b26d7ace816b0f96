//! The codec of each thing that travels, with an error that names it if it cannot.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::pointee;
use crate::expand::checks::{Wording, check};
use crate::expand::{at, durable, outputs};
use crate::graph::{Graph, Link, Source};
use crate::syntax::Parameter;

/// The function that gives the wire of an input.
pub fn of_input(input: usize) -> Ident {
    format_ident!("__wire{input}")
}

pub fn of_inputs(graph: &Graph<'_>) -> TokenStream {
    let inputs = graph.inputs.iter().enumerate().filter(|(index, _)| !graph.is_context(*index));
    let functions = inputs.map(|(index, input)| {
        let (function, ty) = (of_input(index), pointee(&input.syntax.ty));
        let wire = input_wire(input.syntax);
        quote!(fn #function() -> __far::InputCodec<#ty> #wire)
    });
    functions.collect()
}

pub fn input_wire(input: &Parameter) -> TokenStream {
    let (ty, subject) = (pointee(&input.ty), format!("the input `{}`", input.name));
    let repair = "derive both for it, or mark the input `#[context]` and give it to each worker";
    sent(ty.span(), &subject, repair, &quote!(<#ty as __Sent>::wire()))
}

/// The wire of the items that `link` carries.
pub fn of_items(graph: &Graph<'_>, link: &Link<'_>) -> TokenStream {
    let ty = link.reading.borrows.or(link.reading.value);
    let subject = format!("the items for `{}`", graph.target_text(link.target));
    sent(link.span, &subject, "derive both for it", &quote!(<#ty as __Sent>::wire()))
}

/// The wire of the field that `link` carries, whose type has no name.
pub fn of_field(graph: &Graph<'_>, link: &Link<'_>) -> TokenStream {
    let whole = match link.source {
        Source::Node(node) => outputs::named_value(graph.syntax, graph.nodes[node].syntax),
        Source::Input(input) => pointee(&graph.inputs[input].syntax.ty).clone(),
        Source::Key => syn::parse_quote!(()),
    };
    let (fields, subject) = (link.fields, format!("`{}`", graph.source_text(link)));
    let wire = quote_spanned! {at(link.span)=>
        fn __of<Whole: ?__wf::Sized, Field: __Sent>(_: fn(&Whole) -> &Field) -> __far::InputCodec<Field> {
            Field::wire()
        }
        __of(|__value: &#whole| &__value #(.#fields)*)
    };
    let repair =
        "every item of an `each` gets it apart; derive both for it, or pass the whole value";
    sent(link.span, &subject, repair, &wire)
}

fn sent(span: Span, subject: &str, repair: &str, wire: &TokenStream) -> TokenStream {
    let wording = Wording {
        message: format!(
            "{subject} cannot be sent to a worker: `{{Self}}` is not `Serialize + DeserializeOwned`"
        ),
        label: "this travels between processes".to_owned(),
        notes: vec![repair.to_owned()],
    };
    let blanket = quote! {
        impl<T> __Sent for T
        where
            T: ?__wf::Sized + __wf::durable::Serialize + __wf::remote::Own<Owned: __wf::durable::DeserializeOwned>,
        {
            fn wire() -> __wf::remote::InputCodec<T> { __wf::remote::wire() }
        }
    };
    let declaration = quote!(
        trait __Sent: __wf::remote::Own {
            fn wire() -> __wf::remote::InputCodec<Self>;
        }
    );
    check(at(span), &wording, &declaration, &blanket, wire)
}

/// The function that gives the codec of a node's value or, for an `each`, of an item's.
pub fn of_node(node: usize) -> Ident {
    format_ident!("__codec{node}")
}

pub fn of_nodes(graph: &Graph<'_>) -> TokenStream {
    let functions = graph.nodes.iter().enumerate().map(|(index, node)| {
        let value = outputs::named_value(graph.syntax, node.syntax);
        let item = quote!(<#value as __wf::IntoIterator>::Item);
        let ty = match &node.syntax.attributes.each {
            None => quote!(#value),
            Some(each) if each.value.keeps_going => quote!(<#item as __wf::Declared>::Value),
            Some(_) => item,
        };
        let (function, codec) = (of_node(index), durable::value_codec(node.syntax));
        quote!(fn #function() -> __wf::durable::ValueCodec<#ty> #codec)
    });
    functions.collect()
}

/// How the node's value is put together from what its attempts gave.
pub fn form(graph: &Graph<'_>, node: usize) -> TokenStream {
    let (codec, form) = (of_node(node), durable::form(graph.nodes[node].syntax));
    quote!(#codec().#form())
}
