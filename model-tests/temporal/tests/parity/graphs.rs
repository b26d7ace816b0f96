//! The model's graphs, changed so that no result depends on a clock.

use crate::graph::{Graph, Millis, graphs};

const HOUR: Millis = 3_600_000;

/// Only graphs whose values can be stored are taken, and at least one in three is such.
pub fn untimed(seed: u64, count: usize) -> Vec<Graph> {
    let durable = graphs(seed, 3 * count).into_iter().filter(|graph| graph.is_durable);
    let mut graphs = Vec::from_iter(durable.take(count));
    graphs.iter_mut().for_each(stop_the_clock);
    graphs
}

/// No limit is ever reached, and no wait is long.
fn stop_the_clock(graph: &mut Graph) {
    graph.timeout = graph.timeout.and(Some(HOUR));
    for node in &mut graph.nodes {
        node.timeout = node.timeout.and(Some(HOUR));
        if let Some(retry) = &mut node.retry {
            (retry.backoff, retry.within) = (retry.backoff.min(1), retry.within.and(Some(HOUR)));
        }
        node.nested.iter_mut().for_each(stop_the_clock);
    }
}
