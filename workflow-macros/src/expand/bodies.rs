//! Each node's body, as a function of its own.
//!
//! Bodies are associated functions, so that they see the workflow's generics and shadow nothing.

use proc_macro2::{Group, Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Pat, PatIdent};

use super::tokens::{at, generated};
use super::{checks, naming};
use crate::syntax::{Body, Node, Parameter, Workflow};
use crate::text;

pub fn expand<'a>(workflow: &Workflow, nodes: impl Iterator<Item = &'a Node>) -> TokenStream {
    let generics = &workflow.generics;
    let marker = naming::marker(&quote!(__wf), generics);
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let (detached, ordinary): (Vec<_>, Vec<_>) =
        nodes.partition(|node| is_detached(workflow, node));
    let traits = ordinary.iter().chain(&detached).filter_map(|node| {
        Some(checks::passes_inputs(workflow, node, node.body.workflow()?).declaration())
    });
    let traits = TokenStream::from_iter(traits);
    let function = |node| function(workflow, node);
    let (ordinary, detached) =
        (ordinary.into_iter().map(function), detached.into_iter().map(function));
    // The graph dictates a node's signature, and a node may have any name.
    let allowed = quote! {
        #[allow(
            clippy::needless_pass_by_value,
            clippy::new_ret_no_self,
            clippy::option_option,
            clippy::ref_option,
            clippy::too_many_arguments,
            clippy::trivially_copy_pass_by_ref,
            clippy::unnecessary_wraps,
            clippy::unused_async,
            clippy::wrong_self_convention
        )]
    };
    quote! {
        #traits

        struct __Bodies #generics (#marker) #where_clause;

        #allowed
        impl #parameters __Bodies #arguments #where_clause {
            #(#ordinary)*
        }

        enum __DetachedBodies {}

        #allowed
        impl __DetachedBodies {
            #(#detached)*
        }
    }
}

/// The function of a node's body.
pub fn path(workflow: &Workflow, node: &Node) -> TokenStream {
    let name = generated(&node.ident);
    let (_, arguments, _) = workflow.generics.split_for_impl();
    let arguments = arguments.as_turbofish();
    if is_detached(workflow, node) {
        quote_spanned!(name.span()=> __DetachedBodies::#name)
    } else {
        quote_spanned!(name.span()=> __Bodies #arguments::#name)
    }
}

/// Whether the body's function goes without the workflow's generics. A body on another thread must
/// be `'static`, which even an unused generic parameter could prevent.
fn is_detached(workflow: &Workflow, node: &Node) -> bool {
    if node.attributes.thread().is_none() || workflow.generics.params.is_empty() {
        return false;
    }
    let (types, output) = (node.ports.iter().map(|port| &port.ty), &node.output);
    let body = match &node.body {
        Body::Block(block) => block.to_token_stream(),
        Body::Call(path) => path.to_token_stream(),
        Body::Workflow(path) => path.to_token_stream(),
        Body::Signal => TokenStream::new(),
    };
    !workflow.mentions_generics(&quote!(#(#types)* #output #body))
}

fn function(workflow: &Workflow, node: &Node) -> TokenStream {
    let Node { attributes, ident, output, .. } = node;
    let (docs, plain) = (&attributes.docs, &attributes.plain);
    let is_blocking = attributes.blocking.is_some() && !matches!(node.body, Body::Workflow(_));
    let span = at(ident.span());
    let keywords =
        if is_blocking { quote_spanned!(span=> fn) } else { quote_spanned!(span=> async fn) };
    let names: Vec<_> = node.ports.iter().map(|port| generated(&port.ident)).collect();
    let types = node.ports.iter().map(|port| &port.ty);

    let rest = match &node.body {
        Body::Block(block) => {
            let expressions = attributes.expressions();
            let ports = node.ports.iter().map(|port| {
                let (lints, pattern, ty) = (&port.lints, pattern(port, block), &port.ty);
                let is_read = text::mentions(&expressions, &port.name)
                    .then(|| quote!(#[allow(unused_variables)]));
                quote_spanned!(port.ident.span()=> #is_read #(#lints)* #pattern: #ty)
            });
            quote_spanned!(span=> (#(#ports),*) -> #output #block)
        }
        Body::Call(path) => {
            let span = at(path.span());
            let call = quote_spanned!(span=> #path(#(#names),*));
            let signature = quote_spanned!(span=> (#(#names: #types),*));
            if is_blocking {
                quote_spanned!(span=> #signature -> #output { #call })
            } else if plain.is_empty() && !workflow.needs_adapters(node) {
                // Nothing can come between the call and the first poll, so the function's own
                // future will do, and a state machine is saved.
                let future = bind_future(node, path, &call);
                return quote_spanned! {span=>
                    #(#docs)*
                    fn #ident #signature -> impl __wf::Future<Output = #output> {
                        #future
                        __wf::map(__future, |__output| -> #output { __output })
                    }
                };
            } else {
                let future = bind_future(node, path, &call);
                quote_spanned!(span=> #signature -> #output { #future __future.await })
            }
        }
        Body::Signal => return TokenStream::new(),
        Body::Workflow(path) => {
            let block = nested(workflow, node, path);
            quote_spanned! {at(path.span())=>
                (__link: __wf::ParentLink, #(#names: #types),*) -> __wf::Option<#output> #block
            }
        }
    };
    quote!(#(#docs)* #(#plain)* #keywords #ident #rest)
}

/// What the function of `block` binds a port to.
fn pattern(port: &Parameter, block: &Group) -> TokenStream {
    let Parameter { mutability, ident, name, .. } = port;
    match &port.pattern {
        None => quote!(#mutability #ident),
        // A name that is only there for edges must not take the value from the pattern behind it.
        Some(Pat::Ident(PatIdent { subpat: Some((_, parts)), .. }))
            if !text::mentions(&block.stream(), name) =>
        {
            parts.to_token_stream()
        }
        Some(pattern) => pattern.to_token_stream(),
    }
}

/// The block that runs `= workflow path`, given `__link` and the ports.
pub fn nested(workflow: &Workflow, node: &Node, path: &syn::Path) -> TokenStream {
    let run = bind_run(workflow, node, path);
    let is_generic = workflow.generics.params.len() > workflow.generics.lifetimes().count();
    // `__run` ends before the `await`, or its type would be part of the future's after all.
    quote_spanned! {at(path.span())=> {
        let (__convert, __future) = {
            use __wf::{ProbeDepth as _, ProbeErasure as _};
            #run
            let __run = __run.by_depth();
            (__convert, (&__run.probe::<#is_generic>()).erasure().future(__run))
        };
        __wf::Some(__convert(__future.await?))
    }}
}

/// For a node that is `= workflow Inner`, an expression whose type tells whether `Inner` nests.
pub fn inner_nests(workflow: &Workflow, node: &Node) -> Option<TokenStream> {
    ask_inner(workflow, node, "nests", "nests")
}

/// For a node that is `= workflow Inner`, whether `Inner` has a signal or nests one.
pub fn inner_has_signals(workflow: &Workflow, node: &Node) -> Option<TokenStream> {
    ask_inner(workflow, node, "has_signals", "workflow")
}

/// A call of the runtime's `function`, which learns a type from a closure that begins the nested run
/// and calls its `method`.
fn ask_inner(
    workflow: &Workflow,
    node: &Node,
    function: &str,
    method: &str,
) -> Option<TokenStream> {
    let path = node.body.workflow()?;
    let names = node.ports.iter().map(|port| generated(&port.ident));
    let types = node.ports.iter().map(|port| &port.ty);
    let run = bind_run(workflow, node, path);
    let [function, method] = [function, method].map(|name| Ident::new(name, at(path.span())));
    Some(quote_spanned! {at(path.span())=>
        __wf::#function(|__link, (#(#names,)*): (#(#types,)*)| { #run __run.#method() })
    })
}

/// Statements that bind `__run` to the run of `= workflow path`, and `__convert` to a function
/// that gives its output the node's type.
fn bind_run(workflow: &Workflow, node: &Node, path: &syn::Path) -> TokenStream {
    let (span, output) = (at(path.span()), &node.output);
    let inputs = checks::passes_inputs(workflow, node, path).into_call();
    // A durable workflow also names `path` as a type, and a wrong name should be one error. Other
    // workflows may leave the generic arguments to inference.
    let inner = if workflow.is_durable() { quote_spanned!(span=> <#path>) } else { quote!(#path) };
    quote_spanned! {span=>
        use __wf::ProbeStart as _;
        let __start = #inner::__run_nested.or_refuse();
        let __run = __start(__link, #inputs);
        let __convert = __run.with_output(|__output| {
            let __output: #output = __output;
            __output
        });
    }
}

/// Statements that bind `__future` to the output of `call`, which must be a future.
fn bind_future(node: &Node, function: &syn::ExprPath, call: &TokenStream) -> TokenStream {
    let future = checks::is_async(node, function).expression();
    quote_spanned!(at(function.span())=> let __given = #call; let __future = #future;)
}
