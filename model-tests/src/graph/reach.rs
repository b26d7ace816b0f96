//! The rules that hold before any run: where a skip or a failure can travel.

use std::collections::BTreeSet;

use super::{ARMS, ErrorType, Graph, NodeId, Policy, Shape, Source};

impl Graph {
    pub fn may_send_skip(&self, source: Source) -> bool {
        self.may_skip(source, &[Policy::Ignore, Policy::Skip])
    }

    pub fn may_send_plain_skip(&self, source: Source) -> bool {
        self.may_skip(source, &[Policy::Ignore])
    }

    /// Tries every way in which the matches can choose, and counts the skips of these `policies`.
    fn may_skip(&self, source: Source, policies: &[Policy]) -> bool {
        let declared = self.declared().count();
        let ways = ARMS.pow((self.nodes.len() - declared) as u32);
        (0..ways).any(|way| {
            let arm = |node: NodeId| way / ARMS.pow(node.saturating_sub(declared) as u32) % ARMS;
            let mut skipped = BTreeSet::new();
            let brings_skip = |source: Source, skipped: &BTreeSet<NodeId>| {
                source != Source::Input && source.nodes().all(|node| skipped.contains(&node))
            };
            let is_skipped = |id: NodeId, skipped: &BTreeSet<NodeId>| {
                let node = &self.nodes[id];
                node.when
                    || node.withdraw_on.is_some()
                    || (id < declared && policies.contains(&self.policy_of(id)))
                    || node.after.iter().any(|&it| self.nodes[it].leaves_out(arm(it), id))
                    || node.sources().any(|it| !it.1.accepts_skip() && brings_skip(it.0, skipped))
            };
            loop {
                let before = skipped.len();
                for id in 0..self.nodes.len() {
                    if !skipped.contains(&id) && is_skipped(id, &skipped) {
                        skipped.insert(id);
                    }
                }
                if skipped.len() == before {
                    break brings_skip(source, &skipped);
                }
            }
        })
    }

    pub fn may_send_failure(&self, source: Source) -> bool {
        self.error_type != ErrorType::None
            && source.nodes().any(|node| self.origins_of_failures(node).next().is_some())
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
            .filter(|&node| self.nodes[node].choice.is_none())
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
