//! The description of a workflow, from which the build script prints a program and the
//! interpreter predicts its runs.

mod constructs;
mod flow;
mod random;
mod reach;
mod sagas;
mod steps;

pub use constructs::DEPTH;
pub use random::{graphs, graphs_with_flow, woven_graphs};
pub use sagas::sagas;
pub use steps::Cleanup;

/// A node's place in the order of declaration.
pub type NodeId = usize;
pub type Millis = u64;

/// Every duration in a graph is a multiple of this, so that a script can make things happen in the
/// same instant, or keep them apart.
pub const TICK: Millis = 100;

/// A match has an arm with a pattern, one with a guard, and one for the rest.
pub const ARMS: usize = 3;
/// The widths of the values that fit the first arm.
pub const FIRST_ARM: [usize; 2] = [1, 4];

#[derive(Clone, Debug)]
pub struct Graph {
    /// The declared nodes, and then the matches.
    pub nodes: Vec<Node>,
    pub error_type: ErrorType,
    pub policy: Option<Policy>,
    pub timeout: Option<Millis>,
    /// The edge to `return`.
    pub output: Option<Port>,
    pub is_nested: bool,
    /// Whether a journal can record its runs.
    pub is_durable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ErrorType {
    None,
    Unique,
    Cloneable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Policy {
    Continue,
    Skip,
    Ignore,
    FailFast,
    Drain,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub ports: Vec<Port>,
    /// The sources of its `=>` edges.
    pub after: Vec<NodeId>,
    pub policy: Option<Policy>,
    pub fallible: bool,
    pub when: bool,
    /// Whether it is a `finally` node, an undo or an alert.
    pub finally: bool,
    pub cleanup: Option<Cleanup>,
    /// Whether it has an undo or a teardown.
    pub is_step: bool,
    pub is_commit: bool,
    pub is_signal: bool,
    pub catch_panic: bool,
    pub retry: Option<Retry>,
    pub timeout: Option<Millis>,
    /// The first port takes the collection.
    pub each: Option<Each>,
    pub thread: Option<Thread>,
    /// The workflow that stands in for a body. The last port takes its input, if it has one.
    pub nested: Option<Graph>,
    /// Its `#[after]`.
    pub delay: Option<Millis>,
    pub withdraw_on: Option<NodeId>,
    pub repeat: Option<Repeat>,
    pub is_throttled: bool,
    /// Whether its body learns its path from an `#[attempt]` port.
    pub reads_attempt: bool,
    /// Whether its body takes its idempotency key, and that of its step.
    pub reads_keys: bool,
    /// Makes this a match on its only port. The nodes of the arms have a `=>` edge from the match,
    /// and a port that the match feeds takes the binding.
    pub choice: Option<Choice>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub arms: [Vec<NodeId>; ARMS],
    /// Whether it is `match &source`.
    pub lends: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Repeat {
    /// Whether the last port takes the value of the round before.
    pub feeds_back: bool,
    pub until: bool,
    pub max: Option<usize>,
    pub or_last: bool,
    pub every: Option<Millis>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Each {
    pub limit: Option<usize>,
    pub keep_going: bool,
    pub finish_all: bool,
    pub batch: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thread {
    Spawn,
    Blocking,
}

#[derive(Clone, Copy, Debug)]
pub struct Retry {
    pub times: usize,
    pub backoff: Millis,
    pub max_backoff: Millis,
    pub within: Option<Millis>,
    /// Whether it has the closures `only` and `delay`.
    pub reads_error: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub source: Source,
    pub shape: Shape,
    pub borrows_value: bool,
    pub borrows_error: bool,
    /// Whether the error comes in a `Failure`.
    pub names_node: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Input,
    Node(NodeId),
    Merge(Merge),
}

/// `a | b | c`, or `first [a, b, c]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Merge {
    nodes: [Option<NodeId>; 3],
    pub is_race: bool,
}

impl Merge {
    /// Takes the first three `nodes`, if there are at least two.
    fn of(nodes: &[NodeId], is_race: bool) -> Option<Self> {
        let first = std::array::from_fn(|place| nodes.get(place).copied());
        (nodes.len() > 1).then_some(Self { nodes: first, is_race })
    }
}

impl Source {
    pub fn nodes(self) -> impl Iterator<Item = NodeId> {
        let nodes = match self {
            Self::Input => [None; 3],
            Self::Node(node) => [Some(node), None, None],
            Self::Merge(merge) => merge.nodes,
        };
        nodes.into_iter().flatten()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Plain,
    Option,
    Result,
    OptionOfResult,
    ResultOfOption,
}

impl Shape {
    pub fn accepts_skip(self) -> bool {
        !matches!(self, Self::Plain | Self::Result)
    }

    pub fn accepts_failure(self) -> bool {
        !matches!(self, Self::Plain | Self::Option)
    }
}

impl Node {
    /// The ports, with their places, apart from the one that takes the items of an `each`.
    pub fn whole_ports(&self) -> impl Iterator<Item = (usize, Port)> {
        self.ports.iter().copied().enumerate().skip(usize::from(self.each.is_some()))
    }

    /// Whether its body may run several times, each with clones of the owned ports.
    pub fn repeats(&self) -> bool {
        self.retry.is_some() || self.has_items() || self.repeat.is_some()
    }

    pub fn has_items(&self) -> bool {
        self.each.is_some() || self.undoes_items()
    }

    /// Whether `test` holds for this node, or for one that is nested in it.
    pub fn has(&self, test: fn(&Self) -> bool) -> bool {
        test(self) || self.nested.as_ref().is_some_and(|inner| inner.has(test))
    }

    /// What feeds it, in the order that settles a tie between failures.
    pub fn sources(&self) -> impl Iterator<Item = (Source, Shape)> {
        let ports = self.ports.iter().map(|port| (port.source, port.shape));
        ports.chain(self.after.iter().map(|&source| (Source::Node(source), Shape::Plain)))
    }

    /// The edges that come from other nodes.
    pub fn edges(&self) -> impl Iterator<Item = (NodeId, Shape)> {
        self.sources().flat_map(|(source, shape)| source.nodes().map(move |node| (node, shape)))
    }

    /// Whether the node is a match, and its `arm` leaves out `target`.
    pub fn leaves_out(&self, arm: usize, target: NodeId) -> bool {
        self.choice.as_ref().is_some_and(|choice| !choice.arms[arm].contains(&target))
    }
}

impl Graph {
    /// The nodes that are not matches.
    pub fn declared(&self) -> impl Iterator<Item = NodeId> {
        (0..self.nodes.len()).filter(|&id| self.nodes[id].choice.is_none())
    }

    /// The racers of the race that `node` is in, if it is in one.
    pub fn race_of(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let is_its_race = move |merge: &Merge| merge.is_race && merge.nodes.contains(&Some(node));
        self.merges().filter(is_its_race).flat_map(|merge| Source::Merge(merge).nodes())
    }

    fn merges(&self) -> impl Iterator<Item = Merge> {
        let ports = self.nodes.iter().flat_map(|node| &node.ports).chain(&self.output);
        ports.filter_map(|port| match port.source {
            Source::Merge(merge) => Some(merge),
            _ => None,
        })
    }

    /// Whether `test` holds for a node at any depth.
    pub fn has(&self, test: fn(&Node) -> bool) -> bool {
        self.nodes.iter().any(|node| node.has(test))
    }

    pub fn has_threads(&self) -> bool {
        self.has(|node| node.thread.is_some())
    }

    pub fn has_input(&self) -> bool {
        self.nodes.iter().flat_map(|node| &node.ports).any(|port| port.source == Source::Input)
    }

    pub fn policy_of(&self, node: NodeId) -> Policy {
        self.nodes[node].policy.or(self.policy).unwrap_or(Policy::Continue)
    }

    pub fn returns(&self, source: Source) -> bool {
        self.output.is_some_and(|port| port.source == source)
    }

    /// The most clones that a value may cost, or `None` if retries, items, rounds or nesting make
    /// more, or if it has to share its type with other values.
    pub fn clone_allowance(&self, source: Source) -> Option<usize> {
        let is_exempt = |id: NodeId| {
            let node = &self.nodes[id];
            node.nested.is_some()
                || node.is_signal
                || node.choice.is_some()
                || node.repeat.is_some_and(|repeat| repeat.feeds_back)
                || self.merges().any(|merge| merge.nodes.contains(&Some(id)))
        };
        if self.is_nested || source.nodes().any(is_exempt) {
            return None;
        }
        let (mut owners, mut borrowed) = (usize::from(self.returns(source)), false);
        for node in &self.nodes {
            for port in node.ports.iter().filter(|port| port.source == source) {
                let hands_on = node.nested.is_some() || node.choice.is_some();
                match (port.borrows_value, node.repeats() || hands_on) {
                    (true, _) => borrowed = true,
                    (false, false) => owners += 1,
                    (false, true) => return None,
                }
            }
        }
        Some(if borrowed { owners } else { owners.saturating_sub(1) })
    }
}
