//! A step that has landed, and that no commit depends on, is undone exactly if its run fails.

use workflow_runtime::Status;

use super::Audit;
use super::deeds::{Deed, Fate};
use crate::graph::{Cleanup, Graph, NodeId};
use crate::path::Path;
use crate::script::Script;
use crate::trace::{Ending, Fault, Seen};

impl Audit<'_> {
    /// Checks the run at `scope`, and those that are nested in it.
    pub(super) fn check_undos(&self, graph: &Graph, scope: Path) {
        let is_undoing = self.is_undoing(graph, scope);
        for (id, node) in graph.nodes.iter().enumerate() {
            let path = scope.node(id);
            let is_allowed = self.script.conditions.get(&path).is_none_or(|it| *it == Some(true));
            match node.cleanup.filter(|_| is_allowed && node.nested.is_none()) {
                Some(Cleanup::Undo(step) | Cleanup::UndoOfItems(step)) => {
                    let is_due = both(is_undoing, self.stands(graph, scope, step).map(|it| !it));
                    for part in self.parts(scope.node(step)) {
                        let undo = part.last_item().map_or(path, |item| path.item(item));
                        let has_landed = self.has_landed(part, node.undoes_failures());
                        self.check_cleanup(undo, part, both(is_due, has_landed));
                    }
                }
                Some(Cleanup::Teardown(step)) => {
                    let step = scope.node(step);
                    self.check_cleanup(path, step, self.has_landed(step, false));
                }
                Some(Cleanup::Alert) => {
                    let has_run = self.deeds_of(path).any(|deed| self.is_recent(deed));
                    let is_right = is_undoing.is_none_or(|is_due| is_due == has_run);
                    assert!(is_right, "the alert {path} has run: {has_run}");
                }
                None => {}
            }
            if self.status(scope, id) == Some(Status::Succeeded) && is_undoing == Some(false) {
                self.check_it_stands(path);
            }
            if let Some(inner) = node.nested.as_ref().filter(|_| node.retry.is_none()) {
                let runs = self.parts(path).into_iter().flat_map(|part| Script::rounds(node, part));
                runs.for_each(|scope| self.check_undos(inner, scope));
            }
        }
    }

    fn check_cleanup(&self, cleanup: Path, step: Path, is_due: Option<bool>) {
        // An undo within the step may have been tried again since.
        let landed = self.deeds_of(step).rfind(|it| self.is_ordinary(it)).map_or(0, |it| it.began);
        let last = self.deeds_of(cleanup).rfind(|deed| deed.began > landed);
        match is_due {
            Some(true) => assert!(last.is_some(), "{step} has landed, and {cleanup} has not run"),
            Some(false) => {
                assert!(last.is_none_or(|it| !self.is_recent(it)), "{last:?} is not due")
            }
            None => {}
        }
    }

    /// A run that succeeds keeps no step that an earlier call has undone.
    fn check_it_stands(&self, step: Path) {
        for part in self.parts(step) {
            let cleanup = self.cleanup_of(part, usize::MAX);
            let undo = cleanup.filter(|deed| self.node(deed.path).is_undo());
            assert!(undo.is_none(), "the run has succeeded with {part}, after {undo:?}");
        }
    }

    /// The outermost run tells by its result, and any run by its alert.
    fn is_undoing(&self, graph: &Graph, scope: Path) -> Option<bool> {
        let is_closing = |node: NodeId| graph.nodes[node].finally;
        let by_result = match self.ending {
            _ if scope != Path::ROOT => None,
            Ending::Panic(path) => (!is_closing(path.node_at(0))).then_some(true),
            Ending::Output(result) | Ending::Report { result, .. } => match *result {
                Seen::Failure(blame) => Some(!is_closing(blame.node)),
                Seen::Error(Fault::Cancelled) => Some(true),
                Seen::Error(_) => None,
                _ => Some(false),
            },
        };
        let alert = graph.nodes.iter().position(|node| node.cleanup == Some(Cleanup::Alert));
        by_result.or_else(|| {
            let has_run = self.deeds_of(scope.node(alert?)).any(|deed| self.is_recent(deed));
            // A rerun may have left a nested run as it was.
            (has_run || self.earlier == 0).then_some(has_run)
        })
    }

    /// Whether a step or its item has succeeded, or has failed if that `counts`.
    fn has_landed(&self, part: Path, counts: bool) -> Option<bool> {
        let (node, status) = (self.node(part), self.status(part.scope(), part.last_node()));
        let is_whole = part.last_item().is_none();
        if node.nested.is_some() || node.has_items() && is_whole {
            let status = status.filter(|_| is_whole)?;
            return Some(status == Status::Succeeded || counts && status == Status::Failed);
        }
        let Some(last) = self.deeds_of(part).next_back() else { return Some(false) };
        let has_failed = match last.fate {
            Fate::Panicked => node.catch_panic,
            fate => fate == Fate::Failed || self.has_timed_out(last),
        };
        // A rerun may have forgotten the step.
        let is_known = self.is_recent(last) || status == Some(Status::Succeeded);
        is_known.then_some(last.fate == Fate::Landed || counts && has_failed)
    }

    /// Whether a commit that has succeeded depends on `step`.
    fn stands(&self, graph: &Graph, scope: Path, step: NodeId) -> Option<bool> {
        let mut stands = Some(false);
        for id in (0..graph.nodes.len()).filter(|&id| graph.depends_on(id, step)) {
            let (node, path) = (&graph.nodes[id], scope.node(id));
            let is_plain_commit = |deed: &&Deed<'_>| {
                let node = self.node(deed.path);
                node.is_commit && !node.has_items() && deed.fate == Fate::Landed
            };
            let last = self.deeds_of(path).rfind(is_plain_commit);
            let has_succeeded = self.status(scope, id) == Some(Status::Succeeded);
            if node.is_commit && has_succeeded || last.is_some_and(|deed| self.is_recent(deed)) {
                return Some(true);
            }
            if last.is_some()
                || node.has(|it| it.is_commit && (it.has_items() || it.nested.is_some()))
            {
                stands = None;
            }
        }
        stands
    }
}

/// `&&`, where `None` is unknown.
fn both(one: Option<bool>, other: Option<bool>) -> Option<bool> {
    if one == Some(false) || other == Some(false) { Some(false) } else { one.and(other) }
}
