//! The description of a workflow, from which the build script prints a program and the
//! interpreter predicts its runs.

mod constructs;
mod random;
mod reach;

pub use constructs::DEPTH;
pub use random::graphs;

/// A node's place in the order of declaration.
pub type NodeId = usize;
pub type Millis = u64;

/// Every duration in a graph is a multiple of this, so that a script can make things happen in the
/// same instant, or keep them apart.
pub const TICK: Millis = 100;

#[derive(Clone, Debug)]
pub struct Graph {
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
    pub finally: bool,
    pub catch_panic: bool,
    pub retry: Option<Retry>,
    pub timeout: Option<Millis>,
    /// The first port takes the collection.
    pub each: Option<Each>,
    pub thread: Option<Thread>,
    /// The workflow that stands in for a body. The last port takes its input, if it has one.
    pub nested: Option<Graph>,
}

#[derive(Clone, Copy, Debug)]
pub struct Each {
    pub limit: Option<usize>,
    pub keep_going: bool,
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
        self.retry.is_some() || self.each.is_some()
    }

    /// Whether `test` holds for this node, or for one that is nested in it.
    pub fn has(&self, test: fn(&Self) -> bool) -> bool {
        test(self) || self.nested.as_ref().is_some_and(|inner| inner.has(test))
    }

    /// The edges that come from other nodes, in the order that settles a tie between failures.
    pub fn edges(&self) -> impl Iterator<Item = (NodeId, Shape)> {
        let ports = self.ports.iter().filter_map(|port| match port.source {
            Source::Node(source) => Some((source, port.shape)),
            Source::Input => None,
        });
        ports.chain(self.after.iter().map(|&source| (source, Shape::Plain)))
    }
}

impl Graph {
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

    /// The most clones that a value may cost, or `None` if retries, items or nesting make more.
    pub fn clone_allowance(&self, source: Source) -> Option<usize> {
        if self.is_nested || matches!(source, Source::Node(id) if self.nodes[id].nested.is_some()) {
            return None;
        }
        let (mut owners, mut borrowed) = (usize::from(self.returns(source)), false);
        for node in &self.nodes {
            for port in node.ports.iter().filter(|port| port.source == source) {
                match (port.borrows_value, node.repeats() || node.nested.is_some()) {
                    (true, _) => borrowed = true,
                    (false, false) => owners += 1,
                    (false, true) => return None,
                }
            }
        }
        Some(if borrowed { owners } else { owners.saturating_sub(1) })
    }
}
