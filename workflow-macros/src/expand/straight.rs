//! The straight path, on which a run needs no scheduler for as long as its nodes succeed.

use proc_macro2::TokenStream;
use quote::quote;

use super::nodes::{self, GROUP};
use crate::graph::{Edge, Graph, Node, Source, Target};
use crate::syntax::{Body, Join, NodeAttributes, Policy, WorkflowAttributes};

/// The `Waves` of each leaf, if the graph may take the straight path.
pub fn waves(graph: &Graph<'_>) -> Option<TokenStream> {
    if !is_allowed(graph) {
        return None;
    }
    let mut waves = vec![(0_u16, 0_u16); nodes::leaves(graph)];
    for (index, place) in graph.order.iter().enumerate() {
        let (ends, outside) = &mut waves[index / GROUP];
        *ends |= u16::from(place.wave_end == index + 1) << (index % GROUP);
        *outside |= u16::from(place.wave_end == 0) << (index % GROUP);
    }
    let waves =
        waves.iter().map(|(ends, outside)| quote!(__wf::Waves { ends: #ends, outside: #outside }));
    Some(quote!(&[#(#waves),*]))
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
        // A deadline or a journal comes with the options, and a run with either leaves the path.
        timeout: _,
        from_start: _,
        durable: _,
    } = &graph.syntax.attributes;
    // A match skips nodes.
    graph.matches.is_empty()
        && graph.nodes.iter().all(allows_node)
        && graph.edges.iter().all(allows_edge)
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
        // After a panic, these would leave something to wait for or to clean up.
        spawn,
        blocking,
        finally,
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
    };
    allows_body
        && spawn.is_none()
        && blocking.is_none()
        && finally.is_none()
        && withdraw_on.is_none()
}

fn allows_edge(edge: &Edge<'_>) -> bool {
    match (edge.source, edge.target, edge.join) {
        (
            Source::Input(_) | Source::Node(_) | Source::Run,
            Target::Port { node: _, port: _ } | Target::After(_) | Target::Return,
            // While all nodes succeed, a merge passes its first alternative.
            Join::List | Join::Merge,
        ) => true,
        (_, _, Join::Race) => false,
    }
}
