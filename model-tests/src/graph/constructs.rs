//! Draws the constructs that change how a node's body is run: `each`, threads and nesting.

use fastrand::Rng;

use super::random::{nested, pick};
use super::{Each, ErrorType, Graph, Node, NodeId, Port, Shape, Source, Thread};

/// How many workflows can lie within one another.
pub const DEPTH: usize = 3;

/// The combinations that graphs feature in turn, so that a few graphs meet them all.
const FEATURES: [Constructs; 12] = {
    const fn of(items: Items, thread: Option<Thread>, nests: bool) -> Constructs {
        Constructs { items, thread, nests }
    }
    let (spawn, blocking) = (Some(Thread::Spawn), Some(Thread::Blocking));
    [
        of(Items::Many, None, false),
        of(Items::None, None, true),
        of(Items::Many, blocking, false),
        of(Items::Many, None, true),
        of(Items::Many, spawn, false),
        of(Items::None, spawn, true),
        of(Items::Few, None, false),
        of(Items::None, blocking, false),
        of(Items::Few, None, true),
        of(Items::None, spawn, false),
        of(Items::Few, spawn, true),
        of(Items::Few, blocking, false),
    ]
};

#[derive(Clone, Copy)]
struct Constructs {
    items: Items,
    thread: Option<Thread>,
    nests: bool,
}

/// How many items may be in flight.
#[derive(Clone, Copy, PartialEq)]
enum Items {
    None,
    Few,
    /// More than the 16 that may share a waker.
    Many,
}

/// Which constructs the nodes of one graph get. By default they get none.
#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    /// For one node, if none has had it yet.
    feature: Option<Constructs>,
    /// Whether the other nodes get some by chance.
    mixes: bool,
    /// Threads blur the order of events, so they come only where they are featured.
    allows_threads: bool,
    depth: usize,
    /// That of the workflow around this one.
    pub error_type: Option<ErrorType>,
}

impl Plan {
    pub fn featuring(index: usize) -> Self {
        let feature = FEATURES[index % FEATURES.len()];
        let allows_threads = feature.thread.is_some();
        Self { feature: Some(feature), mixes: true, allows_threads, ..Self::default() }
    }

    pub fn is_nested(self) -> bool {
        self.depth > 0
    }

    /// Gives a connected node its constructs, and bends its ports to what those allow.
    pub fn apply(&mut self, rng: &mut Rng, node: &mut Node, graph: &Graph, earlier: &[NodeId]) {
        if !self.mixes {
            return;
        }
        // Every graph has a second node, and that one is the last to be left without a feature.
        let feature = self.feature.take_if(|_| !earlier.is_empty() || rng.bool());
        let Constructs { items, thread, nests } = feature.unwrap_or_else(|| self.by_chance(rng));
        node.thread = thread;
        if thread.is_some() {
            own_ports(node, graph);
        }
        if nests {
            self.nest(rng, node, graph, earlier);
        }
        if items != Items::None {
            let limit = match items {
                Items::Few => Some(rng.usize(1..=3)),
                // The default for `blocking` depends on the machine.
                _ => (rng.bool() || thread == Some(Thread::Blocking)).then(|| rng.usize(20..=32)),
            };
            let keep_going = graph.error_type == ErrorType::Cloneable && rng.u8(..5) < 3;
            node.each = Some(Each { limit, keep_going, ..Each::default() });
            node.ports.insert(0, single_value(rng, graph, earlier));
        }
    }

    fn by_chance(self, rng: &mut Rng) -> Constructs {
        let nests = self.depth + 1 < DEPTH && rng.u8(..10) == 0;
        let kind = if nests || rng.bool() { Thread::Spawn } else { Thread::Blocking };
        Constructs {
            items: if rng.u8(..6) == 0 {
                pick(rng, &[Items::Few, Items::Many])
            } else {
                Items::None
            },
            thread: (self.allows_threads && rng.u8(..6) == 0).then_some(kind),
            nests,
        }
    }

    fn nest(self, rng: &mut Rng, node: &mut Node, graph: &Graph, earlier: &[NodeId]) {
        let plan = Self {
            feature: None,
            // No rule orders a spawned run's timers and those of the tasks that it spawns in turn.
            allows_threads: self.allows_threads && node.thread.is_none(),
            depth: self.depth + 1,
            error_type: Some(if node.fallible { graph.error_type } else { ErrorType::None }),
            ..self
        };
        let inner = nested(rng, plan);
        // The ports become the inner workflow's inputs, so the edges that it has no use for only order.
        for port in std::mem::take(&mut node.ports) {
            if let Source::Node(source) = port.source
                && !node.after.contains(&source)
            {
                node.after.push(source);
            }
        }
        node.ports.extend(inner.has_input().then(|| single_value(rng, graph, earlier)));
        node.nested = Some(inner);
        // Scripts have advice for the errors of bodies only, and a nested run has others too.
        if let Some(retry) = &mut node.retry {
            retry.reads_error = false;
        }
    }
}

/// A thread borrows nothing, so it does without the errors that cannot be cloned.
pub(super) fn own_ports(node: &mut Node, graph: &Graph) {
    for port in &mut node.ports {
        (port.borrows_value, port.borrows_error) = (false, false);
        if graph.error_type == ErrorType::Unique {
            port.shape = if port.shape.accepts_skip() { Shape::Option } else { Shape::Plain };
        }
    }
}

/// A port that owns one `Value`, as opposed to a `Vec` or `()`.
pub(super) fn single_value(rng: &mut Rng, graph: &Graph, earlier: &[NodeId]) -> Port {
    let nodes = earlier.iter().map(|&id| Source::Node(id));
    let sources = nodes.chain([Source::Input]).filter(|&source| gives_single_value(graph, source));
    let source = pick(rng, &Vec::from_iter(sources));
    Port {
        source,
        shape: Shape::Plain,
        borrows_value: false,
        borrows_error: false,
        names_node: false,
    }
}

pub(super) fn gives_single_value(graph: &Graph, source: Source) -> bool {
    let Source::Node(id) = source else { return true };
    let node = &graph.nodes[id];
    let returns_one =
        |inner: &Graph| inner.output.is_some_and(|port| gives_single_value(inner, port.source));
    node.each.is_none() && node.nested.as_ref().is_none_or(returns_one)
}
