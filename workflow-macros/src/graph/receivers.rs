//! Which ports may have a failure by move.

use super::{Edge, Graph, Source, Target};
use crate::syntax::Policy;

/// Where the paths that a set of failures could travel end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ends {
    Nowhere,
    /// At the port that this edge is the first to feed.
    At(usize),
    Scattered,
}

impl Ends {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nowhere, ends) | (ends, Self::Nowhere) => ends,
            _ if self == other => self,
            _ => Self::Scattered,
        }
    }
}

/// Marks the ports that may have a failure by move: two passes, where a search from each port
/// would be quadratic.
pub fn mark_sole_receivers(graph: &mut Graph<'_>) {
    // The source of a pipeline stands for all its parts, which pass on the same failure.
    let head = |node: usize| graph.nodes[node].source.unwrap_or(node);
    // Where a failure that the node holds would end.
    let mut held = vec![Ends::Scattered; graph.nodes.len()];
    for node in graph.order.iter().rev().map(|place| place.node) {
        let outgoing =
            graph.unit_of(node).into_iter().flat_map(|it| graph.outgoing(Source::Node(it)));
        let ends = outgoing.map(|edge| match edge.target.node() {
            _ if edge.reading.wrapping.accepts_failure() => Ends::At(edge.alternatives.start),
            Some(target) if graph.nodes[target].is_finally => Ends::Nowhere,
            Some(target) => held[head(target)],
            None => Ends::Scattered,
        });
        // A failure with nowhere to go stays here, and fails the run.
        let ends = ends.fold(Ends::Nowhere, Ends::and);
        held[node] = if ends == Ends::Nowhere { Ends::Scattered } else { ends };
    }

    // Where all the failures that the node could come to hold would end.
    let mut sent = vec![Ends::Nowhere; graph.nodes.len()];
    for node in graph.order.iter().map(|place| place.node) {
        let sends_its_own =
            graph.nodes[node].policy == Policy::Continue && graph.declared().contains(&node);
        let own = if sends_its_own { held[head(node)] } else { Ends::Nowhere };
        let incoming = graph.unit_of(node).into_iter().flat_map(|part| graph.incoming(part));
        let refusing = incoming.filter(|edge| !edge.reading.wrapping.accepts_failure());
        sent[node] =
            refusing.filter_map(Edge::source_node).map(|source| sent[source]).fold(own, Ends::and);
    }

    let is_sole = |first: &Edge<'_>| {
        let sources = graph.alternatives(first).iter().filter_map(Edge::source_node);
        let ends = sources.map(|source| sent[source]).fold(Ends::Nowhere, Ends::and);
        matches!(first.target, Target::Port { node, .. } if !graph.nodes[node].is_finally)
            && ends == Ends::At(first.number)
    };
    let sole = graph.edges.iter().filter(|edge| edge.is_first() && is_sole(edge));
    for edge in Vec::from_iter(sole.flat_map(|first| first.alternatives.clone())) {
        graph.edges[edge].reading.is_sole_receiver = true;
    }
}
