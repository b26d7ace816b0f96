//! The rules in which time plays no part: what travels down edges, and how a run ends.

use workflow_runtime::Status;

use crate::graph::{Graph, Node, NodeId, Port, Shape, Source};
use crate::trace::{Ending, Fault, Seen};

/// What a settled node sends down its edges.
#[derive(Clone, Copy, PartialEq)]
pub enum Message {
    Value,
    Skip,
    SkipRemembering(Fault),
    Failure(Fault),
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

    fn held(self) -> Option<Fault> {
        match self {
            Self::SkipRemembering(fault) | Self::Failure(fault) => Some(fault),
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
    pub own: Option<Fault>,
}

impl Outcome {
    pub const SUCCEEDED: Self = Self::sending(Message::Value);
    pub const SKIPPED: Self = Self::sending(Message::Skip);
    pub const CANCELLED: Self = Self::sending(Message::Stopped);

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
    settled: Vec<Option<Outcome>>,
    /// Whether a node's body or its `when` has read its ports.
    has_read: Vec<bool>,
    failures: Vec<Fault>,
}

impl<'a> Outcomes<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let size = graph.nodes.len();
        Self { graph, settled: vec![None; size], has_read: vec![false; size], failures: Vec::new() }
    }

    pub fn record(&mut self, node: NodeId, outcome: Outcome) {
        self.settled[node] = Some(outcome);
        self.failures.extend(outcome.own);
    }

    fn of(&self, node: NodeId) -> Outcome {
        self.settled[node].expect("the node has settled")
    }

    /// The outcome that a node's predecessors leave it with, unless they let it run.
    pub fn imposed_on(&self, id: NodeId) -> Option<Outcome> {
        let node = &self.graph.nodes[id];
        if node.finally {
            let starves = |&port: &Port| {
                self.seen_by(port, true) == Seen::Nothing && !port.shape.accepts_skip()
            };
            return node.ports.iter().any(starves).then_some(Outcome::SKIPPED);
        }
        let messages = node.edges().map(|(source, shape)| (self.of(source).message, shape));
        let refused = messages.filter(|&(message, shape)| !message.fits(shape)).map(|edge| edge.0);
        refused.reduce(|a, b| if b.rank() > a.rank() { b } else { a }).map(Outcome::sending)
    }

    pub fn ports(&self, id: NodeId) -> Vec<Seen> {
        let node = &self.graph.nodes[id];
        node.ports.iter().map(|&port| self.seen_by(port, node.finally)).collect()
    }

    fn seen_by(&self, port: Port, finally: bool) -> Seen {
        let Source::Node(source) = port.source else { return Seen::Value(Source::Input) };
        let Outcome { message, own, .. } = self.of(source);
        let fault = match message {
            Message::Value => return Seen::Value(port.source),
            _ if finally => own.or(message.held()),
            Message::Failure(fault) => Some(fault),
            _ => None,
        };
        fault.filter(|_| port.shape.accepts_failure()).map_or(Seen::Nothing, Seen::Error)
    }

    pub fn read_ports(&mut self, node: NodeId) {
        self.has_read[node] = true;
        for (port, seen) in self.ports(node).into_iter().enumerate() {
            if matches!(seen, Seen::Error(_)) && self.graph.moves_error(node, port) {
                self.failures.retain(|&fault| Seen::Error(fault) != seen);
            }
        }
    }

    fn passed_on(&self, source: NodeId) -> bool {
        let rank = self.of(source).message.rank();
        let takes_over = |(id, node): (NodeId, &Node)| {
            !node.finally
                && node.edges().any(|edge| edge.0 == source)
                && (self.has_read[id] || self.of(id).message.rank() >= rank)
        };
        // `return` either accepts what comes or holds it.
        self.graph.returns(Source::Node(source))
            || self.graph.nodes.iter().enumerate().any(takes_over)
    }

    pub fn result(&self, first_stop: Option<Fault>) -> Seen {
        let held_by_return = || {
            let Port { source: Source::Node(source), shape, .. } = self.graph.output? else {
                return None;
            };
            Some(self.of(source).message).filter(|message| !message.fits(shape))?.held()
        };
        let first_kept = |finally: bool| {
            let nodes = 0..self.graph.nodes.len();
            nodes
                .filter(|&node| self.graph.nodes[node].finally == finally)
                .find_map(|node| self.of(node).message.held().filter(|_| !self.passed_on(node)))
        };
        let fault = first_stop
            .or_else(held_by_return)
            .or_else(|| first_kept(false))
            .or_else(|| first_kept(true));
        match (fault, self.graph.output) {
            (Some(fault), _) => Seen::Error(fault),
            (None, Some(port)) => self.seen_by(port, false),
            (None, None) => Seen::Nothing,
        }
    }

    pub fn report(self, first_stop: Option<Fault>) -> Ending {
        Ending::Report {
            result: self.result(first_stop),
            statuses: (0..self.settled.len()).map(|node| self.of(node).status).collect(),
            failures: self.failures,
        }
    }
}
