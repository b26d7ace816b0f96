//! What stands in for a workflow with mistakes, so that callers and editors carry on.

use std::collections::HashSet;

use proc_macro2::{Group, TokenStream};
use quote::{ToTokens, quote};

use super::{bodies, interface};
use crate::errors::Errors;
use crate::graph::is_oversized;
use crate::syntax::{Body, Broken, Workflow};

pub fn fallback(runtime: &TokenStream, workflow: &Workflow, errors: Errors) -> TokenStream {
    let errors = errors.into_result().err().map(syn::Error::into_compile_error);
    let nodes = if is_oversized(workflow) { &[] } else { &workflow.nodes[..] };
    let mut names = HashSet::new();
    let (sound, flawed): (Vec<_>, Vec<_>) =
        nodes.iter().partition(|node| !node.is_flawed && names.insert(&node.name));
    let flawed = flawed.iter().filter_map(|node| match &node.body {
        Body::Block(block) => Some(block),
        Body::Call(_) | Body::Workflow(_) => None,
    });
    let for_editors = for_editors(flawed.chain(&workflow.stray_bodies));

    let bodies = bodies::expand(workflow, sound.into_iter());
    let methods = interface::methods(workflow, &quote!(loop {}));
    let items = quote! {
        #[allow(unused)]
        const _: () = {
            static __GRAPH: __wf::Graph = __wf::graph(__wf::Plan::EMPTY);
            #bodies
            #methods
        };
    };
    let stand_in = interface::enclose(runtime, workflow, &TokenStream::new(), &items);
    quote!(#errors #stand_in #for_editors)
}

/// Without a signature, the stand-in is a type that is an error: rustc says no more about those.
pub fn broken(broken: &Broken) -> TokenStream {
    let Broken { error, visibility, name, bodies } = broken;
    let mut errors = error.into_iter().map(syn::Error::into_compile_error);
    let stand_in = name.as_ref().map(|name| {
        let first = errors.next().into_token_stream();
        quote!(#visibility type #name = #first;)
    });
    let for_editors = for_editors(bodies.iter());
    quote!(#stand_in #(#errors)* #for_editors)
}

/// Bodies whose ports are unknown: rustc would only add errors, but an editor can still complete.
fn for_editors<'a>(bodies: impl Iterator<Item = &'a Group>) -> TokenStream {
    quote! {
        #[allow(unexpected_cfgs)]
        const _: () = {
            #(#[cfg(rust_analyzer)] const _: () = { async fn body() #bodies };)*
        };
    }
}
