//! Draws graphs that the language accepts.

use std::ops::Range;

use fastrand::Rng;

use super::constructs::Plan;
use super::flow;
use super::{ErrorType, Graph, Node, NodeId, Policy, Port, Retry, Shape, Source, TICK};

const POLICIES: [Policy; 5] =
    [Policy::Continue, Policy::Skip, Policy::Ignore, Policy::FailFast, Policy::Drain];

const LAYOUTS: [Layout; 5] =
    [Layout::Chain, Layout::Levels, Layout::Wide, Layout::Tangled, Layout::Tangled];

/// The most nodes that a small graph has.
const SMALL: usize = 8;

/// Two graphs in three are flat, and the third has what the module `constructs` adds.
pub fn graphs(seed: u64, count: usize) -> Vec<Graph> {
    let (mut flat_rng, mut rng) = (Rng::with_seed(seed), Rng::with_seed(!seed));
    let draw = |index: usize| match index % 3 {
        2 => with_constructs(&mut rng, index / 3),
        _ => flat(&mut flat_rng, index - index / 3),
    };
    (0..count).map(draw).collect()
}

/// The same graphs, but half of the small flat ones give way to those of the module `flow`.
pub fn graphs_with_flow(seed: u64, count: usize) -> Vec<Graph> {
    let (mut graphs, mut rng) = (graphs(seed, count), Rng::with_seed(seed.rotate_left(32)));
    let small = graphs.iter_mut().skip(1).step_by(3).filter(|graph| graph.nodes.len() <= SMALL);
    small.enumerate().for_each(|(index, graph)| *graph = flow::graph(&mut rng, index));
    graphs
}

/// Graphs for the executor's weave, which takes only those that are declared in order. The first has
/// more than one leaf.
pub fn woven_graphs(seed: u64, count: usize) -> Vec<Graph> {
    let mut rng = Rng::with_seed(seed.rotate_left(16));
    let draw = |index: usize| match index % 3 {
        0 => {
            let size = if index == 0 { 20 } else { rng.usize(4..=SMALL) };
            let builder = Builder::new(&mut rng, Layout::Tangled, 1.0, Plan::default());
            Builder { is_in_order: true, ..builder }.graph(size)
        }
        kind => flow::woven(&mut rng, kind == 2),
    };
    (0..count).map(draw).collect()
}

/// Small graphs meet the most rules for their time in the compiler. The few large ones outgrow
/// whatever the executor keeps in one word, one group of nodes or one waker.
fn flat(rng: &mut Rng, index: usize) -> Graph {
    let (size, layout) = match index % 48 {
        7 => (44, Layout::Levels),
        15 => (24, Layout::Wide),
        31 => (66, Layout::Tangled),
        39 => (140, Layout::Levels),
        47 => (132, Layout::Wide),
        _ => (rng.usize(2..=SMALL), pick(rng, &LAYOUTS)),
    };
    // An executor may take short cuts where attributes are absent, so some graphs have none.
    let richness = match layout {
        _ if size <= SMALL => pick(rng, &[0.0, 0.5, 1.0, 1.0, 1.5]),
        Layout::Levels => 0.0,
        _ => 0.5,
    };
    let graph = Builder::new(rng, layout, richness, Plan::default()).graph(size);
    Graph { is_durable: size <= SMALL && richness >= 1.0 && index.is_multiple_of(2), ..graph }
}

fn with_constructs(rng: &mut Rng, index: usize) -> Graph {
    let (size, layout) = (rng.usize(2..=4), pick(rng, &LAYOUTS));
    let graph = Builder::new(rng, layout, 1.5, Plan::featuring(index)).graph(size);
    Graph { is_durable: true, ..graph }
}

pub(super) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

#[derive(Clone, Copy)]
enum Layout {
    Chain,
    /// Each node waits for the whole level before it, as in `join!` after `join!`.
    Levels,
    Wide,
    Tangled,
}

pub(super) struct Builder {
    pub rng: Rng,
    layout: Layout,
    /// Scales the chance of every attribute.
    richness: f64,
    plan: Plan,
    /// The places of the level before this one.
    previous: Range<usize>,
    level_end: usize,
    /// Each node is declared after its predecessors.
    is_in_order: bool,
}

/// Draws the workflow of a nested node.
pub(super) fn nested(rng: &mut Rng, plan: Plan) -> Graph {
    let (size, layout) = (rng.usize(2..=3), pick(rng, &LAYOUTS));
    Builder::new(rng, layout, 1.5, plan).graph(size)
}

impl Builder {
    fn new(rng: &mut Rng, layout: Layout, richness: f64, plan: Plan) -> Self {
        Self {
            rng: rng.fork(),
            layout,
            richness,
            plan,
            previous: 0..0,
            level_end: 0,
            is_in_order: false,
        }
    }

    pub fn for_flow(rng: &mut Rng) -> Self {
        Self::new(rng, Layout::Tangled, 0.7, Plan::default())
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn attribute(&mut self, probability: f64) -> bool {
        self.chance(probability * self.richness)
    }

    /// A graph with its own attributes, and nodes that are yet to be drawn.
    pub fn blank(&mut self, size: usize, error_type: ErrorType) -> Graph {
        let has_error = error_type != ErrorType::None;
        Graph {
            nodes: vec![Node::default(); size],
            error_type,
            policy: (has_error && self.attribute(0.25)).then(|| pick(&mut self.rng, &POLICIES)),
            timeout: (has_error && self.attribute(0.2)).then(|| self.rng.u64(3..12) * TICK),
            output: None,
            is_nested: self.plan.is_nested(),
            is_durable: false,
        }
    }

    fn graph(&mut self, size: usize) -> Graph {
        let error_type = match self.rng.u8(..10) {
            0 if size <= SMALL => ErrorType::None,
            0..5 => ErrorType::Unique,
            _ => ErrorType::Cloneable,
        };
        let error_type = self.plan.error_type.unwrap_or(error_type);
        let has_error = error_type != ErrorType::None;
        let mut graph = self.blank(size, error_type);

        let mut order: Vec<NodeId> = (0..size).collect();
        if self.chance(0.7) && !self.is_in_order {
            self.rng.shuffle(&mut order);
        }
        let finally = if self.attribute(0.4) { self.rng.usize(1..size.min(4)) } else { 0 };
        let ordinary = size - finally;
        for (place, &id) in order.iter().enumerate() {
            let mut node = self.node(has_error, place >= ordinary);
            self.connect(&mut node, &graph, &order[..place]);
            self.plan.apply(&mut self.rng, &mut node, &graph, &order[..place]);
            graph.nodes[id] = node;
        }
        if self.chance(0.8) {
            let place = if self.chance(0.7) { ordinary - 1 } else { self.rng.usize(..ordinary) };
            // The ports that a nested workflow feeds would mistake its `Option` for their own.
            graph.output = Some(self.output(&graph, Source::Node(order[place])))
                .filter(|port| !graph.is_nested || port.shape == Shape::Plain);
        }
        if error_type == ErrorType::Unique {
            lend_errors_that_cannot_move(&mut graph);
        }
        graph
    }

    pub fn node(&mut self, has_error: bool, finally: bool) -> Node {
        let when = self.attribute(0.2);
        if !has_error {
            return Node { when, finally, ..Node::default() };
        }
        let fallible = self.chance(0.8);
        let policies = if finally { &[Policy::Ignore][..] } else { &POLICIES };
        Node {
            policy: self.attribute(0.35).then(|| pick(&mut self.rng, policies)),
            catch_panic: self.attribute(0.1),
            retry: (fallible && self.attribute(0.15)).then(|| self.retry()),
            timeout: self.attribute(0.15).then(|| self.rng.u64(1..5) * TICK),
            fallible,
            when,
            finally,
            ..Node::default()
        }
    }

    pub fn retry(&mut self) -> Retry {
        Retry {
            times: self.rng.usize(1..=3),
            backoff: self.rng.u64(0..3) * TICK,
            max_backoff: self.rng.u64(2..8) * TICK,
            within: self.chance(0.3).then(|| self.rng.u64(2..10) * TICK),
            reads_error: self.rng.bool(),
        }
    }

    fn connect(&mut self, node: &mut Node, graph: &Graph, earlier: &[NodeId]) {
        let sources = self.sources(node.finally, earlier);
        let ports = if sources.len() > 3 { 0.1 } else { 0.75 };
        for source in sources {
            if self.chance(ports) {
                let shape = self.shape(graph, Source::Node(source), node.finally);
                node.ports.push(self.port(Source::Node(source), shape));
            } else if !node.after.contains(&source) {
                node.after.push(source);
            }
        }
        if self.chance(0.15) {
            let place = self.rng.usize(..=node.ports.len());
            node.ports.insert(place, self.port(Source::Input, Shape::Plain));
        }
    }

    fn sources(&mut self, finally: bool, earlier: &[NodeId]) -> Vec<NodeId> {
        if earlier.len() == self.level_end {
            self.previous = self.previous.end..self.level_end;
            self.level_end += pick(&mut self.rng, &[1, 1, 1, 1, 2, 2, 3, 3, 5, 20]);
        }
        let count = match self.layout {
            _ if earlier.is_empty() => 0,
            _ if finally => self.rng.usize(0..=3),
            Layout::Chain => return vec![earlier[earlier.len() - 1]],
            Layout::Levels => return earlier[self.previous.clone()].to_vec(),
            Layout::Wide => pick(&mut self.rng, &[0, 0, 1, 1, 2]),
            Layout::Tangled => pick(&mut self.rng, &[0, 1, 1, 2, 2, 3]),
        };
        (0..count).map(|_| pick(&mut self.rng, earlier)).collect()
    }

    pub fn shape(&mut self, graph: &Graph, source: Source, finally: bool) -> Shape {
        let (may_skip, may_fail) = if finally {
            (true, graph.error_type != ErrorType::None)
        } else {
            (graph.may_send_skip(source), graph.may_send_failure(source))
        };
        match (may_skip && self.chance(0.5), may_fail && self.chance(0.45)) {
            (false, false) => Shape::Plain,
            (true, false) => Shape::Option,
            (false, true) => Shape::Result,
            (true, true) => pick(&mut self.rng, &[Shape::OptionOfResult, Shape::ResultOfOption]),
        }
    }

    pub fn port(&mut self, source: Source, shape: Shape) -> Port {
        let (borrows_value, borrows_error) = (self.chance(0.35), self.chance(0.25));
        Port { source, shape, borrows_value, borrows_error, names_node: self.rng.bool() }
    }

    pub fn output(&mut self, graph: &Graph, source: Source) -> Port {
        let optional =
            graph.may_send_plain_skip(source) || (graph.may_send_skip(source) && self.rng.bool());
        let shape = if optional { Shape::Option } else { Shape::Plain };
        Port { borrows_value: false, ..self.port(source, shape) }
    }
}

/// Leaves owning ports only where the language promises to do without `E: Clone`.
fn lend_errors_that_cannot_move(graph: &mut Graph) {
    for node in 0..graph.nodes.len() {
        for port in 0..graph.nodes[node].ports.len() {
            let moves = graph.moves_error(node, port) && !graph.nodes[node].repeats();
            graph.nodes[node].ports[port].borrows_error = !moves;
        }
    }
}
