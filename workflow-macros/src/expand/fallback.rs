//! What stands in for a workflow with mistakes, so that callers and editors carry on.

use std::collections::HashSet;

use proc_macro2::{Group, Ident, TokenStream};
use quote::quote;
use syn::{Generics, Visibility};

use super::{bodies, interface};
use crate::errors::Errors;
use crate::graph::check_size;
use crate::syntax::{Body, Broken, Runtime, Workflow};

pub fn fallback(runtime: &Runtime, workflow: &Workflow, errors: Errors) -> TokenStream {
    let Err(error) = errors.into_result() else { return TokenStream::new() };
    // A refusal for size has to be quick, so those bodies are not compiled.
    let nodes = if check_size(workflow).is_ok() { &workflow.nodes[..] } else { &[] };
    let mut names = HashSet::new();
    let (sound, flawed): (Vec<_>, Vec<_>) =
        nodes.iter().partition(|node| !node.is_flawed && names.insert(&node.name));
    let flawed = flawed.iter().filter_map(|node| match &node.body {
        Body::Block(block) => Some(block),
        Body::Call(_) | Body::Workflow(_) | Body::Signal => None,
    });
    let for_editors = for_editors(flawed.chain(&workflow.stray_bodies));

    let bodies = bodies::expand(workflow, sound.into_iter());
    let Workflow { attributes, visibility, name, generics, .. } = workflow;
    // These attributes add functions, which only a checked graph can give.
    let (stand_in, methods) = if attributes.durable.is_some() || attributes.testable.is_some() {
        let scoped = attributes.scoped.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        (erroneous_type(&quote!(#(#scoped)*), visibility, name, generics, error), quote!())
    } else {
        let methods = interface::methods(workflow, &[], &quote!(loop {}));
        let graph = quote!(
            static __GRAPH: __wf::Graph = __wf::graph(__wf::Plan::EMPTY);
        );
        let (errors, ty) =
            (error.into_compile_error(), interface::declare_type(runtime, workflow, &quote!()));
        (ty, quote!(#errors #graph #methods))
    };
    let items = interface::hide(
        runtime,
        workflow,
        &quote!(#[allow(unused)] const _: () = { #bodies #methods };),
    );
    quote!(#stand_in #items #for_editors)
}

pub fn broken(Broken { error, visibility, name, bodies }: Broken) -> TokenStream {
    let stand_in = match name {
        Some(name) => erroneous_type(&quote!(), &visibility, &name, &Generics::default(), error),
        None => error.into_compile_error(),
    };
    let for_editors = for_editors(bodies.iter());
    quote!(#stand_in #for_editors)
}

/// Reports `error` from within a type, about whose uses rustc then says no more.
fn erroneous_type(
    cfg: &TokenStream,
    visibility: &Visibility,
    name: &Ident,
    generics: &Generics,
    error: syn::Error,
) -> TokenStream {
    let mut errors = error.into_iter().map(syn::Error::into_compile_error);
    let first = errors.next();
    // An alias has to use its type parameters.
    let used = generics.type_params().map(|parameter| &parameter.ident);
    quote! {
        #cfg
        #[allow(type_alias_bounds)]
        #visibility type #name #generics = (#(*const #used,)* [(); #first],);
        #(#cfg #errors)*
    }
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
