//! Reads nodes, and as much of what lies inside them as a page has room for.

use std::time::SystemTime;

use super::outline::{declaration, is_match, predecessors, turn};
use super::{Condition, Part, Progress, Summary};
use crate::journal::Result;
use crate::journal::store::{File, Key};
use crate::model::{Item, Outcome, Path, Segment, StoredGraph, StoredNode};

/// How much is read of what lies inside the nodes.
#[derive(Clone, Copy)]
pub struct Room {
    /// Of the items or the rounds of one node.
    pub each: usize,
    /// Of all items, rounds and nested nodes together.
    pub all: usize,
}

pub(super) struct Walk<'a> {
    pub file: &'a File<'a>,
    graph: &'a StoredGraph,
    run: i64,
    /// When the running call began, if there is one.
    call: Option<SystemTime>,
    has_ended: bool,
    now: SystemTime,
    pub room: Room,
}

impl<'a> Walk<'a> {
    pub fn new(
        file: &'a File<'a>,
        graph: &'a StoredGraph,
        run: &Summary,
        room: Room,
    ) -> Result<Self> {
        let latest = file.calls(run.number, 1)?.pop().map_or(run.started_at, |call| call.began_at);
        let call = (run.condition == Condition::Running).then_some(latest);
        let has_ended = run.ended_at.is_some();
        Ok(Self { file, graph, run: run.number, call, has_ended, now: SystemTime::now(), room })
    }

    pub fn key(&self, path: &Path) -> Key {
        Key::new(self.run, path)
    }

    /// Whether a call is executing the run in `scope`.
    pub fn is_live(&self, scope: &Path) -> Result<bool> {
        let Some((outer, of)) = scope.split_scope() else { return Ok(self.call.is_some()) };
        let records = self.file.records(&self.key(scope), false, true)?;
        let whole = self.key(&outer.join(Segment::new(of.node.clone(), None)));
        let has_ended = records.outcome.is_some() || self.file.outcome_row(&whole)?.is_some();
        Ok(records.entered.is_some() && !has_ended && self.is_live(&outer)?)
    }

    /// The declared nodes of the run in `scope`.
    pub fn nodes(&mut self, scope: &Path, is_live: bool) -> Result<Vec<Part>> {
        let Some(workflow) = self.graph.workflow(scope) else { return Ok(Vec::new()) };
        let path = |node: &StoredNode| scope.join(Segment::new(node.name.clone(), None));
        let parts = workflow.nodes.iter().map(|node| self.alone(&path(node), node, is_live));
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        let declared = || workflow.nodes.iter().enumerate().filter(|(_, it)| !is_match(&it.name));

        // For each turn, when the last node of the turns before it settled, if all have.
        let begun =
            self.file.records(&self.key(scope), false, !scope.is_empty())?.entered.flatten();
        let mut turns = [Some(begun); 4];
        for (at, node) in declared() {
            turns[turn(node) + 1..].iter_mut().for_each(|ready| *ready = after(*ready, &parts[at]));
        }
        let (stop, predecessors) = (self.file.stop_of(self.run, scope)?, predecessors(workflow));
        for (at, node) in declared() {
            let ready =
                predecessors[at].iter().fold(turns[turn(node)], |it, &on| after(it, &parts[on]));
            let is_stopped = stop.as_ref().is_some_and(|it| !it.running.contains(&node.name));
            let part = &mut parts[at];
            let may_start = is_live && (node.is_finally || !is_stopped) && !part.is_signal;
            if let Some(ready) = ready.filter(|_| part.status().is_none()) {
                if let Some(wait) = &mut part.wait {
                    wait.since = wait.since.or(ready);
                } else if may_start {
                    (part.progress, part.tried_at) = (Progress::Running, part.tried_at.max(ready));
                }
            }
            part.declaration = declaration(node);
            self.fill(part, &path(node), node)?;
        }
        let parts = parts.into_iter().zip(&workflow.nodes).filter(|(_, it)| !is_match(&it.name));
        Ok(parts.map(|(part, _)| part).collect())
    }

    /// An item or a round with what is inside it. `is_live` is whether its node is being executed.
    pub fn part(&mut self, path: &Path, node: &StoredNode, is_live: bool) -> Result<Part> {
        let mut part = self.alone(path, node, is_live)?;
        self.fill(&mut part, path, node)?;
        Ok(part)
    }

    fn alone(&self, path: &Path, node: &StoredNode, is_live: bool) -> Result<Part> {
        let (key, nests) = (self.key(path), self.inside(path, node) == Inside::Nodes);
        let records = self.file.records(&key, node.signal.is_some(), nests)?;
        let is_over = |outcome| matches!(outcome, Outcome::Succeeded | Outcome::Failed);
        let has_nested_run = nests
            && (records.entered.is_some()
                || !records.earlier.is_empty()
                || records.outcome.as_ref().is_some_and(|row| is_over(row.outcome)));
        let mut part = Part::new(self.file, (path, node), records, (is_live, self.now))?;
        if !part.has_outcome {
            part.settle_as_past_round();
        }
        if node.pipeline.as_ref() == Some(&node.name) {
            part.cursor = self.file.cursor_excerpt(&key)?;
        }
        Ok(Part { has_nested_run, ..part })
    }

    pub fn inside(&self, path: &Path, node: &StoredNode) -> Inside {
        let (item, round) = Item::split_round(path.last().and_then(|it| it.item.as_ref()));
        if item.is_none() && round.is_none() && self.items_of(path, node).is_some() {
            Inside::Items
        } else if node.repeats && round.is_none() {
            Inside::Rounds
        } else if self.graph.workflow(path).is_some() {
            Inside::Nodes
        } else {
            Inside::Nothing
        }
    }

    /// The `each` whose items a node has: itself, or the step that it undoes.
    pub fn items_of<'n>(&self, path: &Path, node: &'n StoredNode) -> Option<&'n StoredNode>
    where
        'a: 'n,
    {
        let step = node.step().filter(|_| node.is_undo());
        let step = step.and_then(|step| self.graph.workflow(&path.split_scope()?.0)?.node(step));
        Some(step.unwrap_or(node)).filter(|it| it.each.is_some())
    }

    /// Adds what is inside, and lets that tell whether the part runs or waits.
    fn fill(&mut self, part: &mut Part, path: &Path, node: &StoredNode) -> Result<()> {
        let is_live = part.progress == Progress::Running;
        match self.inside(path, node) {
            Inside::Nodes if part.has_nested_run => {
                let size = self.graph.workflow(path).map_or(0, |inner| inner.nodes.len());
                part.is_abridged = size > self.room.all;
                if !part.is_abridged {
                    self.room.all -= size;
                    part.inner = self.nodes(path, is_live)?;
                }
            }
            inside @ (Inside::Items | Inside::Rounds) => {
                let most = self.room.each.min(self.room.all);
                let (counts, chosen) = match inside {
                    Inside::Items => {
                        // The value of an `each` is just its count.
                        part.value = None;
                        self.some_items(path, node, most)?
                    }
                    _ => self.last_rounds(path, most)?,
                };
                part.is_abridged = chosen.len() < counts.recorded;
                part.counts = Some(counts).filter(|it| it.end > 0 || it.all.is_some());
                self.room.all -= chosen.len();
                for item in chosen {
                    part.inner.push(self.part(&within(path, item), node, is_live)?);
                }
            }
            Inside::Nodes | Inside::Nothing => {}
        }
        if self.has_ended || part.status().is_some() {
            part.give_up_waits();
        }
        let has = |progress| part.inner.iter().any(|inner| inner.progress == progress);
        // Items that run leave no record.
        let may_be_busy = is_live && part.counts.is_some() && self.graph.workflow(path).is_none();
        if part.status().is_none()
            && has(Progress::Waiting)
            && !has(Progress::Running)
            && !may_be_busy
        {
            part.progress = Progress::Waiting;
        }
        if part.progress == Progress::Running {
            part.tried_at = part.tried_at.max(self.call);
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Inside {
    Items,
    Rounds,
    /// Those of a nested run.
    Nodes,
    Nothing,
}

/// The path of an item or a round of the node at `path`.
pub(super) fn within(path: &Path, item: Item) -> Path {
    let Some((scope, of)) = path.split_scope() else { return path.clone() };
    scope.join(Segment::new(of.node.clone(), Some(item)))
}

/// When a node that is `ready` otherwise is so, if it also waits for `other`. The outer `None` is
/// for not yet, and the inner one for a time that is not known.
fn after(ready: Option<Option<SystemTime>>, other: &Part) -> Option<Option<SystemTime>> {
    other.status().and(ready).map(|ready| ready.max(other.ended_at))
}
