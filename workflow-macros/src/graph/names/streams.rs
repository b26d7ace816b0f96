//! The two ends of a `~>` edge.

use std::collections::HashSet;

use super::Resolver;
use super::edges::{Hop, member_name};
use crate::errors::{list, suggest};
use crate::graph::{Outlet, Source};
use crate::syntax::{Join, Marker, Parameter, Workflow};
use crate::types;

/// The names of the nodes that a `~>` leads to.
pub(super) fn targets(workflow: &Workflow) -> HashSet<&str> {
    let hops = workflow.chains.iter().flat_map(|chain| &chain.hops);
    hops.filter(|(arrow, _)| arrow.is_stream)
        .flat_map(|(_, ends)| ends)
        .map(|end| &*end.name)
        .collect()
}

impl<'a> Resolver<'a, '_> {
    /// Whether `port` is the one by which `node` takes a `~>` edge.
    pub(super) fn is_streamed_into(&self, node: usize, port: &Parameter) -> bool {
        let node = &self.graph.nodes[node];
        let takes_items = match node.each_port() {
            Some(each) => node.syntax.ports[each].name == port.name,
            None => port.sunk().is_some(),
        };
        takes_items && self.streamed.contains(&*node.syntax.name)
    }

    fn is_stage(&self, node: usize) -> bool {
        let node = self.graph.nodes[node].syntax;
        node.attributes.each.is_some() && self.streamed.contains(&*node.name)
    }

    /// The outlets of `node` that have names.
    fn outlets(&self, node: usize) -> Vec<(&'a str, Outlet)> {
        let (own, ports) = (&self.graph.nodes[node], &self.graph.nodes[node].syntax.ports);
        let emitting = own.emit_ports().map(|port| (&*ports[port].name, Outlet::Port(port)));
        emitting.chain(self.is_stage(node).then_some(("failed", Outlet::Failed))).collect()
    }

    /// The stream that leaves `source` by the `~>` of `hop`.
    pub(super) fn outlet(&mut self, hop: &Hop<'a>, source: Source) -> Option<Source> {
        let (from, arrow) = (&hop.from.name, &hop.arrow.tokens);
        let Source::Node(node) = source else {
            let repair = format!(
                "write `->` for an `each` over it, or send its items from a node that takes `{from}`"
            );
            self.errors.on(arrow, format!("`{from}` is an input, so it gives no stream"), repair);
            return None;
        };
        let outlets = self.outlets(node);
        let names = Vec::from_iter(outlets.iter().map(|(name, _)| *name));
        let (fault, repair) = match (hop.fields, &outlets[..]) {
            _ if hop.join != Join::List => (
                "streams can be neither merged nor raced".to_owned(),
                "a pipeline is a tree; send both kinds of item from one source".to_owned(),
            ),
            ([], _) if self.is_stage(node) => return Some(Source::Stream(node, Outlet::Outputs)),
            ([], [(_, only)]) => return Some(Source::Stream(node, *only)),
            (_, []) => (
                format!("`{from}` gives no stream"),
                "give it a port `#[emit] items: Emitter<T>`, or write `->` to pass its value"
                    .to_owned(),
            ),
            ([], _) => (
                format!("`{from}` has several `#[emit]` ports: {}", list(&names)),
                format!("say which, at the start of an edge: `edge {from}.{} ~> …`", names[0]),
            ),
            ([member], _) => {
                let name = member_name(member);
                if let Some((_, outlet)) = outlets.iter().find(|(known, _)| *known == name) {
                    return Some(Source::Stream(node, *outlet));
                }
                (
                    format!("there is no stream `{from}.{name}`"),
                    suggest(&name, &format!("streams of `{from}`"), &names),
                )
            }
            _ => ("`~>` carries whole items".to_owned(), "take the field in a stage".to_owned()),
        };
        self.errors.on(arrow, fault, repair);
        None
    }

    /// Reports a `->` or a `=>` that leaves an `#[emit]` port, as if that were a field.
    pub(super) fn refuse_outlet(&mut self, hop: &Hop<'a>, source: Source) -> Option<()> {
        let (Source::Node(node), Some(member)) = (source, hop.fields.first()) else {
            return Some(());
        };
        let (own, name) = (self.graph.nodes[node].syntax, member_name(member));
        let value = types::arguments_of("Result", &own.output).and_then(|it| it.first().copied());
        // Any other output may have a field of the same name.
        let has_no_fields = types::is_unit(value.unwrap_or(&own.output)) || self.is_stage(node);
        if !has_no_fields || self.outlets(node).iter().all(|(known, _)| *known != name) {
            return Some(());
        }
        self.errors.on(
            &hop.arrow.tokens,
            format!("`{}.{name}` is a stream", own.name),
            "write `~>`",
        );
        self.excused.insert(&own.name);
        None
    }

    /// The port of `node` that takes the items of a `~>` edge.
    pub(super) fn item_port(&mut self, hop: &Hop<'a>, node: usize) -> Option<usize> {
        let (to, ports) = (&hop.to.name, &self.graph.nodes[node].syntax.ports);
        let own = ports.iter().position(|port| self.is_streamed_into(node, port));
        let named = match hop.to.members.first() {
            Some(member) => Some(self.named_port(node, member)?),
            None => own,
        };
        let (fault, repair) = match named {
            Some(port) if self.is_streamed_into(node, &ports[port]) => return named,
            Some(port) if ports[port].is(Marker::Emit) => (
                format!("`{to}.{}` sends items, so it takes none", ports[port].name),
                format!("begin a new edge: `edge {to}.{} ~> …`", ports[port].name),
            ),
            Some(port) => (
                format!("`{to}.{}` cannot take a stream", ports[port].name),
                "only the port of an `each` can, or in another node a port `Items<T>`".to_owned(),
            ),
            // Its `each` names no port, which has been reported.
            None if self.is_stage(node) => return None,
            None => (
                format!("`{to}` cannot take a stream"),
                "add `#[each(port)]` to run it for each item, or give it a port `Items<T>`"
                    .to_owned(),
            ),
        };
        self.errors.on(&hop.to.ident, fault, repair);
        None
    }

    /// Reports the `#[emit]` ports that have no edge.
    pub(super) fn complete_outlets(&mut self) {
        for (number, node) in self.graph.nodes.iter().enumerate() {
            let name = &node.syntax.name;
            let is_loose =
                |&port: &usize| self.graph.streams(number, Outlet::Port(port)).next().is_none();
            let loose = node.emit_ports().filter(is_loose).map(|port| &node.syntax.ports[port]);
            for port in loose.filter(|port| !self.excused.contains(&**name) && !port.is_flawed) {
                let fault = format!("nothing takes the items of `{name}.{}`", port.name);
                self.errors.on(
                    &port.ident,
                    fault,
                    format!("add `edge {name}.{} ~> stage;`", port.name),
                );
            }
        }
    }
}
