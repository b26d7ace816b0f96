//! What the user sees of a workflow: its type and its functions.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Attribute, Meta};

use super::naming::{self, error_type, marker, value_type};
use super::tokens::{at, generated, option, with_parameters};
use super::{bodies, checks, outputs, testing};
use crate::syntax::{Node, Runtime, Workflow};

pub fn declare_type(
    runtime: &Runtime,
    workflow: &Workflow,
    more_docs: &TokenStream,
) -> TokenStream {
    let Workflow { attributes, visibility, name, generics, .. } = workflow;
    let (docs, plain) = (&attributes.docs, &attributes.plain);
    let scoped = attributes.scoped.iter().map(without_expectation);
    let (marker, where_clause) =
        (marker(&quote!(#runtime::__private), generics), &generics.where_clause);
    let bounds = testing::implied_bounds(runtime, workflow);
    quote! {
        #(#docs)* #more_docs #(#scoped)* #(#plain)*
        #[allow(missing_copy_implementations, missing_debug_implementations)]
        #visibility struct #name #generics #where_clause {
            _generics: #marker,
            #bounds
        }
    }
}

/// Keeps `items` out of the user's namespace, and lets them call the runtime `__wf`.
pub fn hide(runtime: &Runtime, workflow: &Workflow, items: &TokenStream) -> TokenStream {
    let scoped = workflow.attributes.scoped.iter().map(without_expectation);
    quote! {
        #(#scoped)*
        const _: () = {
            use #runtime::__private as __wf;
            use __wf::{NoWorkflow as _, ProbeAny as _, ProbeConst as _, ProbeDeref as _};

            #items
        };
    }
}

/// A lint level goes on two items, and an `expect` would be met by only one of them.
pub fn without_expectation(attribute: &Attribute) -> TokenStream {
    match &attribute.meta {
        Meta::List(list) if list.path.is_ident("expect") => {
            let lints = &list.tokens;
            quote!(#[allow(#lints)])
        }
        _ => attribute.to_token_stream(),
    }
}

/// The functions of a workflow, which runs `nodes`. In `execute`, the inputs and `__options` are in
/// scope.
pub fn methods(workflow: &Workflow, nodes: &[Node], execute: &TokenStream) -> TokenStream {
    let Workflow { visibility, name, output, .. } = workflow;
    let (parameters, arguments, where_clause) = workflow.generics.split_for_impl();
    let (value, error) = (value_type(workflow), error_type(workflow));
    let report = quote!(__wf::Report<#value, #error>);
    let conclusion = quote!(__wf::Conclusion<#value, #error>);
    let (graph, plan) = (naming::graph(workflow), naming::plan(workflow));

    let names: Vec<_> = workflow.inputs.iter().map(|input| generated(&input.ident)).collect();
    let types: Vec<_> = workflow.inputs.iter().map(|input| &input.ty).collect();
    // Under the user's own names, so that an input that nothing reads is an unused variable.
    let inputs = workflow.inputs.iter().map(|input| {
        let (lints, ident, ty) = (&input.lints, &input.ident, &input.ty);
        quote_spanned!(ident.span()=> #(#lints)* #ident: #ty)
    });
    let options = naming::parameter(workflow, "options");

    let from_timeout = option(checks::workflow_timed_out(workflow).map(|check| check.expression()));
    // A run that may contain its outer run counts as shallow, and so is never erased: to ask whether
    // it is `Send` would be a cycle for rustc.
    let nests = workflow.nests() && !workflow.may_recur;
    let inner_signals = nodes.iter().filter_map(|node| bodies::inner_has_signals(workflow, node));
    let nodes = nodes.iter().filter(|_| nests);
    let inner_nests = nodes.filter_map(|node| bodies::inner_nests(workflow, node));
    let declared = outputs::declared(workflow);
    let inputs = quote!(__options: __wf::Options<'_>, #(#inputs),*);
    let span = at(name.span());
    let has_signals = workflow.signals().next().is_some();
    let is_testable = workflow.attributes.testable.is_some();
    let stand_ins = testing::stand_ins_type(workflow, &quote!('_));
    let execute = if is_testable {
        quote_spanned! {span=>
            async fn __execute(__options: __wf::Options<'_>, #(#names: #types),*) -> #conclusion {
                Self::__run_with_stand_ins(__wf::None, __options, #(#names),*).await
            }

            async fn __run_with_stand_ins(__stand_ins: __wf::Option<&#stand_ins>, #inputs) -> #conclusion {
                #execute
            }
        }
    } else {
        quote_spanned!(span=> async fn __execute(#inputs) -> #conclusion { #execute })
    };
    let run_with_stand_ins = is_testable.then(|| quote_spanned! {span=>
        /// Runs this workflow as `run_with` does, with closures in place of some bodies.
        #visibility async fn run_with_stand_ins(
            __stand_ins: #stand_ins,
            #options: __wf::Options<'_>,
            #(#names: #types),*
        ) -> #report {
            Self::__run_with_stand_ins(__wf::Some(&__stand_ins), #options, #(#names),*).await.report(#plan)
        }
    });
    let run = quote_spanned! {span=>
        /// Runs this workflow, and gives its output.
        #visibility fn run(#(#names: #types),*) -> impl __wf::Future<Output = #output> {
            __wf::map(Self::__execute(__wf::unreported(), #(#names),*), |__conclusion| {
                let __result = __conclusion.output(Self::__FROM_TIMEOUT);
                #declared
            })
        }

        /// Runs this workflow with options, and tells what became of each node.
        #visibility async fn run_with(#options: __wf::Options<'_>, #(#names: #types),*) -> #report {
            Self::__execute(#options, #(#names),*).await.report(#plan)
        }
    };
    let allowed = quote_spanned! {span=>
        #[allow(clippy::missing_errors_doc, clippy::too_many_arguments, dead_code, deprecated)]
    };
    let public = quote_spanned! {span=>
        #allowed
        impl #parameters #name #arguments #where_clause { #run #run_with_stand_ins }
    };
    // Only a recorded run can receive a signal.
    let public = (!has_signals).then(|| with_parameters(&[&options], &public));
    quote_spanned! {span=>
        #public

        #[allow(clippy::all, clippy::pedantic, deprecated)]
        impl #parameters __wf::Signalled for #name #arguments #where_clause {
            #[inline]
            fn has_signals() -> __wf::bool {
                #has_signals #(|| #inner_signals)*
            }
        }

        #allowed
        impl #parameters #name #arguments #where_clause {
            /// The nodes, ports and edges of this workflow.
            #visibility const GRAPH: &'static __wf::Graph = #graph;

            const __FROM_TIMEOUT: __wf::Option<fn(__wf::TimedOut) -> #error> = #from_timeout;

            #[doc(hidden)]
            #visibility fn __run_nested(
                __link: __wf::ParentLink,
                (#(#names,)*): (#(#types,)*),
            ) -> __wf::InnerRun<Self, impl __wf::Future<Output = __wf::Option<#output>>, #nests, impl __wf::Sized> {
                __wf::InnerRun::new(__wf::map(Self::__execute(__wf::nested_options(__link), #(#names),*), |__conclusion| {
                    let __result = __wf::nested_output(__conclusion.report(#plan), Self::__FROM_TIMEOUT)?;
                    __wf::Some(#declared)
                }), (#(#inner_nests,)*))
            }

            #execute
        }
    }
}
