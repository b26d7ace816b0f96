//! The arguments of attributes, as typed expressions.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::tokens::{at, option};
use crate::syntax::{Duration, Node, Repeat, Setting, Workflow};
use crate::text;

/// The node's `when`, if it has one.
pub fn condition(node: &Node) -> Option<TokenStream> {
    node.attributes.when.as_ref().map(|when| typed("bool", &when.value))
}

/// The node's `timeout`, if it has one.
pub fn timeout(node: &Node) -> Option<TokenStream> {
    node.attributes.timeout.as_ref().map(|timeout| duration(&timeout.value))
}

/// The node's `after`, if it has one.
pub fn after(node: &Node) -> Option<TokenStream> {
    node.attributes.after.as_ref().map(|after| duration(&after.value))
}

/// The `batch` of the node's `each`, if it has one.
pub fn batch(node: &Node) -> Option<TokenStream> {
    Some(typed("usize", node.attributes.each.as_ref()?.value.batch.as_ref()?))
}

/// How long a batch of the stage waits for more items.
pub fn linger(node: &Node) -> TokenStream {
    let linger = node.attributes.each.as_ref().and_then(|each| each.value.linger.as_ref());
    linger.map_or_else(|| quote!(__wf::stream::DEFAULT_LINGER), duration)
}

/// The fields `max` and `every` of an `Until`.
pub fn rounds(repeat: &Repeat) -> [TokenStream; 2] {
    let max = option(repeat.max.as_ref().map(|max| typed("u32", max)));
    let every = repeat.every.as_ref().map_or_else(|| quote!(__wf::Duration::ZERO), duration);
    [max, every]
}

/// An array with a claim on each of the node's throttles, if it has any.
pub fn claims(node: &Node) -> Option<TokenStream> {
    let claims = node.attributes.throttles.iter().map(|Setting { value, .. }| {
        let cost = value.cost.as_ref().map_or_else(|| quote!(1), |cost| typed("u32", cost));
        let throttle = &value.throttle;
        quote_spanned! {at(throttle.span())=>
            { let __throttle = &(#throttle); __wf::Claim::new(__wf::AsThrottle::as_throttle(__throttle), #cost) }
        }
    });
    (!node.attributes.throttles.is_empty()).then(|| quote!([#(#claims),*]))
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

/// The numbers of the ports that are read to judge an attempt: by the node's `retry` or `repeat`.
pub fn read_to_judge(node: &Node) -> Vec<usize> {
    let retry = node.attributes.retry.as_ref().map(|retry| {
        let (backoff, only, delay) = (backoff(node), &retry.value.only, &retry.value.delay);
        quote!(#backoff; #only; #delay)
    });
    let repeat = node.attributes.repeat.as_ref().map(|repeat| repeat.value.expressions());
    node.ports_read_by(&quote!(#retry; #repeat))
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
