//! The rules in which time plays no part: what travels down edges, and how a run ends.

use workflow_runtime::Status;

use crate::graph::{FIRST_ARM, Graph, Node, NodeId, Port, Shape, Source};
use crate::script::Script;
use crate::trace::{Blame, Ending, Seen};

/// What a settled node sends down its edges.
#[derive(Clone, Copy, PartialEq)]
pub enum Message {
    Value,
    Skip,
    SkipRemembering(Blame),
    Failure(Blame),
    /// The node stopped the run, or was cancelled.
    Stopped,
}

impl Message {
    fn rank(self) -> u8 {
        match self {
            Self::Value => 0,
            Self::Skip => 1,
            Self::SkipRemembering(_) => 2,
            Self::Failure(_) => 3,
            Self::Stopped => 4,
        }
    }

    fn held(self) -> Option<Blame> {
        match self {
            Self::SkipRemembering(blame) | Self::Failure(blame) => Some(blame),
            _ => None,
        }
    }

    fn fits(self, shape: Shape) -> bool {
        match self {
            Self::Value => true,
            Self::Skip | Self::SkipRemembering(_) => shape.accepts_skip(),
            Self::Failure(_) => shape.accepts_failure(),
            Self::Stopped => false,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Outcome {
    pub status: Status,
    pub message: Message,
    pub own: Option<Blame>,
}

impl Outcome {
    pub const SKIPPED: Self = Self::sending(Message::Skip);
    pub const CANCELLED: Self = Self::sending(Message::Stopped);

    pub const WITHDRAWN: Self = Self { status: Status::Withdrawn, ..Self::SKIPPED };

    const fn sending(message: Message) -> Self {
        let status = match message {
            Message::Value => Status::Succeeded,
            Message::Skip | Message::SkipRemembering(_) => Status::Skipped,
            Message::Failure(_) => Status::UpstreamFailed,
            Message::Stopped => Status::Cancelled,
        };
        Self { status, message, own: None }
    }
}

pub struct Outcomes<'a> {
    graph: &'a Graph,
    input: Seen,
    settled: Vec<Option<Outcome>>,
    values: Vec<Seen>,
    /// Whether a node's body or its `when` has read its ports.
    has_read: Vec<bool>,
    /// The same, in the latest call, which has copies of its own of the recorded errors.
    holds_errors: Vec<bool>,
    /// The arm that each match has chosen.
    arms: Vec<Option<usize>>,
    /// Whether a rival has won the node's race.
    has_lost: Vec<bool>,
    failures: Vec<Blame>,
}

impl<'a> Outcomes<'a> {
    pub fn new(graph: &'a Graph, input: Seen) -> Self {
        let size = graph.nodes.len();
        Self {
            graph,
            input,
            values: vec![Seen::Nothing; size],
            settled: vec![None; size],
            has_read: vec![false; size],
            holds_errors: vec![false; size],
            arms: vec![None; size],
            has_lost: vec![false; size],
            failures: Vec::new(),
        }
    }

    pub fn record(&mut self, node: NodeId, outcome: Outcome) {
        self.settled[node] = Some(outcome);
        self.failures.extend(outcome.own);
    }

    pub fn record_value(&mut self, node: NodeId, value: Seen) {
        self.values[node] = value;
        self.record(node, Outcome::sending(Message::Value));
    }

    /// Decides a match, whose value is that of its bindings.
    pub fn choose(&mut self, id: NodeId, script: &Script, call: usize) {
        let value = self.ports(id).remove(0);
        let fits = [FIRST_ARM.contains(&script.width), script.approves(&value, call), true];
        self.arms[id] = fits.iter().position(|&fits| fits);
        self.record_value(id, value);
    }

    pub fn record_loss(&mut self, racer: NodeId) {
        self.has_lost[racer] = true;
    }

    /// What a race feeds does not wait for the losers.
    pub fn have_arrived_at(&self, id: NodeId) -> bool {
        let mut sources = self.graph.nodes[id].edges().map(|edge| edge.0);
        sources.all(|source| self.settled[source].is_some() || self.has_lost[source])
    }

    /// The node whose message comes from `source`. A merge passes over skips, and not over failures.
    fn sender(&self, source: Source) -> Option<NodeId> {
        let preference = |&node: &NodeId| match self.of(node).message {
            Message::Stopped => 0,
            Message::Failure(_) => 1,
            Message::Value => 2,
            Message::SkipRemembering(_) => 3,
            Message::Skip => 4,
        };
        source.nodes().filter(|&node| !self.has_lost[node]).min_by_key(preference)
    }

    fn message_to(&self, target: NodeId, source: Source) -> Message {
        let Some(sender) = self.sender(source) else { return Message::Value };
        match self.arms[sender] {
            Some(arm) if self.graph.nodes[sender].leaves_out(arm, target) => Message::Skip,
            _ => self.of(sender).message,
        }
    }

    pub fn has_cancelled_node(&self) -> bool {
        self.settled.iter().flatten().any(|outcome| outcome.status == Status::Cancelled)
    }

    pub fn status(&self, node: NodeId) -> Status {
        self.of(node).status
    }

    fn of(&self, node: NodeId) -> Outcome {
        self.settled[node].expect("the node has settled")
    }

    /// The outcome that a node's predecessors leave it with, unless they let it run.
    pub fn imposed_on(&self, id: NodeId) -> Option<Outcome> {
        let node = &self.graph.nodes[id];
        if node.finally {
            let takes_item = |port: Port| {
                node.undoes_items() && node.step().map(Source::Node) == Some(port.source)
            };
            let starves = |&port: &Port| {
                self.seen_by(port, true) == Seen::Nothing
                    && !port.shape.accepts_skip()
                    && !takes_item(port)
            };
            return node.ports.iter().any(starves).then_some(Outcome::SKIPPED);
        }
        let messages = node.sources().map(|(source, shape)| (self.message_to(id, source), shape));
        let refused = messages.filter(|&(message, shape)| !message.fits(shape)).map(|edge| edge.0);
        refused.reduce(|a, b| if b.rank() > a.rank() { b } else { a }).map(Outcome::sending)
    }

    pub fn ports(&self, id: NodeId) -> Vec<Seen> {
        let node = &self.graph.nodes[id];
        node.whole_ports().map(|(_, port)| self.seen_by(port, node.finally)).collect()
    }

    fn seen_by(&self, port: Port, finally: bool) -> Seen {
        match (self.sender(port.source), self.failure_for(port, finally)) {
            (None, _) => self.input.clone(),
            (Some(source), None) => self.values[source].clone(),
            (_, Some(blame)) if port.names_node => Seen::Failure(blame),
            (_, Some(blame)) => Seen::Error(blame.fault),
        }
    }

    fn failure_for(&self, port: Port, finally: bool) -> Option<Blame> {
        let Outcome { message, own, .. } = self.of(self.sender(port.source)?);
        let blame = match message {
            _ if finally => own.or(message.held()),
            Message::Failure(blame) => Some(blame),
            _ => None,
        };
        blame.filter(|_| port.shape.accepts_failure())
    }

    pub fn read_ports(&mut self, node: NodeId) {
        (self.has_read[node], self.holds_errors[node]) = (true, true);
    }

    /// The next call gives no errors to the nodes that were cut short, since those do not run again.
    pub fn interrupt(&mut self) {
        for (holds_errors, outcome) in self.holds_errors.iter_mut().zip(&self.settled) {
            *holds_errors &= !outcome
                .is_some_and(|it| matches!(it.status, Status::Cancelled | Status::Withdrawn));
        }
    }

    fn is_moved_into_a_port(&self, blame: Blame) -> bool {
        let moves = |(id, node): (NodeId, &Node)| {
            self.holds_errors[id]
                && node.whole_ports().any(|(place, port)| {
                    self.failure_for(port, node.finally) == Some(blame)
                        && self.graph.moves_error(id, place)
                })
        };
        self.graph.nodes.iter().enumerate().any(moves)
    }

    fn passed_on(&self, source: NodeId) -> bool {
        let rank = self.of(source).message.rank();
        let takes_over = |(id, node): (NodeId, &Node)| {
            !node.finally
                && node.edges().any(|edge| edge.0 == source)
                && (self.has_read[id] || self.has_lost[id] || self.of(id).message.rank() >= rank)
        };
        // `return` either accepts what comes or holds it, and a win handles the losers' failures.
        self.graph.output.is_some_and(|port| port.source.nodes().any(|node| node == source))
            || self.has_lost[source]
            || self.graph.nodes.iter().enumerate().any(takes_over)
    }

    fn first_kept(&self, finally: bool) -> Option<Blame> {
        (0..self.graph.nodes.len())
            .filter(|&node| self.graph.nodes[node].finally == finally)
            .find_map(|node| self.of(node).message.held().filter(|_| !self.passed_on(node)))
    }

    /// The failure that the ordinary nodes leave unhandled.
    pub fn ordinary_failure(&self) -> Option<Blame> {
        let held_by_return = || {
            let Port { source, shape, .. } = self.graph.output?;
            Some(self.of(self.sender(source)?).message)
                .filter(|message| !message.fits(shape))?
                .held()
        };
        held_by_return().or_else(|| self.first_kept(false))
    }

    /// The output of a run that was not stopped.
    pub fn result(&self) -> Result<Seen, Blame> {
        let blame = self.ordinary_failure().or_else(|| self.first_kept(true));
        match (blame, self.graph.output) {
            (Some(blame), _) => Err(blame),
            (None, Some(port)) => Ok(self.seen_by(port, false)),
            (None, None) => Ok(Seen::Unit),
        }
    }

    pub fn report(&self, result: Seen) -> Ending {
        Ending::Report {
            result,
            statuses: self.graph.declared().map(|node| self.of(node).status).collect(),
            failures: self
                .failures
                .iter()
                .copied()
                .filter(|&blame| !self.is_moved_into_a_port(blame))
                .collect(),
        }
    }
}
