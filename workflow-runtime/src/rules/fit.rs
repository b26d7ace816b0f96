//! Whether a recorded run can go on under today's plan.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{History, Outcome, Path, Segment, StoredGraph, StoredNode, StoredWorkflow};
use crate::plan::Plan;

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
        let needed = needed_by_output(plan);

        for (name, node) in history.nodes.iter().filter(|(_, node)| node.has_begun()) {
            let path_of = |item| scope.join(Segment::new(name.clone(), item));
            let path = path_of(None);
            let (Some(old), Some(&number)) = (old_nodes.get(&**name), numbers.get(&**name)) else {
                return Err(format!("recorded the node `{path}`, which is no longer in the graph"));
            };
            check_node(old, &new.nodes[number], &path)?;
            if needed.contains(&number) && node.outcome(&None) == Some(Outcome::WhenFalse) {
                return Err(format!(
                    "recorded a false `when` for the node `{path}`, whose value the output now needs"
                ));
            }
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
    Ok(())
}

/// The nodes whose skip would travel all the way to a `return` that accepts no skip.
fn needed_by_output(plan: &Plan) -> BTreeSet<usize> {
    let (mut needed, mut feeds) = (BTreeSet::new(), Vec::from_iter(plan.output.feeds()));
    while let Some(feed) = feeds.pop() {
        let source = feed.source_node().filter(|_| !feed.accepts().skip());
        if let Some(node) = source.filter(|&node| needed.insert(node)) {
            feeds.extend(plan.nodes[node].inlet().feeds());
        }
    }
    needed
}
