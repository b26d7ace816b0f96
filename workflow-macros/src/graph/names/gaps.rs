//! Ports without a written edge: the run, a binding or a context feeds each, or it is a mistake.

use proc_macro2::TokenStream;
use quote::ToTokens;

use super::Resolver;
use crate::graph::{Edge, Node, Source, Target};
use crate::syntax::{Marker, Parameter};
use crate::{text, types};

impl Resolver<'_, '_> {
    /// Feeds the ports that need no edge, and puts the node's edges in order.
    pub(super) fn complete_node(&mut self, node: usize) {
        let syntax = self.graph.nodes[node].syntax;
        let mut ports = Vec::new();
        for (index, port) in syntax.ports.iter().enumerate() {
            self.complete_port(node, index, port);
            ports.extend(self.fed.get(&(node, index)));
        }
        let graph = &mut self.graph;
        let edges = ports.iter().flat_map(|&first: &usize| graph.edges[first].alternatives.clone());
        graph.nodes[node].incoming.splice(..0, edges);
        graph.nodes[node].ports = ports;
        match self.graph.matches.get(node) {
            Some(choice) => self.find_read_contexts(node, &[], &choice.syntax.guards()),
            None => self.find_read_contexts(node, &syntax.ports, &syntax.attributes.expressions()),
        }
    }

    fn complete_port(&mut self, node: usize, index: usize, port: &Parameter) {
        let target = Target::Port { node, port: index };
        let source = match (self.fed.get(&(node, index)), port.fed_by_run()) {
            (Some(&edge), Some(what)) => {
                let to = self.graph.target_text(target);
                let fault = format!("`{to}` is {what}, so it takes no edge");
                let repair = "remove the edge: the run feeds this port";
                return self.errors.on(&self.graph.edges[edge].tokens, fault, repair);
            }
            (Some(_), None) => return,
            (None, Some(_)) => Source::Run,
            (None, None) => {
                if self.bind(node, index) {
                    return;
                }
                let Some(context) = self.context_of(port) else {
                    return self.report_unfed(node, port);
                };
                Source::Input(context)
            }
        };
        let (span, tokens) = (port.ident.span(), port.ident.to_token_stream());
        self.add(Edge::new(self.graph.edges.len(), source, target, span, tokens));
    }

    fn report_unfed(&mut self, index: usize, port: &Parameter) {
        let node = self.graph.nodes[index].syntax;
        let may_be_meant = self.strays.contains(&port.name) || self.doubtful.contains(&*port.name);
        if may_be_meant || port.is_flawed || self.excused.contains(&*node.name) {
            return;
        }
        let is_attempt = types::arguments_of("Attempt", &port.ty).is_some();
        let (ident, ty, node, port) = (&port.ident, &port.ty, &node.name, &port.name);
        let repair = match self.names.get(&**port).filter(|_| port != node) {
            Some(Source::Input(_)) => {
                format!("add `edge {port} -> {node};`, or mark the input `#[context]`")
            }
            Some(_) => format!("add `edge {port} -> {node};`"),
            None if types::arguments_of("Emitter", ty).is_some() => {
                format!("mark it `#[emit]`, and add `edge {node}.{port} ~> stage;`")
            }
            None if types::arguments_of("Items", ty).is_some() => {
                format!("add `edge source ~> {node};`")
            }
            None if is_attempt => format!(
                "mark it `#[attempt]` to get the run's `Attempt`, or add `edge source -> {node}.{port};`"
            ),
            None if self.arms.contains_key(&index) => format!(
                "bind `{port}` in the pattern of its arm, or add `edge source -> {node}.{port};`"
            ),
            None => format!(
                "add `edge source -> {node}.{port};`, with a node or an input as the source"
            ),
        };
        self.errors.on(ident, format!("port `{node}.{port}` has no edge"), repair);
    }

    fn find_read_contexts(&mut self, node: usize, ports: &[Parameter], expressions: &TokenStream) {
        if expressions.is_empty() {
            return;
        }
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
            let is_last = |node: &&Node<'_>| node.outgoing.is_empty() && !node.is_finally;
            let last = self.graph.nodes[self.graph.declared()]
                .iter()
                .rfind(is_last)
                .map_or("node", |node| &node.syntax.name);
            let fault = format!(
                "workflow `{}` returns `{}`, but no edge leads to `return`",
                workflow.name,
                text::compact(success)
            );
            self.errors.on(success, fault, format!("add `edge {last} -> return;`"));
        }
    }
}
