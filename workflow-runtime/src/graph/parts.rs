//! What a [`Graph`](super::Graph) is made of. Types are text, as they are declared.

use std::fmt::{self, Debug, Display, Formatter};

use super::Role;
use crate::plan::{InputPlan, NodePlan, PortPlan};

/// An input of a workflow; see [`Graph::inputs`](super::Graph::inputs).
#[derive(Clone, Copy)]
pub struct InputInfo(pub(super) &'static InputPlan);

impl InputInfo {
    /// The input's name.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// Its declared type.
    #[must_use]
    pub fn ty(&self) -> &'static str {
        self.0.ty
    }

    /// Whether it is marked `#[context]`.
    #[must_use]
    pub fn is_context(&self) -> bool {
        self.0.is_context
    }
}

impl Debug for InputInfo {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name(), self.ty())
    }
}

/// A node of a workflow; see [`Graph::nodes`](super::Graph::nodes).
#[derive(Clone, Copy)]
pub struct NodeInfo(pub(crate) &'static NodePlan);

impl NodeInfo {
    /// The node's name.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// Its doc comment.
    #[must_use]
    pub fn docs(&self) -> &'static str {
        self.0.attributes.docs
    }

    /// Its declared output type.
    #[must_use]
    pub fn ty(&self) -> &'static str {
        self.0.ty
    }

    /// Its attributes without `#[…]`, such as `retry(3)`.
    pub fn attributes(&self) -> impl ExactSizeIterator<Item = &'static str> + use<> {
        self.0.attributes.texts.iter().copied()
    }

    /// Its ports, in the order they are declared.
    pub fn ports(&self) -> impl Iterator<Item = PortInfo> + use<> {
        self.0.ports.iter().map(PortInfo)
    }
}

/// The node's signature: `name(port: Type) -> Output`.
impl Display for NodeInfo {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}(", self.name())?;
        for (index, port) in self.ports().enumerate() {
            write!(f, "{}{port:?}", if index == 0 { "" } else { ", " })?;
        }
        if self.ty() == "()" { f.write_str(")") } else { write!(f, ") -> {}", self.ty()) }
    }
}

impl Debug for NodeInfo {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// A port of a node; see [`NodeInfo::ports`].
#[derive(Clone, Copy)]
pub struct PortInfo(&'static PortPlan);

impl PortInfo {
    /// The port's name.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.0.name
    }

    /// Its declared type.
    #[must_use]
    pub fn ty(&self) -> &'static str {
        self.0.ty
    }
}

impl Debug for PortInfo {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name(), self.ty())
    }
}

/// An edge of a workflow; see [`Graph::edges`](super::Graph::edges).
#[derive(Clone, Copy)]
pub struct EdgeInfo {
    pub(super) source: &'static str,
    pub(super) fields: &'static str,
    pub(super) target: &'static str,
    pub(super) port: Option<&'static str>,
    pub(super) ty: Option<&'static str>,
    pub(super) role: Role,
}

impl EdgeInfo {
    /// The name of the input or node that it comes from.
    #[must_use]
    pub fn source(&self) -> &'static str {
        self.source
    }

    /// The part of the value that it carries, such as `.author.id`; empty for the whole.
    #[must_use]
    pub fn fields(&self) -> &'static str {
        self.fields
    }

    /// The name of the node that it goes to, or `return`.
    #[must_use]
    pub fn target(&self) -> &'static str {
        self.target
    }

    /// The port that it feeds, unless it is a `=>` edge or an arm, or goes to `return`.
    #[must_use]
    pub fn port(&self) -> Option<&'static str> {
        self.port
    }

    /// The type of the port or output that it feeds; `None` for a `=>` edge or an arm.
    #[must_use]
    pub fn ty(&self) -> Option<&'static str> {
        self.ty
    }

    /// The pattern with its guard, if this edge leads from the source of a `match` to a node of an arm.
    #[must_use]
    pub fn arm(&self) -> Option<&'static str> {
        if let Role::Arm(pattern) = self.role { Some(pattern) } else { None }
    }

    /// Whether it is an alternative of `a | b`.
    #[must_use]
    pub fn is_merge(&self) -> bool {
        self.role == Role::Merge
    }

    /// Whether it is an alternative of `first [a, b]`.
    #[must_use]
    pub fn is_race(&self) -> bool {
        self.role == Role::Race
    }

    /// Whether it is a `~>` edge. Its [`fields`](Self::fields) then name the stream, as `.lines` does.
    #[must_use]
    pub fn is_stream(&self) -> bool {
        self.role == Role::Stream
    }
}

/// The edge as it could be declared: `post.author -> reputation.author`, `a => b`, or
/// `match a { Some(_) => b }`. The other alternatives of a merge or a race are left out:
/// `a | .. -> c.port`, or `first [a, ..] -> c.port`.
impl Display for EdgeInfo {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { source, fields, target, .. } = self;
        match self.role {
            Role::Plain | Role::Stream => write!(f, "{source}{fields}")?,
            Role::Merge => write!(f, "{source}{fields} | ..")?,
            Role::Race => write!(f, "first [{source}{fields}, ..]")?,
            Role::Arm(arm) => return write!(f, "match {source}{fields} {{ {arm} => {target} }}"),
        }
        let arrow = match self.ty {
            Some(_) if self.is_stream() => "~>",
            Some(_) => "->",
            None => "=>",
        };
        write!(f, " {arrow} {target}")?;
        self.port.map_or(Ok(()), |port| write!(f, ".{port}"))
    }
}

impl Debug for EdgeInfo {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
