//! Kahn's algorithm: who may run, what travels down an edge, and how the run ends.

use super::{Bits, Starting, may_start};
use crate::model::{NodeEnd, Status, Stop, StopLevel, TurnEnd};
use crate::plan::{Accepts, NodePlan, Plan, Policy};

/// What a settled node sends down its edges, from the lowest rank to the highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sends {
    Value,
    Skip,
    /// A skip that remembers a failure.
    Remembered,
    Failure,
    /// Nothing: the node stopped the run, or was stopped with it.
    Stop,
}

impl Sends {
    fn holds_failure(self) -> bool {
        matches!(self, Self::Remembered | Self::Failure)
    }

    fn is_accepted(self, accepts: Accepts) -> bool {
        match self {
            Self::Value => true,
            Self::Skip | Self::Remembered => accepts.skip(),
            Self::Failure => accepts.failure(),
            Self::Stop => false,
        }
    }
}

/// What is known of one node. It reads as a success until the node settles otherwise, so that a
/// success costs no write.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// How many predecessors have settled.
    arrived: u16,
    end: NodeEnd,
    sends: Sends,
    /// The node was settled by its predecessors, without a turn of its own.
    passed_over: bool,
}

impl Entry {
    pub const NEW: Self =
        Self { arrived: 0, end: NodeEnd::SUCCEEDED, sends: Sends::Value, passed_over: false };
}

/// The node whose failure a `Result` port gets from `source`.
pub(crate) fn offered_failure(source: &Entry, to_finally: bool) -> Option<usize> {
    let is_offered = if to_finally {
        source.sends.holds_failure() || source.end.status == Status::Failed
    } else {
        source.sends == Sends::Failure
    };
    is_offered.then(|| source.end.origin())
}

/// The state of a run, apart from values and futures.
pub(crate) struct Ledger<'a> {
    plan: &'static Plan,
    entries: &'a mut [Entry],
    /// Nodes whose predecessors have all settled, and that are yet to be decided.
    ready: Bits<'a>,
    /// What running nodes are told.
    level: StopLevel,
    first_stop: Option<Stop>,
    /// The first stop that is no cancellation, and so cannot have come from an outer run.
    own_stop: Option<Stop>,
    /// Something other than a success has happened. Until then there is nothing to decide.
    is_eventful: bool,
    /// Only `finally` nodes are left.
    is_closing: bool,
    /// A real stop has come, even if too late to count. It outranks a suspension.
    has_met_stop: bool,
    unsettled: usize,
}

/// Reading.
impl Ledger<'_> {
    #[inline]
    pub fn plan(&self) -> &'static Plan {
        self.plan
    }

    #[inline]
    pub fn entries(&self) -> &[Entry] {
        self.entries
    }

    /// How a settled node ended.
    #[inline]
    pub fn end_of(&self, node: usize) -> NodeEnd {
        self.entries[node].end
    }

    /// How each node of a run that is over ended.
    pub fn ends(&self) -> Vec<NodeEnd> {
        self.entries.iter().map(|entry| entry.end).collect()
    }

    #[inline]
    pub fn level(&self) -> StopLevel {
        self.level
    }

    pub fn first_stop(&self) -> Option<&Stop> {
        self.first_stop.as_ref()
    }

    #[inline]
    pub fn first_ready(&self) -> Option<usize> {
        self.ready.first()
    }

    #[inline]
    pub fn is_eventful(&self) -> bool {
        self.is_eventful
    }

    #[inline]
    pub fn is_closing(&self) -> bool {
        self.is_closing
    }

    /// Whether every node has settled but the `finally` nodes, which have yet to be released.
    #[inline]
    pub fn may_close(&self) -> bool {
        self.unsettled == self.plan.finally.len() && !self.is_closing
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.unsettled == 0
    }
}

/// Starting and settling.
impl<'a> Ledger<'a> {
    #[inline]
    pub fn new(plan: &'static Plan, entries: &'a mut [Entry], mut ready: Bits<'a>) -> Self {
        plan.roots.iter().for_each(|&root| ready.insert(root.into()));
        Self {
            plan,
            entries,
            ready,
            level: StopLevel::Go,
            first_stop: None,
            own_stop: None,
            is_eventful: false,
            is_closing: false,
            has_met_stop: false,
            unsettled: plan.nodes.len(),
        }
    }

    /// Takes `node` out of the ready nodes, and tells whether it was among them.
    #[inline]
    pub fn take_ready(&mut self, node: usize) -> bool {
        let was_ready = self.ready.contains(node);
        self.ready.remove(node);
        was_ready
    }

    /// Undoes [`Self::take_ready`], for a node that is to be decided again later.
    pub fn put_back(&mut self, node: usize) {
        self.ready.insert(node);
    }

    /// Whether a node that was ready is to run. A node that is not to run is settled here.
    #[inline]
    pub fn decide(&mut self, node: usize, must_resume: bool) -> bool {
        !self.is_eventful || self.decide_by_edges(node, must_resume)
    }

    #[cold]
    fn decide_by_edges(&mut self, node: usize, must_resume: bool) -> bool {
        let plan = &self.plan.nodes[node];
        let is_finally = plan.attributes.is_finally;
        let obstacle = if is_finally { self.missing_port(plan) } else { self.worst_refused(plan) };
        let (status, sends, origin) = match obstacle {
            None if may_start(Starting::Node, self.level, must_resume) => return true,
            None | Some((Sends::Stop, _)) => (Status::Cancelled, Sends::Stop, node),
            Some((Sends::Failure, origin)) => (Status::UpstreamFailed, Sends::Failure, origin),
            Some((skip, origin)) => (Status::Skipped, skip, origin),
        };
        self.entries[node].passed_over = true;
        self.record(node, NodeEnd::new(status, origin), sends);
        self.release_successors(node);
        false
    }

    /// The highest-ranking thing that reaches a node and is not accepted; the first among equals.
    fn worst_refused(&self, node: &NodePlan) -> Option<(Sends, usize)> {
        let refused = node.inlet().feeds().filter_map(|feed| {
            let source = &self.entries[feed.source_node()?];
            (!source.sends.is_accepted(feed.accepts())).then(|| (source.sends, source.end.origin()))
        });
        refused.reduce(|worst, next| if next.0 > worst.0 { next } else { worst })
    }

    /// The skip of a `finally` node that has a port left with nothing that the port accepts.
    fn missing_port(&self, node: &NodePlan) -> Option<(Sends, usize)> {
        node.inlet().feeds().find_map(|feed| {
            let (source, accepts) = (&self.entries[feed.source_node()?], feed.port?.accepts);
            let is_fed = source.sends == Sends::Value
                || accepts.skip()
                || accepts.failure() && offered_failure(source, true).is_some();
            (!is_fed).then(|| (Sends::Skip, source.end.origin()))
        })
    }

    /// Settles a node by the end of its own last turn.
    #[inline]
    pub fn settle(&mut self, node: usize, end: TurnEnd) {
        if end != TurnEnd::Succeeded {
            self.settle_without_value(node, end);
        }
        self.release_successors(node);
    }

    #[cold]
    fn settle_without_value(&mut self, node: usize, end: TurnEnd) {
        let (status, sends) = match end {
            TurnEnd::Failed => (Status::Failed, self.apply_policy(node)),
            TurnEnd::Skipped => (Status::Skipped, Sends::Skip),
            _ => {
                if !self.level.stops() {
                    // No stop asked for this end, so the node's tokio runtime is shutting down.
                    self.stop(Stop::Cancelled, StopLevel::Abort);
                }
                (Status::Cancelled, Sends::Stop)
            }
        };
        self.record(node, NodeEnd::new(status, node), sends);
    }

    fn apply_policy(&mut self, node: usize) -> Sends {
        let level = match self.plan.nodes[node].attributes.policy {
            Policy::Continue => return Sends::Failure,
            Policy::Skip => return Sends::Remembered,
            Policy::Ignore => return Sends::Skip,
            Policy::FailFast => StopLevel::Abort,
            Policy::Drain => StopLevel::Drain,
        };
        self.stop(Stop::Failed(node), level);
        Sends::Stop
    }

    fn record(&mut self, node: usize, end: NodeEnd, sends: Sends) {
        self.is_eventful = true;
        let entry = &mut self.entries[node];
        (entry.end, entry.sends) = (end, sends);
    }

    #[inline]
    fn release_successors(&mut self, node: usize) {
        self.unsettled -= 1;
        for &successor in self.plan.nodes[node].successors {
            let successor = usize::from(successor);
            let (entry, plan) = (&mut self.entries[successor], &self.plan.nodes[successor]);
            entry.arrived += 1;
            if entry.arrived == plan.predecessors && plan.attributes.is_finally == self.is_closing {
                self.ready.insert(successor);
            }
        }
    }

    /// Releases the `finally` nodes.
    #[inline]
    pub fn close(&mut self) {
        (self.is_closing, self.level) = (true, StopLevel::Go);
        for &node in self.plan.finally {
            let node = usize::from(node);
            if self.entries[node].arrived == self.plan.nodes[node].predecessors {
                self.ready.insert(node);
            }
        }
    }
}

/// Stopping and ending.
impl Ledger<'_> {
    /// Stops the run, unless only `finally` nodes are left.
    #[cold]
    pub fn stop(&mut self, stop: Stop, level: StopLevel) {
        self.has_met_stop = true;
        if self.is_closing {
            self.level = self.level.then(StopLevel::Go);
        } else {
            self.is_eventful = true;
            if stop != Stop::Cancelled {
                self.own_stop.get_or_insert_with(|| stop.clone());
            }
            self.first_stop.get_or_insert(stop);
            self.level = self.level.max(level);
        }
    }

    /// Leaves all that has not started to the next call, unless a real stop has come.
    pub fn suspend(&mut self) {
        if !self.has_met_stop {
            self.level = self.level.max(StopLevel::Suspend);
        }
    }

    /// How each node of a suspended run stands. `is_taken` tells the nodes that have been taken
    /// from the ready nodes, and have yet to settle.
    pub fn ends_so_far(&self, is_taken: impl Fn(usize) -> bool) -> Vec<NodeEnd> {
        let ends =
            self.entries.iter().zip(self.plan.nodes).enumerate().map(|(node, (entry, plan))| {
                let is_released = entry.arrived == plan.predecessors
                    && (self.is_closing || !plan.attributes.is_finally);
                let has_settled = is_released && !self.ready.contains(node) && !is_taken(node);
                if has_settled { entry.end } else { NodeEnd::new(Status::Pending, node) }
            });
        ends.collect()
    }

    /// Starts no more nodes, not even `finally` nodes, and leaves the verdict as it is.
    pub fn refuse_starts(&mut self) {
        self.is_eventful = true;
        self.level = self.level.max(StopLevel::Drain);
    }

    /// Withdraws a restored stop that blames a node which has not failed, as a changed graph can
    /// bring about, and gives that node. The run then counts as cancelled.
    pub fn take_lost_failure(&mut self) -> Option<usize> {
        let Some(Stop::Failed(node)) = self.first_stop else { return None };
        (self.entries[node].end.status != Status::Failed).then(|| {
            (self.first_stop, self.own_stop) = (Some(Stop::Cancelled), None);
            node
        })
    }

    /// Why the run, now over, has no output.
    #[cold]
    pub fn verdict(&self, is_nested: bool) -> Option<Stop> {
        let is_cancelled = |entry: &Entry| entry.end.status == Status::Cancelled;
        // A nested run that finished in spite of the outer run's drain is like any finished node.
        let has_outrun = is_nested && !self.entries.iter().any(is_cancelled);
        let stop = if has_outrun { &self.own_stop } else { &self.first_stop };
        stop.clone().or_else(|| self.unhandled_failure().map(Stop::Failed))
    }

    fn unhandled_failure(&self) -> Option<usize> {
        let nodes = 0..self.entries.len();
        let is_finally = |node: usize| self.plan.nodes[node].attributes.is_finally;
        let at_return = self.plan.output.feeds().find_map(|feed| {
            let source = &self.entries[feed.source_node()?];
            (!source.sends.is_accepted(feed.accepts())).then(|| source.end.origin())
        });
        let at_dead_end = || {
            let holds = |node: usize| !is_finally(node) && self.entries[node].sends.holds_failure();
            let holder = nodes.clone().find(|&node| holds(node) && !self.passes_on(node))?;
            Some(self.entries[holder].end.origin())
        };
        let in_finally = || {
            let counts =
                |entry: &Entry| entry.end.status == Status::Failed && entry.sends != Sends::Skip;
            nodes.clone().find(|&node| is_finally(node) && counts(&self.entries[node]))
        };
        at_return.or_else(at_dead_end).or_else(in_finally)
    }

    /// Whether a successor of `node`, or `return`, has taken over the failure that `node` holds.
    fn passes_on(&self, node: usize) -> bool {
        self.plan.output.feeds().any(|feed| feed.source_node() == Some(node))
            || self.plan.nodes[node].successors.iter().any(|&successor| {
                let successor = usize::from(successor);
                let entry = &self.entries[successor];
                !self.plan.nodes[successor].attributes.is_finally
                    && (!entry.passed_over || entry.sends >= self.entries[node].sends)
            })
    }
}
