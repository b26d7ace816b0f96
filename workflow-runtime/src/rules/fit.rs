//! Whether a recorded run can go on under today's plan.

use std::collections::BTreeMap;

use crate::model::{History, Outcome, Path, Segment, StoredGraph, StoredNode, StoredWorkflow};
use crate::plan::{Inlet, Plan};

/// The graph that a run was recorded with, and the graph of the call that resumes the run.
pub(crate) struct Graphs<'a> {
    pub old: &'a StoredGraph,
    pub new: &'a StoredGraph,
}

impl Graphs<'_> {
    /// Says why the `history` of the run in `scope` does not fit `plan`, as the rest of a sentence
    /// about the outermost run.
    pub fn check(&self, plan: &Plan, history: &History, scope: &Path) -> Result<(), String> {
        let not_nested = |path: &Path| format!("ran a nested workflow in `{path}`");
        let (old, new) = Option::zip(self.old.workflow(scope), self.new.workflow(scope))
            .ok_or_else(|| not_nested(scope))?;
        check_name(old, new, scope)?;
        let old_nodes = BTreeMap::from_iter(old.nodes.iter().map(|node| (&*node.name, node)));
        let numbers = BTreeMap::from_iter(plan.nodes.iter().map(|node| node.name).zip(0..));
        check_output(plan, history, scope)?;

        for (name, node) in history.nodes.iter().filter(|(_, node)| node.has_begun()) {
            let path_of = |item| scope.join(Segment::new(name.clone(), item));
            let path = path_of(None);
            let (Some(old), Some(&number)) = (old_nodes.get(&**name), numbers.get(&**name)) else {
                return Err(format!("recorded the node `{path}`, which is no longer in the graph"));
            };
            check_node(old, &new.nodes[number], &path)?;
            for (item, nested) in &node.nested {
                let (inner, scope) = (plan.nodes[number].attributes.inner, path_of(item.clone()));
                self.check(inner.ok_or_else(|| not_nested(&scope))?(), nested, &scope)?;
            }
        }
        Ok(())
    }
}

fn check_name(old: &StoredWorkflow, new: &StoredWorkflow, scope: &Path) -> Result<(), String> {
    let [old, new] =
        [old, new].map(|it| format!("version {} of the workflow `{}`", it.version, it.workflow));
    if old == new {
        Ok(())
    } else if scope.is_empty() {
        Err(format!("belongs to {old}, not to {new}"))
    } else {
        Err(format!("ran {old} in `{scope}`, not {new}"))
    }
}

fn check_node(old: &StoredNode, new: &StoredNode, path: &Path) -> Result<(), String> {
    let gone = old.edges.difference(&new.edges).map(|edge| edge.describe(path) + " is gone");
    let added = new.edges.difference(&old.edges).map(|edge| edge.describe(path) + " is new");
    let changes = Vec::from_iter(gone.chain(added));
    if !changes.is_empty() {
        let changes = changes.join(", ");
        return Err(format!("recorded the node `{path}` with other edges: {changes}"));
    }
    if old.each != new.each {
        return Err(format!("recorded the node `{path}` with another `each`"));
    }
    if old.key != new.key {
        return Err(format!("recorded the node `{path}` with another `key`"));
    }
    if old.repeats != new.repeats {
        let how = if old.repeats { "with" } else { "without" };
        return Err(format!("recorded the node `{path}` {how} `repeat`"));
    }
    if old.batch != new.batch {
        return Err(format!("recorded the node `{path}` with another `batch`"));
    }
    if let Some(stream) = old.streams.symmetric_difference(&new.streams).next() {
        let change = if old.streams.contains(stream) { "gone" } else { "new" };
        return Err(format!(
            "recorded the node `{path}` in another pipeline: `{stream}` is {change}"
        ));
    }
    if old.undo != new.undo {
        let undo = old.undo.as_ref().map_or("no undo".to_owned(), |it| format!("the undo `{it}`"));
        return Err(format!("recorded the node `{path}` with {undo}"));
    }
    if old.is_undo() != new.is_undo() || old.is_undo() && old.step() != new.step() {
        return Err(format!("recorded the node `{path}` with another `undo`"));
    }
    if old.signal.is_some() != new.signal.is_some() {
        let kind = if old.signal.is_some() { "a signal" } else { "a node with a body" };
        return Err(format!("recorded `{path}` as {kind}"));
    }
    Ok(())
}

/// Refuses a recorded skip that would now travel all the way to a `return` that accepts no skip.
fn check_output(plan: &Plan, history: &History, scope: &Path) -> Result<(), String> {
    // For each node that is sure to be skipped, the node whose record says so.
    let mut origins: Vec<Option<(usize, &str)>> = vec![None; plan.nodes.len()];
    let reaching = |origins: &[Option<_>], inlet: Inlet| {
        inlet.merges().filter(|merge| !merge.accepts().skip()).find_map(|merge| {
            let alternatives = merge.edges.iter().map(|edge| origins[edge.source.node()?]);
            alternatives.reduce(Option::and)?
        })
    };
    for node in plan.order.iter().map(|&node| usize::from(node)) {
        let recorded = history.nodes.get(plan.nodes[node].name).and_then(|it| it.outcome(&None));
        origins[node] = match recorded {
            Some(Outcome::WhenFalse) => Some((node, "a false `when`")),
            Some(Outcome::Withdrawn) => Some((node, "a withdrawal")),
            _ => reaching(&origins, plan.nodes[node].inlet()),
        };
    }
    let Some((node, what)) = reaching(&origins, plan.output) else { return Ok(()) };
    let path = scope.join(Segment::new(plan.nodes[node].name, None));
    Err(format!("recorded {what} for the node `{path}`, whose value the output now needs"))
}
