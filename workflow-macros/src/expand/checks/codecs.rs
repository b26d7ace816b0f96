//! Checks that what is recorded or sent to a worker has a codec. Each gives that codec.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::check::{Check, Wording};
use crate::expand::naming::{self, Output};
use crate::expand::tokens::{at, generated};
use crate::graph::{Edge, Graph, Source};
use crate::syntax::{Node, Parameter, Workflow};
use crate::{text, types};

const DERIVE: &str = "derive `Serialize` and `Deserialize` for it";
const SERDE: &str = "{Self}: Serialize + DeserializeOwned";

/// The codec of a node's value or, for an `each`, of an item's. rustc infers the type.
pub fn value_codec(workflow: &Workflow, node: &Node) -> Check {
    let (span, ty) = (at(node.output.span()), &node.output);
    // Spelt as in `signal_type`, so that rustc reports a mistake once.
    let call = match node.is_signal() {
        true => quote_spanned!(span=> <#ty as __Records>::codec()),
        false => quote_spanned!(span=> __Records::codec()),
    };
    records(workflow, node, &call)
}

/// The codec of the `cursor` of the source `node`.
pub fn cursor_codec(workflow: &Workflow, node: &Node, cursor: &Type) -> Check {
    let span = at(cursor.span());
    let wording = Wording {
        message: format!(
            "the cursor of `{}` cannot be stored: `{{Self}}` is not `Clone + Serialize + DeserializeOwned`",
            node.name
        ),
        label: "a cursor in a durable workflow".to_owned(),
        notes: vec!["derive `Clone`, `Serialize` and `Deserialize` for it".to_owned()],
    };
    Check::new(
        span,
        wording,
        quote!(
            trait __Stores: __wf::Sized {
                fn codec() -> __wf::durable::CursorCodec<Self>;
            }
        ),
        quote! {
            impl<T: __wf::Clone + __wf::durable::Serialize + __wf::durable::DeserializeOwned> __Stores for T {
                fn codec() -> __wf::durable::CursorCodec<T> { __wf::durable::CursorCodec::serde() }
            }
        },
        quote_spanned!(span=> <#cursor as __Stores>::codec()),
    )
    .of_bound(workflow, "{Self}: Clone + Serialize + DeserializeOwned")
}

/// The `SignalType` of a signal.
pub fn signal_type(workflow: &Workflow, node: &Node) -> Check {
    let (span, ty) = (at(node.output.span()), &node.output);
    records(workflow, node, &quote_spanned!(span=> <#ty as __Records>::signal_type()))
}

fn records(workflow: &Workflow, node: &Node, call: &TokenStream) -> Check {
    let (name, span) = (&node.name, at(node.output.span()));
    let (kind, label, repair) = match node.is_signal() {
        true => ("signal", "it is sent as JSON", DERIVE.to_owned()),
        false => (
            "node",
            "the output of a node in a durable workflow",
            format!(
                "{DERIVE}; pass a handle to the workflow as a `#[context]`, and stream items with `~>`"
            ),
        ),
    };
    let wording = Wording {
        message: format!(
            "the value of {kind} `{name}` cannot be recorded: `{{Self}}` is not `Serialize + DeserializeOwned`"
        ),
        label: label.to_owned(),
        notes: vec![repair],
    };
    let signature = node.is_signal().then(|| quote!(fn signal_type() -> __wf::SignalType));
    let (declared, defined) = (signature.iter(), signature.iter());
    Check::new(
        span,
        wording,
        quote!(
            trait __Records: __wf::Sized {
                fn codec() -> __wf::durable::ValueCodec<Self>;
                #(#declared;)*
            }
        ),
        quote! {
            impl<T: __wf::durable::Serialize + __wf::durable::DeserializeOwned> __Records for T {
                #[inline]
                fn codec() -> __wf::durable::ValueCodec<T> { __wf::durable::ValueCodec::serde() }
                #(#defined { __wf::durable::signal_type::<T>() })*
            }
        },
        call.clone(),
    )
    .of_bound(workflow, SERDE)
    .shared(workflow, "value_codec", name)
}

/// The body of the function that gives the codec of the workflow's error.
pub fn error_codec(workflow: &Workflow) -> TokenStream {
    let (error, span) = (naming::error_type(workflow), at(workflow.output.span()));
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
    let codec = Check::new(
        span,
        wording,
        quote! {
            trait __Records<Kind>: __wf::Sized {
                fn codec(_: Kind, _: __wf::ErrorVtable<Self>) -> __wf::durable::ErrorCodec<Self>;
            }
        },
        quote! {
            impl<E: __wf::durable::RecordsAs<Kind>, Kind> __Records<Kind> for E {
                fn codec(_: Kind, __vtable: __wf::ErrorVtable<E>) -> __wf::durable::ErrorCodec<E> {
                    __wf::durable::RecordsAs::codec(__vtable)
                }
            }
        },
        quote_spanned!(span=> __Records::codec(__kind, __vtable)),
    )
    .of_bound(workflow, SERDE)
    .expression();
    quote! {
        use __wf::durable::ProbeErrorKind as _;
        let __probe = &__wf::probe::<#error>();
        let __kind = __probe.error_kind();
        let __vtable = __wf::ErrorVtable { source: __probe.error_source(), message: __probe.error_message() };
        #codec
    }
}

/// An input without its type, from a reference that has the input's name.
pub fn input(workflow: &Workflow, input: &Parameter) -> TokenStream {
    let (name, ident, span) = (&input.name, generated(&input.ident), at(input.ty.span()));
    if workflow.is_distributed() {
        let codec = input_codec(workflow, input).expression();
        return quote!(__wf::remote::InputCodec::input(#codec, #ident));
    }
    let (bounds, words, kind) = if types::borrows(input.ty.to_token_stream()) {
        (quote!(), "Serialize", quote!(borrowed))
    } else {
        (quote!(+ __wf::durable::DeserializeOwned), "Serialize + DeserializeOwned", quote!(owned))
    };
    let wording = Wording {
        message: format!("the input `{name}` cannot be recorded: `{{Self}}` is not `{words}`"),
        label: "an input of a durable workflow".to_owned(),
        notes: vec![format!("{DERIVE}, or mark the input `#[context]`, which is not recorded")],
    };
    Check::new(
        span,
        wording,
        quote!(
            trait __Records {
                fn input(&self) -> __wf::durable::Input<'_>;
            }
        ),
        quote! {
            impl<T: __wf::durable::Serialize #bounds> __Records for T {
                fn input(&self) -> __wf::durable::Input<'_> { __wf::durable::Input::#kind(self) }
            }
        },
        quote_spanned!(span=> __Records::input(#ident)),
    )
    .of_bound(workflow, &format!("{{Self}}: {words}"))
    .expression()
}

/// The codec of an input that is sent to workers.
pub fn input_codec(workflow: &Workflow, input: &Parameter) -> Check {
    let (ty, subject) = (types::pointee(&input.ty), format!("the input `{}`", input.name));
    let repair = "derive both for it, or mark the input `#[context]` and give it to each worker";
    let check = sent(ty.span(), &subject, repair, quote!(<#ty as __Sent>::codec()));
    check.of_bound(workflow, SERDE).shared(workflow, "input_codec", &input.name)
}

/// The codec of the items, or of the batches, that `edge` carries.
pub fn item_codec(graph: &Graph<'_>, edge: &Edge<'_>) -> Check {
    let is_batch = edge.target.node().is_some_and(|node| graph.nodes[node].batch().is_some());
    let batch = graph.port(edge.target).filter(|_| is_batch).map(|port| &port.ty);
    let ty = batch.or(edge.reading.borrows).or(edge.reading.value);
    let subject = format!("the items for `{}`", graph.target_text(edge.target));
    let check = sent(edge.span, &subject, "derive both for it", quote!(<#ty as __Sent>::codec()));
    check.of_bound(graph.syntax, SERDE).shared(graph.syntax, "item_codec", edge.number)
}

/// The codec of the field that `edge` carries, whose type has no name.
pub fn field_codec(graph: &Graph<'_>, edge: &Edge<'_>) -> Check {
    let whole = match edge.source {
        Source::Node(node) => naming::named_value(graph.syntax, graph.nodes[node].syntax),
        Source::Input(input) => types::pointee(&graph.inputs[input].syntax.ty).clone(),
        Source::Run | Source::Stream(..) => syn::parse_quote!(()),
    };
    let (fields, subject) = (edge.fields, format!("`{}`", graph.source_text(edge)));
    let codec = quote_spanned! {at(edge.span)=>
        fn __of<Whole: ?__wf::Sized, Field: __Sent>(_: fn(&Whole) -> &Field) -> __remote::InputCodec<Field> {
            Field::codec()
        }
        __of(|__value: &#whole| &__value #(.#fields)*)
    };
    let repair =
        "every item of an `each` gets it apart; derive both for it, or pass the whole value";
    sent(edge.span, &subject, repair, codec).shared(graph.syntax, "field_codec", edge.number)
}

fn sent(span: Span, subject: &str, repair: &str, codec: TokenStream) -> Check {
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
            fn codec() -> __wf::remote::InputCodec<T> { __wf::remote::wire() }
        }
    };
    let declaration = quote!(
        trait __Sent: __wf::remote::Own {
            fn codec() -> __wf::remote::InputCodec<Self>;
        }
    );
    Check::new(at(span), wording, declaration, blanket, codec)
}
