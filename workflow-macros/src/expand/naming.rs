//! Names for the types that generated code has to spell out.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Generics, Type, parse_quote};

use crate::syntax::{Node, Workflow};
use crate::{text, types};

/// A type that uses every generic parameter, and is `Send` and `Sync` whatever the parameters are.
pub fn marker(private: &TokenStream, generics: &Generics) -> TokenStream {
    let phantom = quote!(#private::PhantomData);
    let lifetimes = generics.lifetimes().map(|parameter| &parameter.lifetime);
    let types = generics.type_params().map(|parameter| &parameter.ident);
    quote!(#phantom<fn() -> (#(&#lifetimes (),)* #(#phantom<#types>,)*)>)
}

/// The workflow's type, with its own parameters as the arguments.
pub fn own_type(workflow: &Workflow) -> TokenStream {
    let (name, (_, arguments, _)) = (&workflow.name, workflow.generics.split_for_impl());
    quote!(#name #arguments)
}

/// The name of a parameter of ours in a public function, unless the workflow's signature uses it.
pub fn parameter(workflow: &Workflow, name: &str) -> Ident {
    let Workflow { generics, inputs, output, .. } = workflow;
    let (names, types) = (inputs.iter().map(|it| &it.ident), inputs.iter().map(|it| &it.ty));
    let bounds = &generics.where_clause;
    let is_taken = text::mentions(&quote!(#generics #bounds #(#names #types)* #output), name);
    format_ident!("{}{name}", if is_taken { "__" } else { "" })
}

/// Whether each instance of the workflow has a plan of its own. A durable plan names nested
/// workflows and the types of signals, and a static sees no generic parameter.
pub fn has_generic_plan(workflow: &Workflow) -> bool {
    workflow.is_durable() && !workflow.generics.params.is_empty()
}

/// An expression for a reference to the workflow's `Graph`.
pub fn graph(workflow: &Workflow) -> TokenStream {
    if !has_generic_plan(workflow) {
        return quote!(&__GRAPH);
    }
    let (_, arguments, _) = workflow.generics.split_for_impl();
    quote!(<__Tables #arguments>::GRAPH)
}

/// An expression for a reference to the workflow's `Plan`.
pub fn plan(workflow: &Workflow) -> TokenStream {
    let graph = graph(workflow);
    quote!(__wf::plan_of(#graph))
}

/// The workflow's output apart from its error.
pub fn value_type(workflow: &Workflow) -> TokenStream {
    let output = &workflow.output;
    match types::in_result(output) {
        Some((value, _)) => value.to_token_stream(),
        None if workflow.has_error_type() => quote!(<#output as __wf::Declared>::Value),
        None => output.to_token_stream(),
    }
}

pub fn error_type(workflow: &Workflow) -> TokenStream {
    let output = &workflow.output;
    match types::in_result(output) {
        Some((_, error)) => error.to_token_stream(),
        None if workflow.has_error_type() => quote!(<#output as __wf::Declared>::Error),
        None => quote!(__wf::Infallible),
    }
}

/// What the spelling of a node's output shows. The more it shows, the less rustc has to work out.
pub enum Output<'a> {
    Plain,
    Result { value: &'a Type, error: &'a Type },
    Unknown,
}

impl<'a> Output<'a> {
    pub fn of(workflow: &Workflow, node: &'a Node) -> Self {
        // A `Result` that is sent is a value like any other.
        if node.is_signal() {
            return Self::Plain;
        }
        let Type::Path(path) = types::peel(&node.output) else {
            return if types::is_surely_no_result(&node.output) {
                Self::Plain
            } else {
                Self::Unknown
            };
        };
        let is_parameter =
            workflow.generics.type_params().any(|parameter| path.path.is_ident(&parameter.ident));
        match types::in_result(&node.output) {
            Some((value, error)) if path.path.segments.len() == 1 => Self::Result { value, error },
            _ if is_parameter || types::is_surely_no_result(&node.output) => Self::Plain,
            _ => Self::Unknown,
        }
    }
}

/// The type of the node's value, if its declaration spells it out.
pub fn spelt_value(workflow: &Workflow, node: &Node) -> Option<Type> {
    Some(gathered(workflow, node, spelt_body_value(workflow, node)?))
}

/// Whether the node's value is a list, with an element for each item.
pub fn has_items(workflow: &Workflow, node: &Node) -> bool {
    node.attributes.each.is_some() || workflow.undone_each(node).is_some()
}

/// The type of the value that one call of the node's body gives, if its declaration spells it out.
pub fn spelt_body_value<'n>(workflow: &Workflow, node: &'n Node) -> Option<&'n Type> {
    match Output::of(workflow, node) {
        Output::Plain => Some(&node.output),
        Output::Result { value, .. } => Some(value),
        Output::Unknown => None,
    }
}

/// A name for the type of the node's value. The name is a guess only for an alias that takes generics.
pub fn named_value(workflow: &Workflow, node: &Node) -> Type {
    gathered(workflow, node, &body_value(workflow, node))
}

/// A name for the type of the value that one call of the node's body gives.
pub fn body_value(workflow: &Workflow, node: &Node) -> Type {
    let output = &node.output;
    match Output::of(workflow, node) {
        Output::Plain => output.clone(),
        Output::Result { value, .. } => value.clone(),
        Output::Unknown => {
            let is_fallible = if workflow.mentions_generics(&output.to_token_stream()) {
                types::is_named_like_a_result(output).into_token_stream()
            } else {
                quote!({ __wf::Probe::<#output>::IS_FALLIBLE })
            };
            parse_quote!(<#output as __wf::Gives<#is_fallible>>::Value)
        }
    }
}

/// The type of the node's value, where one call of its body gives `value`.
fn gathered(workflow: &Workflow, node: &Node, value: &Type) -> Type {
    let error = error_type(workflow);
    match &node.attributes.each {
        None if workflow.undone_each(node).is_none() => value.clone(),
        Some(each) if each.value.keeps_going => {
            parse_quote!(__wf::Vec<__wf::Result<#value, #error>>)
        }
        _ => parse_quote!(__wf::Vec<#value>),
    }
}
