//! The description of a workflow, from which the build script prints a program and the
//! interpreter predicts its runs.

mod random;
mod reach;

pub use random::graphs;

/// A node's place in the order of declaration.
pub type NodeId = usize;
pub type Millis = u64;

#[derive(Debug)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub error_type: ErrorType,
    pub policy: Option<Policy>,
    pub timeout: Option<Millis>,
    /// The edge to `return`.
    pub output: Option<Port>,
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
    #[allow(dead_code, reason = "it changes the program, but no prediction")]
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
    pub fn policy_of(&self, node: NodeId) -> Policy {
        self.nodes[node].policy.or(self.policy).unwrap_or(Policy::Continue)
    }

    pub fn returns(&self, source: Source) -> bool {
        self.output.is_some_and(|port| port.source == source)
    }

    /// The most clones that a value may cost, or `None` if retries make more.
    pub fn clone_allowance(&self, source: Source) -> Option<usize> {
        let (mut owners, mut borrowed) = (usize::from(self.returns(source)), false);
        for node in &self.nodes {
            for port in node.ports.iter().filter(|port| port.source == source) {
                match (port.borrows_value, node.retry) {
                    (true, _) => borrowed = true,
                    (false, None) => owners += 1,
                    (false, Some(_)) => return None,
                }
            }
        }
        Some(if borrowed { owners } else { owners.saturating_sub(1) })
    }
}
