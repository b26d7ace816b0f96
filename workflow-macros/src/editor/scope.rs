//! What all parts of one sketch share: its types, its names, and where those are used.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::outline::{Arrow, Edge, End, Node, Parameter, Workflow, detached};
use crate::syntax::Runtime;
use crate::text;

pub struct Scope<'a> {
    pub runtime: &'a Runtime,
    pub workflow: &'a Workflow,
    /// The workflow's type, with its generic arguments.
    pub ty: TokenStream,
    /// The type that has a function for each node. It is no struct, because the server would look
    /// for the uses of such a function only after `Self::` or the struct's name, as the user's text.
    pub nodes_type: TokenStream,
    /// The uses of names, in edges and attributes.
    pub uses: Vec<Use<'a>>,
    nodes: HashMap<String, usize>,
}

/// A place that takes a name.
pub struct Use<'a> {
    pub kind: Kind,
    /// It may not be typed yet.
    pub name: Option<&'a Ident>,
}

/// What a place takes. The numbers are those of nodes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// An input or a node.
    Source,
    Node,
    Port(usize),
    /// An `#[emit]` port, or the word `failed`.
    Stream(usize),
}

impl<'a> Scope<'a> {
    pub fn new(runtime: &'a Runtime, workflow: &'a Workflow) -> Self {
        let (name, arguments) = (detached(&workflow.name), &workflow.generics.arguments);
        let ty = quote!(#name<#arguments>);
        let nodes_type = quote!(dyn __workflow::Nodes<#ty>);
        let nodes = workflow.nodes.iter().map(|node| text::name(&node.name)).zip(0..).collect();
        let mut scope = Self { runtime, workflow, ty, nodes_type, uses: Vec::new(), nodes };
        workflow.edges.iter().for_each(|edge| scope.add_edge(edge));
        (0..workflow.nodes.len()).for_each(|node| scope.add_attributes(node));
        scope
    }

    pub fn node(&self, name: &Ident) -> Option<&'a Node> {
        self.nodes.get(&text::name(name)).map(|&node| &self.workflow.nodes[node])
    }

    pub fn input(&self, name: &Ident) -> Option<&'a Parameter> {
        self.workflow.inputs.iter().find(|input| input.is_called(name))
    }

    /// The names of inputs and nodes, wherever they are used.
    pub fn sources(&self) -> impl Iterator<Item = &'a Ident> {
        let is_source = |place: &&Use<'_>| matches!(place.kind, Kind::Source | Kind::Node);
        self.uses.iter().filter(is_source).filter_map(|place| place.name)
    }

    /// The port that `place` names, after the number of its node.
    pub fn port(&self, place: &Use<'_>) -> Option<(usize, &'a Parameter)> {
        let (Kind::Port(node) | Kind::Stream(node)) = place.kind else { return None };
        Some((node, self.workflow.nodes[node].port(place.name?)?))
    }

    pub fn is_known(&self, place: &Use<'_>) -> bool {
        place.name.is_some_and(|name| match place.kind {
            Kind::Source | Kind::Node => self.node(name).is_some() || self.input(name).is_some(),
            Kind::Port(_) => self.port(place).is_some(),
            Kind::Stream(_) => self.port(place).is_some() || name == "failed",
        })
    }

    /// The name of the stand-in that takes a future for `node`, unless a node has that name. The
    /// server keeps the suffix when it renames the node.
    pub fn async_setter(&self, node: &Ident) -> Option<Ident> {
        let name = format!("{}_async", text::name(node));
        (!self.nodes.contains_key(&name)).then(|| Ident::new(&name, node.span()))
    }

    /// An `impl` of `target` with the workflow's generics.
    pub fn implement(&self, target: &TokenStream, items: &TokenStream) -> TokenStream {
        let generics = &self.workflow.generics;
        let (parameters, where_clause) = (&generics.parameters, &generics.where_clause);
        quote!(impl<#parameters> #target #where_clause { #items })
    }

    /// Whether what follows the dot at the start of a chain is a stream, and not a field. Before the
    /// arrow is typed, that is likely if the node has streams.
    pub fn names_stream(&self, end: &End, arrow: Option<Arrow>) -> bool {
        let emits = |node: &Node| node.ports.iter().any(|port| port.has("emit"));
        match arrow {
            Some(arrow) => arrow == Arrow::Stream,
            None => end.name.as_ref().and_then(|name| self.node(name)).is_some_and(emits),
        }
    }

    fn add_edge(&mut self, edge: &'a Edge) {
        match edge {
            Edge::Chain(stages) => {
                for end in &stages[0].ends {
                    self.add(Kind::Source, end.name.as_ref());
                    if self.names_stream(end, stages[0].arrow) {
                        self.add_member(Kind::Stream, end);
                    }
                }
                for end in stages[1..].iter().flat_map(|stage| &stage.ends) {
                    self.add(Kind::Node, end.name.as_ref());
                    self.add_member(Kind::Port, end);
                }
            }
            Edge::Match { source, arms, .. } => {
                self.add(Kind::Source, source.name.as_ref());
                for end in arms.iter().flat_map(|arm| &arm.nodes) {
                    self.add(Kind::Node, end.name.as_ref());
                }
            }
        }
    }

    fn add_member(&mut self, kind: fn(usize) -> Kind, end: &'a End) {
        let name = end.name.as_ref().filter(|_| !end.members.is_empty());
        if let Some(&node) = name.and_then(|name| self.nodes.get(&text::name(name))) {
            self.add(kind(node), end.member());
        }
    }

    fn add_attributes(&mut self, number: usize) {
        let node = &self.workflow.nodes[number];
        let step = node.attribute("undo").or(node.attribute("finally")).and_then(|it| it.subject());
        let of_ports = node.ports.iter().flat_map(|port| &port.attributes);
        for attribute in node.attributes.iter().chain(of_ports).filter(|it| it.first().is_some()) {
            let name = attribute.subject();
            match &*attribute.name {
                "each" | "repeat" => self.add(Kind::Port(number), name),
                // The word `step` stands for the node's step, whatever that is called.
                "idempotency_key" if name != step => {
                    self.add(Kind::Node, name.filter(|name| *name != "step"));
                }
                "idempotency_key" | "undo" | "finally" | "withdraw_on" => {
                    self.add(Kind::Node, name)
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, kind: Kind, name: Option<&'a Ident>) {
        self.uses.push(Use { kind, name });
    }
}
