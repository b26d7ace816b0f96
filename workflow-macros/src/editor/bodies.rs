//! A function for each node and each `match`, and the mentions that tie a name's definitions together.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::outline::{Body, Edge, End, Node, Parameter, is_punct};
use super::reads::mention;
use super::scope::Scope;
use super::settings::{self, Settings};
use super::{bindings, names, values};
use crate::text;

/// All of it is one `impl`, so that a generic parameter is one definition.
pub fn expand(scope: &Scope<'_>) -> TokenStream {
    let workflow = scope.workflow;
    let mut port_uses = vec![Vec::new(); workflow.nodes.len()];
    for place in &scope.uses {
        if let (Some((node, port)), Some(name)) = (scope.port(place), place.name) {
            port_uses[node].push(mention(port, name));
        }
    }

    // A field is completed in its edge, so that comes before any attribute that reads the same value.
    let (mut items, mut context_uses) = (quote!(), quote!());
    items.extend([names::expand(scope), fields(scope)]);
    for (number, edge) in workflow.edges.iter().enumerate() {
        if let Edge::Match { is_by_reference, source, arms } = edge {
            let settings = Settings::of_match(scope, *is_by_reference, source, arms);
            let (name, statements) = (format_ident!("__match{number}"), settings.statements);
            items.extend(quote!(fn #name() { #statements }));
            context_uses.extend(settings.context_uses);
        }
    }
    for (node, uses) in workflow.nodes.iter().zip(port_uses) {
        let settings = Settings::of_node(scope, node);
        let statements = settings.statements;
        items.extend(function(scope, node, &quote!(#statements #(#uses)*)));
        context_uses.extend(settings.context_uses);
    }
    items.extend([paths(scope), inputs(scope, &context_uses), node_mentions(scope)]);
    scope.implement(&scope.nodes_type, &items)
}

/// The fields that chains begin with.
fn fields(scope: &Scope<'_>) -> TokenStream {
    let ends = scope.workflow.chains().flat_map(|stages| {
        let has_fields =
            |end: &&End| !end.members.is_empty() && !scope.names_stream(end, stages[0].arrow);
        stages[0].ends.iter().filter(has_fields)
    });
    let values = ends.map(|end| values::of(scope, end));
    quote!(fn __fields() { #(#values;)* })
}

/// The function of a node, which begins with `statements`.
fn function(scope: &Scope<'_>, node: &Node, statements: &TokenStream) -> TokenStream {
    let Node { name, output, .. } = node;
    let ports = node.ports.iter().map(parameter);
    let parts = node.ports.iter().filter_map(|port| {
        let (parts, value) = (bindings::guard(port.parts.clone()?), values::any(&port.ty));
        Some(quote!(let #parts = #value;))
    });
    let statements = quote!(#statements #(#parts)*);
    let body = match &node.body {
        Body::Block(block) => bindings::guard(block.to_token_stream()),
        Body::Signal => {
            let name = format_ident!("__signal_{}", text::name(name));
            return quote!(fn #name() { #statements });
        }
        Body::Call(_) | Body::Workflow(_) | Body::Missing => quote!({ loop {} }),
    };
    let body = if statements.is_empty() { body } else { quote!({ #statements #body }) };
    let attributes =
        node.attributes.iter().filter(|it| it.is_doc() || it.is_lint() || it.is_foreign());
    let is_async = node.attribute("blocking").is_none().then(|| quote!(async));
    // This function is also the method that `Name::nodes()` has for the node.
    let receiver = scope.workflow.has("testable").then(|| quote!(&self,));
    quote!(#(#attributes)* pub #is_async fn #name(#receiver #(#ports),*) -> #output #body)
}

fn parameter(Parameter { pattern, ty, .. }: &Parameter) -> TokenStream {
    let pattern = bindings::guard(pattern.clone());
    quote!(#pattern: #ty)
}

/// What follows each `=`. The ports are not in scope here, since one may have the function's name.
fn paths(scope: &Scope<'_>) -> TokenStream {
    let statements = scope.workflow.nodes.iter().filter_map(|node| match &node.body {
        Body::Call(path) => {
            let arguments = node.ports.iter().map(|_| quote!(__workflow::any()));
            Some(quote!({ #path(#(#arguments),*); }))
        }
        // As a type the path would need its generic arguments, and as an expression their `::`.
        Body::Workflow(path) => {
            let has_arguments = path.clone().into_iter().any(|token| is_punct(&token, '<'));
            Some(if has_arguments { quote!(let _: #path;) } else { quote!(#path::GRAPH;) })
        }
        Body::Block(_) | Body::Signal | Body::Missing => None,
    });
    quote!(fn __paths() { #(#statements)* })
}

/// A function that takes the inputs, and mentions them wherever they are used.
fn inputs(scope: &Scope<'_>, context_uses: &TokenStream) -> TokenStream {
    let workflow = scope.workflow;
    // A `mut` means nothing on an input, and the server would warn of it.
    let inputs = workflow.inputs.iter().map(|input @ Parameter { name, ty, .. }| {
        if input.is_plain { quote!(#name: #ty) } else { parameter(input) }
    });
    let uses = scope.sources().filter_map(|name| Some(mention(scope.input(name)?, name)));
    let (timeout, output) = (settings::workflow_timeout(scope), &workflow.output);
    quote!(fn __inputs(#(#inputs),*) -> #output { #timeout #(#uses)* #context_uses loop {} })
}

/// Mentions all that bears a node's name, wherever the node is used.
fn node_mentions(scope: &Scope<'_>) -> TokenStream {
    let (ty, is_testable) = (&scope.ty, scope.workflow.has("testable"));
    let mentions = scope.sources().filter_map(|name| {
        let own = match scope.node(name)?.is_signal() {
            true => quote!(<#ty>::SIGNALS.#name;),
            false => quote!(Self::#name;),
        };
        let setters = is_testable.then(|| [Some(name.clone()), scope.async_setter(name)]);
        let setters = setters.into_iter().flatten().flatten();
        Some(quote!(#own #(__workflow::StandIns::<#ty>::#setters;)*))
    });
    quote!(fn __mentions() { #(#mentions)* })
}

/// Mentions each use of a type or const parameter. This stands outside the sketch's block, within
/// which the server finds no use of one.
pub fn generic_mentions(scope: &Scope<'_>) -> Option<TokenStream> {
    let (generics, ty) = (&scope.workflow.generics, &scope.ty);
    let (parameters, types, constants) =
        (&generics.parameters, &generics.type_uses, &generics.constant_uses);
    let mentions = quote!(((#(*const #types,)*), [(); { #(#constants;)* 0 }]));
    (!parameters.is_empty()).then(|| quote!(impl<#parameters> #ty where #mentions: {}))
}
