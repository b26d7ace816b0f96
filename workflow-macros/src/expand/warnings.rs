//! Attributes that are valid, but hardly do what was meant.
//!
//! A macro on stable Rust has one way to warn: it uses an item that it has marked as deprecated.

use std::time;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::interface::without_expectation;
use super::tokens::at;
use crate::graph::{Edge, Graph, Source};
use crate::syntax::{Duration, Node};
use crate::text;

/// As in the runtime's `Backoff::DEFAULT`.
const DEFAULT_MAX_BACKOFF: time::Duration = time::Duration::from_secs(30);

pub fn expand(graph: &Graph<'_>) -> TokenStream {
    let of_node = |node| [unread_failures(graph, node), capped_backoff(graph.nodes[node].syntax)];
    graph.declared().flat_map(of_node).flatten().collect()
}

fn unread_failures(graph: &Graph<'_>, index: usize) -> Option<TokenStream> {
    let node = graph.nodes[index].syntax;
    let each = node.attributes.each.as_ref().filter(|each| each.value.keeps_going)?;
    if graph.outgoing(Source::Node(index)).any(Edge::carries_value) {
        return None;
    }
    let note = format!(
        "nothing reads the value of `{}`, so the run succeeds even if every item fails; \
         write `finish_all` to run all items and then fail",
        node.name
    );
    Some(warn(node, "unread_keep_going", each.span, &note))
}

fn capped_backoff(node: &Node) -> Option<TokenStream> {
    let retry = &node.attributes.retry.as_ref()?.value;
    let Some(Duration::Literal(backoff, span)) = retry.backoff else { return None };
    (retry.max_backoff.is_none() && backoff > DEFAULT_MAX_BACKOFF).then(|| {
        let note = format!(
            "`{}` waits only {DEFAULT_MAX_BACKOFF:?}, which is the default `max_backoff`; \
             set `max_backoff` too",
            node.name
        );
        warn(node, "capped_backoff", span, &note)
    })
}

/// A warning at `span`, under the lint levels of `node`.
fn warn(node: &Node, name: &str, span: Span, note: &str) -> TokenStream {
    let levels = node.attributes.plain.iter().filter(|attribute| {
        let tokens = attribute.to_token_stream();
        text::mentions(&tokens, "deprecated") || text::mentions(&tokens, "warnings")
    });
    let (levels, name) = (levels.map(without_expectation), Ident::new(name, at(span)));
    quote! {
        #(#levels)*
        const _: () = {
            #[deprecated(note = #note)]
            const fn #name() {}
            #name();
        };
    }
}
