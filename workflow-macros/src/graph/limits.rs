//! How large a workflow may be.

use crate::errors::error_on;
use crate::syntax::Workflow;

const MOST_NODES: usize = 2048;
const MOST_EDGES: usize = 16_384;

pub fn check_size(workflow: &Workflow) -> syn::Result<()> {
    let sizes = [
        (workflow.nodes.len() + workflow.matches.len(), MOST_NODES, "nodes"),
        (edge_count(workflow), MOST_EDGES, "edges"),
    ];
    let Some((count, limit, what)) = sizes.into_iter().find(|(count, limit, _)| count > limit)
    else {
        return Ok(());
    };
    let name = &workflow.name;
    let fault = format!("workflow `{name}` has {count} {what}, and the limit is {limit}");
    let repair = "one workflow holds up to 2,048 nodes and 16,384 edges; \
                  nest workflows with `node part() = workflow Part;`";
    Err(error_on(name, fault, repair))
}

/// Counts without taking lists apart, which could give very many edges.
fn edge_count(workflow: &Workflow) -> usize {
    let per_hop = workflow.chains.iter().flat_map(|chain| {
        let targets = chain.hops.iter().map(|(_, ends)| ends.len());
        let sources = [chain.first.len()].into_iter().chain(targets.clone());
        sources.zip(targets).map(|(sources, targets)| sources.saturating_mul(targets))
    });
    // An arm without nodes counts too, so that arms can be numbered as edges are.
    let arms = workflow.matches.iter().flat_map(|choice| &choice.arms);
    per_hop.chain(arms.map(|arm| arm.nodes.len().max(1))).fold(0, usize::saturating_add)
}
