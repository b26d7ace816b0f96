//! Which nodes of a small graph wait for which, for the weave.

use super::Graph;

/// By place, a bit for each place that the node there waits for.
///
/// `None` if the graph is too large, or if its nodes could have their turns in another order than
/// that of their places.
pub fn links(graph: &Graph<'_>) -> Option<Vec<u64>> {
    // A racer that an arm leaves out is skipped or withdrawn, whichever comes first.
    let may_skip_racers = !graph.matches.is_empty() && !graph.races.is_empty();
    if graph.nodes.len() > u64::BITS as usize || may_skip_racers {
        return None;
    }
    let nodes = Vec::from_iter(graph.order.iter().map(|place| place.node));
    let successors = Vec::from_iter(nodes.iter().map(|&node| graph.successors(node)));
    let is_finally = |place: usize| graph.nodes[nodes[place]].is_finally;
    let is_match = |place: usize| nodes[place] < graph.matches.len();
    let (mut awaited, mut upstream) = (Vec::new(), Vec::<u64>::new());
    for (place, node) in nodes.iter().enumerate() {
        let is_awaited =
            |&it: &usize| successors[it].contains(node) || is_finally(place) && !is_finally(it);
        let sources = (0..place).filter(is_awaited);
        awaited.push(sources.clone().map(|it| 1 << it).sum());
        // What a race feeds does not wait for the sources of the losers.
        let sources = sources.filter(|&it| graph.nodes[nodes[it]].race.is_none());
        upstream.push(sources.fold(awaited[place], |all, it| all | upstream[it]));

        // Of two nodes that are due or ready at once, the scheduler takes the one that is numbered
        // first. A match is never due, and is not ready before the roots that are placed before it
        // have started. But two matches have to choose in the order of the routes.
        let may_go_before = |earlier: usize| match is_match(place) {
            true => is_match(earlier) || awaited[earlier] != 0,
            false => *node < nodes[earlier],
        };
        if (0..place).filter(|it| upstream[place] & 1 << it == 0).any(may_go_before) {
            return None;
        }
    }
    Some(awaited)
}
