//! A run, or one that is nested in it.

use super::outline::{edges, is_match, predecessors, turn};
use super::walk::{Inside, Walk};
use super::{Edge, Excerpt, Part, Room, Subject, Summary};
use crate::journal::{CallRecord, Journal, RerunRecord, Result};
use crate::model::{DurableErrorKind, Path, Status, StoredWorkflow, durable_error};

/// How many of a run's latest calls are read.
const MOST_CALLS: usize = 200;

pub struct Scope {
    pub run: Summary,
    /// The path of the node, item or round that this run is nested in. It is empty for the outermost.
    pub path: String,
    pub workflow: String,
    /// Format 1 has none.
    pub has_times: bool,
    /// In the order of their declaration.
    pub nodes: Vec<Part>,
    pub matches: Vec<String>,
    pub edges: Vec<Edge>,
    /// Positions among the nodes, once all have settled.
    pub critical_path: Vec<usize>,
    /// These three are empty for a nested run.
    pub inputs: Vec<(String, Excerpt)>,
    pub calls: Vec<CallRecord>,
    pub reruns: Vec<RerunRecord>,
}

/// The run `id`, or the one nested at a `path` that is not empty.
pub fn scope(journal: &Journal, id: &str, path: &str, room: Room) -> Result<Scope> {
    journal.store().read(|file| {
        let run = file.summary(file.number_of(id)?)?;
        let (graph, scope) = (file.graph(run.number)?, Path::parse_scope(path));
        let mut walk = Walk::new(file, &graph, &run, room)?;
        let nests = |node| walk.inside(&scope, node) == Inside::Nodes;
        let workflow = graph.workflow(&scope);
        let workflow =
            workflow.filter(|_| scope.is_empty() || graph.node(&scope).is_some_and(nests));
        let workflow = workflow.ok_or_else(|| {
            let message = format!("run {id:?} has no nested run at `{path}`");
            durable_error(DurableErrorKind::NotFound, message)
        })?;
        let nodes = walk.nodes(&scope, walk.is_live(&scope)?)?;
        let (inputs, calls, reruns) = match scope.is_empty() {
            true => (
                file.input_excerpts(run.number)?,
                file.calls(run.number, MOST_CALLS)?,
                file.reruns(run.number)?,
            ),
            false => Default::default(),
        };
        let names = workflow.nodes.iter().map(|node| node.name.clone());
        Ok(Scope {
            run,
            path: scope.to_string(),
            workflow: workflow.workflow.clone(),
            has_times: file.keeps_times(),
            matches: names.filter(|name| is_match(name)).collect(),
            edges: edges(workflow),
            critical_path: critical_path(workflow, &nodes),
            nodes,
            inputs,
            calls,
            reruns,
        })
    })
}

/// All of a value or an error, which may be 64 MiB long.
pub fn whole_text(journal: &Journal, id: &str, subject: &Subject) -> Result<String> {
    let text = journal.store().read(|file| file.whole_text(file.number_of(id)?, subject))?;
    text.ok_or_else(|| {
        let what = match subject {
            Subject::Input(name) => format!("input `{name}`"),
            Subject::Outcome(path) | Subject::Sent(path) => format!("value for `{path}`"),
            Subject::Cursor(path) => format!("cursor for `{path}`"),
        };
        durable_error(DurableErrorKind::NotFound, format!("run {id:?} has no {what}"))
    })
}

/// The last node to end, the one that it waited for longest, and so on back, less those that did not run.
fn critical_path(workflow: &StoredWorkflow, parts: &[Part]) -> Vec<usize> {
    if parts.iter().any(|part| part.status().is_none()) {
        return Vec::new();
    }
    // The matches come first.
    let first = workflow.nodes.len() - parts.len();
    let (nodes, predecessors) = (&workflow.nodes[first..], predecessors(workflow));
    let ran =
        |&at: &usize| parts[at].began_at.is_some() && parts[at].status() != Some(Status::Withdrawn);
    // The loser of a race ends after the winner, but nothing waits for it.
    let is_in_play =
        |&at: &usize| nodes[at].race.is_none() || parts[at].status() != Some(Status::Withdrawn);
    let end = |&at: &usize| (parts[at].ended_at, at);
    let releaser = |&at: &usize| {
        let direct = predecessors[first + at].iter().filter_map(|on| on.checked_sub(first));
        let all = if nodes[at].is_finally { nodes.len() } else { 0 };
        let earlier = (0..all).filter(|&on| turn(&nodes[on]) < turn(&nodes[at]) && ran(&on));
        direct.filter(is_in_play).chain(earlier).max_by_key(end)
    };
    let last = (0..parts.len()).filter(ran).max_by_key(end);
    let mut path =
        Vec::from_iter(std::iter::successors(last, releaser).take(parts.len()).filter(ran));
    path.reverse();
    path
}
