//! Telling a value from an error, in the output of a node or of a workflow.

use proc_macro2::TokenStream;
use quote::quote;

use super::checks;
use super::naming::Output;
use crate::syntax::{Node, Workflow};
use crate::{text, types};

/// A statement that binds `__kind`, which says whether the node's output is a `Result`.
pub fn bind_kind(node: &Node) -> TokenStream {
    let output = &node.output;
    quote!(let __kind = (&__wf::probe::<#output>()).output_kind();)
}

/// Statements that fail the node, or bind `__value` from `__output` and go on with `success`.
pub fn split(workflow: &Workflow, node: &Node, index: usize, success: &TokenStream) -> TokenStream {
    let workflow_error = types::in_result(&workflow.output).map(|(_, error)| text::compact(error));
    let (kind, result, error) = match Output::of(workflow, node) {
        Output::Plain => return quote!(let __value = __output; #success),
        Output::Result { error, .. } if Some(text::compact(error)) == workflow_error => {
            (quote!(), quote!(__output), quote!(__error))
        }
        _ => (
            bind_kind(node),
            quote!(__kind.split(__output)),
            checks::raised(workflow, node).expression(),
        ),
    };
    quote! {
        #kind
        match #result {
            __wf::Ok(__value) => { #success }
            __wf::Err(__error) => __wf::fail(__state, __turn, #index, #error),
        }
    }
}

/// The workflow's output as it is declared, from `__result`.
pub fn declared(workflow: &Workflow) -> TokenStream {
    if workflow.has_error_type() { quote!(__result) } else { quote!(__wf::infallible(__result)) }
}
