//! Ports, and the edges that arrive at them.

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
