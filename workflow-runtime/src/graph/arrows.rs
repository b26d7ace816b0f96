//! The graph as pictures show it: a match is a vertex, with an arrow for each node of each arm.

use super::EdgeInfo;
use crate::plan::{Inlet, Merge, Plan, PortPlan, Source, StreamPlan};

/// Anything that an arrow can begin or end at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Vertex {
    Input(usize),
    Node(usize),
    Match(usize),
    Return,
}

impl Vertex {
    /// The declared node or the match with this number.
    pub fn of_node(plan: &Plan, node: usize) -> Self {
        if plan.nodes[node].is_match() { Self::Match(node) } else { Self::Node(node) }
    }

    fn of_source(plan: &Plan, source: Source) -> Self {
        match source {
            Source::Input(input) => Self::Input(input.into()),
            Source::Node(node) => Self::of_node(plan, node.into()),
        }
    }

    pub fn name(self, plan: &Plan) -> &'static str {
        match self {
            Self::Input(input) => plan.inputs[input].name,
            Self::Node(node) | Self::Match(node) => plan.nodes[node].name,
            Self::Return => "return",
        }
    }
}

/// The kind of statement that an edge is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    Merge,
    Race,
    /// `~>`.
    Stream,
    /// With the arm's pattern and guard.
    Arm(&'static str),
}

/// An edge with both of its ends.
#[derive(Clone, Copy)]
pub(crate) struct Arrow {
    pub from: Vertex,
    pub to: Vertex,
    pub role: Role,
    /// The fields that it carries, or the name of its stream.
    fields: &'static str,
    port: Option<&'static PortPlan>,
}

impl Arrow {
    /// Whether it is a `=>` edge.
    pub fn is_order(&self) -> bool {
        self.port.is_none() && !matches!(self.role, Role::Arm(_))
    }

    /// Whether it is a `~>` edge.
    pub fn is_stream(&self) -> bool {
        matches!(self.role, Role::Stream)
    }

    /// The public view, in which an arm begins at the source of its match. So the arrow into a match
    /// has none.
    pub fn info(&self, plan: &Plan) -> Option<EdgeInfo> {
        let (source, fields) = match (self.from, self.to) {
            (_, Vertex::Match(_)) => return None,
            (Vertex::Match(choice), _) => {
                let edge = &plan.nodes[choice].edges[0];
                (Vertex::of_source(plan, edge.source), edge.fields)
            }
            _ => (self.from, self.fields),
        };
        Some(EdgeInfo {
            source: source.name(plan),
            fields,
            target: self.to.name(plan),
            port: self.port.filter(|_| self.to != Vertex::Return).map(|port| port.name),
            ty: self.port.map(|port| port.ty),
            role: self.role,
        })
    }
}

/// The edges that the user wrote.
pub(crate) fn arrows(plan: &Plan) -> impl Iterator<Item = Arrow> {
    let nodes = plan.nodes.iter().enumerate();
    let nodes = nodes.map(|(index, node)| (Vertex::of_node(plan, index), node.inlet()));
    nodes.chain([(Vertex::Return, plan.output)]).flat_map(|(to, inlet)| arrows_to(plan, to, inlet))
}

fn stream_to(plan: &Plan, to: Vertex) -> Option<Arrow> {
    let Vertex::Node(node) = to else { return None };
    let StreamPlan { from, outlet, port } = plan.nodes[node].attributes.part?.feed?;
    let port = Some(&plan.nodes[node].ports[usize::from(port)]);
    Some(Arrow { from: Vertex::Node(from.into()), to, role: Role::Stream, fields: outlet, port })
}

fn arrows_to(plan: &Plan, to: Vertex, inlet: Inlet) -> Vec<Arrow> {
    let mut arrows = Vec::from_iter(stream_to(plan, to));
    for Merge { edges, port } in inlet.merges() {
        for edge in edges {
            let from = Vertex::of_source(plan, edge.source);
            let arrow = |role| Arrow { from, to, role, fields: edge.fields, port };
            let is_fed_by_name = |input: usize| {
                let input = &plan.inputs[input];
                let is_namesake = port.is_some_and(|port| port.name == input.name);
                input.is_context && is_namesake && edge.fields.is_empty()
            };
            match (from, to) {
                // Nobody wrote an edge for the port that a binding feeds.
                (Vertex::Match(_), _) if port.is_some() => {}
                (Vertex::Match(choice), Vertex::Node(node)) => {
                    let arms = plan.nodes[choice].attributes.arms.iter();
                    let arms = arms.filter(|arm| arm.nodes.contains(&(node as u16)));
                    arrows.extend(arms.map(|arm| arrow(Role::Arm(arm.pattern))));
                }
                (Vertex::Node(node), _) if !plan.nodes[node].attributes.racers.is_empty() => {
                    arrows.push(arrow(Role::Race));
                }
                _ if edges.len() > 1 => arrows.push(arrow(Role::Merge)),
                (Vertex::Input(input), Vertex::Node(_)) if is_fed_by_name(input) => {}
                _ => arrows.push(arrow(Role::Plain)),
            }
        }
    }
    arrows
}

/// What a picture shows: every node and match, and the inputs and `return` where an edge touches them.
pub(crate) fn vertices(plan: &Plan) -> impl Iterator<Item = Vertex> {
    let is_used = |input: &Vertex| arrows(plan).any(|arrow| arrow.from == *input);
    let inputs = (0..plan.inputs.len()).map(Vertex::Input).filter(is_used);
    let nodes = (0..plan.nodes.len()).map(|node| Vertex::of_node(plan, node));
    inputs.chain(nodes).chain(plan.output.edges.first().map(|_| Vertex::Return))
}
