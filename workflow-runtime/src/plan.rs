//! The static tables that the macro writes for each workflow.

/// A checked graph.
#[derive(Debug)]
pub struct Plan {
    pub name: &'static str,
    pub docs: &'static str,
    pub inputs: &'static [InputPlan],
    /// In declaration order, which is also how nodes are numbered.
    pub nodes: &'static [NodePlan],
    /// The nodes by place: in the order in which they start if each succeeds at once.
    pub order: &'static [u16],
    /// The ordinary nodes that wait for nothing.
    pub roots: &'static [u16],
    pub finally: &'static [u16],
    /// The edge to `return`.
    pub output: Option<EdgePlan>,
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
    /// One edge for each port, in order, then the `=>` edges. That order breaks ties.
    pub edges: &'static [EdgePlan],
    /// Without repeats.
    pub successors: &'static [u16],
    /// The number of distinct nodes that `edges` come from.
    pub predecessors: u16,
    /// Where its future lies.
    pub place: u16,
    /// Apart, so that the many nodes without docs or attributes share one.
    pub traits: &'static Traits,
}

/// What a node's attributes say.
#[derive(Debug)]
pub struct Traits {
    pub docs: &'static str,
    /// As written, without `#[…]`.
    pub attributes: &'static [&'static str],
    pub policy: Policy,
    pub has_when: bool,
    pub is_finally: bool,
}

/// An edge, as seen from its target.
#[derive(Debug)]
pub struct EdgePlan {
    pub source: Source,
    /// The projection, such as `.author.id`; empty for the whole value.
    pub fields: &'static str,
    /// Empty for a `=>` edge.
    pub port: &'static str,
    /// The port's declared type.
    pub ty: &'static str,
    pub accepts: Accepts,
}

/// Where an edge comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Input(u16),
    Node(u16),
    /// An `#[idempotency_key]` port, which the run itself feeds.
    Key,
}

/// What a port takes besides a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accepts {
    Value,
    Skip,
    Failure,
    Both,
}

impl Plan {
    /// For the stand-in of a workflow that does not compile.
    pub const EMPTY: Self = Self {
        name: "",
        docs: "",
        inputs: &[],
        nodes: &[],
        order: &[],
        roots: &[],
        finally: &[],
        output: None,
    };
}

impl Accepts {
    pub fn skip(self) -> bool {
        matches!(self, Self::Skip | Self::Both)
    }

    pub fn failure(self) -> bool {
        matches!(self, Self::Failure | Self::Both)
    }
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

impl EdgePlan {
    /// The node that this edge comes from, unless it comes from an input.
    pub fn source_node(&self) -> Option<usize> {
        match self.source {
            Source::Node(node) => Some(node.into()),
            Source::Input(_) | Source::Key => None,
        }
    }
}
