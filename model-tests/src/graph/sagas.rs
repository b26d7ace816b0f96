//! Draws graphs that undo their steps, and wait for signals.

use fastrand::Rng;

use super::constructs::{DEPTH, own_ports, single_value};
use super::random::{Builder, pick};
use super::{
    Cleanup, Each, ErrorType, Graph, Merge, Node, NodeId, Port, Repeat, Shape, Source, TICK, Thread,
};

/// What graphs feature in turn, and whether they are durable. The rest comes by chance.
const FEATURES: [(Feature, bool); 12] = [
    (Feature::Commit, true),
    (Feature::Items, true),
    (Feature::Nesting, true),
    (Feature::Signal, true),
    (Feature::Items, false),
    (Feature::Teardown, true),
    (Feature::Race, true),
    (Feature::Nesting, false),
    (Feature::NestedSignal, true),
    (Feature::Commit, false),
    (Feature::Signal, true),
    (Feature::Teardown, false),
];

#[derive(Clone, Copy, PartialEq)]
enum Feature {
    Commit,
    Items,
    Nesting,
    Teardown,
    Signal,
    /// A race with a signal in it.
    Race,
    NestedSignal,
}

pub fn sagas(seed: u64, count: usize) -> Vec<Graph> {
    let mut rng = Rng::with_seed(seed.rotate_left(16));
    let draw = |(feature, is_durable)| {
        let error_type = pick(&mut rng, &[ErrorType::Unique, ErrorType::Cloneable]);
        Drawing::new(&mut rng, Kind { feature, is_durable, error_type, depth: 0 }).finish()
    };
    FEATURES.into_iter().cycle().take(count).map(draw).collect()
}

#[derive(Clone, Copy)]
struct Kind {
    feature: Feature,
    is_durable: bool,
    error_type: ErrorType,
    depth: usize,
}

/// What an ordinary node is to be.
#[derive(Clone, Copy, Default)]
struct Role {
    has_undo: bool,
    has_teardown: bool,
    is_commit: bool,
    is_signal: bool,
    is_racer: bool,
    nests: bool,
}

struct Drawing {
    builder: Builder,
    kind: Kind,
    graph: Graph,
    /// The places in the order of declaration that no node has yet.
    free: Vec<NodeId>,
    /// The ordinary nodes so far that may feed others.
    open: Vec<NodeId>,
    /// The racers that feed nothing yet.
    racers: Vec<NodeId>,
}

impl Drawing {
    fn new(rng: &mut Rng, kind: Kind) -> Self {
        let mut builder = Builder::for_flow(rng);
        let blank = builder.blank(0, kind.error_type);
        let graph = Graph { is_nested: kind.depth > 0, is_durable: kind.is_durable, ..blank };
        Self { builder, kind, graph, free: Vec::new(), open: Vec::new(), racers: Vec::new() }
    }

    fn rng(&mut self) -> &mut Rng {
        &mut self.builder.rng
    }

    fn chance(&mut self, feature: Feature, if_featured: f64, otherwise: f64) -> bool {
        self.builder.chance(if self.kind.feature == feature { if_featured } else { otherwise })
    }

    fn finish(mut self) -> Graph {
        let roles = self.roles();
        // An alert shows from outside whether a nested run is undoing.
        let has_alert = self.builder.chance(if self.graph.is_nested { 0.6 } else { 0.3 });
        let has_finally = self.builder.chance(0.2);
        let cleanups = roles.iter().flat_map(|role| [role.has_undo, role.has_teardown]);
        let size = roles.len() + cleanups.chain([has_alert, has_finally]).filter(|&it| it).count();
        (self.graph.nodes, self.free) = (vec![Node::default(); size], Vec::from_iter(0..size));
        self.builder.rng.shuffle(&mut self.free);

        let ids = Vec::from_iter(roles.iter().map(|&role| self.add_ordinary(role)));
        let source = self.race().unwrap_or(Source::Node(ids[ids.len() - 1]));
        // The ports that a nested workflow feeds would mistake its `Option` for their own.
        self.graph.output = Some(self.builder.output(&self.graph, source))
            .filter(|port| !self.graph.is_nested || port.shape == Shape::Plain);
        for (role, step) in roles.into_iter().zip(ids) {
            let has_items = self.graph.nodes[step].each.is_some();
            let undo = if has_items { Cleanup::UndoOfItems(step) } else { Cleanup::Undo(step) };
            let own = [(role.has_undo, undo), (role.has_teardown, Cleanup::Teardown(step))];
            own.into_iter().filter(|it| it.0).for_each(|it| self.add_closing(Some(it.1)));
        }
        let last = [(has_alert, Some(Cleanup::Alert)), (has_finally, None)];
        last.into_iter().filter(|it| it.0).for_each(|it| self.add_closing(it.1));
        self.graph
    }

    fn roles(&mut self) -> Vec<Role> {
        let Kind { feature, depth, .. } = self.kind;
        let count = match feature {
            Feature::Race => 4,
            _ if depth > 0 => 2,
            Feature::Nesting | Feature::NestedSignal => self.rng().usize(2..=3),
            _ => self.rng().usize(3..=4),
        };
        let mut roles = Vec::from_iter((0..count).map(|place| Role {
            has_undo: self.builder.chance(if place + 1 < count { 0.75 } else { 0.25 }),
            has_teardown: self.chance(Feature::Teardown, 0.6, 0.1),
            is_commit: place > 0 && self.chance(Feature::Commit, 0.4, 0.15),
            nests: depth + 1 < DEPTH && self.chance(Feature::Nesting, 0.1, 0.02),
            ..Role::default()
        }));
        let (signal, place) =
            (Role { is_signal: true, ..Role::default() }, self.rng().usize(..count));
        match feature {
            Feature::Commit => roles[place.max(1)].is_commit = true,
            Feature::Nesting | Feature::NestedSignal => {
                let has_undo = self.builder.chance(0.4);
                roles[place] = Role { nests: true, has_undo, ..roles[place] };
            }
            Feature::Signal => roles[place.min(1)] = signal,
            Feature::Race => {
                let (first, is_signal) = (self.rng().usize(1..=2), self.rng().bool());
                roles[first] = Role { is_racer: true, ..signal };
                roles[first + 1] = Role { is_racer: true, is_signal, ..Role::default() };
            }
            Feature::Items | Feature::Teardown => {}
        }
        roles
    }

    fn add(&mut self, mut node: Node) -> NodeId {
        node.reads_attempt = node.nested.is_none() && !node.is_signal;
        node.reads_keys = node.reads_attempt && self.kind.is_durable;
        let id = self.free.pop().expect("the nodes were counted");
        self.graph.nodes[id] = node;
        id
    }

    /// A node with more retries and timeouts than those of other graphs have.
    fn node(&mut self, finally: bool) -> Node {
        let mut node = Node { fallible: true, ..self.builder.node(true, finally) };
        node.retry = node.retry.or(self.builder.chance(0.3).then(|| self.builder.retry()));
        node.timeout = node.timeout.or(self.builder.chance(0.1).then_some(3 * TICK));
        node.when &= self.rng().bool();
        node
    }

    fn add_ordinary(&mut self, role: Role) -> NodeId {
        let Role { is_commit, is_signal, is_racer, nests, .. } = role;
        let is_step = role.has_undo || role.has_teardown;
        let mut node = Node { is_step, is_commit, ..self.node(false) };
        if is_signal {
            let timeout = self.builder.chance(0.7).then(|| self.rng().u64(2..=6) * TICK);
            let policy = node.policy.filter(|_| timeout.is_some());
            node = Node { is_signal, timeout, policy, when: node.when, ..Node::default() };
        }
        self.connect(&mut node, !is_signal && !nests, is_racer);
        if nests {
            self.nest(&mut node);
        }
        let has_items = self.chance(Feature::Items, 0.6, if nests { 0.35 } else { 0.08 });
        if has_items && !is_signal && !is_racer {
            self.add_each(&mut node);
        }
        if nests && !node.is_never_cut_short() && self.builder.chance(0.25) {
            add_rounds(&mut node);
        } else if !is_signal && self.builder.chance(if nests { 0.15 } else { 0.04 }) {
            node.thread = Some(Thread::Spawn);
            own_ports(&mut node, &self.graph);
        }
        node.is_throttled = !is_signal && !nests && self.builder.chance(0.04);
        let odds = if is_signal { 0.4 } else { 0.15 };
        if !node.is_never_cut_short() && self.chance(Feature::Signal, 0.5, odds) {
            let mut others = self.open.clone();
            others.retain(|&other| node.edges().all(|edge| edge.0 != other));
            node.withdraw_on = self.rng().choice(others);
        }
        if !is_signal && self.builder.chance(if is_racer { 0.4 } else { 0.05 }) {
            node.delay = Some(self.rng().u64(1..4) * TICK);
        }
        let id = self.add(node);
        if is_racer { &mut self.racers } else { &mut self.open }.push(id);
        id
    }

    /// Most nodes follow the one before, so that steps depend on each other.
    fn connect(&mut self, node: &mut Node, has_ports: bool, is_racer: bool) {
        let last = self.open.last().copied().filter(|_| self.builder.chance(0.7));
        let other = self.builder.rng.choice(&self.open).copied();
        let other = other.filter(|&other| Some(other) != last && self.builder.chance(0.3));
        for source in last.into_iter().chain(other) {
            match has_ports && self.rng().bool() {
                true => self.add_port(node, Source::Node(source)),
                false => node.after.push(source),
            }
        }
        if let Some(race) = (has_ports && !is_racer).then(|| self.race()).flatten() {
            self.add_port(node, race);
        }
    }

    fn race(&mut self) -> Option<Source> {
        Merge::of(&std::mem::take(&mut self.racers), true).map(Source::Merge)
    }

    /// Which errors move is left to the other graphs.
    fn add_port(&mut self, node: &mut Node, source: Source) {
        let shape = self.builder.shape(&self.graph, source, node.finally);
        let mut port = self.builder.port(source, shape);
        port.borrows_error |= !node.finally || self.kind.error_type == ErrorType::Unique;
        // The error of an item comes without a `Failure`.
        port.names_node &= !node.undoes_items();
        node.ports.push(port);
    }

    fn nest(&mut self, node: &mut Node) {
        let feature = match self.kind.feature {
            Feature::NestedSignal => Feature::Signal,
            _ => pick(self.rng(), &[Feature::Commit, Feature::Items, Feature::Teardown]),
        };
        let kind = Kind { feature, depth: self.kind.depth + 1, ..self.kind };
        let inner = Self::new(self.rng(), kind).finish();
        let sources = if node.finally { &[][..] } else { &self.open };
        let input = single_value(&mut self.builder.rng, &self.graph, sources);
        node.ports.extend(inner.has_input().then_some(input));
        // No rule says what another attempt makes of a value that was sent.
        node.retry.take_if(|_| inner.has_signals());
        // Scripts have advice for the errors of bodies only, and a nested run has others too.
        node.retry.iter_mut().for_each(|retry| retry.reads_error = false);
        node.nested = Some(inner);
    }

    fn add_each(&mut self, node: &mut Node) {
        let keep_going = self.kind.error_type == ErrorType::Cloneable && self.builder.chance(0.3);
        let (limit, finish_all) = (self.rng().usize(1..=3), self.builder.chance(0.3));
        let finish_all = finish_all && !keep_going;
        let batch = (node.nested.is_none() && self.builder.chance(0.2)).then_some(2);
        node.each = Some(Each { limit: Some(limit), keep_going, finish_all, batch });
        node.ports.insert(0, single_value(&mut self.builder.rng, &self.graph, &self.open));
    }

    fn add_closing(&mut self, cleanup: Option<Cleanup>) {
        let mut node = Node { cleanup, ..self.node(true) };
        // A `when` is read once for all items, and an alert without one shows that a run undoes.
        node.when &= !node.undoes_items() && cleanup != Some(Cleanup::Alert);
        if node.step().is_some() && self.kind.depth == 0 && self.builder.chance(0.04) {
            self.nest_plainly(&mut node);
        } else {
            if let Some(step) = node.step().filter(|_| self.builder.chance(0.75)) {
                self.add_port(&mut node, Source::Node(step));
            }
            let other = pick(&mut self.builder.rng, &self.open);
            if Some(other) != node.step() && self.builder.chance(0.2) {
                // This port takes whatever comes, so it never keeps an undo from running.
                let port = self.builder.port(Source::Node(other), Shape::OptionOfResult);
                node.ports.push(Port { borrows_error: true, ..port });
            }
        }
        self.add(node);
    }

    /// Makes a workflow of two nodes the body of an undo or a teardown.
    fn nest_plainly(&mut self, node: &mut Node) {
        let mut inner = Self::new(&mut self.builder.rng, Kind { depth: 1, ..self.kind });
        (inner.graph.nodes, inner.free) = (vec![Node::default(); 2], vec![0, 1]);
        for after in [vec![], vec![1]] {
            let node = Node { after, when: false, ..inner.node(false) };
            inner.add(node);
        }
        node.retry.iter_mut().for_each(|retry| retry.reads_error = false);
        node.nested = Some(inner.graph);
    }
}

/// Runs a nested workflow twice.
fn add_rounds(node: &mut Node) {
    let (feeds_back, until, or_last) = Default::default();
    node.repeat = Some(Repeat { feeds_back, until, or_last, max: Some(2), every: None });
    node.nested.iter_mut().for_each(Graph::drop_conditions);
}
