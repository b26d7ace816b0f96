//! `#[distributed]`: the typed side of a run whose executor is elsewhere, and sees only text.

mod codecs;
mod generics;
mod jobs;
mod parts;
mod request;
mod whole;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::Index;

use super::{naming, outputs};
use crate::graph::Graph;
use crate::types;
use request::{contexts, with_lifetime};

pub fn expand(graph: &Graph<'_>) -> TokenStream {
    let workflow = graph.syntax;
    if !workflow.is_distributed() {
        return TokenStream::new();
    }
    let (name, output) = (naming::own_type(workflow), &workflow.output);
    let (lasting, bounds) = (generics::lasting(workflow), &workflow.generics.where_clause);
    let (parameters, _, lasting_bounds) = lasting.split_for_impl();
    let (value, error) = (naming::value_type(workflow), naming::error_type(workflow));
    let declared = outputs::declared(workflow);
    let arguments = graph.inputs.iter().map(|input| with_lifetime(&input.syntax.ty, "'__call"));

    let input_codecs = codecs::of_inputs(graph);
    let ((contexts, for_workers), (inputs, for_clients)) = (for_workers(graph), for_clients(graph));
    let (node_codecs, returned) = (codecs::of_nodes(graph), request::output(graph));
    let (jobs, whole) = (jobs::expand(graph), whole::expand(graph));
    quote! {
        #[allow(clippy::multiple_bound_locations, deprecated, unused_mut, unused_parens, unused_variables)]
        const _: () = {
            use __wf::remote as __remote;

            #input_codecs #node_codecs #jobs

            impl #parameters __remote::Nestable for #name #bounds {}

            impl #parameters __remote::Distributed for #name #lasting_bounds {
                type Contexts = #contexts;
                type Inputs = #inputs;
                type Value = #value;
                type Error = #error;
            }

            impl #parameters __remote::Served<__remote::ContextsOf<#name>, __remote::InputsOf<#name>, #value, #error> for #name #lasting_bounds {
                type Output = #output;
                type Arguments<'__call> = (#(__wf::Option<#arguments>,)*);

                #for_workers
                #for_clients
                #whole

                fn value(__ports: &__remote::Reader<'_, #error>) -> __wf::Result<#value, __remote::Trouble> {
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
                quote!(__remote::Arc<#pointee>)
            }
            _ => ty.to_token_stream(),
        }
    });
    let lent = contexts(graph).enumerate().map(|(position, input)| {
        let (position, star) =
            (Index::from(position), graph.is_reference(input).then(|| quote!(*)));
        quote!(&#star __contexts.#position)
    });
    let given = contexts(graph).map(|input| {
        let (position, and) = (Index::from(input), (!graph.is_reference(input)).then(|| quote!(&)));
        quote!(#and __wf::take(&mut __arguments.#position))
    });
    let serve = generics::instance(graph.syntax, &format_ident!("__serve"));
    let functions = quote! {
        fn serve<'__call>(
            __contexts: &'__call __remote::ContextsOf<Self>,
            __call: __remote::Call<'__call>,
        ) -> __remote::Answering<'__call> {
            #serve((#(#lent,)*), __call)
        }

        fn serve_nested<'__call>(
            mut __arguments: Self::Arguments<'__call>,
            __call: __remote::Call<'__call>,
        ) -> __remote::Answering<'__call> {
            __wf::Box::pin(async move { #serve((#(#given,)*), __call).await })
        }
    };
    (quote!((#(#kept,)*)), functions)
}

/// The type of the other inputs as a client gives them, and the functions that show those to the codec.
fn for_clients(graph: &Graph<'_>) -> (TokenStream, TokenStream) {
    let inputs: Vec<_> =
        (0..graph.inputs.len()).filter(|&input| !graph.is_context(input)).collect();
    let owned = inputs.iter().map(|&input| {
        let ty = &graph.inputs[input].syntax.ty;
        let pointee = types::pointee(ty);
        if graph.is_reference(input) {
            quote!(<#pointee as __remote::Own>::Owned)
        } else {
            quote!(#ty)
        }
    });
    let names: Vec<_> = inputs.iter().map(|&input| &graph.inputs[input].syntax.name).collect();
    let codecs: Vec<_> = inputs.iter().map(|&input| codecs::of_input(graph, input)).collect();
    let positions = (0..inputs.len()).map(Index::from);
    let arguments = inputs.iter().map(|&input| {
        let (position, and) = (Index::from(input), (!graph.is_reference(input)).then(|| quote!(&)));
        quote!(#and __wf::take(&mut __arguments.#position))
    });
    let functions = quote! {
        fn inputs(__inputs: &__remote::InputsOf<Self>) -> __wf::durable::Inputs<'_> {
            __wf::durable::Inputs::new([#((#names, #codecs().input(__remote::Borrow::borrow(&__inputs.#positions)))),*])
        }

        fn with_inputs<__T>(
            mut __arguments: Self::Arguments<'_>,
            __take: impl __wf::FnOnce(__wf::durable::Inputs<'_>) -> __T,
        ) -> __T {
            __take(__wf::durable::Inputs::new([#((#names, #codecs().input(#arguments))),*]))
        }
    };
    (quote!((#(#owned,)*)), functions)
}
