//! Races and `withdraw_on`: which node can stop which other.

use super::{Graph, Source};
use crate::errors::{Errors, suggest};
use crate::syntax::Join;
use crate::text;

pub fn check(graph: &mut Graph<'_>, errors: &mut Errors) {
    for racers in &graph.races {
        racers.iter().for_each(|&racer| check_racer(graph, racer, racers[0], errors));
    }
    for node in graph.declared() {
        if let Some(other) = withdrawer(graph, node, errors) {
            graph.nodes[other].withdraws.push(node);
        }
    }
}

fn check_racer(graph: &Graph<'_>, racer: usize, first: usize, errors: &mut Errors) {
    let (node, first) = (&graph.nodes[racer], &graph.nodes[first]);
    let (name, mut edges) = (&node.syntax.name, graph.outgoing(Source::Node(racer)));
    if let Some(edge) = edges.clone().find(|edge| edge.join != Join::Race) {
        errors.on(
            &edge.tokens,
            format!("`{name}` is in a race, so it cannot also feed `{}`", graph.target_text(edge.target)),
            "a racer that loses has no value; go on from the race's target, or race a nested workflow",
        );
    } else if let Some(edge) = edges.next().filter(|_| node.is_finally != first.is_finally) {
        errors.on(
            &edge.tokens,
            format!(
                "`{name}` cannot race `{}`, since only one of them is `finally`",
                first.syntax.name
            ),
            "a `finally` node starts after every ordinary node; mark all racers, or none",
        );
    }
}

/// The node that the `withdraw_on` of `node` names, unless that is a mistake.
fn withdrawer(graph: &Graph<'_>, node: usize, errors: &mut Errors) -> Option<usize> {
    let own = &graph.nodes[node];
    let ident = &own.syntax.attributes.withdraw_on.as_ref()?.value;
    let (name, wanted) = (&own.syntax.name, text::name(ident));
    let found = graph.declared().find(|&other| graph.nodes[other].syntax.name == wanted);
    let (fault, repair) = match found {
        None => {
            let names = Vec::from_iter(graph.syntax.nodes.iter().map(|node| &*node.name));
            (format!("there is no node `{wanted}`"), suggest(&wanted, "nodes", &names))
        }
        Some(other) if other == node => {
            (format!("`{name}` cannot withdraw itself"), "name another node".to_owned())
        }
        Some(other) if own.is_finally && !graph.nodes[other].is_finally => (
            format!("`{name}` would never run: it is `finally`, and so starts after `{wanted}`"),
            "remove `withdraw_on`, or `finally`".to_owned(),
        ),
        Some(other)
            if graph.nodes[other].is_finally && !own.is_finally || graph.leads_to(node, other) =>
        {
            (
                format!("`{wanted}` waits for `{name}`, so it cannot withdraw `{name}`"),
                format!("name a node that runs beside `{name}`"),
            )
        }
        Some(other) => return Some(other),
    };
    errors.on(ident, fault, repair);
    None
}
