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
//! | suspending | by `suspend_on`, until a real stop; the call ends when all that is left is parked | nothing, not even a `finally` node | outcomes of the bodies that were running; no stop, and no end |
//! | closing | when only undos and `finally` nodes are left | those | their outcomes; then the end of the run |
//! | interrupted | from any state, by trouble or by a panic that no outer node catches | nothing, not even a `finally` node | outcomes of bodies that end meanwhile; no stop, and no end |
//!
//! A kill or a dropped future cuts a call off in any state, and leaves a prefix of its records. Two
//! waits keep that prefix ahead of the user's code. A value is held back until it is committed. A
//! failure, a stop or a withdrawal takes effect at once, but is a *barrier*: nothing starts until it
//! is committed. So is the value of a run's last node, if nothing but the end of the run follows it.

mod attempts;
mod items;
mod rounds;
mod signals;
mod steps;

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use attempts::OpenAttempt;
pub(crate) use items::Listing;

use crate::backend::{Booking, Change, Memory, Settled, Ticket, is_shutting_down};
use crate::model::{
    DurableErrorKind, History, Item, Moment, NodeEnd, Outcome, OwnError, Path, RecordedStop,
    Rosters, Segment, Status, Statuses, Stop, StopCause, StopLevel, StoredValue, panicked,
};
use crate::plan::Plan;
use crate::rules::items::ContextInputs;
use crate::rules::{Past, item_failure_ends_node};

/// What the runs of one call share.
pub(crate) struct Recall {
    memory: Arc<dyn Memory>,
    rosters: Mutex<Rosters>,
    statuses: Mutex<Statuses>,
}

impl Recall {
    pub fn new(memory: Arc<dyn Memory>, history: &History, rosters: Rosters) -> Arc<Self> {
        let mut statuses = Statuses::default();
        statuses.add_history(&Path::default(), history);
        Arc::new(Self { memory, rosters: Mutex::new(rosters), statuses: Mutex::new(statuses) })
    }

    /// Takes all that is recorded, by now, of how items and nested nodes ended.
    pub fn take_statuses(&self) -> Statuses {
        mem::take(&mut lock(&self.statuses))
    }
}

/// No user's code runs under these locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Logbook {
    call: Arc<Recall>,
    pub past: Past,
    /// By node: what its failure was made from, or the failure of the item that fails it.
    own_errors: BTreeMap<usize, (usize, Vec<OwnError>)>,
    attempts: BTreeMap<(usize, Option<Item>), OpenAttempt>,
    pub plan: &'static Plan,
    scope: Arc<Path>,
    counts_from: Option<Moment>,
    context_inputs: ContextInputs,
    /// A drain of the outer run is recorded, but the call ended before that drain got here.
    has_missed_drain: bool,
    /// An outer node has `catch_panic`, so a panic here is a failure and interrupts nothing.
    is_guarded: bool,
    /// The message of the panic that stopped this run, if it is guarded.
    panic: Option<String>,
    /// The same for each `finally` node that has panicked, until it has wound down.
    closing_panics: BTreeMap<usize, String>,
    /// The level of the stop that is recorded.
    recorded_level: StopLevel,
    /// The node whose value need not be held back, since its caller waits for the end of the run.
    last_node: Option<usize>,
    needs_restoring: bool,
    /// The run only repeats its report.
    has_ended: bool,
    /// Nodes that must resume, and wait for a slot.
    pub(super) restarts: VecDeque<usize>,
}

impl Logbook {
    /// The logbook of a run that is not nested.
    pub fn open(call: Arc<Recall>, plan: &'static Plan, history: History, has_ended: bool) -> Self {
        let logbook = Self::new(call, plan, Arc::default(), history);
        Self { has_ended, needs_restoring: logbook.needs_restoring || has_ended, ..logbook }
    }

    /// Lets the outcome of the node that all others lead to share a commit with the end of the run.
    /// Observers would hear of that outcome before it is on disk, so this is for a run without any.
    pub fn end_with_last_outcome(&mut self) {
        let nodes = self.plan.nodes.iter().enumerate();
        let mut ends = nodes.filter(|(_, node)| node.successors.is_empty()).map(|(end, _)| end);
        self.last_node = ends.next().filter(|_| ends.next().is_none());
    }

    fn new(call: Arc<Recall>, plan: &'static Plan, scope: Arc<Path>, history: History) -> Self {
        Self {
            call,
            plan,
            scope,
            counts_from: history.counts_from,
            context_inputs: ContextInputs::of_outermost(plan),
            has_missed_drain: false,
            is_guarded: false,
            panic: history.stop.as_ref().and_then(|stop| stop.panic.clone()),
            closing_panics: BTreeMap::new(),
            recorded_level: history.stop.as_ref().map_or(StopLevel::Go, RecordedStop::level),
            needs_restoring: history.stop.is_some() || !history.nodes.is_empty(),
            last_node: None,
            has_ended: false,
            restarts: VecDeque::new(),
            own_errors: BTreeMap::new(),
            attempts: BTreeMap::new(),
            past: Past::new(plan, history),
        }
    }

    /// The logbook of the run that a node or an item is about to nest.
    pub(super) fn enter(&mut self, node: usize, item: Option<Item>) -> Self {
        let outer = &self.plan.nodes[node];
        let plan = outer.attributes.inner.expect("a durable plan names every nested workflow")();
        let resumed = self.past.take_nested(node, &item);
        let scope = Arc::new(self.scope.join(self.segment(node, item)));
        let has_missed_drain = (self.has_missed_drain || self.past.was_draining(node))
            && resumed.as_ref().is_some_and(|history| history.stop.is_none());
        let history = resumed.unwrap_or_else(|| {
            let at = self.memory().now();
            // Whatever happens next, a resumed run has to know that `finally` nodes are due.
            let change = Change::Entered { scope: Arc::clone(&scope), at };
            self.memory().record(change, !plan.finally.is_empty());
            History { counts_from: Some(at), ..History::default() }
        });
        let inner = Self::new(Arc::clone(&self.call), plan, scope, history);
        Self {
            is_guarded: self.is_guarded || outer.attributes.catches_panics,
            context_inputs: self.context_inputs.of_nested(self.plan, outer),
            needs_restoring: inner.needs_restoring || has_missed_drain,
            has_missed_drain,
            ..inner
        }
    }

    pub fn memory(&self) -> &dyn Memory {
        &*self.call.memory
    }

    /// Books a wait that ends after `delay`.
    pub fn book_wait(&self, delay: Duration) -> Booking {
        self.memory().agenda().wake_at(self.memory().now().after(delay))
    }

    /// The time since the run first started, or was last rerun.
    #[cfg_attr(not(feature = "tokio"), expect(dead_code, reason = "only a timeout asks"))]
    pub fn age(&self) -> Duration {
        self.counts_from.map_or(Duration::ZERO, |start| self.memory().now().since(start))
    }

    fn segment(&self, node: usize, item: Option<Item>) -> Segment {
        Segment::new(self.plan.nodes[node].name, item)
    }

    pub fn is_interrupted(&self) -> bool {
        self.memory().is_interrupted()
    }

    /// Interrupts the call, with a `message` about the path of one node or item.
    pub fn refuse(
        &self,
        kind: DurableErrorKind,
        (node, item): (usize, Option<Item>),
        message: impl FnOnce(&Path) -> String,
    ) {
        self.memory().interrupt(Some((kind, message(&self.scope.join(self.segment(node, item))))));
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

    /// [`RecordedStop::left`] by number, unless the graph has lost one of those nodes.
    pub(super) fn left_by_stop(&self) -> Option<Vec<usize>> {
        self.past.stop()?.left.as_ref()?.iter().map(|name| self.plan.node_named(name)).collect()
    }

    pub(super) fn recorded_panic(&self) -> Option<String> {
        self.panic.clone()
    }

    /// Whether the run only repeats its report.
    pub(super) fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Whether the call may start nothing, not even `finally` nodes.
    pub(super) fn refuses_starts(&self) -> bool {
        self.has_ended || self.is_interrupted()
    }

    /// Whether the node has to start again even though the run is stopped.
    pub(super) fn must_restart(&self, node: usize) -> bool {
        let was_running = self.past.was_draining(node)
            // The drain may as well arrive now, and would then find every ready node running.
            || self.has_missed_drain && !self.plan.nodes[node].attributes.is_finally;
        let is_over = self.has_ended
            || matches!(self.past.outcome(node), Some(Outcome::Cancelled | Outcome::Withdrawn));
        !is_over && (was_running || self.must_resume(node, &None)) || self.is_mending(node, &None)
    }

    /// Whether the node has to have a turn even if it is withdrawn: to give the outcome that it had
    /// before that, or to wind down.
    pub(super) fn owes_turn(&self, node: usize) -> bool {
        self.past.sequence(node, &None).is_some() || self.must_restart(node)
    }

    /// Whether a node or an item has a record to give, or [`Past::must_resume`]; unless the call is
    /// interrupted.
    pub(super) fn must_resume(&self, node: usize, item: &Option<Item>) -> bool {
        (self.past.must_resume(node, item) || self.past.sequence(node, item).is_some())
            && !self.is_interrupted()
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

    /// Whether a failure is the node's doing. If tokio's shutdown may be the cause, the call is
    /// interrupted, so that the node runs again in the next call.
    pub fn may_record_failure(&self, (node, item): (usize, Option<Item>)) -> bool {
        if is_shutting_down() {
            self.refuse(DurableErrorKind::Backend, (node, item), |path| {
                format!("`{path}` failed while its tokio runtime was shutting down, and runs again in the next call")
            });
            return false;
        }
        self.may_record(node)
    }

    /// Gives the ticket that the outcome has to wait for, unless it takes effect at once.
    pub fn record(
        &mut self,
        subject: (usize, Option<Item>),
        index: Option<usize>,
        mut settled: Settled,
    ) -> Option<Ticket> {
        self.close_attempt(&subject, &mut settled);
        let (node, item) = subject;
        let fails_node = settled.outcome == Outcome::Failed
            && (item.is_none() || item_failure_ends_node(&self.plan.nodes[node]));
        if let Some(item) = item.as_ref().filter(|_| fails_node) {
            self.past.note_failed_item(node, item.clone());
        }
        if item.is_none() {
            self.mark_aftermath(node, settled.outcome);
            self.mark_torn_down(node, settled.outcome);
        }
        let is_last = item.is_none() && self.last_node == Some(node);
        let has_panicked = settled.outcome == Outcome::Cancelled && settled.message.is_some();
        let is_barrier =
            fails_node || has_panicked || is_last || settled.outcome == Outcome::Withdrawn;
        let takes_signal =
            self.plan.nodes[node].is_signal() && settled.outcome == Outcome::Succeeded;
        let (scope, of) = (Arc::clone(&self.scope), self.segment(node, item));
        lock(&self.call.statuses).set(&scope, of.clone(), settled.outcome.status());
        let ticket =
            self.memory().record(Change::Settled { scope, of, index, settled }, is_barrier);
        if takes_signal {
            self.consume_signal(node);
        }
        (!is_barrier).then_some(ticket)
    }

    /// Keeps what a failure of `node` was made from, unless one of no higher `rank` is kept.
    pub fn keep_own_errors(
        &mut self,
        node: usize,
        rank: usize,
        errors: impl FnOnce() -> Vec<OwnError>,
    ) {
        if self.own_errors.get(&node).is_none_or(|(kept, _)| rank < *kept) {
            self.own_errors.insert(node, (rank, errors()));
        }
    }

    pub fn own_errors(&self, node: usize) -> Option<&[OwnError]> {
        Some(&self.own_errors.get(&node)?.1)
    }

    pub fn take_own_errors(&mut self, node: usize) -> Option<Vec<OwnError>> {
        Some(self.own_errors.remove(&node)?.1)
    }

    pub fn record_cursor(&self, source: usize, cursor: StoredValue) {
        let (scope, source) = (Arc::clone(&self.scope), self.plan.nodes[source].name);
        self.memory().record(Change::Advanced { scope, source, cursor }, false);
    }

    /// Records a stop, unless one as hard is recorded. `running` are the nodes that have started.
    pub(super) fn record_stop(
        &mut self,
        stop: &Stop,
        level: StopLevel,
        running: impl Iterator<Item = usize>,
        left: Option<&[usize]>,
    ) {
        if level <= self.recorded_level {
            return;
        }
        self.recorded_level = level;
        let running = running.chain(self.restarts.iter().copied()).filter(|_| !level.aborts());
        let name = |node: usize| self.plan.nodes[node].name.to_owned();
        let stop = RecordedStop {
            cause: StopCause::of(stop, self.plan),
            aborts: level.aborts(),
            running: running.map(name).collect(),
            panic: self.panic.clone(),
            left: left.map(|left| left.iter().copied().map(name).collect()),
        };
        self.memory().record(Change::Stopped { scope: Arc::clone(&self.scope), stop }, true);
    }

    /// Records the status of a node that had no outcome of its own.
    pub(super) fn record_status(&mut self, node: usize, end: NodeEnd) {
        let outcome = match end.status {
            Status::Skipped if end.origin() != node || end.is_needless => Outcome::Skipped,
            Status::UpstreamFailed => Outcome::UpstreamFailed,
            Status::Cancelled => Outcome::Cancelled,
            Status::Withdrawn => Outcome::Withdrawn,
            Status::Skipped | Status::Succeeded | Status::Failed | Status::Pending => return,
        };
        // After a change to the graph the node may have an outcome after all, which is final.
        let is_new = self.past.outcome(node).is_none_or(|past| !past.is_own() && past != outcome);
        if is_new && !self.refuses_starts() {
            // Readers without the graph learn the cause from the name of the origin.
            let origin = StoredValue::json(format!("\"{}\"", self.plan.nodes[end.origin()].name));
            let message = self.closing_panics.remove(&node);
            self.record((node, None), None, Settled { message, ..Settled::new(outcome, origin) });
        }
    }

    pub(super) fn record_panic(&mut self, node: usize, payload: &(dyn Any + Send)) {
        if !self.is_guarded {
            return self.memory().interrupt(None);
        }
        let message = panicked(payload).message().to_owned();
        // The stop keeps a resume from running an ordinary node again. A `finally` node outlasts
        // any stop, so its own record has to say that it panicked.
        if self.plan.nodes[node].attributes.is_finally {
            self.closing_panics.entry(node).or_insert_with(|| message.clone());
        }
        if self.panic.is_none() {
            self.panic = Some(message);
            // The stop is then recorded again, with the panic.
            self.recorded_level = StopLevel::Go;
        }
    }
}
