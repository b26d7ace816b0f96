//! The one type for where something stands in a run, such as `outer[3]/inner`.
//!
//! Journals and idempotency keys hold the text of paths, so that text is a stored format.

use std::borrow::Cow;
use std::fmt::{self, Debug, Display, Formatter};
use std::ops::Deref;

use super::Item;
use crate::plan::{NodePlan, Plan};

/// A node's name, which a live run borrows from its plan and a reader parses from text.
type Name = Cow<'static, str>;

/// A node, or one item or round of it: `fetch`, `fetch[3]`, `build[windows]` or `refine@0`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Segment<N = Name> {
    pub node: N,
    pub item: Option<Item>,
}

/// Segments from the outside in. Every segment but the last holds a nested run.
///
/// The *scope* of a run is the path of the node or item in which it is nested, so the outermost
/// run has the empty path.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path<N = Name>(Vec<Segment<N>>);

/// A node of a compiled workflow, for a path whose reader needs more than names.
#[derive(Clone, Copy)]
pub(crate) struct NodeRef {
    pub plan: &'static Plan,
    pub number: usize,
}

impl NodeRef {
    pub fn get(self) -> &'static NodePlan {
        &self.plan.nodes[self.number]
    }
}

impl AsRef<str> for NodeRef {
    fn as_ref(&self) -> &str {
        self.get().name
    }
}

impl Segment {
    pub fn new(node: impl Into<Name>, item: Option<Item>) -> Self {
        Self { node: node.into(), item }
    }

    /// The segment as the keys of a step spell it once the step has been undone so many times.
    #[must_use]
    pub fn in_generation(self, generation: u32) -> Self {
        match generation {
            0 => self,
            _ => Self::new(format!("{}#{}", self.node, generation + 1), self.item),
        }
    }

    /// Takes a text that ends in no label for the name of a node.
    fn parse(text: &str) -> Self {
        let item = || {
            let (node, label) = text.split_at(text.find(['[', '@'])?);
            Some(Self::new(node.to_owned(), Some(Item::parse_label(label)?)))
        };
        item().unwrap_or_else(|| Self::new(text.to_owned(), None))
    }
}

impl Path {
    /// Reads what `Display` writes. The result has at least one segment.
    pub(crate) fn parse(text: &str) -> Self {
        text.split('/').map(Segment::parse).collect()
    }

    /// Whether the durable workflow of `plan` has all the nodes on this path.
    pub(crate) fn lies_in(&self, plan: &'static Plan) -> bool {
        let enter = |plan: Option<&'static Plan>, segment: &Segment| {
            let attributes = plan?.nodes[plan?.node_named(&segment.node)?].attributes;
            let (item, round) = Item::split_round(segment.item.as_ref());
            let fits = (item.is_none() || attributes.each.is_some())
                && (round.is_none() || attributes.repeats);
            fits.then(|| attributes.inner.map(|inner| inner()))
        };
        self.iter().try_fold(Some(plan), enter).is_some()
    }

    /// Reads what [`Self::scope_text`] writes.
    pub(crate) fn parse_scope(text: &str) -> Self {
        text.split_terminator('/').map(Segment::parse).collect()
    }
}

impl<N: AsRef<str> + Clone> Path<N> {
    /// The path of `segment` in the run whose scope is `self`.
    #[must_use]
    pub fn join(&self, segment: Segment<N>) -> Self {
        self.iter().cloned().chain([segment]).collect()
    }

    /// Makes this the path that the run around `outer` sees.
    pub(crate) fn nest_in(&mut self, outer: Segment<N>) {
        self.0.insert(0, outer);
    }

    /// The scope of the last segment, and that segment.
    pub(crate) fn split_scope(&self) -> Option<(Self, &Segment<N>)> {
        let (last, scope) = self.split_last()?;
        Some((Self(scope.to_vec()), last))
    }

    /// The same nodes, whichever of their items.
    pub(crate) fn without_items(&self) -> Self {
        self.iter().map(|segment| Segment { node: segment.node.clone(), item: None }).collect()
    }

    /// The number of the innermost round on this path.
    pub(crate) fn round(&self) -> Option<u32> {
        self.iter().rev().find_map(|segment| Item::split_round(segment.item.as_ref()).1)
    }

    /// What the text of every path in this scope begins with: nothing, or such as `outer[3]/`.
    pub(crate) fn scope_text(&self) -> String {
        if self.is_empty() { String::new() } else { format!("{self}/") }
    }

    /// The idempotency key of this node or item, in the run that `nonce` tells from all others.
    pub fn idempotency_key(&self, nonce: &str) -> String {
        format!("{nonce}:{self}")
    }
}

impl<N> Default for Path<N> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<N> Deref for Path<N> {
    type Target = [Segment<N>];

    fn deref(&self) -> &[Segment<N>] {
        &self.0
    }
}

impl<N> FromIterator<Segment<N>> for Path<N> {
    fn from_iter<I: IntoIterator<Item = Segment<N>>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

impl<N: AsRef<str>> Display for Segment<N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.node.as_ref(), Item::label(self.item.as_ref()))
    }
}

impl<N: AsRef<str>> Display for Path<N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (depth, segment) in self.iter().enumerate() {
            write!(f, "{}{segment}", if depth == 0 { "" } else { "/" })?;
        }
        Ok(())
    }
}

impl<N: AsRef<str>> Debug for Segment<N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl<N: AsRef<str>> Debug for Path<N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_text_never_changes() {
        let scope = Path::default().join(Segment::new("outer", Some(Item::Number(3))));
        let path = scope.join(Segment::new("inner", None));
        assert_eq!(path.idempotency_key("f00d"), "f00d:outer[3]/inner");
        assert_eq!(Path::parse("outer[3]/inner"), path);
        assert_eq!(scope.scope_text(), "outer[3]/");
        assert_eq!(Path::parse_scope("outer[3]/"), scope);
        assert_eq!(Path::parse_scope("").scope_text(), "");
    }

    #[test]
    fn a_round_follows_its_node_or_item() {
        for (text, round) in [("a@0", Some(0)), ("a[x]@1/b@2/c", Some(2)), ("a@x", None)] {
            let path = Path::parse(text);
            assert_eq!((path.to_string(), path.round()), (text.to_owned(), round));
        }
    }
}
