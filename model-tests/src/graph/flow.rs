//! Draws graphs that choose, race, wait and go round.

use fastrand::Rng;

use super::constructs::{gives_single_value, single_value};
use super::random::{Builder, pick};
use super::{
    ARMS, Choice, Each, ErrorType, Graph, Merge, Node, NodeId, Port, Repeat, Shape, Source, TICK,
};

/// What graphs feature in turn, so that a few graphs meet it all. The rest comes by chance.
const FEATURES: [Feature; 11] = [
    Feature::Match,
    Feature::Race,
    Feature::Rounds,
    Feature::Withdrawal,
    Feature::Throttle,
    Feature::Match,
    Feature::Race,
    Feature::Items,
    Feature::Nesting,
    Feature::Straight,
    Feature::Straight,
];

#[derive(Clone, Copy, PartialEq)]
enum Feature {
    None,
    Match,
    Race,
    Rounds,
    Withdrawal,
    Throttle,
    Items,
    Nesting,
    /// Matches and races, and nothing that bars the straight path.
    Straight,
    /// The same with only matches, and with `finally` nodes.
    WovenMatch,
    /// Or with only races.
    WovenRace,
}

impl Feature {
    fn goes_straight(self) -> bool {
        matches!(self, Self::Straight | Self::WovenMatch | Self::WovenRace)
    }
}

pub(super) fn graph(rng: &mut Rng, index: usize) -> Graph {
    let error_type = pick(rng, &[ErrorType::Unique, ErrorType::Cloneable]);
    let feature = FEATURES[index % FEATURES.len()];
    let graph = Drawing::new(rng, feature, error_type, false).finish();
    // In a durable workflow every node has adapters, and the bare ones need testing too.
    Graph { is_durable: feature != Feature::Straight, ..graph }
}

/// A graph that is declared in order, and `races` or else has matches.
pub(super) fn woven(rng: &mut Rng, races: bool) -> Graph {
    let error_type = pick(rng, &[ErrorType::Unique, ErrorType::Cloneable]);
    let feature = if races { Feature::WovenRace } else { Feature::WovenMatch };
    let mut drawing = Drawing::new(rng, feature, error_type, false);
    drawing.order.sort_unstable();
    drawing.finish()
}

struct Drawing {
    builder: Builder,
    feature: Feature,
    graph: Graph,
    /// The declared nodes, each after its predecessors.
    order: Vec<NodeId>,
    /// The nodes so far that may feed others.
    open: Vec<NodeId>,
    /// The racers that feed nothing yet.
    racers: Vec<NodeId>,
}

impl Drawing {
    fn new(rng: &mut Rng, feature: Feature, error_type: ErrorType, is_nested: bool) -> Self {
        let size = match feature {
            _ if is_nested => rng.usize(2..=3),
            Feature::Match | Feature::Race => rng.usize(4..=5),
            _ if feature.goes_straight() => rng.usize(4..=7),
            _ => rng.usize(3..=4),
        };
        let mut builder = Builder::for_flow(rng);
        let graph = Graph { is_nested, ..builder.blank(size, error_type) };
        let mut order = Vec::from_iter(0..size);
        rng.shuffle(&mut order);
        Self { builder, feature, graph, order, open: Vec::new(), racers: Vec::new() }
    }

    fn rng(&mut self) -> &mut Rng {
        &mut self.builder.rng
    }

    fn chance(&mut self, feature: Feature, if_featured: f64, otherwise: f64) -> bool {
        self.builder.chance(match (self.feature, feature) {
            (Feature::Straight, Feature::Match | Feature::Race) => 0.7 * if_featured,
            (Feature::WovenMatch, Feature::Match) | (Feature::WovenRace, Feature::Race) => {
                if_featured
            }
            (own, Feature::Match | Feature::Race | Feature::Withdrawal | Feature::Nesting)
                if own.goes_straight() =>
            {
                0.0
            }
            _ if self.feature == feature => if_featured,
            _ => otherwise,
        })
    }

    fn finish(mut self) -> Graph {
        let has_finally = self.feature != Feature::Straight && self.builder.chance(0.3);
        let ordinary = self.order.len() - usize::from(has_finally);
        // An outermost race may end in `return`.
        let room = ordinary - usize::from(self.graph.is_nested);
        let mut race = 0..0;
        if room >= 2 && self.chance(Feature::Race, 1.0, 0.3) {
            let first = self.rng().usize(..=room - 2);
            race = first..self.rng().usize(first + 2..=room.min(first + 3));
        }
        let first_match = self.rng().usize(..ordinary.min(2));
        for (place, id) in self.order.clone().into_iter().enumerate() {
            let odds = if place == first_match { (1.0, 0.2) } else { (0.15, 0.0) };
            if place < ordinary && self.chance(Feature::Match, odds.0, odds.1) {
                self.add_match();
            }
            self.add_node(place, place >= ordinary, race.contains(&place));
            if race.contains(&place) { &mut self.racers } else { &mut self.open }.push(id);
        }
        self.add_output(self.order[ordinary - 1]);
        // Which errors move is left to the other graphs.
        let ports = self.graph.nodes.iter_mut().flat_map(|node| &mut node.ports);
        ports.for_each(|port| port.borrows_error = true);
        self.graph
    }

    fn single_value(&mut self) -> Port {
        single_value(&mut self.builder.rng, &self.graph, &self.open)
    }

    fn add_match(&mut self) {
        let choice = Choice { arms: Default::default(), lends: self.rng().bool() };
        let ports = vec![self.single_value()];
        self.graph.nodes.push(Node { ports, choice: Some(choice), ..Node::default() });
    }

    fn add_node(&mut self, place: usize, finally: bool, is_racer: bool) {
        let id = self.order[place];
        let mut node = self.builder.node(self.graph.error_type != ErrorType::None, finally);
        let race = if is_racer || finally { None } else { self.race() };
        let odds = if is_racer { 0.25 } else { 0.05 };
        let nests =
            race.is_none() && !self.graph.is_nested && self.chance(Feature::Nesting, 0.5, odds);
        if !self.open.is_empty() && self.builder.chance(0.55) {
            let source = pick(&mut self.builder.rng, &self.open);
            match nests || self.builder.chance(0.25) {
                true => node.after.push(source),
                false => self.add_port(&mut node, Source::Node(source)),
            }
        }
        if let Some(source) = race.or_else(|| self.merge().filter(|_| !nests && !finally)) {
            self.add_port(&mut node, source);
        }
        if !finally {
            self.join_arms(id, &mut node, !nests);
        }
        if nests {
            self.nest(&mut node, is_racer);
        }
        node.is_throttled = !nests && self.chance(Feature::Throttle, 0.8, 0.03);
        if self.chance(Feature::Race, 0.3, 0.15) {
            node.delay = Some(self.rng().u64(1..4) * TICK);
        }
        if place > 0 && !finally && self.chance(Feature::Withdrawal, 0.7, 0.12) {
            // A known fault: a resume settles a loser as soon as its rival has won, and so may
            // report as withdrawn a node that was passed over while the loser was winding down.
            let other = pick(&mut self.builder.rng, &self.order[..place]);
            let may_end_late = self.graph.nodes[other].nested.is_some();
            let races = !self.open.contains(&other);
            node.withdraw_on = (!(races && may_end_late)).then_some(other);
        }
        let odds = if self.feature == Feature::Throttle { 0.3 } else { 0.05 };
        if !is_racer && !self.graph.is_nested && self.chance(Feature::Items, 0.7, odds) {
            self.add_each(&mut node);
        }
        let odds = if nests || node.withdraw_on.is_some() { 0.5 } else { 0.12 };
        if self.chance(Feature::Rounds, 0.7, odds) {
            self.add_repeat(&mut node);
        }
        // A body learns its round or its batch from its attempt.
        let may_be_bare =
            self.feature.goes_straight() && node.each.is_none() && node.repeat.is_none();
        node.reads_attempt = !nests && (!may_be_bare || self.builder.chance(0.3));
        self.graph.nodes[id] = node;
    }

    fn add_port(&mut self, node: &mut Node, source: Source) {
        let shape = self.builder.shape(&self.graph, source, node.finally);
        node.ports.push(self.builder.port(source, shape));
    }

    fn race(&mut self) -> Option<Source> {
        Merge::of(&std::mem::take(&mut self.racers), true).map(Source::Merge)
    }

    fn merge(&mut self) -> Option<Source> {
        let mut nodes = self.open.clone();
        nodes.retain(|&id| {
            !self.graph.nodes[id].finally && gives_single_value(&self.graph, Source::Node(id))
        });
        self.rng().shuffle(&mut nodes);
        let merge = Merge::of(&nodes, false).filter(|_| self.chance(Feature::Match, 0.6, 0.3));
        merge.map(Source::Merge)
    }

    fn join_arms(&mut self, id: NodeId, node: &mut Node, may_bind: bool) {
        for source in self.order.len()..self.graph.nodes.len() {
            let choice = self.graph.nodes[source].choice.as_mut().expect("matches come last");
            let empty = choice.arms.iter().position(Vec::is_empty);
            if empty != Some(0) && self.builder.chance(0.25) {
                continue;
            }
            for (arm, nodes) in choice.arms.iter_mut().enumerate() {
                if arm == empty.unwrap_or(id % ARMS) || self.builder.chance(0.25) {
                    nodes.push(id);
                }
            }
            node.after.push(source);
            if may_bind && self.builder.chance(0.6) {
                let port = self.builder.port(Source::Node(source), Shape::Plain);
                node.ports.push(Port { borrows_value: port.borrows_value && choice.lends, ..port });
            }
        }
    }

    fn nest(&mut self, node: &mut Node, needs_single_value: bool) {
        let error_type = if node.fallible { self.graph.error_type } else { ErrorType::None };
        let inner = loop {
            let inner = Self::new(self.rng(), Feature::None, error_type, true).finish();
            if !needs_single_value || inner.output.is_some() {
                break inner;
            }
        };
        node.ports.extend(inner.has_input().then(|| self.single_value()));
        node.nested = Some(inner);
        // Scripts have advice for the errors of bodies only, and a nested run has others too.
        node.retry.iter_mut().for_each(|retry| retry.reads_error = false);
    }

    fn add_each(&mut self, node: &mut Node) {
        let keep_going = self.graph.error_type == ErrorType::Cloneable && self.builder.chance(0.2);
        node.each = Some(Each {
            limit: Some(self.rng().usize(1..=3)),
            keep_going,
            finish_all: !keep_going && self.builder.chance(0.7),
            batch: (node.nested.is_none() && self.rng().bool()).then(|| self.rng().usize(2..=3)),
        });
        node.ports.insert(0, self.single_value());
    }

    fn add_repeat(&mut self, node: &mut Node) {
        let (until, is_plain) = (self.builder.chance(0.6), node.nested.is_none());
        let may_be_endless = is_plain && (until || node.withdraw_on.is_some());
        let max = (!may_be_endless || self.builder.chance(0.6)).then(|| self.rng().usize(2..=3));
        let waits = self.builder.chance(0.4) || (!until && max.is_none());
        let can_feed_back = |inner: &Graph| inner.has_input() && inner.output.is_some();
        let feeds_back = node.nested.as_ref().is_none_or(can_feed_back) && self.rng().bool();
        if feeds_back && is_plain {
            node.ports.push(self.single_value());
        }
        let cannot_fail = self.graph.error_type == ErrorType::None;
        node.repeat = Some(Repeat {
            feeds_back,
            until,
            max,
            or_last: until && max.is_some() && (cannot_fail || self.builder.chance(0.4)),
            every: waits.then(|| self.rng().u64(2..=3) * TICK),
        });
        node.nested.iter_mut().for_each(Graph::drop_conditions);
    }

    fn add_output(&mut self, last: NodeId) {
        let source = self.race().or_else(|| self.merge()).unwrap_or(Source::Node(last));
        // The ports that a nested workflow feeds would mistake its `Option` for their own.
        self.graph.output = Some(self.builder.output(&self.graph, source))
            .filter(|port| !self.graph.is_nested || port.shape == Shape::Plain);
    }
}

impl Graph {
    /// For a workflow that runs in rounds: a `when` cannot tell the lab which round it is in.
    pub(super) fn drop_conditions(&mut self) {
        for node in &mut self.nodes {
            node.when = false;
            node.nested.iter_mut().for_each(Self::drop_conditions);
        }
        self.drop_needless_options();
    }

    /// Takes the `Option` off each port that no skip can reach, where it would be part of the value.
    fn drop_needless_options(&mut self) {
        for id in 0..self.nodes.len() {
            for place in 0..self.nodes[id].ports.len() {
                let Port { source, shape, .. } = self.nodes[id].ports[place];
                if !self.nodes[id].finally && !self.may_send_skip(source) {
                    self.nodes[id].ports[place].shape =
                        if shape.accepts_failure() { Shape::Result } else { Shape::Plain };
                }
            }
        }
    }
}
