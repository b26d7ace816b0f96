//! What callers see of a workflow: the signatures that `expand` gives it, and nothing hidden.
//!
//! All of it is `pub`, since the workflow's type already limits who can reach it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::outline::{Node, Parameter, detached, start_of};
use super::scope::Scope;
use crate::types;

pub fn expand(scope: &Scope<'_>) -> TokenStream {
    let Scope { runtime, workflow, .. } = scope;
    let (value, error) = value_and_error(&workflow.output);
    let runs = runs(scope, &quote!(#runtime::Report<#value, #error>));
    let name = member(scope, "GRAPH");
    // The call is not `const`, so rustc would refuse a sketch if it ever got one.
    let graph = quote! {
        /// The nodes, ports and edges of this workflow.
        pub const #name: &'static #runtime::Graph = generated();
    };
    let testing = workflow.has("testable").then(|| testing(scope));
    let signals = workflow.signals().next().map(|_| signals(scope));
    let distributed = workflow.has("distributed").then(|| distributed(scope, &value, &error));
    let own = scope.implement(&scope.ty, &quote!(#graph #runs));
    quote! {
        const _: () = {
            // A hover shows a constant's value.
            use __workflow::any as generated;

            // These hide any constant of the user's, which a parameter of that name would match.
            fn id() {} fn journal() {} fn options() {} fn stand_in() {} fn stand_ins() {}

            #own #testing #signals #distributed
        };
    }
}

/// The name of a function or a constant. It leads to the workflow, and cannot be renamed.
fn member(scope: &Scope<'_>, name: &str) -> Ident {
    Ident::new(name, Span::call_site().located_at(start_of(scope.workflow.name.span())))
}

fn value_and_error(output: &TokenStream) -> (TokenStream, TokenStream) {
    let parsed = syn::parse2(output.clone()).ok();
    match parsed.as_ref().and_then(|output| types::arguments_of("Result", output)).as_deref() {
        Some([value, error]) => (quote!(#value), quote!(#error)),
        Some(_) => {
            let declared = quote!(<#output as __workflow::Declared>);
            (quote!(#declared::Value), quote!(#declared::Error))
        }
        None => (output.clone(), quote!(::core::convert::Infallible)),
    }
}

/// The functions that run the workflow.
fn runs(scope: &Scope<'_>, report: &TokenStream) -> TokenStream {
    let Scope { runtime, workflow, ty, .. } = scope;
    let output = &workflow.output;
    let inputs =
        TokenStream::from_iter(workflow.inputs.iter().map(|Parameter { name, ty, .. }| {
            let name = name.as_ref().map_or_else(|| format_ident!("_"), detached);
            quote!(#name: #ty,)
        }));
    let [journal, id, options] = ["journal", "id", "options"].map(|name| {
        let is_taken = scope.input(&Ident::new(name, Span::call_site())).is_some();
        format_ident!("{}{name}", if is_taken { "__" } else { "" })
    });
    let journal = quote!(#journal: &#runtime::Journal, #id: &str,);
    let stand_ins = quote!(stand_ins: #runtime::StandIns<'_, #ty>,);
    let function = |docs: &str, name: &str, first: TokenStream| {
        let name = member(scope, name);
        quote! {
            #[doc = #docs]
            pub async fn #name(#first #options: #runtime::Options<'_>, #inputs) -> #report { loop {} }
        }
    };

    let (mut all, is_testable) = (TokenStream::new(), workflow.has("testable"));
    let is_durable = workflow.has("durable") || workflow.has("distributed");
    // Only a recorded run can receive a signal. In another workflow the signal is the one mistake.
    if !is_durable || workflow.signals().next().is_none() {
        let run = member(scope, "run");
        all.extend(quote! {
            /// Runs this workflow, and gives its output.
            pub async fn #run(#inputs) -> #output { loop {} }
        });
        let docs = "Runs this workflow with options, and tells what became of each node.";
        all.extend(function(docs, "run_with", quote!()));
        let docs = "Runs this workflow as `run_with` does, with closures in place of some bodies.";
        all.extend(is_testable.then(|| function(docs, "run_with_stand_ins", stand_ins.clone())));
    }
    if is_durable && runtime.has_feature("journal") {
        let docs =
            "Runs this workflow against a journal. Calling again with the same id resumes the run.";
        all.extend(function(docs, "run_durable", journal.clone()));
        let docs =
            "Runs this workflow as `run_durable` does, with closures in place of some bodies.";
        all.extend(
            is_testable
                .then(|| function(docs, "run_durable_with_stand_ins", quote!(#stand_ins #journal))),
        );
    }
    all
}

fn testing(scope: &Scope<'_>) -> TokenStream {
    let Scope { runtime, workflow, nodes_type, ty, .. } = scope;
    let stand_ins = quote!(__workflow::StandIns<#ty>);
    let [nodes, begin] = ["nodes", "stand_ins"].map(|name| member(scope, name));
    let functions = quote! {
        /// Gives a value with a method for each node, which runs just its body.
        pub fn #nodes() -> &'static #nodes_type { loop {} }

        /// Begins a set of closures that replace the bodies of nodes.
        pub fn #begin<'closures>() -> #runtime::StandIns<'closures, #ty> { loop {} }
    };
    let setters = workflow.nodes.iter().map(|node| setters(scope, node)).collect();
    let testable = quote!(type StandIns<'__closures> = #stand_ins;);
    TokenStream::from_iter([
        scope.implement(ty, &functions),
        scope.implement(&stand_ins, &setters),
        scope.implement(&quote!(__workflow::Testable for #ty), &testable),
    ])
}

/// They have no docs, which a hover on the node would repeat.
fn setters(scope: &Scope<'_>, node: &Node) -> TokenStream {
    let Node { name, output, .. } = node;
    let types = Vec::from_iter(node.ports.iter().map(|port| &port.ty));
    let later = scope.async_setter(name).into_iter();
    let future = quote!(::std::future::Future<Output = #output>);
    let closure = quote!(impl ::std::ops::Fn(#(#types),*));
    quote! {
        pub fn #name(self, stand_in: #closure -> #output) -> Self { self }
        #(pub fn #later<StandInFuture: #future>(self, stand_in: #closure -> StandInFuture) -> Self { self })*
    }
}

fn signals(scope: &Scope<'_>) -> TokenStream {
    let Scope { runtime, workflow, ty, .. } = scope;
    let generics = &workflow.generics;
    let (parameters, arguments) = (&generics.parameters, &generics.arguments);
    let where_clause = &generics.where_clause;
    let fields = workflow.signals().map(|signal| {
        let (docs, Node { name, output, .. }) = (signal.docs(), signal);
        quote!(#(#docs)* pub #name: #runtime::Signal<#output>,)
    });
    let name = format_ident!("{}_signals", detached(&workflow.name));
    let signals = member(scope, "SIGNALS");
    let constant = quote! {
        /// The signals of this workflow, which name them to a sender.
        pub const #signals: #name<#arguments> = generated();
    };
    let constant = scope.implement(ty, &constant);
    quote! {
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug)]
        pub struct #name<#parameters> #where_clause { #(#fields)* }
        #constant
    }
}

/// The types by which workers and clients know the workflow.
fn distributed(scope: &Scope<'_>, value: &TokenStream, error: &TokenStream) -> TokenStream {
    let (contexts, inputs): (Vec<_>, Vec<_>) =
        scope.workflow.inputs.iter().partition(|input| input.has("context"));
    let owned = |input: &&Parameter| {
        let parsed = syn::parse2(input.ty.clone()).ok();
        let lent = parsed.as_ref().and_then(types::shared_reference);
        match lent.filter(|lent| types::named_lifetime(lent).is_none()).map(|lent| &lent.elem) {
            Some(lent) if input.has("context") => quote!(__workflow::remote::Arc<#lent>),
            Some(lent) => quote!(<#lent as __workflow::remote::Own>::Owned),
            None => input.ty.clone(),
        }
    };
    let (contexts, inputs, ty) = (contexts.iter().map(owned), inputs.iter().map(owned), &scope.ty);
    let types = quote! {
        type Contexts = (#(#contexts,)*);
        type Inputs = (#(#inputs,)*);
        type Value = #value;
        type Error = #error;
    };
    scope.implement(&quote!(__workflow::remote::Distributed for #ty), &types)
}
