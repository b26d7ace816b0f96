//! The straight path, on which a run needs no scheduler for as long as its nodes succeed.

use proc_macro2::TokenStream;
use quote::quote;

use super::nodes::{self, GROUP};
use crate::graph::{self, Edge, Graph, Node, Route, Source, Target};
use crate::syntax::{Body, Join, NodeAttributes, Policy, WorkflowAttributes};

/// The constants that the runtime follows.
pub struct Tables {
    /// The graph's `Route`s: none if it may not take the straight path.
    pub routes: TokenStream,
    /// Its `Links`, for the weave.
    pub links: TokenStream,
}

pub fn tables(graph: &Graph<'_>) -> Tables {
    let routes = is_allowed(graph).then(|| graph::routes(graph)).flatten();
    let awaited = routes.as_ref().and_then(|_| graph::links(graph));
    // Only the weave outlives a panic, as a `finally` node needs.
    let has_finally = graph.nodes.iter().any(|node| node.is_finally);
    let routes = routes.filter(|_| awaited.is_some() || !has_finally).unwrap_or_default();
    let links = awaited.map(|awaited| link_table(graph, &routes, &awaited));
    Tables {
        routes: route_table(graph, &routes),
        links: links.unwrap_or(quote!(__wf::Links::NONE)),
    }
}

fn link_table(graph: &Graph<'_>, routes: &[Route], awaited: &[u64]) -> TokenStream {
    let places = graph.order.iter().enumerate();
    let finally = places.filter(|(_, place)| graph.nodes[place.node].is_finally);
    let finally: u64 = finally.map(|(place, _)| 1 << place).sum();
    let decides = !graph.matches.is_empty() || !graph.races.is_empty();
    let are_uneven = finally != 0 || routes.iter().any(Route::is_uneven);
    quote!(__wf::Links { awaited: &[#(#awaited),*], finally: #finally, decides: #decides, are_uneven: #are_uneven })
}

fn route_table(graph: &Graph<'_>, routes: &[Route]) -> TokenStream {
    let routes = routes.iter().map(|route| {
        let (first_arm, leaves) = (route.first_arm as u16, 0..nodes::leaves(graph));
        let waves = leaves.map(|leaf| waves(graph, route, leaf));
        quote!(__wf::Route { waves: &[#(#waves),*], first_arm: #first_arm })
    });
    quote!(&[#(#routes),*])
}

fn waves(graph: &Graph<'_>, route: &Route, leaf: usize) -> TokenStream {
    let places = leaf * GROUP..graph.order.len().min((leaf + 1) * GROUP);
    let members = |is_member: &dyn Fn(usize) -> bool| -> u16 {
        places.clone().filter(|&place| is_member(place)).map(|place| 1 << (place % GROUP)).sum()
    };
    let race_at = |place: usize| graph.nodes[graph.order[place].node].race;
    let is_racing_wave = |place: usize| {
        let (race, end) = (race_at(place), route.wave_ends[place]);
        let mut started = (0..graph.order.len()).filter(|&other| !route.is_skipped[other]);
        race.is_some()
            && (1..=places.end).contains(&end)
            && started.all(|other| match race_at(other) == race {
                true => route.wave_ends[other] == end && places.contains(&other),
                false => route.wave_ends[other] != end,
            })
    };
    let ends = members(&|place| route.wave_ends[place] == place + 1);
    let outside = members(&|place| route.wave_ends[place] == 0);
    let skipped = members(&|place| route.is_skipped[place]);
    let is_match = |place: usize| !graph.declared().contains(&graph.order[place].node);
    let deciding = members(&|place| is_match(place) || race_at(place).is_some());
    let racing = members(&is_racing_wave);
    quote!(__wf::Waves { ends: #ends, outside: #outside, skipped: #skipped, deciding: #deciding, racing: #racing })
}

/// The allow-list. No pattern here has a `..` or a catch-all, so that a new attribute, or a new
/// kind of body or edge, does not compile until someone has decided on it.
fn is_allowed(graph: &Graph<'_>) -> bool {
    let WorkflowAttributes {
        docs: _,
        scoped: _,
        plain: _,
        testable: _,
        // Each node has the policy that applies to it.
        policy: _,
        // A deadline or a journal comes with the options, and each run looks at its own.
        timeout: _,
        from_start: _,
        durable: _,
    } = &graph.syntax.attributes;
    graph.nodes.iter().all(allows_node) && graph.edges.iter().all(allows_edge)
}

fn allows_node(node: &Node<'_>) -> bool {
    let NodeAttributes {
        docs: _,
        plain: _,
        texts: _,
        // These act within the node's own turns.
        when: _,
        retry: _,
        timeout: _,
        each: _,
        catch_panic: _,
        after: _,
        repeat: _,
        throttles: _,
        policy: _,
        // Such nodes come last in the start order. A teardown is told by its `step`.
        finally: _,
        // After a panic, these would leave something to wait for.
        spawn,
        blocking,
        // The ledger decides whether it is due.
        undo,
        // A stop waits for it, and may come too late.
        commit,
        // This one stops a node when another has succeeded.
        withdraw_on,
    } = &node.syntax.attributes;
    // A run leaves the path at its first failure, before any policy applies.
    let (Policy::Continue | Policy::Skip | Policy::Ignore | Policy::FailFast | Policy::Drain) =
        node.policy;
    let allows_body = match node.syntax.body {
        Body::Block(_) | Body::Call(_) => true,
        // The inner workflow may have any of the attributes that are not allowed.
        Body::Workflow(_) => false,
        // Only a recorded run has one.
        Body::Signal => false,
    };
    allows_body
        && spawn.is_none()
        && blocking.is_none()
        && node.step.is_none()
        && undo.is_none()
        && commit.is_none()
        && withdraw_on.is_none()
}

fn allows_edge(edge: &Edge<'_>) -> bool {
    match (edge.source, edge.target, edge.join) {
        (
            Source::Input(_) | Source::Node(_) | Source::Run,
            Target::Port { node: _, port: _ } | Target::After(_) | Target::Return,
            // While no node fails, a merge or a race passes its first alternative that has a value.
            Join::List | Join::Merge | Join::Race,
        ) => true,
        // The parts of a pipeline have no turns of their own.
        (Source::Stream(..), ..) => false,
    }
}
