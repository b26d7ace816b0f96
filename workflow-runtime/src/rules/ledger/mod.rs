//! Kahn's algorithm: which nodes may run, and what each sends on.

mod pipeline;
mod saga;
mod verdict;
mod withdrawal;

use self::saga::Saga;
use super::arrival::{Arrival, Entry, Sends};
use super::{Bits, Starting, may_start};
use crate::model::{NodeEnd, Status, Stop, StopLevel, TurnEnd};
use crate::plan::{Merge, Plan, Policy};

/// The state of a run, apart from values and futures.
pub(crate) struct Ledger<'a> {
    plan: &'static Plan,
    entries: &'a mut [Entry],
    /// Nodes whose predecessors have all settled, and that are yet to be decided.
    ready: Bits<'a>,
    /// Nodes that have been withdrawn, and have yet to be told.
    withdrawn: Bits<'a>,
    /// What running nodes are told, unless they are withdrawn.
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
    /// Boxed, since most runs have nothing to keep there.
    saga: Option<Box<Saga>>,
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

    /// What `node` is told in its turn.
    #[inline]
    pub fn level_for(&self, node: usize) -> StopLevel {
        if self.entries[node].is_withdrawn { StopLevel::Abort } else { self.level }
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
    pub fn new(
        plan: &'static Plan,
        entries: &'a mut [Entry],
        [mut ready, withdrawn]: [Bits<'a>; 2],
    ) -> Self {
        plan.roots.iter().for_each(|&root| ready.insert(root.into()));
        Self {
            plan,
            entries,
            ready,
            withdrawn,
            level: StopLevel::Go,
            first_stop: None,
            own_stop: None,
            is_eventful: false,
            is_closing: false,
            has_met_stop: false,
            unsettled: plan.nodes.len(),
            saga: None,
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
        if !self.entries[node].is_settled {
            self.ready.insert(node);
        }
    }

    /// Whether a node that was ready is to run. A node that is not to run is settled here.
    #[inline]
    pub fn decide(&mut self, node: usize, must_resume: bool) -> bool {
        !self.is_eventful || self.decide_by_edges(node, must_resume)
    }

    #[cold]
    fn decide_by_edges(&mut self, node: usize, must_resume: bool) -> bool {
        if self.is_needless(node) {
            self.pass_over(node, NodeEnd::needless(node), Sends::Skip);
            return false;
        }
        let is_finally = self.plan.nodes[node].attributes.is_finally;
        let obstacle = || if is_finally { self.missing(node) } else { self.worst_refused(node) };
        let is_withdrawn = self.entries[node].is_withdrawn && !must_resume;
        let (status, sends, origin) = match (!is_withdrawn).then(obstacle) {
            None => (Status::Withdrawn, Sends::Skip, node),
            Some(None) if may_start(Starting::Node, self.level, must_resume) => return true,
            Some(None | Some((Sends::Stop, _))) => (Status::Cancelled, Sends::Stop, node),
            Some(Some((Sends::Failure, origin))) => {
                (Status::UpstreamFailed, Sends::Failure, origin)
            }
            Some(Some((skip, origin))) => (Status::Skipped, skip, origin),
        };
        self.pass_over(node, NodeEnd::new(status, origin), sends);
        false
    }

    fn pass_over(&mut self, node: usize, end: NodeEnd, sends: Sends) {
        self.entries[node].passed_over = true;
        self.record(node, end, sends);
        self.copy_to_parts(node);
        self.finish(node);
    }

    fn arrival(&self, merge: Merge, target: Option<usize>) -> Arrival {
        Arrival::of(self.plan, self.entries, merge, target)
    }

    /// The highest-ranking thing that reaches a node and is not accepted; the first among equals.
    fn worst_refused(&self, node: usize) -> Option<(Sends, usize)> {
        let merges = |node: usize| self.plan.nodes[node].inlet().merges().map(move |it| (node, it));
        let refused = self.plan.unit_of(node).flat_map(merges).filter_map(|(node, merge)| {
            let Arrival { sends, origin, .. } = self.arrival(merge, Some(node));
            (!sends.is_accepted(merge.accepts())).then_some((sends, origin))
        });
        refused.reduce(|worst, next| if next.0 > worst.0 { next } else { worst })
    }

    /// The skip of a `finally` node whose arm was not chosen, or that has a port left with nothing
    /// that the port accepts. A `=>` only orders such a node.
    fn missing(&self, node: usize) -> Option<(Sends, usize)> {
        let fed_by_item = self.plan.undoes_items_of(node);
        self.plan.nodes[node].inlet().merges().find_map(|merge| {
            let source = merge.edges[0].source.node();
            let is_arm = source.is_some_and(|source| self.plan.nodes[source].is_match());
            let (arrival, accepts) = (self.arrival(merge, Some(node)), merge.accepts());
            let is_fed = arrival.sends == Sends::Value
                || merge.port.is_none() && !is_arm
                || source.is_some() && source == fed_by_item
                || accepts.skip()
                || accepts.failure() && arrival.offered_failure(true).is_some();
            (!is_fed).then_some((Sends::Skip, arrival.origin))
        })
    }

    /// Records the arm that the node of a `match` has chosen, before that node settles.
    pub fn choose(&mut self, node: usize, arm: u16) {
        (self.entries[node].arm, self.is_eventful) = (arm, true);
    }

    /// Settles a node by the end of its own last turn.
    #[inline]
    pub fn settle(&mut self, node: usize, end: TurnEnd) {
        if end != TurnEnd::Succeeded {
            self.settle_without_value(node, end);
            self.copy_to_parts(node);
        } else if !self.plan.nodes[node].attributes.racers.is_empty() {
            self.win(node);
        }
        self.finish(node);
    }

    #[cold]
    fn settle_without_value(&mut self, node: usize, end: TurnEnd) {
        let (status, sends) = match end {
            TurnEnd::Failed => (Status::Failed, self.apply_policy(node)),
            TurnEnd::Skipped => (Status::Skipped, Sends::Skip),
            _ if self.entries[node].is_withdrawn => (Status::Withdrawn, Sends::Skip),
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

    /// Does all that follows from the settling of `node`, whose end has been recorded.
    #[inline]
    fn finish(&mut self, node: usize) {
        self.unsettled -= 1;
        self.entries[node].is_settled = true;
        if !self.entries[node].has_lost {
            self.release_successors(node);
        }
        if !self.plan.nodes[node].attributes.withdraws.is_empty() {
            self.withdraw_on(node);
        }
    }

    #[inline]
    fn release_successors(&mut self, node: usize) {
        for &successor in self.plan.nodes[node].successors {
            let successor = usize::from(successor);
            let (entry, plan) = (&mut self.entries[successor], &self.plan.nodes[successor]);
            entry.arrived += 1;
            if entry.arrived == plan.predecessors
                && plan.attributes.is_finally == self.is_closing
                && !entry.is_settled
            {
                self.ready.insert(successor);
            }
        }
    }

    /// Releases the `finally` nodes.
    #[inline]
    pub fn close(&mut self, is_nested: bool) {
        if self.plan.is_saga || self.saga.is_some() {
            self.decide_undos(is_nested);
        }
        (self.is_closing, self.level) = (true, StopLevel::Go);
        for &node in self.plan.finally {
            let node = usize::from(node);
            if self.entries[node].arrived == self.plan.nodes[node].predecessors {
                self.ready.insert(node);
            }
        }
    }
}

/// Stopping.
impl Ledger<'_> {
    /// Stops the run, unless only `finally` nodes are left.
    #[cold]
    pub fn stop(&mut self, stop: Stop, level: StopLevel) {
        self.has_met_stop = true;
        if self.is_closing {
            self.level = self.level.then(StopLevel::Go);
        } else {
            self.is_eventful = true;
            self.note_stop(&stop, level);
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

    /// Takes back a suspension, for a nested run that a real stop wants to go on to its end.
    pub fn go_on(&mut self) {
        self.level = self.level.then(StopLevel::Go);
    }

    /// How each node of a suspended run stands.
    pub fn ends_so_far(&self) -> Vec<NodeEnd> {
        let end = |(node, entry): (usize, &Entry)| match entry.is_settled {
            true => entry.end,
            false => NodeEnd::new(Status::Pending, node),
        };
        self.entries.iter().enumerate().map(end).collect()
    }

    /// Starts no more nodes, not even `finally` nodes, and leaves the verdict as it is.
    pub fn refuse_starts(&mut self) {
        self.is_eventful = true;
        self.level = self.level.max(StopLevel::Drain);
    }

    /// Takes back a restored stop that blames a node which has not failed, as a changed graph can
    /// bring about, and gives that node. The run then counts as cancelled.
    ///
    /// A node that `will_fail` has yet to give the failure that is recorded for it.
    pub fn take_lost_failure(&mut self, will_fail: impl FnOnce(usize) -> bool) -> Option<usize> {
        let Some(Stop::Failed(node)) = self.first_stop else { return None };
        let entry = &self.entries[node];
        let is_to_come = !entry.is_settled && will_fail(node);
        (entry.end.status != Status::Failed && !is_to_come).then(|| {
            (self.first_stop, self.own_stop) = (Some(Stop::Cancelled), None);
            node
        })
    }
}
