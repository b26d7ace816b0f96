//! The rules: who may run, what travels down an edge, and how the run ends.

use std::time::Duration;

use super::bits::Bits;
use super::turn::{Signal, Step};
use crate::plan::{Accepts, NodePlan, Plan, Policy};
use crate::report::Status;

/// Why a run has no output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The failure of this node.
    Failed(usize),
    TimedOut(Duration),
    Cancelled,
    #[cfg(feature = "durable")]
    Durable(crate::DurableError),
}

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
    status: Status,
    sends: Sends,
    /// The node where what this one sends began.
    origin: u16,
    /// It was settled by its predecessors, without a turn of its own.
    passed_over: bool,
    pub(super) holds_slot: bool,
}

impl Entry {
    pub const NEW: Self = Self {
        arrived: 0,
        status: Status::Succeeded,
        sends: Sends::Value,
        origin: 0,
        passed_over: false,
        holds_slot: false,
    };

    /// For the report of a run that took place elsewhere.
    pub fn reported(status: Status, origin: u16) -> Self {
        Self { status, origin, ..Self::NEW }
    }

    pub fn status(&self) -> Status {
        self.status
    }

    /// The node whose failure, false `when` or cancellation this node's status goes back to.
    pub fn origin(&self) -> usize {
        self.origin.into()
    }
}

/// The node whose failure a `Result` port gets from `source`.
pub(super) fn offered_failure(source: &Entry, to_finally: bool) -> Option<usize> {
    let is_offered = if to_finally {
        source.sends.holds_failure() || source.status == Status::Failed
    } else {
        source.sends == Sends::Failure
    };
    is_offered.then(|| source.origin())
}

/// The state of a run, apart from values and futures.
pub(super) struct Ledger<'a> {
    pub plan: &'static Plan,
    pub entries: &'a mut [Entry],
    /// Nodes whose predecessors have all settled, and that are yet to be decided.
    pub ready: Bits<'a>,
    /// What running nodes are told.
    pub signal: Signal,
    /// The first stop.
    pub stop: Option<Stop>,
    /// Something other than a success has happened. Until then there is nothing to decide.
    pub is_troubled: bool,
    /// Only `finally` nodes are left.
    pub is_closing: bool,
    unsettled: usize,
}

impl<'a> Ledger<'a> {
    #[inline]
    pub fn new(plan: &'static Plan, entries: &'a mut [Entry], mut ready: Bits<'a>) -> Self {
        plan.roots.iter().for_each(|&root| ready.insert(root.into()));
        let (signal, unsettled) = (Signal::Go, plan.nodes.len());
        Self {
            plan,
            entries,
            ready,
            signal,
            stop: None,
            is_troubled: false,
            is_closing: false,
            unsettled,
        }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.unsettled == 0
    }

    /// Stops the run, unless only `finally` nodes are left.
    #[cold]
    pub fn stop(&mut self, stop: Stop, signal: Signal) {
        if !self.is_closing {
            self.is_troubled = true;
            self.stop.get_or_insert(stop);
            self.signal = self.signal.max(signal);
        }
    }

    /// Whether every node has settled but the `finally` nodes, which have yet to be released.
    #[inline]
    pub fn may_close(&self) -> bool {
        self.unsettled == self.plan.finally.len() && !self.is_closing
    }

    /// Releases the `finally` nodes.
    #[inline]
    pub fn close(&mut self) {
        (self.is_closing, self.signal) = (true, Signal::Go);
        for &node in self.plan.finally {
            let node = usize::from(node);
            if self.entries[node].arrived == self.plan.nodes[node].predecessors {
                self.ready.insert(node);
            }
        }
    }

    /// Whether a ready node is to run. If not, it is settled here.
    #[inline]
    pub fn decide(&mut self, node: usize) -> bool {
        !self.is_troubled || self.decide_in_trouble(node)
    }

    #[cold]
    fn decide_in_trouble(&mut self, node: usize) -> bool {
        let plan = &self.plan.nodes[node];
        let obstacle =
            if plan.traits.is_finally { self.missing_port(plan) } else { self.worst_refused(plan) };
        let (status, sends, origin) = match obstacle {
            Some((Sends::Stop, _)) => (Status::Cancelled, Sends::Stop, node),
            Some((Sends::Failure, origin)) => (Status::UpstreamFailed, Sends::Failure, origin),
            Some((skip, origin)) => (Status::Skipped, skip, origin),
            None if self.signal == Signal::Go => return true,
            None => (Status::Cancelled, Sends::Stop, node),
        };
        self.entries[node].passed_over = true;
        self.record(node, status, sends, origin);
        self.release_successors(node);
        false
    }

    /// The highest-ranking thing that reaches a node and is not accepted; the first among equals.
    fn worst_refused(&self, node: &NodePlan) -> Option<(Sends, usize)> {
        let refused = node.edges.iter().filter_map(|edge| {
            let source = &self.entries[edge.source_node()?];
            (!source.sends.is_accepted(edge.accepts)).then(|| (source.sends, source.origin()))
        });
        refused.reduce(|worst, next| if next.0 > worst.0 { next } else { worst })
    }

    /// The skip of a `finally` node that has a port left with nothing that it accepts.
    fn missing_port(&self, node: &NodePlan) -> Option<(Sends, usize)> {
        node.edges.iter().filter(|edge| !edge.port.is_empty()).find_map(|edge| {
            let source = &self.entries[edge.source_node()?];
            let is_fed = source.sends == Sends::Value
                || edge.accepts.skip()
                || edge.accepts.failure() && offered_failure(source, true).is_some();
            (!is_fed).then(|| (Sends::Skip, source.origin()))
        })
    }

    /// Settles a node by its own last step.
    #[inline]
    pub fn settle(&mut self, node: usize, step: Step) {
        if step != Step::Succeeded {
            self.settle_in_trouble(node, step);
        }
        self.release_successors(node);
    }

    #[cold]
    fn settle_in_trouble(&mut self, node: usize, step: Step) {
        let (status, sends) = match step {
            Step::Failed => (Status::Failed, self.apply_policy(node)),
            Step::Skipped => (Status::Skipped, Sends::Skip),
            _ => {
                if self.signal == Signal::Go {
                    // Nobody here asked for that: the node's tokio runtime is shutting down.
                    self.stop(Stop::Cancelled, Signal::Abort);
                }
                (Status::Cancelled, Sends::Stop)
            }
        };
        self.record(node, status, sends, node);
    }

    fn apply_policy(&mut self, node: usize) -> Sends {
        let signal = match self.plan.nodes[node].traits.policy {
            Policy::Continue => return Sends::Failure,
            Policy::Skip => return Sends::Remembered,
            Policy::Ignore => return Sends::Skip,
            Policy::FailFast => Signal::Abort,
            Policy::Drain => Signal::Drain,
        };
        self.stop(Stop::Failed(node), signal);
        Sends::Stop
    }

    fn record(&mut self, node: usize, status: Status, sends: Sends, origin: usize) {
        self.is_troubled = true;
        let entry = &mut self.entries[node];
        (entry.status, entry.sends, entry.origin) = (status, sends, origin as u16);
    }

    #[inline]
    fn release_successors(&mut self, node: usize) {
        self.unsettled -= 1;
        for &successor in self.plan.nodes[node].successors {
            let successor = usize::from(successor);
            let (entry, plan) = (&mut self.entries[successor], &self.plan.nodes[successor]);
            entry.arrived += 1;
            if entry.arrived == plan.predecessors && plan.traits.is_finally == self.is_closing {
                self.ready.insert(successor);
            }
        }
    }

    /// Why the run, now over, has no output.
    #[cold]
    pub fn verdict(&mut self) -> Option<Stop> {
        let nodes = 0..self.entries.len();
        let is_finally = |node: usize| self.plan.nodes[node].traits.is_finally;
        let at_return = || {
            let edge = self.plan.output.as_ref()?;
            let source = &self.entries[edge.source_node()?];
            (!source.sends.is_accepted(edge.accepts)).then(|| source.origin())
        };
        let unhandled = || {
            let holds = |node: usize| !is_finally(node) && self.entries[node].sends.holds_failure();
            let holder = nodes.clone().find(|&node| holds(node) && !self.passes_on(node))?;
            Some(self.entries[holder].origin())
        };
        let in_finally = || {
            let counts =
                |entry: &Entry| entry.status == Status::Failed && entry.sends != Sends::Skip;
            nodes.clone().find(|&node| is_finally(node) && counts(&self.entries[node]))
        };
        let failed = || at_return().or_else(unhandled).or_else(in_finally).map(Stop::Failed);
        self.stop.clone().or_else(failed)
    }

    fn passes_on(&self, node: usize) -> bool {
        // `return` either accepts what comes or holds it.
        let feeds_return =
            self.plan.output.as_ref().and_then(|edge| edge.source_node()) == Some(node);
        feeds_return
            || self.plan.nodes[node].successors.iter().any(|&successor| {
                let successor = usize::from(successor);
                let entry = &self.entries[successor];
                !self.plan.nodes[successor].traits.is_finally
                    && (!entry.passed_over || entry.sends >= self.entries[node].sends)
            })
    }
}
