//! Finding cycles, by a search in three colours.

use super::Graph;
use crate::errors::Errors;

#[derive(Clone, Copy)]
enum Colour {
    White,
    /// On the path, at this depth.
    Grey(usize),
    Black,
}

struct Visit {
    node: usize,
    /// How many of the node's outgoing edges have been followed.
    followed: usize,
    /// The path holds nodes of reported cycles only at lesser depths than this.
    clean_from: usize,
}

/// The search has a stack of its own, so that a long chain cannot overflow rustc's.
///
/// Cycles that share a node are likely one mistake, so only the first of them is reported.
pub fn check(graph: &Graph<'_>, errors: &mut Errors) {
    let mut colours = vec![Colour::White; graph.nodes.len()];
    for root in 0..graph.nodes.len() {
        if !matches!(colours[root], Colour::White) {
            continue;
        }
        colours[root] = Colour::Grey(0);
        let mut path = vec![Visit { node: root, followed: 0, clean_from: 0 }];
        while let Some(visit) = path.last_mut() {
            let Some(&edge) = graph.nodes[visit.node].outgoing.get(visit.followed) else {
                colours[visit.node] = Colour::Black;
                path.pop();
                continue;
            };
            visit.followed += 1;
            let clean_from = visit.clean_from;
            let Some(next) = graph.edges[edge].target.node() else { continue };
            match colours[next] {
                Colour::White => {
                    colours[next] = Colour::Grey(path.len());
                    path.push(Visit { node: next, followed: 0, clean_from });
                }
                Colour::Grey(depth) if depth >= clean_from => {
                    report(graph, &path[depth..], errors);
                    (depth..path.len()).for_each(|depth| path[depth].clean_from = depth + 1);
                }
                Colour::Grey(_) | Colour::Black => {}
            }
        }
    }
}

fn report(graph: &Graph<'_>, cycle: &[Visit], errors: &mut Errors) {
    let first = (0..cycle.len()).min_by_key(|&index| cycle[index].node).unwrap_or(0);
    let around: Vec<_> = cycle[first..].iter().chain(&cycle[..=first]).collect();
    let names: Vec<_> = around.iter().map(|visit| &*graph.nodes[visit.node].syntax.name).collect();
    let last = around[cycle.len() - 1];
    let closing = &graph.edges[graph.nodes[last.node].outgoing[last.followed - 1]];
    errors.on(
        &closing.tokens,
        format!("this edge closes a cycle: {}", names.join(" -> ")),
        "each of these nodes would wait for itself; remove an edge, or loop with `#[repeat]`",
    );
}
