//! The routes through a graph's matches, for a run in which every node that starts succeeds.

use super::order::{Place, order_of};
use super::{Edge, Graph, Target};

/// How many places all the routes of a graph may have together. Matches in a row multiply routes,
/// and this bounds the time that they take to work out.
const MOST_PLACES: usize = 4096;

/// What is known once some matches have chosen, and before the next one does.
pub struct Route {
    /// By place.
    pub is_skipped: Vec<bool>,
    /// The [`Place::wave_end`] of each place.
    pub wave_ends: Vec<usize>,
    /// The route after the first arm of the next match. Those of its other arms follow it.
    pub first_arm: usize,
    /// No match is left to choose.
    is_final: bool,
}

impl Route {
    /// Whether a run that ends on this route has a node that others could overtake.
    pub fn is_uneven(&self) -> bool {
        let mut places = self.wave_ends.iter().zip(&self.is_skipped);
        self.is_final && places.any(|(&end, &is_skipped)| end == 0 && !is_skipped)
    }
}

/// The route of no choice, then those of one choice, and so on. `None` if there are too many.
pub fn routes(graph: &Graph<'_>) -> Option<Vec<Route>> {
    let mut choices = vec![vec![None; graph.matches.len()]];
    let mut routes = Vec::new();
    while let Some(chosen) = choices.get(routes.len()).cloned() {
        let is_skipped = skipped_nodes(graph, &chosen);
        let nodes = graph.order.iter().map(|place| place.node);
        let is_open = |&node: &usize| chosen.get(node) == Some(&None) && !is_skipped[node];
        let next = nodes.clone().find(is_open);
        routes.push(Route {
            is_skipped: nodes.clone().map(|node| is_skipped[node]).collect(),
            wave_ends: wave_ends(graph, &is_skipped),
            first_arm: choices.len(),
            is_final: next.is_none(),
        });
        let Some(next) = next else { continue };
        let arms = graph.matches[next].arms.len();
        if (choices.len() + arms) * graph.nodes.len() > MOST_PLACES {
            return None;
        }
        choices.extend((0..arms).map(|arm| {
            let mut chosen = chosen.clone();
            chosen[next] = Some(arm);
            chosen
        }));
    }
    Some(routes)
}

/// By node, where `chosen` has the arm of each match that has chosen.
fn skipped_nodes(graph: &Graph<'_>, chosen: &[Option<usize>]) -> Vec<bool> {
    let mut is_skipped = vec![false; graph.nodes.len()];
    for &Place { node, .. } in &graph.order {
        let sends_skip = |source: usize| {
            let arm = chosen.get(source).copied().flatten();
            is_skipped[source]
                || arm.is_some_and(|arm| !graph.matches[source].arms[arm].contains(&node))
        };
        let brings_skip = |edge: &Edge<'_>| edge.source_node().is_some_and(sends_skip);
        let is_refused = |edge: &Edge<'_>| {
            // A `=>` only orders a `finally` node, unless it comes from a match.
            let is_arm = edge.source_node().is_some_and(|source| source < graph.matches.len());
            let only_orders =
                graph.nodes[node].is_finally && matches!(edge.target, Target::After(_)) && !is_arm;
            !only_orders
                && !edge.reading.wrapping.accepts_skip()
                && graph.alternatives(edge).iter().all(brings_skip)
        };
        is_skipped[node] = graph.incoming(node).filter(|edge| edge.is_first()).any(is_refused);
    }
    is_skipped
}

fn wave_ends(graph: &Graph<'_>, is_skipped: &[bool]) -> Vec<usize> {
    let closer = is_skipped.contains(&true).then(|| wave_ends_without(graph, is_skipped));
    // The waves of the whole graph always hold, since a skip takes no more time than a success.
    closer.flatten().unwrap_or_else(|| graph.order.iter().map(|place| place.wave_end).collect())
}

/// The waves of the nodes that are left. An arm with a chain of nodes has waves only then, since in
/// the whole graph the other arms could overtake it.
fn wave_ends_without(graph: &Graph<'_>, is_skipped: &[bool]) -> Option<Vec<usize>> {
    let count = graph.nodes.len();
    let (mut places, mut follows_skip) = (vec![0; count], vec![false; count]);
    // The nodes that are left and wait for a node, be it through skipped ones.
    let mut successors: Vec<Vec<usize>> = vec![Vec::new(); count];
    for (place, &Place { node, .. }) in graph.order.iter().enumerate().rev() {
        places[node] = place;
        let mut left = Vec::new();
        for next in graph.successors(node) {
            follows_skip[next] |= is_skipped[node];
            if is_skipped[next] { left.extend(&successors[next]) } else { left.push(next) }
        }
        left.sort_unstable();
        left.dedup();
        successors[node] = left;
    }
    (0..count).filter(|&node| is_skipped[node]).for_each(|node| successors[node].clear());
    let order = order_of((0..count).filter(|&node| !is_skipped[node]), &successors);

    // A skip settles sooner if another node waits meanwhile, and that must not change the order.
    if order.iter().any(|place| follows_skip[place.node] && !place.is_sole_ready) {
        return None;
    }
    let mut wave_ends = vec![0; count];
    for place in order.iter().filter(|place| place.wave_end != 0) {
        wave_ends[places[place.node]] = places[order[place.wave_end - 1].node] + 1;
    }
    Some(wave_ends)
}
