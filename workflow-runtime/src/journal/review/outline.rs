//! What the stored graph tells of a workflow's shape.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Path, StoredCleanup, StoredEdge, StoredNode, StoredWorkflow};

pub struct Edge {
    /// The name of a node, a match or an input.
    pub from: String,
    /// `None` for `return`.
    pub to: Option<String>,
    /// As it could be declared.
    pub text: String,
    pub is_order: bool,
    pub is_stream: bool,
}

/// The macro names a match by its words, which no declared node can be named by.
pub(super) fn is_match(name: &str) -> bool {
    name.starts_with("match ")
}

pub(super) fn edges(workflow: &StoredWorkflow) -> Vec<Edge> {
    let declared = |edge: &StoredEdge, to: Option<&str>| Edge {
        from: edge.source().to_owned(),
        to: to.map(str::to_owned),
        text: to.map_or_else(
            || format!("{} -> return", edge.source()),
            |to| edge.describe(&Path::parse(to)).replace('`', ""),
        ),
        is_order: edge.is_order() && to.is_some() && !is_match(edge.source()),
        is_stream: false,
    };
    let outputs = workflow.output.iter().chain(&workflow.other_outputs);
    let mut edges = Vec::from_iter(outputs.map(|edge| declared(edge, None)));
    let mut streams = BTreeSet::new();
    for node in &workflow.nodes {
        edges.extend(node.edges.iter().map(|edge| declared(edge, Some(&node.name))));
        streams.extend(&node.streams);
        // An undo needs no edge from its step, and would otherwise stand alone.
        edges.extend(node.step().map(|step| Edge {
            from: step.to_owned(),
            to: Some(node.name.clone()),
            text: format!("{} takes back {step}", node.name),
            is_order: true,
            is_stream: false,
        }));
    }
    edges.extend(streams.into_iter().filter_map(|text| {
        let (from, to) = text.split_once(" ~> ")?;
        let (from, to) = (from.split('.').next()?.to_owned(), Some(to.to_owned()));
        Some(Edge { from, to, text: text.clone(), is_order: false, is_stream: true })
    }));
    edges
}

/// For each node, the positions of those that it waits for within its turn or by an edge. A match has
/// settled as soon as its source has, and the parts of a pipeline start together.
pub(super) fn predecessors(workflow: &StoredWorkflow) -> Vec<Vec<usize>> {
    let nodes = &workflow.nodes;
    let positions = BTreeMap::from_iter(nodes.iter().map(|node| &*node.name).zip(0_usize..));
    let sources = |node: &StoredNode| {
        Vec::from_iter(node.edges.iter().filter_map(|edge| positions.get(edge.source()).copied()))
    };
    let of_node = |node: &StoredNode| {
        let direct = match node.pipeline {
            None => sources(node),
            _ => nodes.iter().filter(|it| it.pipeline == node.pipeline).flat_map(sources).collect(),
        };
        let through =
            |at: usize| if is_match(&nodes[at].name) { sources(&nodes[at]) } else { vec![at] };
        direct.into_iter().flat_map(through).chain(prior_cleanups(workflow, node)).collect()
    };
    nodes.iter().map(of_node).collect()
}

/// Steps are undone, and torn down, from the last. No stored edge says so.
fn prior_cleanups(workflow: &StoredWorkflow, node: &StoredNode) -> Vec<usize> {
    let Some(step) = node.step() else { return Vec::new() };
    let later = workflow.downstream(&[step]);
    let is_prior = |other: &StoredNode| {
        turn(other) == turn(node) && other.step().is_some_and(|it| it != step && later.contains(it))
    };
    (0..workflow.nodes.len()).filter(|&at| is_prior(&workflow.nodes[at])).collect()
}

/// When a node has its turn: ordinary nodes first, then undos, then alerts, then `finally` nodes.
pub(super) fn turn(node: &StoredNode) -> usize {
    match node.cleanup {
        Some(StoredCleanup::Undo(_)) => 1,
        Some(StoredCleanup::Alert) => 2,
        _ if node.is_finally => 3,
        _ => 0,
    }
}

/// The attributes that are stored, and the node's name.
pub(super) fn declaration(node: &StoredNode) -> String {
    let cleanup = match &node.cleanup {
        Some(StoredCleanup::Undo(step)) => Some(format!("undo({step})")),
        Some(StoredCleanup::Teardown(step)) => Some(format!("finally({step})")),
        Some(StoredCleanup::Alert) => Some("undo".to_owned()),
        None => node.is_finally.then(|| "finally".to_owned()),
    };
    let flags =
        [("each", node.each.is_some()), ("repeat", node.repeats), ("commit", node.is_commit)];
    let flags = flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0.to_owned());
    let attributes = String::from_iter(flags.chain(cleanup).map(|it| format!("#[{it}] ")));
    match &node.signal {
        Some(ty) => format!("{attributes}signal {}: {ty}", node.name),
        None => format!("{attributes}node {}", node.name),
    }
}
