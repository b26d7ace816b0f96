//! Telling a node's value from its error, and naming the value's type where that can be done.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Type, parse_quote};

use super::{checks, interface};
use crate::syntax::{Node, Workflow};
use crate::{text, types};

/// What the spelling of a node's output shows. The more it shows, the less rustc has to work out.
pub enum Output<'a> {
    Plain,
    Result { value: &'a Type, error: &'a Type },
    Unknown,
}

impl<'a> Output<'a> {
    pub fn of(workflow: &Workflow, node: &'a Node) -> Self {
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
    match Output::of(workflow, node) {
        Output::Plain => Some(gathered(workflow, node, &node.output)),
        Output::Result { value, .. } => Some(gathered(workflow, node, value)),
        Output::Unknown => None,
    }
}

/// A name for the type of the node's value. It is a guess only for an alias that takes generics.
pub fn named_value(workflow: &Workflow, node: &Node) -> Type {
    spelt_value(workflow, node).unwrap_or_else(|| {
        let output = &node.output;
        let is_fallible = if workflow.mentions_generics(&output.to_token_stream()) {
            types::is_named_like_a_result(output).into_token_stream()
        } else {
            quote!({ __wf::Probe::<#output>::IS_FALLIBLE })
        };
        gathered(workflow, node, &parse_quote!(<#output as __wf::Gives<#is_fallible>>::Value))
    })
}

fn gathered(workflow: &Workflow, node: &Node, value: &Type) -> Type {
    let error = interface::error_type(workflow);
    match &node.attributes.each {
        None => value.clone(),
        Some(each) if each.value.keeps_going => {
            parse_quote!(__wf::Vec<__wf::Result<#value, #error>>)
        }
        Some(_) => parse_quote!(__wf::Vec<#value>),
    }
}

/// A statement that binds `__kind`, which says whether the node's output is a `Result`.
pub fn bind_kind(node: &Node) -> TokenStream {
    let output = &node.output;
    quote!(let __kind = (&__wf::probe::<#output>()).output_kind();)
}

/// Statements that bind `__value` from `__output`, or fail the node.
pub fn split(workflow: &Workflow, node: &Node, index: usize) -> TokenStream {
    let workflow_error = types::in_result(&workflow.output).map(|(_, error)| text::compact(error));
    let (kind, result, error) = match Output::of(workflow, node) {
        Output::Plain => return quote!(let __value = __output;),
        Output::Result { error, .. } if Some(text::compact(error)) == workflow_error => {
            (quote!(), quote!(__output), quote!(__error))
        }
        _ => (bind_kind(node), quote!(__kind.split(__output)), checks::raised(workflow, node)),
    };
    quote! {
        #kind
        let __value = match #result {
            __wf::Ok(__value) => __value,
            #[allow(unreachable_code)] // Older compilers see that an infallible node never gets here.
            __wf::Err(__error) => return __wf::fail(__state, __turn, #index, #error),
        };
    }
}
