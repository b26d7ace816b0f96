//! The type rules of `#[durable]`: each gives a codec or a value, or an error in our words.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

use super::is_durable;
use crate::expand::checks::{Wording, check};
use crate::expand::outputs::Output;
use crate::expand::{at, distributed, generated, interface};
use crate::graph::{Graph, Link};
use crate::syntax::{Node, Parameter, Workflow};
use crate::text;

const DERIVE: &str = "derive `Serialize` and `Deserialize` for it";

/// The codec of a node's value or, for an `each`, of an item's. Its use tells rustc the type.
pub fn value_codec(node: &Node) -> TokenStream {
    let (name, span) = (&node.name, at(node.output.span()));
    let wording = Wording {
        message: format!(
            "the value of node `{name}` cannot be recorded: `{{Self}}` is not `Serialize + DeserializeOwned`"
        ),
        label: "the output of a node in a durable workflow".to_owned(),
        notes: vec![format!("{DERIVE}, or pass it to the workflow as a `#[context]`")],
    };
    check(
        span,
        &wording,
        &quote!(
            trait __Records: __wf::Sized {
                fn codec() -> __wf::durable::ValueCodec<Self>;
            }
        ),
        &quote! {
            impl<T: __wf::durable::Serialize + __wf::durable::DeserializeOwned> __Records for T {
                #[inline]
                fn codec() -> __wf::durable::ValueCodec<T> { __wf::durable::ValueCodec::serde() }
            }
        },
        &quote_spanned!(span=> __Records::codec()),
    )
}

pub fn error_codec(workflow: &Workflow) -> TokenStream {
    let (error, span) = (interface::error_type(workflow), at(workflow.output.span()));
    let is_fallible = |node: &&Node| match Output::of(workflow, node) {
        Output::Unknown => text::compact(&node.output).contains("Result"),
        output => matches!(output, Output::Result { .. }),
    };
    let subject = match workflow.nodes.iter().find(is_fallible) {
        Some(node) => format!("node `{}`", node.name),
        None => format!("workflow `{}`", workflow.name),
    };
    let wording = Wording {
        message: format!(
            "a failure of {subject} cannot be recorded: `{{Self}}` is neither serde nor `From<RecordedError>`"
        ),
        label: "the error type of a durable workflow".to_owned(),
        notes: vec![format!(
            "{DERIVE}, or implement `From<workflow_runtime::RecordedError>`, which keeps its messages"
        )],
    };
    let codec = check(
        span,
        &wording,
        &quote! {
            trait __Records<Kind>: __wf::Sized {
                fn codec(kind: Kind, vtable: __wf::ErrorVtable<Self>) -> __wf::durable::ErrorCodec<Self>;
            }
        },
        &quote! {
            impl<E: __wf::durable::RecordsAs<Kind>, Kind> __Records<Kind> for E {
                fn codec(_: Kind, vtable: __wf::ErrorVtable<E>) -> __wf::durable::ErrorCodec<E> {
                    __wf::durable::RecordsAs::codec(vtable)
                }
            }
        },
        &quote_spanned!(span=> __Records::codec(__kind, __vtable)),
    );
    quote! {
        use __wf::durable::ProbeErrorKind as _;
        let __probe = &__wf::probe::<#error>();
        let __kind = __probe.error_kind();
        let __vtable = __wf::ErrorVtable { source: __probe.error_source(), message: __probe.error_message() };
        #codec
    }
}

/// The name of an input, and its canonical text.
pub fn input(workflow: &Workflow, input: &Parameter) -> TokenStream {
    let (name, ident, span) = (&input.name, generated(&input.ident), at(input.ty.span()));
    if workflow.is_distributed() {
        let wire = distributed::input_wire(input);
        return quote!((#name, __wf::remote::InputCodec::canonical(#wire, #ident)));
    }
    let (bounds, words) = if borrows(input.ty.to_token_stream()) {
        (quote!(), "Serialize")
    } else {
        (quote!(+ __wf::durable::DeserializeOwned), "Serialize + DeserializeOwned")
    };
    let wording = Wording {
        message: format!("the input `{name}` cannot be recorded: `{{Self}}` is not `{words}`"),
        label: "an input of a durable workflow".to_owned(),
        notes: vec![format!("{DERIVE}, or mark the input `#[context]`, which is not recorded")],
    };
    let text = check(
        span,
        &wording,
        &quote!(
            trait __Records {
                fn text(&self) -> __wf::durable::CodecResult<__wf::durable::String>;
            }
        ),
        &quote! {
            impl<T: __wf::durable::Serialize #bounds> __Records for T {
                fn text(&self) -> __wf::durable::CodecResult<__wf::durable::String> { __wf::durable::canonical(self) }
            }
        },
        &quote_spanned!(span=> __Records::text(#ident)),
    );
    quote!((#name, #text))
}

/// Whether a type is spelt with a reference or a lifetime anywhere.
fn borrows(ty: TokenStream) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Punct(punct) => matches!(punct.as_char(), '&' | '\''),
        TokenTree::Group(group) => borrows(group.stream()),
        _ => false,
    })
}

/// The iterator `items`, whose order has to be the same in every process.
///
/// Hash tables are the collections that cannot be walked from the back, having no order to reverse.
pub fn ordered(graph: &Graph<'_>, link: &Link<'_>, items: TokenStream) -> TokenStream {
    if !is_durable(graph.syntax) {
        return items;
    }
    let (from, to, span) = (graph.source_text(link), graph.target_text(link.target), at(link.span));
    let wording = Wording {
        message: format!(
            "`{to}` takes the items of `{from}`, but a durable `each` needs an ordered collection"
        ),
        label: "items are recorded by their index".to_owned(),
        notes: vec![
            "use a `Vec`, a `BTreeMap`, a `BTreeSet`, or any other whose iterator is double-ended"
                .to_owned(),
        ],
    };
    check(
        span,
        &wording,
        &quote!(
            trait __Ordered: __wf::Sized {
                #[inline]
                fn ordered(self) -> Self {
                    self
                }
            }
        ),
        &quote!(
            impl<I: __wf::durable::DoubleEndedIterator> __Ordered for I {}
        ),
        &quote_spanned!(span=> let __given = #items; __Ordered::ordered(__given)),
    )
}
