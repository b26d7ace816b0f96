//! What one run, nested or not, has from the journal, and what it adds.

use std::any::Any;
use std::collections::{BTreeSet, VecDeque};
use std::mem;
use std::sync::Arc;

use super::history::{Cause, History, NodeHistory, Outcome, Record, RecordedStop};
use super::session::{Session, Ticket};
use super::store::Write;
use crate::durable::{DurableErrorKind, Gathers, NodeOutline, Outline, Unit, durable_error};
use crate::error::panicked;
use crate::executor::{Entry, Signal, Stop};
use crate::report::Status;

pub(crate) struct Log {
    pub(super) session: Arc<Session>,
    outline: &'static Outline,
    /// Empty, or a path such as `outer[3]/`.
    scope: Arc<str>,
    nodes: Vec<NodeLog>,
    stop: Option<RecordedStop>,
    /// An outer node has `catch_panic`, so a panic here is a failure and suspends nothing.
    is_guarded: bool,
    panic: Option<String>,
    /// The signal of the recorded stop.
    pub signal: Signal,
    pub needs_replay: bool,
    /// The run only repeats its report.
    pub has_ended: bool,
    /// Interrupted nodes that wait for a slot.
    pub restarts: VecDeque<usize>,
}

struct NodeLog {
    /// Records and nested runs leave it as they are replayed.
    past: NodeHistory,
    had_begun: bool,
    owed_items: usize,
    /// An item's failure is recorded, and will be the node's.
    is_doomed: bool,
    /// The nested runs that were resumed under an abort from outside.
    aborted: BTreeSet<Option<usize>>,
}

impl NodeLog {
    fn new(past: NodeHistory, outline: &NodeOutline) -> Self {
        let failed =
            |(item, record): (_, &Record)| (record.outcome == Outcome::Failed).then_some(item);
        let doom = past.items().rev().find_map(failed);
        let doom = doom.filter(|_| outline.each == Some(Gathers::Values));
        let unfinished = past.nested.keys().rfind(|item| !past.records.contains_key(item));
        Self {
            had_begun: past.has_begun(),
            owed_items: doom.max(unfinished.copied().flatten()).map_or(0, |last| last + 1),
            is_doomed: doom.is_some(),
            aborted: BTreeSet::new(),
            past,
        }
    }
}

impl Log {
    pub(super) fn new(
        session: Arc<Session>,
        outline: &'static Outline,
        scope: Arc<str>,
        mut history: History,
    ) -> Self {
        let needs_replay = history.stop.is_some() || !history.nodes.is_empty();
        let nodes = outline.plan.nodes.iter().zip(outline.nodes).map(|(node, outline)| {
            NodeLog::new(history.nodes.remove(node.name).unwrap_or_default(), outline)
        });
        Self {
            session,
            outline,
            scope,
            nodes: nodes.collect(),
            is_guarded: false,
            panic: history.stop.as_ref().and_then(|stop| stop.panic.clone()),
            signal: match &history.stop {
                Some(stop) if stop.aborts => Signal::Abort,
                Some(_) => Signal::Drain,
                None => Signal::Go,
            },
            stop: history.stop,
            needs_replay,
            has_ended: false,
            restarts: VecDeque::new(),
        }
    }

    /// The log of the run that is nested in a node or an item.
    pub fn enter(&mut self, node: usize, item: Option<usize>, attempt: u32) -> Self {
        let (details, name) = (&self.outline.nodes[node], self.name(node));
        let outline = details.nested.expect("the outline names every nested workflow")();
        let scope = Arc::<str>::from(Unit(name, item).scope_in(&self.scope));
        let log = &mut self.nodes[node];
        log.aborted.remove(&item);
        let history = log.past.nested.remove(&item).unwrap_or_else(|| {
            if attempt > 1 {
                // Another attempt runs the whole workflow again, as it does without a journal.
                self.session.stage(Write::ForgetScope(Arc::clone(&scope)));
            }
            let write = Write::Scope(Arc::clone(&scope), None);
            if outline.plan.finally.is_empty() {
                self.session.stage(write);
            } else {
                // Whatever happens next, a resumed run has to know that they are due.
                self.session.stage_barrier(write);
            }
            History::default()
        });
        if let Some(RecordedStop { cause: Cause::Cancelled, aborts: true, .. }) = history.stop {
            log.aborted.insert(item);
        }
        let is_guarded = self.is_guarded || details.catches_panics;
        Self { is_guarded, ..Self::new(Arc::clone(&self.session), outline, scope, history) }
    }

    fn name(&self, node: usize) -> &'static str {
        self.outline.plan.nodes[node].name
    }

    pub(super) fn gathers(&self, node: usize) -> Option<Gathers> {
        self.outline.nodes[node].each
    }

    pub fn is_suspended(&self) -> bool {
        self.session.is_suspended()
    }

    /// Suspends the run, with a message about one node or item.
    pub(super) fn refuse(
        &self,
        kind: DurableErrorKind,
        (node, item): (usize, Option<usize>),
        message: impl FnOnce(&str) -> String,
    ) {
        let subject = format!("`{}{}`", self.scope, Unit(self.name(node), item));
        let message = format!("run {:?}: {}", self.session.id, message(&subject));
        self.session.suspend(Some(durable_error(kind, message)));
    }

    pub fn lost_failure(&self, node: usize) {
        self.refuse(DurableErrorKind::Mismatch, (node, None), |node| {
            format!("it failed in {node}, whose failure the changed graph no longer reports")
        });
    }
}

/// What the journal held.
impl Log {
    /// The place of an outcome in the journal, if it is there to be replayed.
    pub fn sequence(&self, node: usize, item: Option<usize>) -> Option<i64> {
        let record = self.nodes[node].past.records.get(&item)?;
        record.outcome.is_own().then_some(record.sequence)
    }

    pub(super) fn take(&mut self, node: usize, item: Option<usize>) -> Option<Record> {
        self.sequence(node, item)?;
        self.nodes[node].past.records.remove(&item)
    }

    /// Takes all that is left of a node: the records of its items.
    pub(super) fn take_items(&mut self, node: usize) -> impl Iterator<Item = Record> + use<> {
        mem::take(&mut self.nodes[node].past).records.into_values()
    }

    pub fn recorded_stop(&self) -> Option<(Stop, Signal)> {
        Some((self.stop.as_ref()?.cause.to_stop(self.outline.plan)?, self.signal))
    }

    pub fn recorded_panic(&self) -> Option<String> {
        self.panic.clone()
    }

    pub fn had_begun(&self, node: usize) -> bool {
        self.nodes[node].had_begun || self.was_draining(node)
    }

    fn was_draining(&self, node: usize) -> bool {
        self.stop.iter().flat_map(|stop| &stop.running).any(|name| name == self.name(node))
    }

    /// Whether the node has to start again even though the run is stopped.
    pub fn was_interrupted(&self, node: usize) -> bool {
        let has_settled = self.nodes[node].past.outcome(None) == Some(Outcome::Cancelled);
        !self.has_ended && !has_settled && (self.was_draining(node) || self.is_owed(node, None))
    }

    pub fn is_owed(&self, node: usize, item: Option<usize>) -> bool {
        let log = &self.nodes[node];
        let is_owed = log.past.nested.contains_key(&item) || item.is_none() && log.owed_items > 0;
        is_owed && !self.is_suspended()
    }

    pub fn owed_items(&self, node: usize) -> usize {
        if self.is_suspended() { 0 } else { self.nodes[node].owed_items }
    }

    pub(super) fn is_doomed(&self, node: usize) -> bool {
        self.nodes[node].is_doomed
    }

    #[cfg(feature = "tokio")]
    pub fn was_aborted(&self, node: usize, item: Option<usize>) -> bool {
        self.nodes[node].aborted.contains(&item)
    }
}

/// What the run adds.
impl Log {
    /// Whether an outcome of this node is the real one. A suspension robs a nested run of its
    /// `finally` nodes, so how that run ended counts for nothing.
    pub(super) fn may_record(&self, node: usize) -> bool {
        !self.is_suspended() || self.outline.nodes[node].nested.is_none()
    }

    /// Gives the ticket that the outcome has to wait for, unless it may settle at once.
    pub(super) fn record(
        &mut self,
        (node, item): (usize, Option<usize>),
        outcome: Outcome,
        text: String,
        message: Option<String>,
    ) -> Option<Ticket> {
        let (scope, name) = (Arc::clone(&self.scope), self.name(node));
        let write = Write::Outcome { scope, node: name, item, outcome, text, message };
        let is_kept = item.is_some() && self.gathers(node) == Some(Gathers::Results);
        if outcome != Outcome::Failed || is_kept {
            return Some(self.session.stage(write));
        }
        self.nodes[node].is_doomed = true;
        self.session.stage_barrier(write);
        None
    }

    pub fn record_stop(
        &mut self,
        stop: &Stop,
        signal: Signal,
        running: impl Iterator<Item = usize>,
    ) {
        self.signal = signal;
        let running = running.chain(self.restarts.iter().copied()).filter(|_| !signal.aborts());
        let stop = RecordedStop {
            cause: Cause::of(stop, self.outline.plan),
            aborts: signal.aborts(),
            running: running.map(|node| self.name(node).to_owned()).collect(),
            panic: self.panic.clone(),
        };
        self.session.stage_barrier(Write::Scope(Arc::clone(&self.scope), Some(stop)));
    }

    /// Stores the status of a node that had no outcome of its own.
    pub fn note_settled(&mut self, node: usize, entry: &Entry) {
        let outcome = match entry.status() {
            Status::Skipped if entry.origin() != node => Outcome::Skipped,
            Status::UpstreamFailed => Outcome::UpstreamFailed,
            Status::Cancelled => Outcome::Cancelled,
            Status::Skipped | Status::Succeeded | Status::Failed => return,
        };
        // After a change to the graph the node may have an outcome after all, which is final.
        let is_new = self.nodes[node]
            .past
            .outcome(None)
            .is_none_or(|past| !past.is_own() && past != outcome);
        if is_new && !self.has_ended && !self.is_suspended() {
            self.record((node, None), outcome, String::new(), None);
        }
    }

    pub fn note_panic(&mut self, payload: &(dyn Any + Send)) {
        if !self.is_guarded {
            self.session.suspend(None);
        } else if self.panic.is_none() {
            self.panic = Some(panicked(payload).message().to_owned());
            // So that the stop is written again, with the panic.
            self.signal = Signal::Go;
        }
    }
}
