//! The one description of a graph: the static tables that the macro writes for each workflow.

mod edges;
mod node;
mod routes;

use std::ops::Range;

pub use edges::{Accepts, EdgePlan, Feed, Inlet, Merge, PortPlan, Source};
pub use node::{
    ArmPlan, Cleanup, Gathers, NodeAttributes, NodePlan, PartPlan, Policy, SignalType, StreamPlan,
};
pub use routes::{Links, PlaceSet, Route, Waves};

/// A checked graph.
#[derive(Debug)]
pub struct Plan {
    pub name: &'static str,
    pub docs: &'static str,
    /// The name under which runs are recorded: that of `#[durable]`, or else `name`.
    pub stored_name: &'static str,
    pub version: u32,
    pub inputs: &'static [InputPlan],
    /// The names of the inputs that the workflow's `timeout` reads, if it has a `timeout`.
    pub timeout_reads: Option<&'static [&'static str]>,
    /// A node for each `match`, and then the declared nodes in their order. That numbers them.
    pub nodes: &'static [NodePlan],
    /// The nodes by place: in the order in which they start if each succeeds at once.
    pub order: &'static [u16],
    /// The ordinary nodes that wait for nothing.
    pub roots: &'static [u16],
    /// The nodes that start after all ordinary nodes, undos among them.
    pub finally: &'static [u16],
    /// Some node has a [`Cleanup`], or is a `commit`.
    pub is_saga: bool,
    /// `return`, which has one port or none.
    pub output: Inlet,
    /// The straight path, which begins on the first route. Empty if the graph may not take it.
    pub routes: &'static [Route],
    pub has_keep_going: bool,
}

impl Plan {
    /// For the stand-in of a workflow that does not compile.
    pub const EMPTY: Self = Self {
        name: "",
        docs: "",
        stored_name: "",
        version: 1,
        inputs: &[],
        timeout_reads: None,
        nodes: &[],
        order: &[],
        roots: &[],
        finally: &[],
        is_saga: false,
        output: Inlet { ports: &[], edges: &[] },
        routes: &[],
        has_keep_going: false,
    };

    /// The numbers of the nodes that the user declared.
    pub fn declared(&self) -> Range<usize> {
        self.nodes.partition_point(NodePlan::is_match)..self.nodes.len()
    }

    /// The number of the node called `name`.
    pub fn node_named(&self, name: &str) -> Option<usize> {
        self.nodes.iter().position(|node| node.name == name)
    }

    /// The plans of the nested workflows, if this one is durable.
    pub fn nested(&self) -> impl Iterator<Item = &'static Self> {
        self.nodes.iter().filter_map(|node| node.attributes.inner).map(|inner| inner())
    }

    /// The nodes that start and settle together with `node`: all parts of its pipeline, or else
    /// just itself.
    pub fn unit_of(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> + Clone + use<> {
        let part = self.nodes[node].attributes.part;
        let parts =
            part.map_or(&[][..], |part| self.nodes[usize::from(part.source)].attributes.parts);
        parts.iter().map(|&part| usize::from(part)).chain(part.is_none().then_some(node))
    }

    /// The `~>` edges of the pipeline of `node`, as they could be declared.
    pub fn streams_of(&self, node: usize) -> Vec<String> {
        let stream = |part: usize| {
            let StreamPlan { from, outlet, .. } = self.nodes[part].attributes.part?.feed?;
            Some(format!(
                "{}{outlet} ~> {}",
                self.nodes[usize::from(from)].name,
                self.nodes[part].name
            ))
        };
        self.unit_of(node).filter_map(stream).collect()
    }

    /// The step whose items `node` undoes one by one, if it is the undo of an `each`.
    pub fn undoes_items_of(&self, node: usize) -> Option<usize> {
        let Cleanup::Undo(step) = self.nodes[node].attributes.cleanup? else { return None };
        Some(usize::from(step)).filter(|&step| self.nodes[step].attributes.each.is_some())
    }

    /// Whether the undo `node` is also for a step that began and failed: a port on the step takes the
    /// failure, and none needs the value.
    pub fn undoes_failures(&self, node: usize) -> bool {
        let step = self.nodes[node].attributes.cleanup.and_then(Cleanup::step);
        let feeds = self.nodes[node].inlet().feeds();
        let ports = feeds.filter(|feed| feed.port.is_some() && feed.source_node() == step);
        let mut accepts = ports.map(Feed::accepts);
        accepts.clone().any(Accepts::failure) && accepts.all(|it| it != Accepts::Value)
    }

    /// The name of `source`, unless it is a context, which is neither recorded nor sent.
    pub fn recorded_source(&self, source: Source) -> Option<&'static str> {
        match source {
            Source::Node(node) => Some(self.nodes[usize::from(node)].name),
            Source::Input(input) => {
                let input = &self.inputs[usize::from(input)];
                (!input.is_context).then_some(input.name)
            }
        }
    }
}

/// An input of a workflow.
#[derive(Debug)]
pub struct InputPlan {
    pub name: &'static str,
    pub ty: &'static str,
    pub is_context: bool,
}
