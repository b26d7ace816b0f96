//! Ports without a written edge: a context or an idempotency key feeds each, or it is a mistake.

use proc_macro2::TokenStream;
use quote::ToTokens;

use super::Resolver;
use crate::graph::{Edge, Node, Reading, Source, Target};
use crate::syntax::{Marker, Parameter};
use crate::{text, types};

impl Resolver<'_, '_> {
    /// Feeds the ports that need no edge, and puts the node's edges in order.
    pub(super) fn complete_node(&mut self, node: usize) {
        let syntax = self.graph.nodes[node].syntax;
        let mut incoming = Vec::new();
        for (index, port) in syntax.ports.iter().enumerate() {
            let target = Target::Port { node, port: index };
            let key = port.is(Marker::IdempotencyKey).then_some(Source::Key);
            match (self.fed.get(&(node, index)), key.or(self.context_of(port).map(Source::Input))) {
                (Some(&edge), Some(Source::Key)) => self.errors.on(
                    &self.graph.edges[edge].tokens,
                    format!(
                        "`{}` is an idempotency key, so it takes no edge",
                        self.graph.target_text(target)
                    ),
                    "remove the edge: the run makes the key",
                ),
                (Some(_), _) => {}
                (None, Some(source)) => {
                    let (span, tokens) = (port.ident.span(), port.ident.to_token_stream());
                    self.add(Edge {
                        number: self.graph.edges.len(),
                        source,
                        fields: &[],
                        target,
                        is_move: false,
                        span,
                        tokens,
                        reading: Reading::default(),
                    });
                }
                (None, None) => self.report_unfed(syntax, port),
            }
            incoming.extend(self.fed.get(&(node, index)));
        }
        self.graph.nodes[node].incoming.splice(..0, incoming);
        self.find_read_contexts(node, &syntax.attributes.expressions());
    }

    fn report_unfed(&mut self, node: &crate::syntax::Node, port: &Parameter) {
        let may_be_meant = self.strays.contains(&port.name) || self.doubtful.contains(&*port.name);
        if may_be_meant || port.is_flawed || self.excused.contains(&*node.name) {
            return;
        }
        let (ident, node, port) = (&port.ident, &node.name, &port.name);
        let repair = match self.names.get(&**port).filter(|_| port != node) {
            Some(Source::Input(_)) => {
                format!("add `edge {port} -> {node};`, or mark the input `#[context]`")
            }
            Some(_) => format!("add `edge {port} -> {node};`"),
            None => format!(
                "add `edge source -> {node}.{port};`, with a node or an input as the source"
            ),
        };
        self.errors.on(ident, format!("port `{node}.{port}` has no edge"), repair);
    }

    fn find_read_contexts(&mut self, node: usize, expressions: &TokenStream) {
        if expressions.is_empty() {
            return;
        }
        let ports = &self.graph.nodes[node].syntax.ports;
        for (index, input) in self.graph.inputs.iter_mut().enumerate() {
            let name = &input.syntax.name;
            if input.syntax.is(Marker::Context)
                && ports.iter().all(|port| port.name != *name)
                && text::mentions(expressions, name)
            {
                input.is_read = true;
                self.graph.nodes[node].contexts.push(index);
            }
        }
    }

    pub(super) fn complete_return(&mut self) {
        let workflow = self.graph.syntax;
        let Some(success) = workflow.success_type().filter(|&ty| !types::is_unit(ty)) else {
            return;
        };
        if self.graph.output.is_none() && !self.excused.contains("return") {
            let is_last = |node: &&Node<'_>| node.outgoing.is_empty() && !node.is_finally();
            let last =
                self.graph.nodes.iter().rfind(is_last).map_or("node", |node| &node.syntax.name);
            let fault = format!(
                "workflow `{}` returns `{}`, but no edge leads to `return`",
                workflow.name,
                text::compact(success)
            );
            self.errors.on(success, fault, format!("add `edge {last} -> return;`"));
        }
    }
}
