//! What is stored of a [`Plan`], by names alone, for readers that lack the program and for builds
//! whose plan has changed. The serde types here are frozen.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Item, Path, Segment};
use crate::plan::{Cleanup, Feed, Gathers, Plan, Policy};

/// A workflow under `""`, and those nested in it under scopes such as `"outer/"`.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct StoredGraph(BTreeMap<String, StoredWorkflow>);

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredWorkflow {
    pub workflow: String,
    pub version: u32,
    pub nodes: Vec<StoredNode>,
    /// The edge to `return`.
    pub output: Option<StoredEdge>,
    /// The further edges of a merge or a race at `return`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_outputs: Vec<StoredEdge>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct StoredNode {
    pub name: String,
    /// Less the edges from contexts, which are not recorded.
    pub edges: BTreeSet<StoredEdge>,
    pub each: Option<Gathers>,
    pub is_finally: bool,
    /// The words of the `key` of its `each`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Its failure stops the run. Format 1 does not tell.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stops: bool,
    /// The words of the `batch` of its `each`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeats: bool,
    /// The first node of the race that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub race: Option<String>,
    /// The nodes whose `withdraw_on` names it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withdraws: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cleanup: Option<StoredCleanup>,
    /// The node that undoes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undo: Option<String>,
    /// It has an undo or a teardown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_step: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_commit: bool,
    /// The type of its value as declared, if it is a signal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    /// The source of the pipeline that it is a part of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<String>,
    /// All the `~>` edges of that pipeline, such as `read.lines ~> parse`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub streams: BTreeSet<String>,
}

/// A [`Cleanup`] that names its step.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum StoredCleanup {
    Undo(String),
    Alert,
    Teardown(String),
}

impl StoredNode {
    pub fn is_undo(&self) -> bool {
        matches!(self.cleanup, Some(StoredCleanup::Undo(_)))
    }

    /// The step that this node undoes or tears down.
    pub fn step(&self) -> Option<&str> {
        match self.cleanup.as_ref()? {
            StoredCleanup::Undo(step) | StoredCleanup::Teardown(step) => Some(step),
            StoredCleanup::Alert => None,
        }
    }
}

/// The source, its fields, and the port, which is empty for `=>`.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct StoredEdge(String, String, String);

impl StoredGraph {
    pub fn of(plan: &Plan) -> Self {
        let mut graph = Self(BTreeMap::new());
        graph.add(&Path::default(), plan);
        graph
    }

    fn add(&mut self, scope: &Path, plan: &Plan) {
        let edge = |feed| StoredEdge::of(feed, plan);
        let name = |&node: &u16| plan.nodes[usize::from(node)].name.to_owned();
        let nodes = plan.nodes.iter().enumerate().map(|(number, node)| {
            if let Some(inner) = node.attributes.inner {
                self.add(&scope.join(Segment::new(node.name, None)), inner());
            }
            StoredNode {
                name: node.name.to_owned(),
                edges: node.inlet().feeds().filter_map(edge).collect(),
                each: node.attributes.each,
                is_finally: node.attributes.is_finally,
                key: node.attributes.each_key.map(str::to_owned),
                stops: matches!(node.attributes.policy, Policy::FailFast | Policy::Drain),
                batch: node.attributes.each_batch.map(str::to_owned),
                repeats: node.attributes.repeats,
                race: node.attributes.racers.first().map(name),
                withdraws: node.attributes.withdraws.iter().map(name).collect(),
                cleanup: node.attributes.cleanup.map(|cleanup| match cleanup {
                    Cleanup::Undo(step) => StoredCleanup::Undo(name(&step)),
                    Cleanup::Alert => StoredCleanup::Alert,
                    Cleanup::Teardown(step) => StoredCleanup::Teardown(name(&step)),
                }),
                undo: node.attributes.undo.as_ref().map(name),
                is_step: node.attributes.is_step,
                is_commit: node.attributes.is_commit,
                signal: node.is_signal().then(|| node.ty.to_owned()),
                pipeline: node.attributes.part.map(|part| name(&part.source)),
                streams: plan.streams_of(number).into_iter().collect(),
            }
        });
        let workflow = StoredWorkflow {
            workflow: plan.stored_name.to_owned(),
            version: plan.version,
            nodes: nodes.collect(),
            output: plan.output.feeds().find_map(edge),
            other_outputs: plan.output.feeds().filter_map(edge).skip(1).collect(),
        };
        self.0.insert(scope.scope_text(), workflow);
    }

    /// The workflow that runs in `scope`, whichever items that names.
    pub fn workflow(&self, scope: &Path) -> Option<&StoredWorkflow> {
        self.0.get(&scope.without_items().scope_text())
    }

    pub fn workflows(&self) -> impl Iterator<Item = &StoredWorkflow> {
        self.0.values()
    }

    /// The node at the end of `path`, if the graph has all the nodes and items on the way.
    pub fn node(&self, path: &Path) -> Option<&StoredNode> {
        let (scope, last) = path.split_scope()?;
        let node = self.workflow(&scope)?.node(&last.node)?;
        let is_reachable = scope.is_empty() || self.node(&scope).is_some();
        let (item, round) = Item::split_round(last.item.as_ref());
        let has_item = match item {
            None => true,
            Some(Item::Number(_)) => node.each.is_some(),
            Some(_) => node.key.is_some(),
        };
        (is_reachable && has_item && (round.is_none() || node.repeats)).then_some(node)
    }
}

impl StoredWorkflow {
    pub fn node(&self, name: &str) -> Option<&StoredNode> {
        self.nodes.iter().find(|node| node.name == name)
    }

    /// The parts of the pipeline of `name`, or else just that node.
    pub fn unit_of<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let Some(source) = self.node(name).and_then(|node| node.pipeline.as_ref()) else {
            return vec![name];
        };
        self.nodes
            .iter()
            .filter(|it| it.pipeline.as_ref() == Some(source))
            .map(|it| &*it.name)
            .collect()
    }

    /// The nodes that any of `sources` leads to. What leads to a part leads to its whole pipeline.
    pub fn downstream<'a>(&'a self, sources: &[&'a str]) -> BTreeSet<&'a str> {
        let mut successors = BTreeMap::<&str, Vec<&str>>::new();
        for node in &self.nodes {
            for StoredEdge(source, ..) in &node.edges {
                let targets = successors.entry(source).or_default();
                match node.pipeline {
                    Some(_) => targets.extend(self.unit_of(&node.name)),
                    None => targets.push(&node.name),
                }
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

impl StoredEdge {
    fn of(feed: Feed, plan: &Plan) -> Option<Self> {
        let source = plan.recorded_source(feed.edge.source)?;
        Some(Self(source.to_owned(), feed.edge.fields.to_owned(), feed.port_name().to_owned()))
    }

    pub fn source(&self) -> &str {
        &self.0
    }

    pub fn is_order(&self) -> bool {
        self.2.is_empty()
    }

    /// The edge as it could be declared, in backticks.
    pub fn describe(&self, target: &Path) -> String {
        match self {
            Self(source, _, port) if port.is_empty() => format!("`{source} => {target}`"),
            Self(source, fields, port) => format!("`{source}{fields} -> {target}.{port}`"),
        }
    }
}

#[cfg(test)]
impl StoredGraph {
    /// Builds a graph from lines such as `outer/b <- a`, `each c <- a b`, `stops d` and `finally e`.
    pub fn sketch(lines: &[&str]) -> Self {
        let mut graph = Self(BTreeMap::new());
        for line in lines {
            let (target, sources) = line.split_once(" <- ").unwrap_or((line, ""));
            let (kind, path) = target.split_once(' ').unwrap_or(("", target));
            let path = Path::parse(path);
            let (scope, last) = path.split_scope().unwrap();
            let new = || StoredWorkflow {
                workflow: "sketch".to_owned(),
                version: 1,
                nodes: Vec::new(),
                output: None,
                other_outputs: Vec::new(),
            };
            let edge = |source: &str| StoredEdge(source.to_owned(), String::new(), String::new());
            graph.0.entry(scope.scope_text()).or_insert_with(new).nodes.push(StoredNode {
                name: last.node.to_string(),
                edges: sources.split_whitespace().map(edge).collect(),
                each: (kind == "each").then_some(Gathers::Values),
                is_finally: kind == "finally",
                stops: kind == "stops",
                ..StoredNode::default()
            });
        }
        graph
    }
}
