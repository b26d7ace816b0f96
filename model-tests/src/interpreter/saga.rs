//! The rules of undo: when a stop is too late, and which undos, alerts and teardowns are due.

use std::collections::BTreeSet;
use std::ops::BitOrAssign;

use workflow_runtime::Status;

use super::Exit;
use super::job::Undone;
use super::outcomes::Outcomes;
use crate::graph::{Cleanup, Graph, NodeId, Source};
use crate::path::Path;
use crate::trace::Seen;

/// What a run or a node leaves to the runs around it, however it ended.
#[derive(Clone, Copy, Default)]
pub(super) struct Aftermath {
    pub has_commit: bool,
    pub has_failed_undo: bool,
}

impl BitOrAssign for Aftermath {
    fn bitor_assign(&mut self, other: Self) {
        self.has_commit |= other.has_commit;
        self.has_failed_undo |= other.has_failed_undo;
    }
}

pub(super) struct Saga<'a> {
    graph: &'a Graph,
    scope: Path,
    /// By node.
    aftermaths: Vec<Aftermath>,
    /// By node: how each of its items ended, if it did.
    items: Vec<Vec<Option<Exit>>>,
    /// The ordinary nodes that the first stop found left to run, unless that stop was a failure.
    pub left: Option<Vec<NodeId>>,
    /// Whether the run has not succeeded, once its ordinary nodes have ended.
    pub is_undoing: Option<bool>,
}

impl<'a> Saga<'a> {
    pub fn new(graph: &'a Graph, scope: Path) -> Self {
        let size = graph.nodes.len();
        let (aftermaths, items) = (vec![Aftermath::default(); size], vec![Vec::new(); size]);
        Self { graph, scope, aftermaths, items, left: None, is_undoing: None }
    }

    pub fn note_end(&mut self, id: NodeId, exit: &Exit, nested: Aftermath, items: &[Option<Exit>]) {
        let node = &self.graph.nodes[id];
        self.items[id] = items.to_vec();
        self.aftermaths[id] = nested;
        self.aftermaths[id] |= Aftermath {
            has_commit: node.is_commit && matches!(exit, Exit::Value(_)),
            has_failed_undo: node.is_undo() && !matches!(exit, Exit::Value(_)),
        };
    }

    pub fn aftermath(&self) -> Aftermath {
        let mut all = Aftermath::default();
        self.aftermaths.iter().for_each(|&aftermath| all |= aftermath);
        all
    }

    pub fn is_stop_too_late(&self, outcomes: &Outcomes<'_>) -> bool {
        let commits = |&id: &NodeId| {
            self.aftermaths[id].has_commit && outcomes.status(id) == Status::Succeeded
        };
        self.left.as_ref().is_some_and(|left| left.iter().all(commits))
    }

    /// Updates the steps that a commit depends on, after the end of `id`. What has been undone or torn
    /// down is another step in the next attempt, with all that is nested in it.
    pub fn note_standing(&self, id: NodeId, exit: &Exit, standing: &mut BTreeSet<Path>) {
        if self.aftermaths[id].has_commit {
            let steps = (0..self.graph.nodes.len()).filter(|&it| self.graph.depends_on(id, it));
            standing.extend(steps.map(|step| self.scope.node(step)));
        }
        let node = &self.graph.nodes[id];
        let Some(step) = node.step().filter(|_| matches!(exit, Exit::Value(_))) else { return };
        let path = self.scope.node(step);
        let spent = match node.undoes_items() {
            true => self.to_undo(id, step).map(|(item, _)| path.item(item)).collect(),
            false => vec![path],
        };
        standing.retain(|it| !spent.iter().any(|spent| it.is_part_of(spent)));
    }

    /// Whether a node is to run, as far as these rules go.
    pub fn is_due(&self, id: NodeId, outcomes: &Outcomes<'_>, standing: &BTreeSet<Path>) -> bool {
        let (node, is_undoing) = (&self.graph.nodes[id], self.is_undoing == Some(true));
        match node.cleanup {
            None => true,
            Some(Cleanup::Alert) => is_undoing,
            Some(Cleanup::Teardown(step)) => outcomes.status(step) == Status::Succeeded,
            Some(Cleanup::Undo(step) | Cleanup::UndoOfItems(step)) => {
                is_undoing
                    && !standing.contains(&self.scope.node(step))
                    && self.to_undo(id, step).next().is_some()
            }
        }
    }

    /// The items of a step that may have landed. A step without `each` is its own only item.
    fn to_undo(&self, undo: NodeId, step: NodeId) -> impl Iterator<Item = (usize, &Exit)> {
        let undoes_failures = self.graph.nodes[undo].undoes_failures();
        let ended =
            self.items[step].iter().enumerate().filter_map(|it| Some((it.0, it.1.as_ref()?)));
        ended.filter(move |(_, exit)| match exit {
            Exit::Value(_) => true,
            Exit::Failed(_) => undoes_failures,
            Exit::Panicked(_) | Exit::Cancelled => false,
        })
    }

    /// What the undo of an `each` step runs for. `ports` are what the node as a whole would get.
    pub fn undone(&self, undo: NodeId, ports: &[Seen]) -> Option<Undone> {
        let node = &self.graph.nodes[undo];
        let step = node.step().filter(|_| node.undoes_items())?;
        let ports_for = |exit: &Exit| {
            let seen = node.ports.iter().zip(ports).map(|(port, whole)| match exit {
                _ if port.source != Source::Node(step) => whole.clone(),
                Exit::Value(value) => value.clone(),
                &Exit::Failed(fault) => Seen::Error(fault),
                Exit::Panicked(_) | Exit::Cancelled => unreachable!("such an item is not undone"),
            });
            seen.collect()
        };
        let items = self.to_undo(undo, step).map(|(item, exit)| (item, ports_for(exit)));
        Some(Undone { limit: self.graph.nodes[step].each?.limit, items: items.collect() })
    }
}
