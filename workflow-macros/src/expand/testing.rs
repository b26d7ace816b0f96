//! `#[testable]`: calling one node alone, and replacing nodes by closures.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Generics, parse_quote};

use super::bodies;
use super::tokens::{at, generated};
use crate::syntax::{Body, Node, Runtime, Workflow};

/// The type of the stand-ins, for `lifetime`.
pub fn stand_ins_type(workflow: &Workflow, lifetime: &TokenStream) -> TokenStream {
    let generics = with_lifetime(workflow, lifetime);
    let (_, arguments, _) = generics.split_for_impl();
    quote!(__StandIns #arguments)
}

fn with_lifetime(workflow: &Workflow, lifetime: &TokenStream) -> Generics {
    let mut generics = workflow.generics.clone();
    generics.params.insert(0, parse_quote!(#lifetime));
    generics
}

/// A field for the workflow's type, from which rustc infers bounds such as `T: 'a`. The stand-ins
/// have those bounds, so `StandIns<'_, Name>` exists only if `Name` has them too.
pub fn implied_bounds(runtime: &Runtime, workflow: &Workflow) -> Option<TokenStream> {
    workflow.attributes.testable.as_ref().and(workflow.generics.lifetimes().next())?;
    let signatures = workflow.nodes.iter().filter(|node| !node.is_flawed).map(|node| {
        let (types, output) = (node.ports.iter().map(|port| &port.ty), &node.output);
        quote!(fn(#(#types),*) -> #output)
    });
    Some(quote!(_nodes: #runtime::__private::PhantomData<(#(#signatures,)*)>,))
}

/// A statement that binds a node's `__stand_in`, if it has one.
pub fn bind_stand_in(node: usize) -> TokenStream {
    let field = format_ident!("node{node}");
    quote!(let __stand_in = __state.stand_ins.and_then(|__all| __all.#field.as_deref());)
}

/// The node's `work`, unless `__stand_in` replaces it.
pub fn replaceable(work: &TokenStream, ports: &[TokenStream]) -> TokenStream {
    quote! {
        match __stand_in {
            __wf::None => __wf::Replaceable::Body { work: #work },
            __wf::Some(__stand_in) => __wf::Replaceable::StandIn {
                work: __wf::Inline::new(async move { __stand_in(#(#ports),*).wait().await }),
            },
        }
    }
}

/// The two types that have a method for each node, and the functions that give them.
pub fn expand(workflow: &Workflow) -> TokenStream {
    if workflow.attributes.testable.is_none() {
        return TokenStream::new();
    }
    let Workflow { visibility, name, generics, nodes, .. } = workflow;
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let borrowing = with_lifetime(workflow, &quote!('__closures));
    let (borrowing_parameters, borrowing_arguments, _) = borrowing.split_for_impl();
    let (mut declared, stand_ins) = (borrowing.clone(), quote!(__StandIns #borrowing_arguments));
    declared.where_clause = None;

    let fields: Vec<_> = (0..nodes.len()).map(|index| format_ident!("node{index}")).collect();
    let closures = nodes.iter().map(|node| {
        let (types, output) = (node.ports.iter().map(|port| &port.ty), &node.output);
        quote!(dyn __wf::Fn(#(#types),*) -> __wf::StandInOutput<#output> + __wf::Send + __wf::Sync + '__closures)
    });
    let calls = nodes.iter().filter(|node| !node.is_signal()).map(|node| call(workflow, node));
    let setters = nodes.iter().zip(&fields).map(|(node, field)| setters(workflow, node, field));
    quote! {
        #[allow(private_bounds, private_interfaces, unnameable_types)]
        const _: () = {
            /// Has a method for each node, which runs just its body.
            #visibility struct __Nodes #generics (__wf::PhantomData<#name #arguments>) #where_clause;

            impl #parameters __Nodes #arguments #where_clause {
                #(#calls)*
            }

            impl #parameters __wf::Testable for #name #arguments #where_clause {
                type StandIns<'__closures> = #stand_ins;
            }

            impl #borrowing_parameters #stand_ins #where_clause {
                #(#setters)*
            }

            impl #parameters #name #arguments #where_clause {
                /// Gives a value with a method for each node, which runs just its body.
                #visibility fn nodes() -> __Nodes #arguments {
                    __Nodes(__wf::PhantomData)
                }

                /// Begins a set of closures that replace the bodies of nodes.
                #visibility fn stand_ins<'__closures>() -> #stand_ins {
                    __StandIns { workflow: __wf::PhantomData, #(#fields: __wf::None,)* }
                }
            }
        };

        /// Closures that replace the bodies of nodes.
        #[must_use]
        #[allow(unnameable_types)]
        #visibility struct __StandIns #declared #where_clause {
            workflow: __wf::PhantomData<(&'__closures (), #name #arguments)>,
            #(#fields: __wf::Option<__wf::Box<#closures>>,)*
        }
    }
}

fn call(workflow: &Workflow, node: &Node) -> TokenStream {
    let (visibility, name, output) = (&workflow.visibility, generated(&node.ident), &node.output);
    let ports: Vec<_> = node.ports.iter().map(|port| generated(&port.ident)).collect();
    let types = node.ports.iter().map(|port| &port.ty);
    let (function, span) = (bodies::path(workflow, node), at(name.span()));
    let (keyword, call) = match &node.body {
        Body::Workflow(_) => {
            let run = quote!(#function(__wf::ParentLink::alone(), #(#ports),*));
            (quote!(async), quote!(__wf::uncancelled(#run.await)))
        }
        _ if node.attributes.blocking.is_some() => (quote!(), quote!(#function(#(#ports),*))),
        _ => (quote!(async), quote!(#function(#(#ports),*).await)),
    };
    quote_spanned! {span=>
        /// Runs the body of this node, without its attributes.
        #[allow(clippy::too_many_arguments, clippy::wrong_self_convention)]
        #visibility #keyword fn #name(&self, #(#ports: #types),*) -> #output { #call }
    }
}

fn setters(workflow: &Workflow, node: &Node, field: &Ident) -> TokenStream {
    let (visibility, name, output) = (&workflow.visibility, generated(&node.ident), &node.output);
    let ports: Vec<_> = (0..node.ports.len()).map(|index| format_ident!("__port{index}")).collect();
    let types: Vec<_> = node.ports.iter().map(|port| &port.ty).collect();
    let bounds = quote!(__wf::Send + __wf::Sync + '__closures);
    let set = |reply: TokenStream| {
        quote! {
            self.#field = __wf::Some(__wf::Box::new(move |#(#ports),*| #reply));
            self
        }
    };
    let now = set(quote!(__wf::StandInOutput::Now(__stand_in(#(#ports),*))));
    let later = set(quote!(__wf::StandInOutput::Later(__wf::Box::pin(__stand_in(#(#ports),*)))));

    let async_text = format!("{}_async", node.name);
    let async_name = Ident::new(&async_text, Span::call_site());
    let is_free = workflow.nodes.iter().all(|other| other.name != async_text);
    let later = is_free.then(|| {
        quote! {
            /// Replaces the body of this node by a closure that gives a future.
            #visibility fn #async_name<__Future>(mut self, __stand_in: impl __wf::Fn(#(#types),*) -> __Future + #bounds) -> Self
            where
                __Future: __wf::Future<Output = #output> + __wf::Send + 'static,
            {
                #later
            }
        }
    });
    quote! {
        /// Replaces the body of this node by a closure that takes its ports.
        #[allow(clippy::wrong_self_convention)]
        #visibility fn #name(mut self, __stand_in: impl __wf::Fn(#(#types),*) -> #output + #bounds) -> Self {
            #now
        }

        #later
    }
}
