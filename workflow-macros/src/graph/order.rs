//! The order in which nodes start if each succeeds at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Graph;

/// A position in the start order.
pub struct Place {
    pub node: usize,
    /// The place after the node's wave, or 0 if the node is in no wave. A wave is a set of nodes
    /// that are all that is ready, and that every later node waits for.
    pub wave_end: usize,
    /// No other node is ready when this one starts.
    pub is_sole_ready: bool,
}

/// Kahn's algorithm, taking the first declared of the ready nodes. Cycles are left out.
pub fn start_order(graph: &Graph<'_>) -> Vec<Place> {
    let nodes = 0..graph.nodes.len();
    let successors: Vec<_> = nodes.clone().map(|node| graph.successors(node)).collect();
    order_of(nodes, &successors)
}

/// [`start_order`] with the `finally` nodes where they start, for a graph without mistakes.
pub fn with_finally_last(graph: &Graph<'_>) -> Vec<Place> {
    let is_finally = |&node: &usize| graph.nodes[node].is_finally;
    let finally = Vec::from_iter((0..graph.nodes.len()).filter(is_finally));
    // They follow the last of the ordinary nodes.
    let followers = |node: usize| {
        let successors = graph.successors(node);
        let is_last = !is_finally(&node) && successors.iter().all(is_finally);
        if is_last { finally.clone() } else { successors }
    };
    order_of(0..graph.nodes.len(), &Vec::from_iter((0..graph.nodes.len()).map(followers)))
}

/// [`start_order`] for some `nodes`, whose `successors` are in rising order and among them.
pub fn order_of(nodes: impl Iterator<Item = usize>, successors: &[Vec<usize>]) -> Vec<Place> {
    let mut waiting = vec![0_usize; successors.len()];
    successors.iter().flatten().for_each(|&successor| waiting[successor] += 1);
    let mut ready: BinaryHeap<_> = nodes.filter(|&node| waiting[node] == 0).map(Reverse).collect();

    let mut order: Vec<Place> = Vec::new();
    // No node from this place on has made another node ready.
    let mut quiet_since = 0;
    while let Some(Reverse(node)) = ready.pop() {
        let (position, is_last) = (order.len(), ready.is_empty());
        order.push(Place { node, wave_end: 0, is_sole_ready: is_last });
        let others = ready.len();
        for &successor in &successors[node] {
            waiting[successor] -= 1;
            if waiting[successor] == 0 {
                ready.push(Reverse(successor));
            }
        }
        if is_last {
            let holds_up_the_rest = |place: &&mut Place| {
                let feeds = |Reverse(next): &_| successors[place.node].binary_search(next).is_ok();
                ready.iter().all(feeds)
            };
            let wave = order[quiet_since..].iter_mut().rev().take_while(holds_up_the_rest);
            wave.for_each(|place| place.wave_end = position + 1);
        }
        if ready.len() > others {
            quiet_since = position + 1;
        }
    }
    order
}
