//! What a rerun forgets, so that part of a run happens again.

mod undo;

use std::collections::BTreeSet;

use crate::model::{
    History, Item, NodeHistory, Outcome, Path, RecordedEnding, Segment, StopCause, StoredGraph,
    StoredNode, StoredWorkflow,
};

/// One thing for a back end to delete, or to mark.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Forget {
    /// The stop of the run in this scope, and the moment from which its `timeout` counts.
    Stop(Path),
    /// The outcome of this node or item, and its failed attempts. Its items and nested runs stay.
    Outcome(Path),
    /// All that the run nested in this item recorded.
    NestedRun(Path),
    /// This node with its items and nested runs.
    Node(Path),
    /// That the run nested in this node or item has ended. The outcome there stays.
    EndOfNestedRun(Path),
}

/// Why a rerun does not take place.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Objection {
    /// The path names an item that has recorded nothing. A mistyped index would otherwise cost the
    /// run all that is downstream.
    NoSuchItem,
    /// This undo or teardown is due, or was interrupted.
    Due(Path),
    /// This undo has failed, so what its step did may still stand.
    FailedUndo(Path),
    /// This step or commit would be forgotten while the undos have yet to be decided.
    Begun(Path),
}

/// The failures, the stop and all that followed from them; nothing if the run had neither. If an
/// undo has failed, just that, the alerts and the `finally` nodes.
pub(crate) fn failed(
    graph: &StoredGraph,
    history: &History,
    ending: Option<&RecordedEnding>,
) -> Result<Vec<Forget>, Objection> {
    let (mut rerun, outermost) = (Rerun { graph, forgotten: Vec::new() }, Path::default());
    if let Some(due) = ending.is_none().then(|| undo::due(graph, history, &outermost)).flatten() {
        return Err(Objection::Due(due));
    }
    if !rerun.failed_undos(history, &outermost) {
        rerun.failures(history, &outermost, ending.is_some_and(|ending| ending.cause.is_none()));
    }
    if ending.is_none() {
        rerun.spare_steps(history, NodeHistory::is_in_attempt)?;
    }
    Ok(rerun.forgotten)
}

/// The node or item at `path`, all that is downstream of it, and the stop with the failures that
/// would bring it about again.
pub(crate) fn from(
    graph: &StoredGraph,
    history: &History,
    has_ended: bool,
    path: &Path,
) -> Result<Vec<Forget>, Objection> {
    let (mut rerun, outermost) = (Rerun { graph, forgotten: Vec::new() }, Path::default());
    if !has_items(history, path) {
        return Err(Objection::NoSuchItem);
    }
    if let Some(due) = (!has_ended).then(|| undo::due(graph, history, &outermost)).flatten() {
        return Err(Objection::Due(due));
    }
    if let Some(failed) = undo::failed(graph, history, &outermost) {
        return Err(Objection::FailedUndo(failed));
    }
    rerun.named(history, &outermost, path);
    if !has_ended {
        rerun.spare_steps(history, NodeHistory::has_begun)?;
    }
    Ok(rerun.forgotten)
}

/// Whether the items that `path` names have recorded anything.
fn has_items(history: &History, path: &[Segment]) -> bool {
    let [first, rest @ ..] = path else { return true };
    path.iter().all(|segment| segment.item.is_none())
        || history.nodes.get(&*first.node).is_some_and(|node| {
            rest.is_empty() && node.records.contains_key(&first.item)
                || nested_runs(node, first).any(|(_, inner)| has_items(inner, rest))
        })
}

/// The nested runs that `segment` names. Without an item, an `each` stands for all its items.
fn nested_runs<'a>(
    node: &'a NodeHistory,
    segment: &Segment,
) -> impl Iterator<Item = (&'a Option<Item>, &'a History)> {
    node.nested.iter().filter(|(part, _)| is_within(part, &segment.item))
}

/// Whether `part` is `whole`, or an item or a round of it.
fn is_within(part: &Option<Item>, whole: &Option<Item>) -> bool {
    whole.is_none() || part == whole || Item::split_round(part.as_ref()).0 == whole.as_ref()
}

/// The other nodes that have to run again with the nodes that run `again`: their rivals in a race,
/// and the nodes that they have withdrawn.
fn reopened<'a>(
    workflow: &'a StoredWorkflow,
    history: &History,
    again: &BTreeSet<&str>,
) -> Vec<&'a str> {
    let outcome = |name: &str| history.nodes.get(name).and_then(|node| node.outcome(&None));
    let nodes = workflow.nodes.iter();
    let rerun = nodes.clone().filter(|node| again.contains(&*node.name));
    let races = BTreeSet::from_iter(rerun.filter_map(|node| node.race.as_ref()));
    let rivals = nodes.clone().filter(|it| it.race.as_ref().is_some_and(|it| races.contains(it)));
    // A rerun also forgets that a stop cancelled a node.
    let withdrawers = nodes.filter(|node| {
        again.contains(&*node.name) || outcome(&node.name) == Some(Outcome::Cancelled)
    });
    let withdrawn = withdrawers.flat_map(|node| &node.withdraws);
    let withdrawn = withdrawn.filter(|name| outcome(name) == Some(Outcome::Withdrawn));
    let all = rivals.map(|node| &node.name).chain(withdrawn).map(String::as_str);
    all.filter(|name| !again.contains(name)).collect()
}

/// The nodes whose failures and stops led to nothing: those that were withdrawn, and those that lost
/// a race. To run such a node again would only forget what followed from the winner.
fn given_up<'a>(workflow: &'a StoredWorkflow, history: &History) -> BTreeSet<&'a str> {
    let outcome = |node: &StoredNode| history.nodes.get(&node.name)?.outcome(&None);
    let winners = workflow.nodes.iter().filter(|node| outcome(node) == Some(Outcome::Succeeded));
    let won = BTreeSet::from_iter(winners.filter_map(|node| node.race.as_ref()));
    let is_given_up = |node: &&StoredNode| match outcome(node) {
        Some(Outcome::Withdrawn) => true,
        Some(Outcome::Succeeded) => false,
        _ => node.race.as_ref().is_some_and(|race| won.contains(race)),
    };
    workflow.nodes.iter().filter(is_given_up).map(|node| &*node.name).collect()
}

fn path_of(scope: &Path, node: &str, item: &Option<Item>) -> Path {
    scope.join(Segment::new(node.to_owned(), item.clone()))
}

struct Rerun<'a> {
    graph: &'a StoredGraph,
    forgotten: Vec<Forget>,
}

impl Rerun<'_> {
    /// Forgets the failures in `scope` and in the scopes within. Tells whether there were any
    /// failures, or a stop.
    ///
    /// A nested run that `has_succeeded` despite a drain has lost nothing to that drain.
    fn failures(&mut self, history: &History, scope: &Path, has_succeeded: bool) -> bool {
        let given_up =
            self.graph.workflow(scope).map(|it| given_up(it, history)).unwrap_or_default();
        let nodes = history.nodes.iter().filter(|(name, _)| !given_up.contains(name.as_str()));
        let changed = nodes.filter(|(name, node)| self.failures_of(node, scope, name));
        let changed = Vec::from_iter(changed.map(|(name, _)| &**name));
        let is_stopped = history.stop.is_some() && !has_succeeded;
        if !is_stopped && changed.is_empty() {
            return false;
        }
        self.consequences(history, scope, &changed, is_stopped);
        true
    }

    /// Forgets the failures of a node, of its items and of their nested runs. Tells whether there
    /// were any.
    fn failures_of(&mut self, node: &NodeHistory, scope: &Path, name: &str) -> bool {
        let is_lost = |outcome| matches!(outcome, Outcome::Failed | Outcome::Cancelled);
        let lost = node.records.iter().filter(|(_, record)| is_lost(record.outcome));
        let mut lost = BTreeSet::from_iter(lost.map(|(item, _)| item));
        for (item, inner) in &node.nested {
            let has_succeeded = node.outcome(item) == Some(Outcome::Succeeded);
            if self.failures(inner, &path_of(scope, name, item), has_succeeded) {
                lost.insert(item);
            } else if let (owner, Some(_)) = Item::split_round(item.as_ref())
                && node.outcome(&owner.cloned()) == Some(Outcome::Failed)
            {
                // The rounds were exhausted. A replay of the last one would give the same value.
                self.forgotten.push(Forget::NestedRun(path_of(scope, name, item)));
            }
        }
        if lost.is_empty() {
            return false;
        }
        // Items that were cut short between two attempts start afresh too.
        lost.extend(node.retries.keys());
        self.outcomes(scope, name, lost.into_iter().cloned());
        true
    }

    /// Forgets what `path` leads to from `scope`, and the outcomes of the nodes on the way.
    fn named(&mut self, history: &History, scope: &Path, path: &[Segment]) {
        let [first, rest @ ..] = path else { return };
        let name = &*first.node;
        if !rest.is_empty() {
            let runs = history.nodes.get(name).into_iter().flat_map(|it| nested_runs(it, first));
            let mut items = Vec::new();
            for (item, inner) in runs {
                self.named(inner, &path_of(scope, name, item), rest);
                items.push(item.clone());
            }
            self.outcomes(scope, name, items);
        } else if first.item.is_some() {
            let mut parts = BTreeSet::from([&first.item]);
            if let Some(NodeHistory { records, nested, retries, .. }) = history.nodes.get(name) {
                let known = records.keys().chain(nested.keys()).chain(retries.keys());
                parts.extend(known.filter(|part| is_within(part, &first.item)));
            }
            let runs = parts.iter().map(|part| Forget::NestedRun(path_of(scope, name, part)));
            self.forgotten.extend(runs);
            self.outcomes(scope, name, parts.into_iter().cloned());
        } else if let Some(workflow) = self.graph.workflow(scope) {
            workflow.unit_of(name).into_iter().for_each(|part| self.node(scope, part));
        }
        self.consequences(history, scope, &[name], false);
    }

    fn node(&mut self, scope: &Path, name: &str) {
        self.forgotten.push(Forget::Node(path_of(scope, name, &None)));
    }

    /// Forgets the outcomes of some items or rounds, and with them the outcomes of what they are
    /// parts of.
    fn outcomes(
        &mut self,
        scope: &Path,
        node: &str,
        items: impl IntoIterator<Item = Option<Item>>,
    ) {
        let with_whole = |part: Option<Item>| match &part {
            Some(Item::Round(item, _)) => [item.as_deref().cloned(), part],
            _ => [None, part],
        };
        let items = items.into_iter().flat_map(with_whole).filter(Option::is_some).chain([None]);
        self.forgotten.extend(items.map(|item| Forget::Outcome(path_of(scope, node, &item))));
    }

    /// Forgets what followed from the `changed` nodes of a scope.
    fn consequences(
        &mut self,
        history: &History,
        scope: &Path,
        changed: &[&str],
        is_stopped: bool,
    ) {
        let Some(workflow) = self.graph.workflow(scope) else { return };
        let is_ordinary = |name: &&str| workflow.node(name).is_some_and(|node| !node.is_finally);
        // The parts of a pipeline end together. Only their outcomes go, so that the cursor stays.
        let parts = workflow
            .nodes
            .iter()
            .filter(|it| it.pipeline.is_some() && changed.contains(&&*it.name));
        let parts = BTreeSet::from_iter(parts.flat_map(|part| workflow.unit_of(&part.name)));
        parts.iter().for_each(|part| self.outcomes(scope, part, []));
        let changed = &Vec::from_iter(changed.iter().copied().chain(parts));
        let (mut forgotten, mut sources) = (BTreeSet::new(), changed.to_vec());
        let goes_on = loop {
            forgotten.extend(workflow.downstream(&sources));
            let again = BTreeSet::from_iter(forgotten.iter().chain(changed).copied());
            let goes_on = is_stopped || again.iter().any(is_ordinary);
            sources = undo::spent_steps(workflow, history, &again, goes_on);
            sources.retain(|step| !forgotten.contains(step));
            let reopened = reopened(workflow, history, &again).into_iter();
            sources.extend(reopened.flat_map(|node| workflow.unit_of(node)));
            if sources.is_empty() {
                break goes_on;
            }
            forgotten.extend(&sources);
        };
        if goes_on {
            self.ending(history, scope, workflow);
        }
        forgotten.into_iter().for_each(|name| self.node(scope, name));
    }

    /// Forgets how a scope ended: its stop with its causes, all that the stop cut short, and its
    /// `finally` nodes.
    fn ending(&mut self, history: &History, scope: &Path, workflow: &StoredWorkflow) {
        self.forgotten.push(Forget::Stop(scope.clone()));
        let cause = history.stop.as_ref().map(|stop| &stop.cause);
        for stored in &workflow.nodes {
            let is_cause = matches!(cause, Some(StopCause::Failed(name)) if *name == stored.name);
            match history.nodes.get(&stored.name) {
                Some(_) if stored.is_finally => self.node(scope, &stored.name),
                // Replaying this failure would stop the run again, before anything else could start.
                Some(node)
                    if (stored.stops || is_cause)
                        && node.outcome(&None) == Some(Outcome::Failed) =>
                {
                    self.failures_of(node, scope, &stored.name);
                }
                Some(node) => self.cut_short(node, scope, &stored.name),
                None => {}
            }
        }
    }

    /// Forgets that a stop reached `node`, and the runs nested in `node`.
    fn cut_short(&mut self, node: &NodeHistory, scope: &Path, name: &str) {
        match node.outcome(&None) {
            Some(Outcome::Cancelled) => self.outcomes(scope, name, node.retries.keys().cloned()),
            Some(_) => return,
            None => {}
        }
        for (item, inner) in node.nested.iter().filter(|(_, inner)| inner.stop.is_some()) {
            if !node.outcome(item).is_some_and(Outcome::is_own) {
                self.consequences(inner, &path_of(scope, name, item), &[], true);
            }
        }
    }
}

#[cfg(test)]
mod tests;
