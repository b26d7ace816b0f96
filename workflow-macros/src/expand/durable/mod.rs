//! `#[durable]`: `run_durable`, and what records a run.

mod hooks;
mod own_errors;
mod witnesses;

use proc_macro2::TokenStream;
use quote::quote;

use super::tokens::generated;
use super::{checks, naming};
use crate::syntax::{Marker, Runtime, Workflow};
pub use hooks::{choice, condition, form, item, items, node, options, prelude, rounds};
pub use own_errors::{noting, own_codec};

/// The items that a durable workflow has besides the ordinary ones.
pub fn expand(runtime: &Runtime, workflow: &Workflow) -> TokenStream {
    if !workflow.is_durable() {
        return quote!();
    }
    let inputs = workflow.inputs.iter().filter(|input| !input.is(Marker::Context));
    let inputs = inputs.map(|input| {
        let (name, input) = (&input.name, checks::input(workflow, input));
        quote!((#name, #input))
    });
    let error_codec = own_errors::add_to(workflow, &checks::error_codec(workflow));
    let Workflow { visibility, name, .. } = workflow;
    let (parameters, arguments, where_clause) = workflow.generics.split_for_impl();
    let (value, error) = (naming::value_type(workflow), naming::error_type(workflow));
    let names: Vec<_> = workflow.inputs.iter().map(|input| generated(&input.ident)).collect();
    let types: Vec<_> = workflow.inputs.iter().map(|input| &input.ty).collect();

    let [journal, id, options] = ["journal", "id", "options"].map(|name| {
        let is_taken = workflow.inputs.iter().any(|input| input.name == name);
        quote::format_ident!("{}{name}", if is_taken { "__" } else { "" })
    });
    let run_durable = runtime.has_feature("journal").then(|| {
        quote! {
            /// Runs this workflow against a journal. Calling again with the same id resumes the run.
            #visibility async fn run_durable(
                #journal: &__wf::durable::Journal,
                #id: &__wf::durable::str,
                #options: __wf::Options<'_>,
                #(#names: #types),*
            ) -> __wf::Report<#value, #error> {
                __wf::durable::run_durable(
                    #journal,
                    #id,
                    __wf::plan_of(&__GRAPH),
                    (#(#names,)*),
                    Self::__inputs,
                    #options,
                    |__options, (#(#names,)*)| Self::run_with(__options, #(#names),*),
                ).await
            }
        }
    });
    let witnesses = witnesses::witnesses(workflow);
    quote! {
        #witnesses

        #[allow(deprecated)]
        impl #parameters __wf::durable::Durable for #name #arguments #where_clause {
            fn plan() -> &'static __wf::Plan {
                __wf::plan_of(&__GRAPH)
            }
        }

        #[allow(clippy::all, clippy::pedantic, deprecated)]
        impl #parameters __wf::durable::Fails<#error> for #name #arguments #where_clause {
            fn errors() -> __wf::durable::ErrorCodec<#error> {
                #error_codec
            }
        }

        #[allow(clippy::too_many_arguments, deprecated)]
        impl #parameters #name #arguments #where_clause {
            #run_durable

            #[allow(clippy::all, clippy::pedantic, dead_code, unused_variables)]
            fn __inputs<'__given>((#(#names,)*): &'__given (#(#types,)*)) -> __wf::durable::Inputs<'__given> {
                __wf::durable::Inputs::new([#(#inputs),*])
            }
        }
    }
}
