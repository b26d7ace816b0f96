//! `#[durable]`: `run_durable`, and what records a run.

mod hooks;
mod own_errors;
mod signals;
mod witnesses;

use proc_macro2::TokenStream;
use quote::quote;

use super::tokens::{generated, with_parameters};
use super::{checks, naming, testing};
use crate::syntax::{Marker, Runtime, Workflow};
pub use hooks::{
    attempt, booked, choice, condition, form, had_begun, item, items, keeping_errors, kept_codec,
    node, options, pipeline, prelude, recall_items, rounds,
};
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
    let plan = naming::plan(workflow);
    let names: Vec<_> = workflow.inputs.iter().map(|input| generated(&input.ident)).collect();
    let types: Vec<_> = workflow.inputs.iter().map(|input| &input.ty).collect();

    let [journal, id, options] =
        ["journal", "id", "options"].map(|it| naming::parameter(workflow, it));
    // `start` gives the run's `Conclusion` from `__options` and the inputs.
    let function = |name: TokenStream, first: TokenStream, start: TokenStream| {
        quote! {
            #visibility async fn #name(
                #first
                #journal: &__wf::durable::Journal,
                #id: &__wf::durable::str,
                #options: __wf::Options<'_>,
                #(#names: #types),*
            ) -> __wf::Report<#value, #error> {
                __wf::durable::run_durable(
                    #journal,
                    #id,
                    #plan,
                    (#(#names,)*),
                    Self::__inputs,
                    #options,
                    |__options, (#(#names,)*)| __wf::map(#start, |__conclusion| __conclusion.report(#plan)),
                ).await
            }
        }
    };
    let run_durable = runtime.has_feature("journal").then(|| {
        let plain = function(quote!(run_durable), quote!(), quote!(Self::__execute(__options, #(#names),*)));
        let with_stand_ins = workflow.attributes.testable.iter().map(|_| {
            let stand_ins = testing::stand_ins_type(workflow, &quote!('_));
            let start = quote!(Self::__run_with_stand_ins(__wf::Some(&__stand_ins), __options, #(#names),*));
            function(quote!(run_durable_with_stand_ins), quote!(__stand_ins: #stand_ins,), start)
        });
        with_parameters(&[&journal, &id, &options], &quote! {
            #[allow(clippy::too_many_arguments, deprecated)]
            impl #parameters #name #arguments #where_clause {
                /// Runs this workflow against a journal. Calling again with the same id resumes the run.
                #plain

                #(
                    /// Runs this workflow as `run_durable` does, with closures in place of some bodies.
                    #with_stand_ins
                )*
            }
        })
    });
    let signals = signals::expand(workflow);
    let witnesses = witnesses::witnesses(workflow);
    quote! {
        #witnesses
        #signals

        #[allow(deprecated)]
        impl #parameters __wf::durable::Durable for #name #arguments #where_clause {
            fn plan() -> &'static __wf::Plan {
                #plan
            }
        }

        #[allow(clippy::all, clippy::pedantic, deprecated)]
        impl #parameters __wf::durable::Fails<#error> for #name #arguments #where_clause {
            fn errors() -> __wf::durable::ErrorCodec<#error> {
                #error_codec
            }
        }

        #run_durable

        #[allow(deprecated)]
        impl #parameters #name #arguments #where_clause {
            #[allow(clippy::all, clippy::pedantic, dead_code, unused_variables)]
            fn __inputs<'__given>((#(#names,)*): &'__given (#(#types,)*)) -> __wf::durable::Inputs<'__given> {
                __wf::durable::Inputs::new([#(#inputs),*])
            }
        }
    }
}
