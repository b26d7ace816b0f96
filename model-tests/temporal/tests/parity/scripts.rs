//! The model's scripts, changed so that no result depends on which body ends first.

use model_tests::graph::{Graph, Node, NodeId, Policy};
use model_tests::path::Path;
use model_tests::script::{End, Pace, Script, Settings};

/// A script with more bodies than this keeps a development server busy for too long.
const MOST_BODIES: usize = 60;

pub fn without_races(graph: &Graph, seed: u64) -> Script {
    let mut scripts = (0..).map(|draw| Script::random(graph, true, seed << 16 | draw));
    let mut script = scripts.find(|script| script.takes.len() <= MOST_BODIES).unwrap();
    let limit = script.options.and_then(|options| options.limit);
    script.options = Some(Settings { limit, ..Settings::default() });
    for take in script.takes.values_mut().flatten() {
        take.pace = Pace::Ready;
        if let End::Error { retry_after: Some(delay), .. } = &mut take.end {
            *delay = 0;
        }
    }
    tame(&mut script, graph, Path::ROOT, true, seed as usize);
    script
}

/// Lets only those bodies of the run at `scope` fail whose failure cuts nothing else short.
fn tame(script: &mut Script, graph: &Graph, scope: Path, may_fail: bool, chance: usize) {
    for (id, node) in graph.nodes.iter().enumerate() {
        let stops = matches!(graph.policy_of(id), Policy::FailFast | Policy::Drain);
        let may_fail = may_fail && (!stops || runs_alone(graph, id));
        let bodies = script.bodies(node, scope.node(id));
        for (item, &path) in bodies.iter().enumerate() {
            // Of several failed items, the node would take the one that ends first.
            let may_fail = may_fail && (!items_race(node) || item == chance % bodies.len());
            if let Some(inner) = &node.nested {
                tame(script, inner, path, may_fail, chance);
            }
            for take in script.takes.get_mut(&path).into_iter().flatten() {
                // An uncaught panic unwinds a local run, and is trouble on a cluster.
                if !may_fail || matches!(take.end, End::Panic) && !node.catch_panic {
                    take.end = End::Value;
                }
            }
        }
    }
}

fn items_race(node: &Node) -> bool {
    node.each.is_some_and(|each| !each.keep_going && each.limit != Some(1))
}

/// Whether every other ordinary node settles before node `id` starts, or waits for it.
fn runs_alone(graph: &Graph, id: NodeId) -> bool {
    let mut others = (0..graph.nodes.len()).filter(|&other| !graph.nodes[other].finally);
    others.all(|other| follows(graph, id, other) || follows(graph, other, id))
}

fn follows(graph: &Graph, later: NodeId, earlier: NodeId) -> bool {
    later == earlier
        || graph.nodes[later].edges().any(|(source, _)| follows(graph, source, earlier))
}
