//! The one description of a graph: the static tables that the macro writes for each workflow.

use std::ops::Range;

use crate::stored_value::StoredValue;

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

/// A node, and the edges around it.
#[derive(Debug)]
pub struct NodePlan {
    pub name: &'static str,
    /// The declared output type.
    pub ty: &'static str,
    pub ports: &'static [PortPlan],
    /// The edges into the ports, in the ports' order, then the `=>` edges. That order breaks ties.
    pub edges: &'static [EdgePlan],
    /// The nodes that wait for this one, without repeats. Undos and teardowns wait without edges.
    pub successors: &'static [u16],
    /// The number of nodes that have this one among their `successors`.
    pub predecessors: u16,
    /// The node's position in [`Plan::order`], which is also where its future lies.
    pub place: u16,
    /// Apart, so that the many nodes without docs or attributes share one value.
    pub attributes: &'static NodeAttributes,
}

impl NodePlan {
    pub fn inlet(&self) -> Inlet {
        Inlet { ports: self.ports, edges: self.edges }
    }

    /// Whether this node stands for a `match`. Its one port takes the source, and its successors
    /// are the nodes of the arms. Observers and reports never show it.
    #[inline]
    pub fn is_match(&self) -> bool {
        !self.attributes.arms.is_empty()
    }

    /// Whether the node has turns without a slot, and so claims one by itself.
    #[inline]
    pub fn claims_its_slot(&self) -> bool {
        let attributes = self.attributes;
        attributes.has_when || attributes.has_after || attributes.repeats || attributes.undoes_items
    }

    /// Whether a stop, or another item's failure, lets the node's running attempts end.
    #[inline]
    pub fn is_never_cut_short(&self) -> bool {
        self.attributes.is_step || self.attributes.is_commit
    }

    #[inline]
    pub fn is_signal(&self) -> bool {
        self.attributes.signal.is_some()
    }
}

/// What a node's attributes and its kind of body say.
#[derive(Debug)]
pub struct NodeAttributes {
    pub docs: &'static str,
    /// As written, without `#[…]`.
    pub texts: &'static [&'static str],
    pub policy: Policy,
    pub has_when: bool,
    pub has_after: bool,
    pub repeats: bool,
    /// The node counts towards `max_concurrency`.
    pub needs_slot: bool,
    /// Empty unless the node stands for a `match`.
    pub arms: &'static [ArmPlan],
    /// All the nodes of the race that this node is in.
    pub racers: &'static [u16],
    /// The nodes whose `withdraw_on` names this node.
    pub withdraws: &'static [u16],
    /// The node starts after all ordinary nodes, as any with a `cleanup` does.
    pub is_finally: bool,
    pub cleanup: Option<Cleanup>,
    /// The node is the undo of an `each`, and so has an `each` over the items of that step.
    pub undoes_items: bool,
    /// The node has an undo or a teardown.
    pub is_step: bool,
    pub undo: Option<u16>,
    pub is_commit: bool,
    /// The node, or a part of its pipeline, is `= workflow Inner`.
    pub nests: bool,
    pub signal: Option<fn() -> SignalType>,
    pub part: Option<PartPlan>,
    /// All the parts of the pipeline that this node is the source of, itself first. Only the source
    /// has turns, and the others settle with it.
    pub parts: &'static [u16],
    pub catches_panics: bool,
    pub each: Option<Gathers>,
    /// The number of the port that takes the items, or `u16::MAX` if none does.
    pub each_port: u16,
    /// The words of the `key` of the `each`.
    pub each_key: Option<&'static str>,
    /// The words of the `batch` of the `each`.
    pub each_batch: Option<&'static str>,
    pub finishes_all: bool,
    /// The node's `retry` or `repeat` reads a port other than a context.
    pub judges_by_ports: bool,
    /// The node has an `#[attempt]` port.
    pub reads_attempt: bool,
    /// The workflow that the node runs. Only a durable workflow has to name it.
    pub inner: Option<fn() -> &'static Plan>,
}

/// A node's place in a pipeline. Its `~>` edge is not among its `edges`, and a stage has no `each`.
#[derive(Clone, Copy, Debug)]
pub struct PartPlan {
    pub source: u16,
    /// The source has none.
    pub feed: Option<StreamPlan>,
    pub is_stage: bool,
    /// It goes on when nothing takes its items any more: it sends none, or a `->` or `=>` leaves it.
    pub is_needed: bool,
}

/// A `~>` edge, as seen from its target.
#[derive(Clone, Copy, Debug)]
pub struct StreamPlan {
    pub from: u16,
    /// Such as `.lines` or `.failed`; empty for the outputs of a stage.
    pub outlet: &'static str,
    pub port: u16,
}

/// What decides whether a `finally` node runs, besides its ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cleanup {
    /// `#[undo(step)]`.
    Undo(u16),
    /// `#[undo]`.
    Alert,
    /// `#[finally(step)]`.
    Teardown(u16),
}

impl Cleanup {
    pub fn step(self) -> Option<usize> {
        match self {
            Self::Undo(step) | Self::Teardown(step) => Some(step.into()),
            Self::Alert => None,
        }
    }
}

/// What code that has only a plan can ask of the type of a signal.
#[derive(Clone, Copy, Debug)]
pub struct SignalType {
    /// The value as a typed sender would have written it, or why the text is no such value.
    pub accept: fn(&StoredValue) -> Result<StoredValue, String>,
    /// Whether two accepted texts stand for the same value.
    pub are_equal: fn(&StoredValue, &StoredValue) -> bool,
}

/// An arm of a `match`.
#[derive(Debug)]
pub struct ArmPlan {
    /// With its guard.
    pub pattern: &'static str,
    /// In rising order.
    pub nodes: &'static [u16],
}

/// What a node's own failure does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Continue,
    Skip,
    Ignore,
    FailFast,
    Drain,
}

/// What the value of an `each` is a list of. Journals store the variants' names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
pub enum Gathers {
    Values,
    /// With `keep_going`.
    Results,
}

/// The ports of a node or of `return`, and the edges that arrive there.
#[derive(Clone, Copy, Debug)]
pub struct Inlet {
    pub ports: &'static [PortPlan],
    pub edges: &'static [EdgePlan],
}

impl Inlet {
    /// Each edge with its port.
    pub fn feeds(self) -> impl Iterator<Item = Feed> + Clone {
        let port = move |port: u16| &self.ports[usize::from(port)];
        self.edges.iter().map(move |edge| Feed { edge, port: edge.port.map(port) })
    }

    /// The edges, with the alternatives of each merge or race together. Any other edge is alone.
    pub fn merges(self) -> impl Iterator<Item = Merge> {
        self.edges.chunk_by(|_, next| next.is_alternative).map(move |edges| self.merge(edges))
    }

    /// The edges into the port with this number.
    pub fn merge_into(self, port: u16) -> Merge {
        let before =
            |port| self.edges.partition_point(|edge| edge.port.is_some_and(|it| it < port));
        self.merge(&self.edges[before(port)..before(port + 1)])
    }

    fn merge(self, edges: &'static [EdgePlan]) -> Merge {
        let port = edges.first().and_then(|edge| edge.port);
        Merge { edges, port: port.map(|port| &self.ports[usize::from(port)]) }
    }
}

/// The alternatives that feed one port, or one `=>`. Most have just one edge.
#[derive(Clone, Copy, Debug)]
pub struct Merge {
    pub edges: &'static [EdgePlan],
    pub port: Option<&'static PortPlan>,
}

impl Merge {
    /// A `=>` edge passes nothing but a success.
    pub fn accepts(self) -> Accepts {
        self.port.map_or(Accepts::Value, |port| port.accepts)
    }
}

/// A port. The run itself feeds one that has no edge.
#[derive(Debug)]
pub struct PortPlan {
    pub name: &'static str,
    /// The declared type.
    pub ty: &'static str,
    pub accepts: Accepts,
    /// The port gets a failure by move, which takes the failure out of the report.
    pub owns_failure: bool,
}

/// What a port takes besides a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accepts {
    Value,
    Skip,
    Failure,
    Both,
}

impl Accepts {
    pub fn skip(self) -> bool {
        matches!(self, Self::Skip | Self::Both)
    }

    pub fn failure(self) -> bool {
        matches!(self, Self::Failure | Self::Both)
    }
}

/// An edge, as seen from its target.
#[derive(Debug)]
pub struct EdgePlan {
    pub source: Source,
    /// The projection, such as `.author.id`; empty for the whole value.
    pub fields: &'static str,
    /// The number of the target's port; `None` for a `=>` edge.
    pub port: Option<u16>,
    /// The edge is merged with the edge before it, by `|` or `first`.
    pub is_alternative: bool,
}

/// Where an edge comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Input(u16),
    Node(u16),
}

impl Source {
    pub fn node(self) -> Option<usize> {
        match self {
            Self::Node(node) => Some(node.into()),
            Self::Input(_) => None,
        }
    }
}

/// An edge, and the port that it feeds unless it is a `=>` edge.
#[derive(Clone, Copy, Debug)]
pub struct Feed {
    pub edge: &'static EdgePlan,
    pub port: Option<&'static PortPlan>,
}

impl Feed {
    /// The node that the edge comes from, unless it comes from an input.
    pub fn source_node(self) -> Option<usize> {
        self.edge.source.node()
    }

    /// A `=>` edge passes nothing but a success.
    pub fn accepts(self) -> Accepts {
        self.port.map_or(Accepts::Value, |port| port.accepts)
    }

    /// Empty for a `=>` edge, which is how stored graphs spell one.
    pub fn port_name(self) -> &'static str {
        self.port.map_or("", |port| port.name)
    }
}

/// The straight path once some matches have chosen, and before the next one does.
#[derive(Debug)]
pub struct Route {
    /// Leaf by leaf.
    pub waves: &'static [Waves],
    /// The route after the first arm of the next match. Those of its other arms follow it, and then
    /// those of the next route's arms.
    pub first_arm: u16,
}

/// Where the sixteen nodes of a leaf stand in their waves, a bit for each node.
///
/// A wave is a set of nodes that are all that is ready, and that every later node waits for. In
/// `a -> [b, c] -> d` the waves are `a`, then `b` and `c`, then `d`, so `ends` is `0b1101`.
#[derive(Clone, Copy, Debug)]
pub struct Waves {
    /// The nodes that are the last of a wave.
    pub ends: u16,
    /// The nodes that are in no wave, so that later nodes could overtake them.
    pub outside: u16,
    /// The nodes that the chosen arms leave out.
    pub skipped: u16,
    /// The nodes whose success decides about others: matches and racers.
    pub deciding: u16,
    /// The racers whose race is a whole wave, within this leaf.
    pub racing: u16,
}
