//! What a journal's worker calls. It executes whole runs, and has only their records to go by.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Index;

use super::codecs;
use crate::expand::{checks, naming};
use crate::graph::Graph;
use crate::types;

pub fn expand(graph: &Graph<'_>) -> TokenStream {
    let (value, error) = (naming::value_type(graph.syntax), naming::error_type(graph.syntax));
    let sent = (0..graph.inputs.len()).filter(|&input| !graph.is_context(input));
    let decoded = sent.map(|input| {
        let (name, codec) = (&graph.inputs[input].syntax.name, codecs::of_input(graph, input));
        quote!(__stored.take(#name, #codec())?)
    });
    let arguments = (0..graph.inputs.len()).map(|input| argument(graph, input));
    let plan = naming::plan(graph.syntax);
    let checks = graph.declared().map(|node| check(graph, node));
    quote! {
        #[inline]
        fn decode_inputs(
            mut __stored: __remote::StoredArguments,
        ) -> __wf::Result<__remote::InputsOf<Self>, __remote::Trouble> {
            let __inputs = (#(#decoded,)*);
            __stored.finish()?;
            __wf::Ok(__inputs)
        }

        #[inline]
        fn execute(
            __contexts: __remote::ContextsOf<Self>,
            __inputs: __remote::InputsOf<Self>,
            __options: __wf::Options<'static>,
        ) -> __remote::Running<#value, #error> {
            __wf::Box::pin(async move {
                Self::__execute(__options, #(#arguments),*).await.report(#plan)
            })
        }

        #[inline]
        fn check_records(__check: &mut __remote::RecordCheck<'_, #error>) {
            #(#checks)*
        }
    }
}

/// An input as it is declared, from its tuple.
fn argument(graph: &Graph<'_>, input: usize) -> TokenStream {
    let is_context = graph.is_context(input);
    let position = Index::from((0..input).filter(|&it| graph.is_context(it) == is_context).count());
    let pointee = types::pointee(&graph.inputs[input].syntax.ty);
    match (is_context, graph.is_reference(input)) {
        (true, true) => quote!(&*__contexts.#position),
        (true, false) => quote!(__contexts.#position),
        (false, true) => quote!(__remote::Borrow::<#pointee>::borrow(&__inputs.#position)),
        (false, false) => quote!(__inputs.#position),
    }
}

fn check(graph: &Graph<'_>, node: usize) -> TokenStream {
    let (syntax, codec) = (graph.nodes[node].syntax, codecs::of_node(graph, node));
    let nested = syntax.body.workflow().map(|inner| {
        let inner = checks::nested(graph.syntax, syntax, inner).expression();
        quote!(let __inner = #inner; __check.nested(#node, __inner);)
    });
    let cursor = graph.nodes[node].cursor_port().map(|(_, cursor)| {
        let codec = checks::cursor_codec(graph.syntax, syntax, cursor).expression();
        quote!(let __codec = #codec; __check.cursor(#node, &__codec);)
    });
    quote!(__check.node(#node, #codec()); #nested #cursor)
}
