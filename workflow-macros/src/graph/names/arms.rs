//! The source and the arms of each match, and the ports that its bindings feed.

use std::collections::BTreeSet;

use quote::{ToTokens, quote};
use syn::Ident;

use super::Resolver;
use crate::graph::{Edge, Match, Source, Target};
use crate::syntax::{self, Arm, End, Parameter};
use crate::text;

impl<'a> Resolver<'a, '_> {
    pub(super) fn choice(&mut self, syntax: &'a syntax::Match) {
        let (number, source) = (self.graph.matches.len(), &syntax.source);
        match self.start_of(source) {
            Some(found) => self.feed_match(number, syntax, found),
            None => _ = self.excused.insert(&syntax.node.name),
        }
        let (mut arms, mut all) = (Vec::new(), BTreeSet::new());
        for arm in &syntax.arms {
            let mut nodes = BTreeSet::new();
            for end in &arm.nodes {
                let Some(node) = self.arm_node(end).filter(|&node| nodes.insert(node)) else {
                    continue;
                };
                self.arms.entry(node).or_default().push((number, arm));
                if all.insert(node) {
                    self.add_from_match(number, Target::After(node), &end.ident);
                }
            }
            arms.push(Vec::from_iter(nodes));
        }
        self.graph.matches.push(Match { syntax, arms });
    }

    fn feed_match(&mut self, node: usize, syntax: &'a syntax::Match, source: Source) {
        let End { ident, members: fields, .. } = &syntax.source;
        let (number, target) = (self.graph.edges.len(), Target::Port { node, port: 0 });
        let edge = Edge::new(number, source, target, ident.span(), quote!(#ident #(#fields)*));
        self.add(Edge { fields, ..edge });
        match source {
            Source::Node(source) => {
                self.graph.nodes[node].is_finally = self.graph.nodes[source].is_finally;
            }
            _ => syntax.arms.iter().for_each(|arm| self.check_guard(arm)),
        }
    }

    /// An input is matched where all inputs are in scope, so rustc would not refuse the others.
    fn check_guard(&mut self, arm: &Arm) {
        let Some(guard) = &arm.guard else { return };
        let mut inputs = self.graph.syntax.inputs.iter().filter(|input| input.marker.is_none());
        let is_read = |name: &str| text::mentions(guard, name) && arm.binding(name).is_none();
        if let Some(Parameter { name, .. }) = inputs.find(|input| is_read(&input.name)) {
            let fault = format!("a guard cannot see the input `{name}`");
            let repair =
                "a guard sees its pattern's names and the contexts; mark the input `#[context]`";
            self.errors.on(guard, fault, repair);
        }
    }

    fn arm_node(&mut self, end: &'a End) -> Option<usize> {
        let name = &end.name;
        let found = if end.is_return { Source::Run } else { self.look_up(end, true)? };
        let (fault, repair) = match found {
            Source::Node(node) if end.members.is_empty() => return Some(node),
            Source::Node(_) => (
                format!("an arm names the node `{name}`, and none of its ports"),
                "a port takes the binding of its own name; rename the binding or the port",
            ),
            Source::Input(_) => (
                format!("`{name}` is an input, so no arm can run it"),
                "name a node, or write `[]`",
            ),
            Source::Run | Source::Stream(..) => (
                "an arm cannot return".to_owned(),
                "give each arm a node, and merge those: `edge a | b -> return;`",
            ),
        };
        self.errors.on(&end.ident, fault, repair);
        self.excused.insert(name);
        None
    }

    fn add_from_match(&mut self, number: usize, target: Target, ident: &Ident) {
        let (edge, tokens) = (self.graph.edges.len(), ident.to_token_stream());
        self.add(Edge::new(edge, Source::Node(number), target, ident.span(), tokens));
    }

    fn arms_of(&self, node: usize) -> &[(usize, &'a Arm)] {
        self.arms.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The first binding of the port's name in an arm of `node`, with the number of its match.
    pub(super) fn binding_of(&self, node: usize, port: &Parameter) -> Option<(usize, &'a Ident)> {
        self.arms_of(node)
            .iter()
            .find_map(|&(number, arm)| Some((number, arm.binding(&port.name)?)))
    }

    /// Feeds a port that has no edge from a binding, and tells whether there is one.
    pub(super) fn bind(&mut self, node: usize, index: usize) -> bool {
        let syntax = self.graph.nodes[node].syntax;
        let (port, to) = (&syntax.ports[index], &syntax.name);
        let Some((number, binding)) = self.binding_of(node, port) else { return false };
        let (name, mut arms) = (&port.name, self.arms_of(node).iter());
        match arms.find(|(other, arm)| (*other == number) != arm.binding(name).is_some()) {
            Some(&(other, arm)) if other == number => self.errors.on(
                &arm.pattern,
                format!(
                    "this arm runs `{to}`, but does not bind `{name}` for the port `{to}.{name}`"
                ),
                format!("bind `{name}` in every arm that runs `{to}`, or give the port an edge"),
            ),
            Some(&(_, arm)) => self.errors.on(
                arm.binding(name),
                format!("two matches bind `{name}` for the port `{to}.{name}`"),
                "rename one of the bindings",
            ),
            None => {}
        }
        self.add_from_match(number, Target::Port { node, port: index }, binding);
        true
    }
}
