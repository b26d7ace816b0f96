//! `Name::SIGNALS`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Generics;

use crate::expand::naming;
use crate::expand::tokens::generated;
use crate::syntax::Workflow;

pub fn expand(workflow: &Workflow) -> Option<TokenStream> {
    workflow.signals().next()?;
    let Workflow { visibility, name, generics, .. } = workflow;
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let names = Vec::from_iter(workflow.signals().map(|signal| generated(&signal.ident)));
    let docs = workflow.signals().map(|signal| &signal.attributes.docs);
    let types = Vec::from_iter(workflow.signals().map(|signal| &signal.output));
    let texts = workflow.signals().map(|signal| &signal.name);
    let numbered = (workflow.matches.len()..).zip(&workflow.nodes);
    let numbers = numbered.filter(|(_, node)| node.is_signal()).map(|(number, _)| number);

    let (plan, none) = (naming::plan(workflow), Generics::default());
    let own = if workflow.mentions_generics(&quote!(#(#types)*)) { generics } else { &none };
    let (own_parameters, own_arguments, own_bounds) = own.split_for_impl();
    let marker = naming::marker(&quote!(__wf), own);
    // A derive would ask the same traits of the workflow's parameters.
    Some(quote! {
        /// Has a field for each signal.
        #[allow(dead_code, deprecated, missing_docs, private_bounds, private_interfaces, unnameable_types)]
        #visibility struct __Signals #own #own_bounds {
            #(#(#docs)* #visibility #names: __wf::durable::Signal<#types>,)*
            __generics: #marker,
        }

        #[allow(clippy::all, clippy::pedantic, deprecated)]
        const _: () = {
            impl #own_parameters __wf::Copy for __Signals #own_arguments #own_bounds {}

            impl #own_parameters __wf::Clone for __Signals #own_arguments #own_bounds {
                fn clone(&self) -> Self { *self }
            }

            impl #own_parameters __wf::fmt::Debug for __Signals #own_arguments #own_bounds {
                fn fmt(&self, __out: &mut __wf::fmt::Formatter<'_>) -> __wf::fmt::Result {
                    __out.debug_struct("Signals") #(.field(#texts, &self.#names))* .finish()
                }
            }
        };

        #[allow(dead_code, deprecated)]
        impl #parameters #name #arguments #where_clause {
            /// The signals of this workflow, which name them to a sender.
            #visibility const SIGNALS: __Signals #own_arguments = __Signals {
                #(#names: __wf::durable::signal(|| #plan, #numbers),)*
                __generics: __wf::PhantomData,
            };
        }
    })
}
