//! The graph as a journal stores it, by names alone, and whether a run fits a changed one.
//!
//! The serde types here are stored, so they are frozen.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::history::{History, NodeHistory, Outcome};
use crate::durable::{Gathers, Outline, Unit};
use crate::plan::{EdgePlan, Plan, Source};

/// A workflow under `""`, and those nested in it under paths such as `"outer/"`.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Shape(BTreeMap<String, Level>);

#[derive(Serialize, Deserialize)]
pub(super) struct Level {
    pub workflow: String,
    pub version: u32,
    pub nodes: Vec<NodeShape>,
    /// The source of `return`.
    pub output: Option<Edge>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct NodeShape {
    pub name: String,
    /// Less those from contexts, which are not recorded.
    pub edges: BTreeSet<Edge>,
    pub each: Option<Gathers>,
    pub is_finally: bool,
    /// The output needs its value, so the types allow it no skip. Known only of today's graph.
    #[serde(skip)]
    is_needed: bool,
}

/// The source, its fields, and the port, which is empty for `=>`.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Edge(String, String, String);

impl Edge {
    fn of(edge: &EdgePlan, plan: &Plan) -> Option<Self> {
        let source = match edge.source {
            Source::Node(node) => plan.nodes[usize::from(node)].name,
            Source::Input(input) => {
                Some(&plan.inputs[usize::from(input)]).filter(|input| !input.is_context)?.name
            }
            Source::Key => return None,
        };
        Some(Self(source.to_owned(), edge.fields.to_owned(), edge.port.to_owned()))
    }

    fn describe(&self, target: &str) -> String {
        match self {
            Self(source, _, port) if port.is_empty() => format!("`{source} => {target}`"),
            Self(source, fields, port) => format!("`{source}{fields} -> {target}.{port}`"),
        }
    }
}

impl Shape {
    pub fn of(outline: &Outline) -> Self {
        let mut shape = Self(BTreeMap::new());
        shape.add(String::new(), outline);
        shape
    }

    fn add(&mut self, path: String, outline: &Outline) {
        let (plan, needed) = (outline.plan, needed_by_output(outline.plan));
        let nodes = plan.nodes.iter().zip(outline.nodes).enumerate();
        let nodes = nodes.map(|(index, (node, details))| {
            if let Some(inner) = details.nested {
                self.add(format!("{path}{}/", node.name), inner());
            }
            NodeShape {
                name: node.name.to_owned(),
                edges: node.edges.iter().filter_map(|edge| Edge::of(edge, plan)).collect(),
                each: details.each,
                is_finally: node.traits.is_finally,
                is_needed: needed.contains(&index),
            }
        });
        let level = Level {
            workflow: outline.name.to_owned(),
            version: outline.version,
            nodes: nodes.collect(),
            output: plan.output.as_ref().and_then(|edge| Edge::of(edge, plan)),
        };
        self.0.insert(path, level);
    }

    /// The workflow that runs in `scope`, whichever items that names.
    pub fn level(&self, scope: &str) -> Option<&Level> {
        let nodes = scope.split_terminator('/').map(|unit| Unit::parse(unit).0);
        self.0.get(&String::from_iter(nodes.flat_map(|node| [node, "/"])))
    }

    /// The node that a path such as `outer[3]/inner` names, with its scope and its item.
    pub fn find(&self, path: &str) -> Option<(String, &NodeShape, Option<usize>)> {
        let (mut scope, mut units) = (String::new(), path.split('/').map(Unit::parse).peekable());
        loop {
            let Unit(name, item) = units.next()?;
            let node = self.level(&scope)?.node(name)?;
            if item.is_some() && node.each.is_none() {
                return None;
            }
            if units.peek().is_none() {
                return Some((scope, node, item));
            }
            scope = Unit(name, item).scope_in(&scope);
        }
    }

    /// Says why `history`, which was recorded with this shape, does not fit `new`.
    pub fn fits(&self, new: &Self, history: &History, scope: &str) -> Result<(), String> {
        let (old, now) = match (self.level(scope), new.level(scope)) {
            (Some(old), Some(now)) => (old, now),
            _ => return Err(format!("ran a nested workflow in `{}`", scope.trim_end_matches('/'))),
        };
        if (&old.workflow, old.version) != (&now.workflow, now.version) {
            let (old, now) = (old.title(), now.title());
            return Err(match scope.strip_suffix('/') {
                Some(node) => format!("ran {old} in `{node}`, not {now}"),
                None => format!("belongs to {old}, not to {now}"),
            });
        }
        let (old_nodes, new_nodes) = (old.by_name(), now.by_name());
        for (name, node) in history.nodes.iter().filter(|(_, node)| node.has_begun()) {
            let path = format!("{scope}{name}");
            let (Some(old), Some(now)) = (old_nodes.get(&**name), new_nodes.get(&**name)) else {
                return Err(format!("recorded the node `{path}`, which is no longer in the graph"));
            };
            old.fits(now, &path)?;
            if now.is_needed && node.outcome(None) == Some(Outcome::WhenFalse) {
                return Err(format!(
                    "recorded a false `when` for the node `{path}`, whose value the output now needs"
                ));
            }
            self.nested_fit(new, node, &path)?;
        }
        Ok(())
    }

    fn nested_fit(&self, new: &Self, node: &NodeHistory, path: &str) -> Result<(), String> {
        node.nested.iter().try_for_each(|(&item, history)| {
            self.fits(new, history, &Unit(path, item).scope_in(""))
        })
    }
}

/// The nodes whose skip would travel all the way to a `return` that accepts none.
fn needed_by_output(plan: &Plan) -> BTreeSet<usize> {
    let (mut needed, mut edges) = (BTreeSet::new(), Vec::from_iter(&plan.output));
    while let Some(edge) = edges.pop() {
        let source = edge.source_node().filter(|_| !edge.accepts.skip());
        if let Some(node) = source.filter(|&node| needed.insert(node)) {
            edges.extend(plan.nodes[node].edges);
        }
    }
    needed
}

impl Level {
    pub fn node(&self, name: &str) -> Option<&NodeShape> {
        self.nodes.iter().find(|node| node.name == name)
    }

    fn by_name(&self) -> BTreeMap<&str, &NodeShape> {
        self.nodes.iter().map(|node| (&*node.name, node)).collect()
    }

    fn title(&self) -> String {
        format!("version {} of the workflow `{}`", self.version, self.workflow)
    }

    /// The nodes that any of `sources` leads to.
    pub fn downstream<'a>(&'a self, sources: &[&'a str]) -> BTreeSet<&'a str> {
        let mut successors = BTreeMap::<&str, Vec<&str>>::new();
        for node in &self.nodes {
            for Edge(source, ..) in &node.edges {
                successors.entry(source).or_default().push(&node.name);
            }
        }
        let (mut reached, mut frontier) = (BTreeSet::new(), sources.to_vec());
        while let Some(node) = frontier.pop() {
            let next = successors.remove(node).into_iter().flatten();
            frontier.extend(next.filter(|&successor| reached.insert(successor)));
        }
        reached
    }
}

impl NodeShape {
    fn fits(&self, new: &Self, path: &str) -> Result<(), String> {
        let gone = self.edges.difference(&new.edges).map(|edge| edge.describe(path) + " is gone");
        let added = new.edges.difference(&self.edges).map(|edge| edge.describe(path) + " is new");
        let changes = Vec::from_iter(gone.chain(added));
        if !changes.is_empty() {
            let changes = changes.join(", ");
            return Err(format!("recorded the node `{path}` with other edges: {changes}"));
        }
        if self.each != new.each {
            return Err(format!("recorded the node `{path}` with another `each`"));
        }
        Ok(())
    }
}
