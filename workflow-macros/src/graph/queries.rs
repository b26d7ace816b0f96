//! What the checks and the expansion ask of a graph, its nodes and its edges.

use std::ops::Range;

use proc_macro2::{Span, TokenStream};
use syn::{Ident, Type};

use super::{Edge, Graph, Node, Outlet, Reading, Source, Target, Wrapping};
use crate::syntax::{Join, Marker, Parameter};
use crate::{text, types};

impl Wrapping {
    pub fn accepts_skip(self) -> bool {
        !matches!(self, Self::Bare | Self::Result)
    }

    pub fn accepts_failure(self) -> bool {
        !matches!(self, Self::Bare | Self::Option)
    }
}

impl Target {
    pub fn node(self) -> Option<usize> {
        match self {
            Self::Port { node, .. } | Self::After(node) => Some(node),
            Self::Return => None,
        }
    }
}

impl<'a> Edge<'a> {
    /// An edge that has no alternatives, and whose type has yet to be read.
    pub(super) fn new(
        number: usize,
        source: Source,
        target: Target,
        span: Span,
        tokens: TokenStream,
    ) -> Self {
        let (alternatives, reading) = (number..number + 1, Reading::default());
        let (fields, join, is_move) = (&[][..], Join::List, false);
        Self { number, source, fields, target, alternatives, join, is_move, span, tokens, reading }
    }

    /// Whether this is the first of its alternatives, which stands for them all.
    pub fn is_first(&self) -> bool {
        self.number == self.alternatives.start
    }

    pub fn source_node(&self) -> Option<usize> {
        match self.source {
            Source::Node(node) => Some(node),
            Source::Input(_) | Source::Run | Source::Stream(..) => None,
        }
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.source, Source::Stream(..))
    }

    pub fn carries_value(&self) -> bool {
        !matches!(self.target, Target::After(_))
    }

    /// Such as `.author.id`.
    pub fn fields_text(&self) -> String {
        self.fields.iter().map(|field| format!(".{}", text::compact(field))).collect()
    }
}

impl Node<'_> {
    /// Whether the node can be stopped alone.
    pub fn is_withdrawable(&self) -> bool {
        self.race.is_some() || self.syntax.attributes.withdraw_on.is_some()
    }

    /// Whether a stop lets the node's running attempts end.
    pub fn is_never_cut_short(&self) -> bool {
        self.is_step || self.syntax.attributes.commit.is_some()
    }

    /// Such as "an undo", for a node that starts after all ordinary nodes.
    pub fn closing_role(&self) -> &'static str {
        if self.syntax.attributes.undo.is_some() { "an undo" } else { "a `finally` node" }
    }

    /// The numbers of the `#[emit]` ports.
    pub fn emit_ports(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.syntax.ports.len()).filter(|&port| self.syntax.ports[port].is(Marker::Emit))
    }

    /// The `#[emit]` port that has a cursor, with the cursor's type.
    pub fn cursor_port(&self) -> Option<(usize, &Type)> {
        self.emit_ports().find_map(|port| Some((port, self.syntax.ports[port].emitted()?.1?)))
    }

    /// The port that takes the value of the round before.
    pub fn repeat_port(&self) -> Option<usize> {
        self.port_named(self.syntax.attributes.repeat.as_ref()?.value.port.as_ref()?)
    }

    /// The `batch` of the node's `each`.
    pub fn batch(&self) -> Option<&TokenStream> {
        self.syntax.attributes.each.as_ref()?.value.batch.as_ref()
    }

    /// The port that takes the items of an `each`.
    pub fn each_port(&self) -> Option<usize> {
        self.port_named(&self.syntax.attributes.each.as_ref()?.value.port)
    }

    pub(super) fn port_named(&self, ident: &Ident) -> Option<usize> {
        let name = text::name(ident);
        self.syntax.ports.iter().position(|port| port.name == name)
    }
}

impl<'a> Graph<'a> {
    pub fn outgoing(&self, source: Source) -> impl Iterator<Item = &Edge<'a>> + Clone {
        let edges = match source {
            Source::Input(input) => &self.inputs[input].outgoing[..],
            Source::Node(node) => &self.nodes[node].outgoing,
            Source::Run | Source::Stream(..) => &[],
        };
        edges.iter().map(|&edge| &self.edges[edge])
    }

    pub fn incoming(&self, node: usize) -> impl Iterator<Item = &Edge<'a>> + Clone {
        self.nodes[node].incoming.iter().map(|&edge| &self.edges[edge])
    }

    /// The nodes that wait for `node`, with or without an edge. There are no repeats.
    pub fn successors(&self, node: usize) -> Vec<usize> {
        let targets = self.outgoing(Source::Node(node)).filter_map(|edge| edge.target.node());
        let mut nodes = Vec::from_iter(targets.chain(self.nodes[node].waiters.iter().copied()));
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// The nodes that start and settle together with `node`: all parts of its pipeline, or else
    /// just itself. The first stands for them all.
    pub fn unit_of(&self, node: usize) -> Vec<usize> {
        self.nodes[node]
            .source
            .map_or_else(|| vec![node], |source| self.nodes[source].parts.clone())
    }

    /// The `~>` edge into `node`, which is then a stage or a sink.
    pub fn feed(&self, node: usize) -> Option<&Edge<'a>> {
        self.incoming(node).find(|edge| edge.is_stream())
    }

    /// The `~>` edges that carry the items of one outlet.
    pub fn streams(&self, node: usize, outlet: Outlet) -> impl Iterator<Item = &Edge<'a>> + Clone {
        let all = self.nodes[node].streams.iter().map(|&edge| &self.edges[edge]);
        all.filter(move |edge| edge.source == Source::Stream(node, outlet))
    }

    pub fn is_stage(&self, node: usize) -> bool {
        self.feed(node).is_some_and(|edge| self.carries_items(edge))
    }

    /// Whether a run keeps the value of `node`. A stage gathers its outputs only for a `->` edge.
    pub fn keeps_value(&self, node: usize) -> bool {
        !self.is_stage(node) || self.outgoing(Source::Node(node)).any(Edge::carries_value)
    }

    /// Whether `to` waits for `from`, directly or not.
    pub fn leads_to(&self, from: usize, to: usize) -> bool {
        let (mut is_reached, mut frontier) = (vec![false; self.nodes.len()], vec![from]);
        while let Some(node) = frontier.pop() {
            let next = self.successors(node).into_iter();
            frontier.extend(next.filter(|&next| !std::mem::replace(&mut is_reached[next], true)));
        }
        is_reached[to]
    }

    /// The step of `node`, if `node` is the undo of an `each`, and so runs for each of its items.
    pub fn undone_each(&self, node: usize) -> Option<usize> {
        let step = &self.nodes[self.nodes[node].step?];
        self.nodes[node]
            .step
            .filter(|_| step.undo == Some(node) && step.syntax.attributes.each.is_some())
    }

    /// Whether `node` is an `each` that keeps its items for an undo.
    pub fn keeps_items(&self, node: usize) -> bool {
        self.nodes[node].undo.and_then(|undo| self.undone_each(undo)).is_some()
    }

    /// Whether the edge carries one item of an `each` to its undo.
    pub fn carries_undone_item(&self, edge: &Edge<'_>) -> bool {
        let step = edge.target.node().and_then(|node| self.undone_each(node));
        edge.carries_value() && step.is_some() && step == edge.source_node()
    }

    /// The first edge that feeds a port.
    pub fn edge_to(&self, node: usize, port: usize) -> &Edge<'a> {
        &self.edges[self.nodes[node].ports[port]]
    }

    /// The first edge into each port of a node.
    pub fn port_edges(&self, node: usize) -> impl Iterator<Item = &Edge<'a>> + Clone {
        self.nodes[node].ports.iter().map(|&edge| &self.edges[edge])
    }

    /// The edges that are merged with `edge`, and `edge` itself.
    pub fn alternatives(&self, edge: &Edge<'_>) -> &[Edge<'a>] {
        &self.edges[edge.alternatives.clone()]
    }

    /// The numbers of the nodes that the user declared.
    pub fn declared(&self) -> Range<usize> {
        self.matches.len()..self.nodes.len()
    }

    /// The number of the match whose source `edge` carries.
    pub fn matched_by(&self, edge: &Edge<'_>) -> Option<usize> {
        edge.target.node().filter(|&node| node < self.matches.len())
    }

    /// The number of the match whose binding `edge` carries.
    pub fn bound_by(&self, edge: &Edge<'_>) -> Option<usize> {
        edge.source_node().filter(|&node| node < self.matches.len() && edge.carries_value())
    }

    pub fn port(&self, target: Target) -> Option<&'a Parameter> {
        let Target::Port { node, port } = target else { return None };
        Some(&self.nodes[node].syntax.ports[port])
    }

    /// Whether the edge carries the collection of an `each`.
    pub fn carries_items(&self, edge: &Edge<'_>) -> bool {
        matches!(edge.target, Target::Port { node, port } if self.nodes[node].each_port() == Some(port))
    }

    /// Whether the source's value has to stay where it is, since something refers to it.
    pub fn is_lent(&self, source: Source) -> bool {
        let lends = |edge: &Edge<'_>| match self.matched_by(edge) {
            Some(choice) => self.is_lent(Source::Node(choice)),
            None => edge.reading.borrows.is_some() || self.carries_undone_item(edge),
        };
        matches!(source, Source::Input(input) if self.inputs[input].is_read)
            || self.outgoing(source).any(lends)
    }

    /// Whether ports borrow through the input's own reference, which outlives the run, and not
    /// through a reference to the input.
    pub fn is_lent_as_is(&self, input: usize) -> bool {
        let borrows_the_reference = |edge: &Edge<'_>| {
            let pointee = edge.reading.borrows.and_then(types::shared_reference);
            pointee.is_some() && edge.fields.is_empty() && !self.carries_items(edge)
        };
        self.is_reference(input) && !self.outgoing(Source::Input(input)).any(borrows_the_reference)
    }

    /// Whether an input is declared as `&T`.
    pub fn is_reference(&self, input: usize) -> bool {
        types::shared_reference(&self.inputs[input].syntax.ty).is_some()
    }

    /// Whether `source` is a context that is declared without `&`.
    pub fn is_owned_context(&self, source: Source) -> bool {
        matches!(source, Source::Input(input) if self.is_context(input) && !self.is_reference(input))
    }

    /// The `X` of a port `Result<T, &X>`, unless the workflow's error is itself that reference.
    pub fn lent_error(&self, edge: &Edge<'a>) -> Option<&'a Type> {
        let pointee = &*types::shared_reference(edge.reading.error?)?.elem;
        let declared = types::in_result(&self.syntax.output)
            .and_then(|(_, error)| types::shared_reference(error));
        let is_declared = declared
            .is_some_and(|declared| text::compact(&declared.elem) == text::compact(pointee));
        (!is_declared).then_some(pointee)
    }

    pub fn source_name(&self, source: Source) -> &'a str {
        match source {
            Source::Input(input) => &self.inputs[input].syntax.name,
            Source::Node(node) | Source::Stream(node, _) => &self.nodes[node].syntax.name,
            Source::Run => "the run",
        }
    }

    /// Such as `post.author`, or the name of a binding.
    pub fn source_text(&self, edge: &Edge<'_>) -> String {
        if let Some(port) = self.bound_by(edge).and(self.port(edge.target)) {
            return port.name.clone();
        }
        format!(
            "{}{}{}",
            self.source_name(edge.source),
            self.outlet_text(edge.source),
            edge.fields_text()
        )
    }

    /// Such as `.lines` or `.failed`. It is empty unless `source` is such a stream.
    pub fn outlet_text(&self, source: Source) -> String {
        match source {
            Source::Stream(node, Outlet::Port(port)) => {
                format!(".{}", self.nodes[node].syntax.ports[port].name)
            }
            Source::Stream(_, Outlet::Failed) => ".failed".to_owned(),
            _ => String::new(),
        }
    }

    /// Such as `report.stats`.
    pub fn target_text(&self, target: Target) -> String {
        let node = target.node().map_or("return", |node| &self.nodes[node].syntax.name);
        let is_match = target.node().is_some_and(|node| node < self.matches.len());
        self.port(target)
            .filter(|_| !is_match)
            .map_or_else(|| node.to_owned(), |port| format!("{node}.{}", port.name))
    }

    pub fn is_context(&self, input: usize) -> bool {
        self.inputs[input].syntax.is(Marker::Context)
    }
}
