//! The order in which nodes start if each succeeds at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Graph;

pub struct Stride {
    pub node: usize,
    /// The end of the strides that are ready with this one, if all else waits for each of them;
    /// otherwise 0.
    pub level_end: usize,
}

/// Kahn's algorithm, taking the first declared of the ready nodes. It leaves out cycles.
pub fn start_order(graph: &Graph<'_>) -> Vec<Stride> {
    let nodes = 0..graph.nodes.len();
    let successors: Vec<_> = nodes.clone().map(|node| graph.successors(node)).collect();
    let mut waiting = vec![0_usize; nodes.len()];
    successors.iter().flatten().for_each(|&successor| waiting[successor] += 1);
    let mut ready: BinaryHeap<_> = nodes.filter(|&node| waiting[node] == 0).map(Reverse).collect();

    let mut order: Vec<Stride> = Vec::new();
    // The strides since the last that made a node ready.
    let mut quiet_since = 0;
    while let Some(Reverse(node)) = ready.pop() {
        let (position, is_last) = (order.len(), ready.is_empty());
        order.push(Stride { node, level_end: 0 });
        let others = ready.len();
        for &successor in &successors[node] {
            waiting[successor] -= 1;
            if waiting[successor] == 0 {
                ready.push(Reverse(successor));
            }
        }
        if is_last {
            let holds_up_the_rest = |stride: &&mut Stride| {
                let feeds = |Reverse(next): &_| successors[stride.node].binary_search(next).is_ok();
                ready.iter().all(feeds)
            };
            let level = order[quiet_since..].iter_mut().rev().take_while(holds_up_the_rest);
            level.for_each(|stride| stride.level_end = position + 1);
        }
        if ready.len() > others {
            quiet_since = position + 1;
        }
    }
    order
}
