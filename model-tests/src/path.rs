//! Where a node, an item or a round is in a run, written as the journal writes it: `n3[2]@0/n1`.

use std::fmt::{self, Debug, Display, Formatter};

use serde::{Deserialize, Serialize};
use workflow_runtime::Attempt;

use crate::graph::{DEPTH, Graph, Node, NodeId};

const STEP: usize = 3;

/// Three numbers for each step: its node, item and round, each counted from 1 and 0 if there is none.
/// An array of integers is quick to compare even in a debug build, which the tests do all the time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Path([u8; STEP * DEPTH]);

impl Path {
    /// The outermost run.
    pub const ROOT: Self = Self([0; STEP * DEPTH]);

    /// A node of the run at this path.
    pub fn node(mut self, node: NodeId) -> Self {
        self.0[STEP * self.depth()] = number(node);
        self
    }

    /// An item of the node at this path.
    pub fn item(mut self, item: usize) -> Self {
        self.0[STEP * self.depth() - 2] = number(item);
        self
    }

    /// A round of the node or item at this path, or another round than the one that it ends in.
    pub fn round(mut self, round: usize) -> Self {
        self.0[STEP * self.depth() - 1] = number(round);
        self
    }

    /// The first `depth` steps.
    pub fn up_to(mut self, depth: usize) -> Self {
        self.0[STEP * depth..].fill(0);
        self
    }

    /// The run that the last node is in.
    pub fn scope(self) -> Self {
        self.up_to(self.depth() - 1)
    }

    pub fn last_node(&self) -> NodeId {
        self.node_at(self.depth() - 1)
    }

    pub fn last_item(&self) -> Option<usize> {
        self.0[STEP * self.depth() - 2].checked_sub(1).map(usize::from)
    }

    pub fn innermost_round(&self) -> Option<u32> {
        let mut rounds = self.0.chunks(STEP).rev().map(|step| u32::from(step[2]));
        rounds.find_map(|round| round.checked_sub(1))
    }

    /// Where an `#[attempt]` port says that its body is.
    ///
    /// # Panics
    ///
    /// If the port contradicts itself.
    pub fn of(at: &Attempt) -> Self {
        let path = Self::parse(at.path()).expect("an attempt has a path");
        assert_eq!(at.round(), path.innermost_round(), "the round of {path}");
        assert_eq!(at.scope(), at.path().rsplit_once('/').map_or("", |(scope, _)| scope));
        path
    }

    /// How many nodes the path leads through.
    pub fn depth(&self) -> usize {
        let mut depth = 0;
        while depth < DEPTH && self.0[STEP * depth] != 0 {
            depth += 1;
        }
        depth
    }

    /// The node that the path leads through in the run at `depth`.
    pub fn node_at(&self, depth: usize) -> NodeId {
        usize::from(self.0[STEP * depth]) - 1
    }

    /// The nodes that the path leads through, from the outermost.
    pub fn nodes<'a>(&self, graph: &'a Graph) -> impl Iterator<Item = &'a Node> {
        (0..self.depth()).scan(Some(graph), |graph, depth| {
            let node = &(*graph)?.nodes[self.node_at(depth)];
            *graph = node.nested.as_ref();
            Some(node)
        })
    }

    pub fn is_within(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0[..STEP * outer.depth()])
    }

    /// Like [`Self::is_within`], but a node also stands for all its items.
    pub fn is_part_of(&self, outer: &Self) -> bool {
        let length = outer.0.iter().rposition(|&number| number != 0).map_or(0, |last| last + 1);
        self.0.starts_with(&outer.0[..length])
    }

    pub fn parse(text: &str) -> Option<Self> {
        text.split_terminator('/').try_fold(Self::ROOT, |path, step| {
            let (step, round) = step.split_once('@').map_or((step, None), |it| (it.0, Some(it.1)));
            let path = match step.strip_suffix(']').and_then(|step| step.split_once('[')) {
                Some((name, item)) => path.node(node_named(name)?).item(item.parse().ok()?),
                None => path.node(node_named(step)?),
            };
            round.map_or(Some(path), |round| Some(path.round(round.parse().ok()?)))
        })
    }
}

fn number(index: usize) -> u8 {
    u8::try_from(index + 1)
        .expect("the model has fewer than 256 nodes, items or rounds in one place")
}

pub fn node_named(name: &str) -> Option<NodeId> {
    name.strip_prefix('n')?.parse().ok()
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for depth in 0..self.depth() {
            write!(f, "{}n{}", if depth == 0 { "" } else { "/" }, self.node_at(depth))?;
            let item = self.0[STEP * depth + 1].checked_sub(1);
            item.iter().try_for_each(|item| write!(f, "[{item}]"))?;
            let round = self.0[STEP * depth + 2].checked_sub(1);
            round.iter().try_for_each(|round| write!(f, "@{round}"))?;
        }
        Ok(())
    }
}

impl Debug for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.to_string()
    }
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("{text:?} is no path"))
    }
}
