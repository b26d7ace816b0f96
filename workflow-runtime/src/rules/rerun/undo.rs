//! A rerun never builds on what was undone.

use std::collections::BTreeSet;

use super::{Forget, Objection, Rerun, path_of};
use crate::model::{
    History, Item, NodeHistory, Outcome, Path, StoredCleanup, StoredGraph, StoredNode,
    StoredWorkflow,
};

fn outcome(history: &History, node: &str) -> Option<Outcome> {
    history.nodes.get(node)?.outcome(&None)
}

/// The runs that are nested in the run at `scope`, each with its node, its part and its own scope.
fn nested<'h>(
    history: &'h History,
    scope: &Path,
) -> impl Iterator<Item = (&'h NodeHistory, &'h Option<Item>, &'h History, Path)> {
    history.nodes.iter().flat_map(move |(name, node)| {
        node.nested.iter().map(move |(part, inner)| (node, part, inner, path_of(scope, name, part)))
    })
}

/// An undo or a teardown that the next call of an unfinished run may have to begin or to finish.
pub(super) fn due(graph: &StoredGraph, history: &History, scope: &Path) -> Option<Path> {
    let nodes = &graph.workflow(scope)?.nodes;
    let mut ordinary =
        nodes.iter().filter(|it| !it.is_finally).map(|it| outcome(history, &it.name));
    let is_ending = history.stop.is_some() || ordinary.clone().all(|outcome| outcome.is_some());
    let may_undo = history.stop.is_some() || ordinary.any(|it| it == Some(Outcome::Failed));
    let is_due = |node: &&StoredNode| {
        let step = node.step().and_then(|step| history.nodes.get(step));
        (may_undo || !node.is_undo())
            && step.is_some_and(NodeHistory::has_begun)
            && outcome(history, &node.name).is_none()
    };
    let own = nodes.iter().filter(|_| is_ending).find(is_due);
    own.map(|node| path_of(scope, &node.name, &None)).or_else(|| {
        nested(history, scope).find_map(|(node, part, inner, scope)| {
            let item = Item::split_round(part.as_ref()).0.cloned();
            let has_ended = node.outcome(&None).or(node.outcome(&item)).is_some();
            (!has_ended || node.mending.contains(&item)).then(|| due(graph, inner, &scope))?
        })
    })
}

/// An undo that has failed, in `scope` or within.
pub(super) fn failed(graph: &StoredGraph, history: &History, scope: &Path) -> Option<Path> {
    let own = graph.workflow(scope)?.nodes.iter().find(|node| is_failed_undo(node, history));
    own.map(|node| path_of(scope, &node.name, &None)).or_else(|| {
        nested(history, scope).find_map(|(.., inner, scope)| failed(graph, inner, &scope))
    })
}

/// No stop reaches an undo, so one that is cancelled has panicked.
fn is_failed_undo(node: &StoredNode, history: &History) -> bool {
    node.is_undo()
        && matches!(outcome(history, &node.name), Some(Outcome::Failed | Outcome::Cancelled))
}

/// A step or a commit that `is_needed`, and of which `forget` would leave no trace.
fn lost_step(
    graph: &StoredGraph,
    history: &History,
    forget: &Forget,
    is_needed: fn(&NodeHistory) -> bool,
) -> Option<Path> {
    let (Forget::Outcome(path) | Forget::NestedRun(path) | Forget::Node(path)) = forget else {
        return None;
    };
    let (scope, last) = path.split_scope()?;
    let node = history.find(&scope)?.nodes.get(&*last.node)?;
    let stored = graph.node(path)?;
    if (stored.is_step || stored.is_commit) && is_needed(node) {
        return Some(path.clone());
    }
    let mut runs = node.nested.iter().filter(|(part, _)| match forget {
        Forget::Node(_) => true,
        _ => matches!(forget, Forget::NestedRun(_)) && **part == last.item,
    });
    runs.find_map(|(part, inner)| {
        let scope = path_of(&scope, &last.node, part);
        let mut all = inner.nodes.keys().map(|name| Forget::Node(path_of(&scope, name, &None)));
        all.find_map(|forget| lost_step(graph, history, &forget, is_needed))
    })
}

/// The steps that have to run anew when the nodes `again` do.
///
/// A run that `goes_on` with ordinary nodes needs all that was undone. It also runs its `finally`
/// nodes again, and all that its stop cut short. Any node needs the steps that it depends on.
pub(super) fn spent_steps<'a>(
    workflow: &'a StoredWorkflow,
    history: &History,
    again: &BTreeSet<&str>,
    goes_on: bool,
) -> Vec<&'a str> {
    let runs_again = |node: &StoredNode| {
        let is_part_of_ending = match outcome(history, &node.name) {
            Some(Outcome::Cancelled) => true,
            Some(Outcome::Failed) => node.stops || node.is_finally,
            outcome => outcome.is_some() && node.is_finally,
        };
        node.step().is_none() && (again.contains(&*node.name) || goes_on && is_part_of_ending)
    };
    let is_needed = |step: &'a str| {
        let mut dependents =
            workflow.downstream(&[step]).into_iter().filter_map(|it| workflow.node(it));
        again.contains(step) || dependents.any(runs_again)
    };
    let has_succeeded =
        |node: &StoredNode| outcome(history, &node.name) == Some(Outcome::Succeeded);
    let is_torn_down = |step: &str| history.nodes.get(step).is_some_and(|it| it.is_torn_down);
    let spent = workflow.nodes.iter().filter_map(|node| match node.cleanup.as_ref()? {
        StoredCleanup::Undo(step) => (goes_on && has_succeeded(node)).then_some(&**step),
        StoredCleanup::Teardown(step) => (is_torn_down(step) && is_needed(step)).then_some(&**step),
        StoredCleanup::Alert => None,
    });
    spent.collect()
}

impl Rerun<'_> {
    /// Objects if a step or a commit that `is_needed` is among what is forgotten.
    pub(super) fn spare_steps(
        &self,
        history: &History,
        is_needed: fn(&NodeHistory) -> bool,
    ) -> Result<(), Objection> {
        let lost = |forget| lost_step(self.graph, history, forget, is_needed);
        self.forgotten.iter().find_map(lost).map_or(Ok(()), |step| Err(Objection::Begun(step)))
    }

    /// Forgets the undos that have failed in `scope` and within, and the alerts and `finally` nodes
    /// that came after them. Tells whether there were any.
    pub(super) fn failed_undos(&mut self, history: &History, scope: &Path) -> bool {
        let Some(workflow) = self.graph.workflow(scope) else { return false };
        let recorded =
            workflow.nodes.iter().filter_map(|it| Some((it, history.nodes.get(&it.name)?)));
        let (mut has_any, mut later) = (false, Vec::new());
        for (stored, node) in recorded {
            if self.nested_failed_undos(node, scope, &stored.name) {
                has_any = true;
            } else if is_failed_undo(stored, history) {
                has_any = true;
                self.failures_of(node, scope, &stored.name);
            } else if stored.is_finally && !stored.is_undo() {
                later.push(&stored.name);
            }
        }
        later.into_iter().filter(|_| has_any).for_each(|name| self.node(scope, name));
        has_any
    }

    /// The outcomes of the node and its items stay, since other undos have acted on them.
    fn nested_failed_undos(&mut self, node: &NodeHistory, scope: &Path, name: &str) -> bool {
        let mut has_any = false;
        for (part, inner) in &node.nested {
            if !self.failed_undos(inner, &path_of(scope, name, part)) {
                continue;
            }
            has_any = true;
            let item = Item::split_round(part.as_ref()).0.cloned();
            let has_ended =
                |item: &Option<Item>| node.outcome(&None).or(node.outcome(item)).is_some();
            let ended = [item, None].into_iter().filter(has_ended);
            self.forgotten
                .extend(ended.map(|it| Forget::EndOfNestedRun(path_of(scope, name, &it))));
        }
        has_any
    }
}
