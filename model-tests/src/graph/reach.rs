//! The rules that hold before any run: where a skip or a failure can travel.

use std::collections::BTreeSet;

use super::{ErrorType, Graph, NodeId, Policy, Shape, Source};

impl Graph {
    pub fn may_send_skip(&self, node: NodeId) -> bool {
        let mut upstream = self.upstream(node, Shape::accepts_skip);
        self.may_send_plain_skip(node) || upstream.any(|node| self.policy_of(node) == Policy::Skip)
    }

    pub fn may_send_plain_skip(&self, node: NodeId) -> bool {
        self.upstream(node, Shape::accepts_skip)
            .any(|node| self.nodes[node].when || self.policy_of(node) == Policy::Ignore)
    }

    pub fn may_send_failure(&self, node: NodeId) -> bool {
        self.error_type != ErrorType::None && self.origins_of_failures(node).next().is_some()
    }

    /// Whether a `Result` port takes its error by move.
    pub fn moves_error(&self, node: NodeId, port: usize) -> bool {
        let port = self.nodes[node].ports[port];
        let Source::Node(source) = port.source else { return false };
        let only_ends_here = |origin| {
            let carriers = self.carriers(origin);
            let exits: usize = carriers.iter().map(|&carrier| self.exits(carrier)).sum();
            exits == 1
        };
        !port.borrows_error
            && !self.nodes[node].finally
            && self.origins_of_failures(source).all(only_ends_here)
    }

    fn origins_of_failures(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.upstream(node, Shape::accepts_failure)
            .filter(|&node| self.policy_of(node) == Policy::Continue)
    }

    /// A node and its ancestors, as far as a port that `accepts`.
    fn upstream(&self, node: NodeId, accepts: fn(Shape) -> bool) -> impl Iterator<Item = NodeId> {
        let sources = |node: NodeId| {
            let edges = self.nodes[node].edges();
            edges.filter(|&(_, shape)| !accepts(shape)).map(|(source, _)| source).collect()
        };
        closure(node, sources).into_iter()
    }

    /// A node and those that can inherit its failure.
    fn carriers(&self, origin: NodeId) -> BTreeSet<NodeId> {
        closure(origin, |node| self.heirs(node))
    }

    fn heirs(&self, source: NodeId) -> Vec<NodeId> {
        let inherits = |&node: &NodeId| {
            let node = &self.nodes[node];
            !node.finally && node.edges().any(|edge| edge.0 == source && !edge.1.accepts_failure())
        };
        (0..self.nodes.len()).filter(inherits).collect()
    }

    /// How many paths end right after a failure has reached this node.
    fn exits(&self, source: NodeId) -> usize {
        let edges = self.nodes.iter().flat_map(|node| node.edges());
        let ports = edges.filter(|edge| edge.0 == source && edge.1.accepts_failure()).count();
        let ends = ports + usize::from(self.returns(Source::Node(source)));
        if self.heirs(source).is_empty() { ends.max(1) } else { ends }
    }
}

fn closure(first: NodeId, next: impl Fn(NodeId) -> Vec<NodeId>) -> BTreeSet<NodeId> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![first]);
    while let Some(node) = pending.pop() {
        if found.insert(node) {
            pending.extend(next(node));
        }
    }
    found
}
