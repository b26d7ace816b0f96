//! What stands in for a workflow with mistakes, so that its callers and its bodies are still checked.

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Generics, Visibility};

use super::{bodies, interface};
use crate::errors::Errors;
use crate::graph::check_size;
use crate::syntax::{Broken, Parameter, Runtime, Workflow};
use crate::types;

pub fn fallback(runtime: &Runtime, workflow: &Workflow, errors: Errors) -> TokenStream {
    let Err(error) = errors.into_result() else { return TokenStream::new() };
    // A refusal for size has to be quick, so those bodies are not compiled.
    let nodes = if check_size(workflow).is_ok() { &workflow.nodes[..] } else { &[] };
    let mut names = HashSet::new();
    let sound = nodes.iter().filter(|node| !node.is_flawed && names.insert(&node.name));
    // rustc would repeat the error about such a port.
    let may_be_unsized = |port: &Parameter| types::may_be_unsized(&port.ty, &workflow.generics);
    let sound = sound.filter(|node| !node.ports.iter().any(may_be_unsized));
    let bodies = bodies::expand(workflow, sound);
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
    quote!(#stand_in #items)
}

pub fn broken(Broken { error, conditions, visibility, name, generics }: Broken) -> TokenStream {
    match name {
        Some(name) => {
            erroneous_type(&quote!(#(#conditions)*), &visibility, &name, &generics, error)
        }
        None => error.into_compile_error(),
    }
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
