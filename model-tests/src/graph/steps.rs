//! The rules of undo that hold before any run: what a node cleans up, and in which order.

use super::{Graph, Node, NodeId, Source};

/// What a `finally` node is besides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cleanup {
    Undo(NodeId),
    /// The undo of an `each` step.
    UndoOfItems(NodeId),
    Alert,
    Teardown(NodeId),
}

impl Node {
    /// The step that it undoes or tears down.
    pub fn step(&self) -> Option<NodeId> {
        match self.cleanup? {
            Cleanup::Undo(step) | Cleanup::UndoOfItems(step) | Cleanup::Teardown(step) => {
                Some(step)
            }
            Cleanup::Alert => None,
        }
    }

    pub fn is_undo(&self) -> bool {
        matches!(self.cleanup, Some(Cleanup::Undo(_) | Cleanup::UndoOfItems(_)))
    }

    pub fn undoes_items(&self) -> bool {
        matches!(self.cleanup, Some(Cleanup::UndoOfItems(_)))
    }

    /// Whether it has a `Result` port on its step.
    pub fn undoes_failures(&self) -> bool {
        let step = self.step().map(Source::Node);
        self.ports.iter().any(|port| Some(port.source) == step && port.shape.accepts_failure())
    }

    pub fn is_never_cut_short(&self) -> bool {
        self.is_step || self.is_commit
    }

    /// Ordinary nodes come first, then undos, alerts, and the other `finally` nodes.
    fn stage(&self) -> u8 {
        match self.cleanup {
            _ if !self.finally => 0,
            Some(Cleanup::Undo(_) | Cleanup::UndoOfItems(_)) => 1,
            Some(Cleanup::Alert) => 2,
            Some(Cleanup::Teardown(_)) | None => 3,
        }
    }
}

impl Graph {
    pub fn is_saga(&self) -> bool {
        self.nodes.iter().any(|node| node.is_commit || node.cleanup.is_some())
    }

    pub fn has_signals(&self) -> bool {
        self.has(|node| node.is_signal)
    }

    pub fn depends_on(&self, later: NodeId, earlier: NodeId) -> bool {
        let mut sources = self.nodes[later].edges().map(|edge| edge.0);
        sources.any(|source| source == earlier || self.depends_on(source, earlier))
    }

    /// Whether `later` has to wait for `earlier` even without an edge.
    pub fn closes_after(&self, later: NodeId, earlier: NodeId) -> bool {
        let (later, earlier) = (&self.nodes[later], &self.nodes[earlier]);
        let mut steps = later.step().into_iter().zip(earlier.step());
        later.stage() > earlier.stage()
            || later.stage() == earlier.stage() && steps.any(|(own, its)| self.depends_on(its, own))
    }
}
