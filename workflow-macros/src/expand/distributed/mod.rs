//! `#[distributed]`: the typed side of a run whose executor is elsewhere, and sees only text.

mod jobs;
mod once;
mod receive;
mod wires;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Index, Path, Type};

use super::state::State;
use super::{at, interface};
use crate::graph::Graph;
use crate::syntax::Body;
use crate::types;
pub use jobs::{read_by_retry, read_by_timeout};
pub use once::{declare, with_shared_checks};
pub use wires::input_wire;

pub fn expand(state: &State<'_, '_>) -> TokenStream {
    let (graph, workflow) = (state.graph, state.graph.syntax);
    if !workflow.is_distributed() {
        return TokenStream::new();
    }
    let (name, output) = (&workflow.name, &workflow.output);
    let (value, error) = (interface::value_type(workflow), interface::error_type(workflow));
    let declared = if workflow.has_error_type() {
        quote!(__result)
    } else {
        quote!(__wf::infallible(__result))
    };
    let arguments = graph.inputs.iter().map(|input| with_call_lifetime(&input.syntax.ty));
    let lent_contexts = contexts(graph).map(|input| {
        let ty = &graph.inputs[input].syntax.ty;
        let lent = with_call_lifetime(ty);
        if is_reference(graph, input) { quote!(#lent) } else { quote!(&'__call #lent) }
    });

    let wires = wires::of_inputs(graph);
    let ((contexts, for_workers), (inputs, for_clients)) = (for_workers(graph), for_clients(graph));
    let (codecs, returned) = (wires::of_nodes(graph), receive::output(state));
    let jobs = jobs::expand(state);
    quote! {
        #[allow(deprecated, unused_mut, unused_parens, unused_variables)]
        const _: () = {
            use __wf::remote as __far;

            type __Contexts<'__call> = (#(#lent_contexts,)*);

            #wires #codecs #jobs

            impl __far::Distributed for #name {
                type Contexts = #contexts;
                type Inputs = #inputs;
                type Value = #value;
                type Error = #error;
            }

            impl __far::Served<__far::ContextsOf<#name>, __far::InputsOf<#name>, #value, #error> for #name {
                type Output = #output;
                type Arguments<'__call> = (#(__wf::Option<#arguments>,)*);

                #for_workers
                #for_clients

                fn errors() -> __wf::durable::ErrorCodec<#error> {
                    Self::__error_codec()
                }

                fn value(__ports: &__far::Reader<'_, #error>) -> __wf::Result<#value, __far::Trouble> {
                    #returned
                }

                fn output(__report: __wf::Report<#value, #error>) -> __wf::Option<#output> {
                    let __result = __wf::nested_output(__report, Self::__FROM_TIMEOUT)?;
                    __wf::Some(#declared)
                }
            }
        };
    }
}

/// The type of the contexts as a worker keeps them, and the functions that take contexts.
fn for_workers(graph: &Graph<'_>) -> (TokenStream, TokenStream) {
    let kept = contexts(graph).map(|input| {
        let ty = &graph.inputs[input].syntax.ty;
        match types::shared_reference(ty) {
            Some(reference) if types::named_lifetime(reference).is_none() => {
                let pointee = &reference.elem;
                quote!(__far::Arc<#pointee>)
            }
            _ => ty.to_token_stream(),
        }
    });
    let lent = contexts(graph).enumerate().map(|(position, input)| {
        let (position, star) =
            (Index::from(position), is_reference(graph, input).then(|| quote!(*)));
        quote!(&#star __contexts.#position)
    });
    let given = contexts(graph).map(|input| {
        let (position, and) =
            (Index::from(input), (!is_reference(graph, input)).then(|| quote!(&)));
        quote!(#and __wf::take(&mut __arguments.#position))
    });
    let functions = quote! {
        fn serve<'__call>(
            __contexts: &'__call __far::ContextsOf<Self>,
            __call: __far::Call<'__call>,
        ) -> __far::Answering<'__call> {
            __serve((#(#lent,)*), __call)
        }

        fn serve_nested<'__call>(
            mut __arguments: Self::Arguments<'__call>,
            __call: __far::Call<'__call>,
        ) -> __far::Answering<'__call> {
            __wf::Box::pin(async move { __serve((#(#given,)*), __call).await })
        }
    };
    (quote!((#(#kept,)*)), functions)
}

/// The type of the other inputs as a client gives them, and the functions that encode those.
fn for_clients(graph: &Graph<'_>) -> (TokenStream, TokenStream) {
    let inputs: Vec<_> =
        (0..graph.inputs.len()).filter(|&input| !graph.is_context(input)).collect();
    let owned = inputs.iter().map(|&input| {
        let ty = &graph.inputs[input].syntax.ty;
        let pointee = pointee(ty);
        if is_reference(graph, input) {
            quote!(<#pointee as __far::Own>::Owned)
        } else {
            quote!(#ty)
        }
    });
    let names: Vec<_> = inputs.iter().map(|&input| &graph.inputs[input].syntax.name).collect();
    let wires: Vec<_> = inputs.iter().map(|&input| wires::of_input(input)).collect();
    let positions = (0..inputs.len()).map(Index::from);
    let arguments = inputs.iter().map(|&input| {
        let (position, and) =
            (Index::from(input), (!is_reference(graph, input)).then(|| quote!(&)));
        quote!(#and __wf::take(&mut __arguments.#position))
    });
    let encoded = quote!(__wf::Result<__far::Inputs, __far::Trouble>);
    let functions = quote! {
        fn encode_inputs(__inputs: &__far::InputsOf<Self>) -> #encoded {
            let mut __encoded = __far::Inputs::new();
            #(#wires().send(#names, __far::Borrow::borrow(&__inputs.#positions), &mut __encoded)?;)*
            __wf::Ok(__encoded)
        }

        fn encode_arguments(mut __arguments: Self::Arguments<'_>) -> #encoded {
            let mut __encoded = __far::Inputs::new();
            #(#wires().send(#names, #arguments, &mut __encoded)?;)*
            __wf::Ok(__encoded)
        }

        fn same_input(__input: &__far::str, __one: &__far::str, __other: &__far::str) -> __wf::bool {
            #(__input == #names && #wires().is_same(__one, __other) ||)* false
        }
    };
    (quote!((#(#owned,)*)), functions)
}

fn inner(body: &Body) -> Option<&Path> {
    if let Body::Workflow(path) = body { Some(path) } else { None }
}

/// The inputs that are contexts, in the order of `__Contexts`.
fn contexts<'g>(graph: &'g Graph<'_>) -> impl Iterator<Item = usize> + 'g {
    (0..graph.inputs.len()).filter(|&input| graph.is_context(input))
}

fn is_reference(graph: &Graph<'_>, input: usize) -> bool {
    types::shared_reference(&graph.inputs[input].syntax.ty).is_some()
}

/// The `T` of `&T`, or the type itself.
fn pointee(ty: &Type) -> &Type {
    types::shared_reference(ty).map_or(ty, |reference| &reference.elem)
}

fn with_call_lifetime(ty: &Type) -> Type {
    types::name_lifetimes(ty, |span| syn::Lifetime::new("'__call", at(span)))
}

fn option(value: Option<TokenStream>) -> TokenStream {
    value.map_or_else(|| quote!(__wf::None), |value| quote!(__wf::Some(#value)))
}

/// The variable that keeps what a link's port may borrow.
fn holder(link: usize) -> Ident {
    format_ident!("__held{link}")
}
