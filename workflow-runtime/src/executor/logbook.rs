//! The rules of recording, for one run, nested or not, over any [`Memory`].
//!
//! A *call* executes a run for a while. Whatever ends a call without ending its run *suspends* the
//! run, and the next call *resumes* it. A call goes through these states, from the top down:
//!
//! | State | Entered | What starts | What is recorded |
//! | --- | --- | --- | --- |
//! | restoring | in the first poll, if the run has a history | nothing; recorded nodes settle in the order of their records | only the statuses that follow |
//! | repeating | after restoring, if the run had ended | nothing | nothing |
//! | running | after restoring, or at once | first the nodes that must resume, then any that is ready | outcomes, before successors see them |
//! | stopped | by a stop, new or restored | what must resume; in a drain, items and attempts | outcomes; the stop, with the nodes that a drain waits for |
//! | closing | when only `finally` nodes are left | those | their outcomes; then the end of the run |
//! | interrupted | from any state, by trouble or by a panic that no outer node catches | nothing, not even a `finally` node | outcomes of bodies that end meanwhile; no stop, and no end |
//!
//! A kill or a dropped future cuts a call off in any state, and leaves a prefix of its records. Two
//! waits keep that prefix ahead of the user's code. A value is held back until it is committed. A
//! failure or a stop takes effect at once, but is a *barrier*: nothing starts until it is committed.

use std::any::Any;
use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use crate::backend::{Change, Memory, Ticket};
use crate::model::{
    DurableErrorKind, History, NodeEnd, Outcome, Path, RecordedStop, Segment, Status, Stop,
    StopCause, StopLevel, panicked,
};
use crate::plan::Plan;
use crate::rules::{Past, item_failure_ends_node};

pub(crate) struct Logbook {
    pub memory: Arc<dyn Memory>,
    pub past: Past,
    plan: &'static Plan,
    scope: Arc<Path>,
    /// An outer node has `catch_panic`, so a panic here is a failure and interrupts nothing.
    is_guarded: bool,
    /// The message of the panic that stopped this run, if it is guarded.
    panic: Option<String>,
    /// The level of the stop that is recorded.
    recorded_level: StopLevel,
    needs_restoring: bool,
    /// The run only repeats its report.
    has_ended: bool,
    /// Nodes that must resume, and wait for a slot.
    pub(super) restarts: VecDeque<usize>,
}

impl Logbook {
    /// The logbook of a run that is not nested.
    pub fn open(
        memory: Arc<dyn Memory>,
        plan: &'static Plan,
        history: History,
        has_ended: bool,
    ) -> Self {
        let logbook = Self::new(memory, plan, Arc::default(), history);
        Self { has_ended, needs_restoring: logbook.needs_restoring || has_ended, ..logbook }
    }

    fn new(
        memory: Arc<dyn Memory>,
        plan: &'static Plan,
        scope: Arc<Path>,
        history: History,
    ) -> Self {
        Self {
            memory,
            plan,
            scope,
            is_guarded: false,
            panic: history.stop.as_ref().and_then(|stop| stop.panic.clone()),
            recorded_level: history.stop.as_ref().map_or(StopLevel::Go, RecordedStop::level),
            needs_restoring: history.stop.is_some() || !history.nodes.is_empty(),
            has_ended: false,
            restarts: VecDeque::new(),
            past: Past::new(plan, history),
        }
    }

    /// The logbook of the run in `scope`, which an attempt of a node or an item nests.
    pub(super) fn enter(
        &mut self,
        node: usize,
        item: Option<usize>,
        attempt: u32,
        scope: Arc<Path>,
    ) -> Self {
        let attributes = self.plan.nodes[node].attributes;
        let plan = attributes.inner.expect("a durable plan names every nested workflow")();
        let history = self.past.take_nested(node, item).unwrap_or_else(|| {
            // Another attempt runs the whole workflow again, as it does in a plain run.
            let change =
                Change::Entered { scope: Arc::clone(&scope), has_earlier_attempt: attempt > 1 };
            // Whatever happens next, a resumed run has to know that `finally` nodes are due.
            self.memory.record(change, !plan.finally.is_empty());
            History::default()
        });
        let is_guarded = self.is_guarded || attributes.catches_panics;
        Self { is_guarded, ..Self::new(Arc::clone(&self.memory), plan, scope, history) }
    }

    fn segment(&self, node: usize, item: Option<usize>) -> Segment {
        Segment::new(self.plan.nodes[node].name, item)
    }

    pub fn is_interrupted(&self) -> bool {
        self.memory.is_interrupted()
    }

    /// Interrupts the call, with a `message` about the path of one node or item.
    pub fn refuse(
        &self,
        kind: DurableErrorKind,
        (node, item): (usize, Option<usize>),
        message: impl FnOnce(&Path) -> String,
    ) {
        self.memory.interrupt(Some((kind, message(&self.scope.join(self.segment(node, item))))));
    }
}

/// What the past asks of this call.
impl Logbook {
    /// True once, in a run that has a history.
    #[inline]
    pub(super) fn begin_restoring(&mut self) -> bool {
        mem::take(&mut self.needs_restoring)
    }

    pub(super) fn recorded_stop(&self) -> Option<(Stop, StopLevel)> {
        let stop = self.past.stop()?;
        Some((stop.cause.to_stop(self.plan)?, stop.level()))
    }

    pub(super) fn recorded_panic(&self) -> Option<String> {
        self.panic.clone()
    }

    /// Whether the call may start nothing, not even `finally` nodes.
    pub(super) fn refuses_starts(&self) -> bool {
        self.has_ended || self.is_interrupted()
    }

    /// Whether the node has to start again even though the run is stopped.
    pub(super) fn must_restart(&self, node: usize) -> bool {
        let is_over = self.has_ended || self.past.outcome(node) == Some(Outcome::Cancelled);
        !is_over && (self.past.was_draining(node) || self.must_resume(node, None))
    }

    /// [`Past::must_resume`], unless the call is interrupted.
    pub(super) fn must_resume(&self, node: usize, item: Option<usize>) -> bool {
        self.past.must_resume(node, item) && !self.is_interrupted()
    }

    /// [`Past::items_to_resume`], unless the call is interrupted.
    pub(super) fn items_to_resume(&self, node: usize) -> usize {
        if self.is_interrupted() { 0 } else { self.past.items_to_resume(node) }
    }
}

/// What this call adds.
impl Logbook {
    /// Whether an outcome of this node is its real one. An interruption robs a nested run of its
    /// `finally` nodes, so how such a run ended counts for nothing.
    pub fn may_record(&self, node: usize) -> bool {
        !self.is_interrupted() || self.plan.nodes[node].attributes.inner.is_none()
    }

    /// Gives the ticket that the outcome has to wait for, unless it takes effect at once.
    pub fn record(
        &mut self,
        (node, item): (usize, Option<usize>),
        outcome: Outcome,
        text: String,
        message: Option<String>,
    ) -> Option<Ticket> {
        let (scope, of) = (Arc::clone(&self.scope), self.segment(node, item));
        let fails_node = outcome == Outcome::Failed
            && (item.is_none() || item_failure_ends_node(&self.plan.nodes[node]));
        if fails_node && item.is_some() {
            self.past.add_failed_item(node);
        }
        let change = Change::Settled { scope, of, outcome, text, message };
        let ticket = self.memory.record(change, fails_node);
        (!fails_node).then_some(ticket)
    }

    /// Records a stop, unless one as hard is recorded. `running` are the nodes that have started.
    pub(super) fn record_stop(
        &mut self,
        stop: &Stop,
        level: StopLevel,
        running: impl Iterator<Item = usize>,
    ) {
        if level <= self.recorded_level {
            return;
        }
        self.recorded_level = level;
        let running = running.chain(self.restarts.iter().copied()).filter(|_| !level.aborts());
        let stop = RecordedStop {
            cause: StopCause::of(stop, self.plan),
            aborts: level.aborts(),
            running: running.map(|node| self.plan.nodes[node].name.to_owned()).collect(),
            panic: self.panic.clone(),
        };
        self.memory.record(Change::Stopped { scope: Arc::clone(&self.scope), stop }, true);
    }

    /// Records the status of a node that had no outcome of its own.
    pub(super) fn record_status(&mut self, node: usize, end: NodeEnd) {
        let outcome = match end.status {
            Status::Skipped if end.origin() != node => Outcome::Skipped,
            Status::UpstreamFailed => Outcome::UpstreamFailed,
            Status::Cancelled => Outcome::Cancelled,
            Status::Skipped | Status::Succeeded | Status::Failed => return,
        };
        // After a change to the graph the node may have an outcome after all, which is final.
        let is_new = self.past.outcome(node).is_none_or(|past| !past.is_own() && past != outcome);
        if is_new && !self.refuses_starts() {
            self.record((node, None), outcome, String::new(), None);
        }
    }

    pub(super) fn record_panic(&mut self, payload: &(dyn Any + Send)) {
        if !self.is_guarded {
            self.memory.interrupt(None);
        } else if self.panic.is_none() {
            self.panic = Some(panicked(payload).message().to_owned());
            // The stop is then recorded again, with the panic.
            self.recorded_level = StopLevel::Go;
        }
    }
}
