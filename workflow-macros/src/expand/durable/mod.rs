//! `#[durable]`: the outline of a workflow, and `run_durable`.

mod hooks;
mod nested;
mod rules;

use proc_macro2::TokenStream;
use quote::quote;

use super::{generated, interface};
use crate::syntax::{Body, Marker, Workflow};
use crate::text;
pub use hooks::{condition, form, item, node, options, prelude};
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
    let (outline, error_codec) = (outline(workflow), error_codec(workflow));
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
                let __outline = <Self as __wf::durable::Durable>::outline();
                let __inputs = Self::__inputs(#(&#names),*);
                let __run = move |__options| Self::run_with(__options, #(#names),*);
                __wf::durable::run_durable(#journal, #id, __outline, __inputs, #options, __run).await
            }
        }
    });
    let witnesses = nested::witnesses(workflow);
    quote! {
        #witnesses

        #[allow(deprecated)]
        impl #parameters __wf::durable::Durable for #name #arguments #where_clause {
            fn outline() -> &'static __wf::durable::Outline {
                #outline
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

fn outline(workflow: &Workflow) -> TokenStream {
    let durable = workflow.attributes.durable.as_ref().map(|durable| &durable.value);
    let name = durable.and_then(|durable| Some(durable.name.as_ref()?.value()));
    let name = name.unwrap_or_else(|| text::name(&workflow.name));
    let version = durable.map(|durable| durable.version);
    let nodes = workflow.nodes.iter().map(|node| {
        let each = match &node.attributes.each {
            Some(each) if each.value.keeps_going => quote!(Some(__wf::durable::Gathers::Results)),
            Some(_) => quote!(Some(__wf::durable::Gathers::Values)),
            None => quote!(None),
        };
        let nested = match &node.body {
            Body::Workflow(path) => {
                let inner = nested(workflow, node, path);
                quote!(Some(|| __wf::durable::Nested::outline(#inner)))
            }
            _ => quote!(None),
        };
        let catches_panics = node.attributes.catch_panic.is_some();
        quote! {
            __wf::durable::NodeOutline { each: __wf::#each, nested: __wf::#nested, catches_panics: #catches_panics }
        }
    });
    quote! {
        const {
            &__wf::durable::Outline {
                name: #name,
                version: #version,
                plan: __wf::plan_of(&__GRAPH),
                nodes: &[#(#nodes),*],
            }
        }
    }
}
