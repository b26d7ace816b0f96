//! The error that a body gives, which is recorded beside the workflow's.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use crate::expand::checks;
use crate::expand::naming::{self, Output};
use crate::syntax::{Node, Workflow};
use crate::types;

/// Wraps the work of one attempt, if the workflow is durable and the node can fail.
pub fn noting(workflow: &Workflow, node: &Node, work: TokenStream) -> TokenStream {
    if !workflow.is_durable() || !may_fail(workflow, node) {
        return work;
    }
    let codec = own_codec(workflow, node);
    quote!(#codec.noting(#work))
}

fn may_fail(workflow: &Workflow, node: &Node) -> bool {
    workflow.has_error_type() && !matches!(Output::of(workflow, node), Output::Plain)
}

/// The node's `OwnCodec`.
pub fn own_codec(workflow: &Workflow, node: &Node) -> TokenStream {
    let (output, error) = (&node.output, naming::error_type(workflow));
    let own = types::in_result(output).map_or(output, |(_, own)| own);
    // Method lookup ignores lifetimes, so it would take an error that borrows for one that decodes.
    // Without the references it finds only the last choice.
    let references = (!types::borrows(own.to_token_stream())).then(|| quote!(& & &));
    quote!(({
        use __wf::durable::ProbeOwnError as _;
        (#references &__wf::probe::<(#output, #error)>()).own_codec()
    }))
}

/// The workflow's error `codec`, with the ways to make its error again from an own error.
pub fn add_to(workflow: &Workflow, codec: &TokenStream) -> TokenStream {
    let error = naming::error_type(workflow);
    let arms = workflow.nodes.iter().filter(|node| may_fail(workflow, node)).map(|node| {
        let (name, output, own) = (&node.name, &node.output, own_codec(workflow, node));
        let nested = node.body.workflow().map(|path| {
            let inner = checks::inner_type(workflow, node, path);
            quote!(.or_else(|| (&__wf::probe::<(#output, #error, #inner)>()).nested_error(__own)))
        });
        quote!(#name => #own.revive(__own) #nested,)
    });
    quote! {
        use __wf::durable::{ProbeConversion as _, ProbeNestedError as _};
        __wf::durable::ErrorCodec::with_own_errors(
            { #codec },
            (&__wf::probe::<(__wf::TimedOut, #error)>()).conversion(),
            (&__wf::probe::<(__wf::Panicked, #error)>()).conversion(),
            (&__wf::probe::<(__wf::Exhausted, #error)>()).conversion(),
            |__node, __own| match __node { #(#arms)* _ => __wf::None },
        )
    }
}
