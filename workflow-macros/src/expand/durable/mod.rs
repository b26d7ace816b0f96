//! `#[durable]`: the type rules of a workflow, and `run_durable`.

mod hooks;
mod nested;
mod rules;

use proc_macro2::TokenStream;
use quote::quote;

use super::{generated, interface};
use crate::syntax::{Marker, Workflow};
pub use hooks::{condition, form, item, items, node, options, prelude};
pub use nested::nested;
use rules::{error_codec, input};
pub use rules::{ordered, value_codec};

pub fn is_durable(workflow: &Workflow) -> bool {
    workflow.attributes.durable.is_some()
}

/// The items that a durable workflow has besides the ordinary ones.
pub fn expand(workflow: &Workflow) -> TokenStream {
    if !is_durable(workflow) {
        return quote!();
    }
    let inputs = workflow.inputs.iter().filter(|input| !input.is(Marker::Context));
    let inputs = inputs.map(|each| input(workflow, each));
    let error_codec = error_codec(workflow);
    let Workflow { visibility, name, .. } = workflow;
    let (parameters, arguments, where_clause) = workflow.generics.split_for_impl();
    let (value, error) = (interface::value_type(workflow), interface::error_type(workflow));
    let names: Vec<_> = workflow.inputs.iter().map(|input| generated(&input.ident)).collect();
    let types: Vec<_> = workflow.inputs.iter().map(|input| &input.ty).collect();

    let [journal, id, options] = ["journal", "id", "options"].map(|name| {
        let is_taken = workflow.inputs.iter().any(|input| input.name == name);
        quote::format_ident!("{}{name}", if is_taken { "__" } else { "" })
    });
    let run_durable = cfg!(feature = "journal").then(|| {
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
    let witnesses = nested::witnesses(workflow);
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
