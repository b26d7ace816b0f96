//! The arguments of attributes, as typed expressions.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::tokens::at;
use crate::syntax::{Duration, Node, Setting, Workflow};
use crate::text;

/// The node's `when`, if it has one.
pub fn condition(node: &Node) -> Option<TokenStream> {
    node.attributes.when.as_ref().map(|when| typed("bool", &when.value))
}

/// The node's `timeout`, if it has one.
pub fn timeout(node: &Node) -> Option<TokenStream> {
    node.attributes.timeout.as_ref().map(|timeout| duration(&timeout.value))
}

/// The workflow's own `timeout`, if it has one.
pub fn workflow_timeout(workflow: &Workflow) -> Option<TokenStream> {
    workflow.attributes.timeout.as_ref().map(|timeout| duration(&timeout.value))
}

/// The numbers of the inputs that the workflow's `timeout` reads, if it has one.
pub fn read_by_timeout(workflow: &Workflow) -> Option<Vec<usize>> {
    let limit = workflow_timeout(workflow)?;
    let is_read = |&input: &usize| text::mentions(&limit, &workflow.inputs[input].name);
    Some((0..workflow.inputs.len()).filter(is_read).collect())
}

/// How many items of the node's `each` run at once.
pub fn limit(node: &Node) -> TokenStream {
    let attributes = &node.attributes;
    let limit = attributes.each.as_ref().and_then(|each| each.value.limit.as_ref());
    match (limit, &attributes.blocking) {
        (Some(limit), _) => typed("usize", limit),
        (None, Some(_)) => quote!(__wf::cores()),
        (None, None) => quote!(__wf::DEFAULT_LIMIT),
    }
}

/// The settings of the node's `retry`, apart from its closures.
pub fn backoff(node: &Node) -> TokenStream {
    let Some(Setting { value: retry, .. }) = &node.attributes.retry else {
        return quote!(__wf::Backoff::DEFAULT);
    };
    let retries = typed("u32", &retry.retries);
    let jitter = retry.jitter.iter().map(|jitter| typed("bool", jitter));
    let [backoff, max_backoff, within] = [&retry.backoff, &retry.max_backoff, &retry.within]
        .map(|setting| setting.iter().map(duration));
    quote!(__wf::Backoff {
        retries: #retries,
        #(jitter: #jitter,)* #(backoff: #backoff,)* #(max_backoff: #max_backoff,)* #(within: #within,)*
        ..__wf::Backoff::DEFAULT
    })
}

/// The numbers of the ports that the node's `retry` reads.
pub fn read_by_retry(node: &Node) -> Vec<usize> {
    let Some(retry) = &node.attributes.retry else { return Vec::new() };
    let (backoff, only, delay) = (backoff(node), &retry.value.only, &retry.value.delay);
    node.ports_read_by(&quote!(#backoff; #only; #delay))
}

fn duration(duration: &Duration) -> TokenStream {
    match duration {
        Duration::Literal(duration, span) => {
            let (seconds, nanos) = (duration.as_secs(), duration.subsec_nanos());
            quote_spanned!(at(*span)=> __wf::Duration::new(#seconds, #nanos))
        }
        Duration::Expression(expression) => typed("Duration", expression),
    }
}

/// The user's expression as a `ty`. A mismatch is reported on the expression alone.
fn typed(ty: &str, expression: &TokenStream) -> TokenStream {
    let span = at(expression.span());
    let ty = Ident::new(ty, span);
    quote_spanned!(span=> { let __setting: __wf::#ty = #expression; __setting })
}
