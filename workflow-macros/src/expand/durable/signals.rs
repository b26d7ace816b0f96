//! `Name::SIGNALS`.

use proc_macro2::TokenStream;
use quote::quote;

use crate::expand::tokens::generated;
use crate::syntax::Workflow;

pub fn expand(workflow: &Workflow) -> Option<TokenStream> {
    workflow.signals().next()?;
    let Workflow { visibility, name, generics, .. } = workflow;
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let fields = workflow.signals().map(|signal| {
        let (docs, name, ty) = (&signal.attributes.docs, generated(&signal.ident), &signal.output);
        quote!(#(#docs)* #visibility #name: __wf::durable::Signal<#ty>,)
    });
    let numbered = (workflow.matches.len()..).zip(&workflow.nodes);
    let values = numbered.filter(|(_, node)| node.is_signal()).map(|(number, signal)| {
        let name = generated(&signal.ident);
        quote!(#name: __wf::durable::signal(|| __wf::plan_of(&__GRAPH), #number),)
    });
    Some(quote! {
        /// Has a field for each signal.
        #[derive(Clone, Copy, Debug)]
        #[allow(dead_code, deprecated, missing_docs, private_interfaces, unnameable_types)]
        #visibility struct __Signals { #(#fields)* }

        #[allow(dead_code, deprecated)]
        impl #parameters #name #arguments #where_clause {
            /// The signals of this workflow, which name them to a sender.
            #visibility const SIGNALS: __Signals = __Signals { #(#values)* };
        }
    })
}
