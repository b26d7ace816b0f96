//! `#[durable]`: `run_durable`, and what records a run.

mod hooks;
mod witnesses;

use proc_macro2::TokenStream;
use quote::quote;

use super::tokens::generated;
use super::{checks, naming};
use crate::syntax::{Marker, Runtime, Workflow};
pub use hooks::{condition, form, item, items, node, options, prelude};

/// The items that a durable workflow has besides the ordinary ones.
pub fn expand(runtime: &Runtime, workflow: &Workflow) -> TokenStream {
    if !workflow.is_durable() {
        return quote!();
    }
    let inputs = workflow.inputs.iter().filter(|input| !input.is(Marker::Context));
    let inputs = inputs.map(|input| {
        let (name, text) = (&input.name, checks::input_text(workflow, input));
        quote!((#name, #text))
    });
    let error_codec = checks::error_codec(workflow);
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
                let __inputs = Self::__inputs(#(&#names),*);
                let __run = move |__options| Self::run_with(__options, #(#names),*);
                __wf::durable::run_durable(#journal, #id, __wf::plan_of(&__GRAPH), __inputs, #options, __run).await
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

        #[allow(clippy::too_many_arguments, deprecated)]
        impl #parameters #name #arguments #where_clause {
            #run_durable

            #[allow(dead_code)]
            fn __error_codec() -> __wf::durable::ErrorCodec<#error> {
                #error_codec
            }

            #[allow(clippy::all, clippy::pedantic, dead_code, unused_variables)]
            fn __inputs(#(#names: &#types),*) -> __wf::durable::Inputs {
                __wf::Vec::from([#(#inputs),*])
            }
        }
    }
}
