//! A match as Rust's own `match`, in a local run and on a worker alike.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::ports::{self, Supply};
use super::tokens::at;
use crate::graph::{Edge, Graph, Source};

/// An arm of the match with number `choice`, by its own number.
#[derive(Clone, Copy)]
pub struct ArmOf<'g, 'a> {
    graph: &'g Graph<'a>,
    choice: usize,
    pub number: usize,
}

/// What the `match` is on, where `own` moves or clones a part of the source.
pub fn scrutinee(
    graph: &Graph<'_>,
    choice: usize,
    supply: &Supply<'_>,
    own: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    let edge = graph.edge_to(choice, 0);
    let part = supply.part(edge);
    if graph.matches[choice].syntax.is_by_reference { quote!(&#part) } else { own(part) }
}

/// The `match` on `__matched` as it is written, with the `body` of each arm.
pub fn plain(
    graph: &Graph<'_>,
    choice: usize,
    body: impl Fn(ArmOf<'_, '_>) -> TokenStream,
) -> TokenStream {
    let arms = arms(graph, choice).map(|arm| {
        let (pattern, guard, body) = (&arm.syntax().pattern, arm.syntax().guard.iter(), body(arm));
        // rustc proposes a missing arm after the last one's body, so that stands where the nodes do.
        let body = quote_spanned!(arm.syntax().nodes_span=> { #body });
        quote!(#pattern #(if #guard)* => #body,)
    });
    // rustc reports a missing arm on the scrutinee, so that has the span of the source.
    let span = at(graph.matches[choice].syntax.source.ident.span());
    quote_spanned!(span=> match __matched { #(#arms)* })
}

/// The `match` on `__matched` in which `__chooser` has the last word, since a recorded choice is
/// final. It asks the guards only if `asks_guards`, and gives `otherwise` if no arm is taken.
pub fn chosen<'g, 'a: 'g>(
    arms: impl Iterator<Item = ArmOf<'g, 'a>>,
    asks_guards: bool,
    body: impl Fn(ArmOf<'_, '_>) -> TokenStream,
    otherwise: &TokenStream,
) -> TokenStream {
    let arms = arms.map(|arm| {
        let (pattern, number, body) = (&arm.syntax().pattern, arm.number as u16, body(arm));
        let guard = arm.syntax().guard.clone().filter(|_| asks_guards).unwrap_or(quote!(true));
        quote!(#pattern if __chooser.takes(#number, || #guard) => #body,)
    });
    quote!(match __matched { #(#arms)* _ => #otherwise })
}

/// A statement that never runs, in which rustc checks that the arms are exhaustive. [`chosen`]
/// hides that, by giving every arm a guard.
pub fn check(graph: &Graph<'_>, choice: usize) -> TokenStream {
    let written = plain(graph, choice, |_| quote!({}));
    quote!(#[allow(unused, clippy::all, clippy::pedantic)] if false { #written loop {} })
}

pub fn arms<'g, 'a>(graph: &'g Graph<'a>, choice: usize) -> impl Iterator<Item = ArmOf<'g, 'a>> {
    (0..graph.matches[choice].arms.len()).map(move |number| ArmOf { graph, choice, number })
}

impl<'g, 'a> ArmOf<'g, 'a> {
    fn syntax(self) -> &'a crate::syntax::Arm {
        &self.graph.matches[self.choice].syntax.arms[self.number]
    }

    /// Whether this arm runs the node that `edge` leads to.
    pub fn feeds(self, edge: &Edge<'_>) -> bool {
        let nodes = &self.graph.matches[self.choice].arms[self.number];
        edge.target.node().is_some_and(|node| nodes.binary_search(&node).is_ok())
    }

    /// The edges from this arm's bindings.
    pub fn bindings(self) -> impl Iterator<Item = &'g Edge<'a>> {
        let edges = self.graph.outgoing(Source::Node(self.choice));
        edges.filter(move |edge| edge.carries_value() && self.feeds(edge))
    }

    /// The content for the port that `edge` feeds from a binding. A binding that is owned is moved
    /// if the port `is_last` to take it.
    pub fn content(self, edge: &Edge<'_>, is_last: bool) -> TokenStream {
        let (graph, binding) = (self.graph, self.syntax().binding(&self.graph.source_text(edge)));
        let is_lent = graph.matches[self.choice].syntax.is_by_reference;
        let value = if is_lent { quote!((*#binding)) } else { quote!(#binding) };
        let supply = Supply { value, ty: None };
        ports::convert(graph, edge, &supply, |part| {
            if is_last && !is_lent {
                return part;
            }
            let cloner = supply.cloner(graph, edge);
            quote!({ let __clone = #cloner; __clone(&#part) })
        })
    }
}
