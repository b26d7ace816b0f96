//! What matters for money, checked from the traces alone.
//!
//! The interpreter gives up at a race, and knows no rerun. These checks predict nothing, so they
//! hold of every run that has ended.

mod deeds;
mod keys;
mod signals;
mod undos;

use workflow_runtime::Status;

use crate::graph::{Graph, Node, NodeId, Shape, Source};
use crate::path::Path;
use crate::script::Script;
use crate::trace::{Ending, Seen, Trace};
use deeds::{Deed, Fate, deeds};

/// Checks a run that has ended. It was last rerun after so many `earlier` calls.
///
/// # Panics
///
/// If the run has broken a rule.
pub fn check(graph: &Graph, script: &Script, traces: &[Trace], earlier: usize) {
    let ending = traces.last().and_then(|trace| trace.ending.as_ref()).expect("the run has ended");
    let audit = Audit { graph, script, ending, deeds: deeds(script, traces), earlier };
    audit.deeds.iter().for_each(|deed| audit.check_it_ran_to_its_end(deed));
    for deed in audit.recent() {
        audit.check_its_turn(deed);
        audit.check_its_steps_stood(deed);
        audit.check_keys(deed);
    }
    audit.check_undos(graph, Path::ROOT);
    audit.check_signals(traces);
}

struct Audit<'a> {
    graph: &'a Graph,
    script: &'a Script,
    ending: &'a Ending,
    deeds: Vec<Deed<'a>>,
    earlier: usize,
}

impl<'a> Audit<'a> {
    /// The deeds since the last rerun.
    fn recent(&self) -> impl Iterator<Item = &Deed<'a>> {
        self.deeds.iter().filter(|deed| self.is_recent(deed))
    }

    fn is_recent(&self, deed: &Deed<'_>) -> bool {
        deed.call >= self.earlier
    }

    /// The deeds of a node or an item, and of all that is nested in it.
    fn deeds_of(&self, part: Path) -> impl DoubleEndedIterator<Item = &Deed<'a>> {
        self.deeds.iter().filter(move |deed| deed.path.is_part_of(&part))
    }

    fn node(&self, path: Path) -> &'a Node {
        path.nodes(self.graph).last().expect("the path is not the root")
    }

    fn workflow(&self, scope: Path) -> &'a Graph {
        scope.nodes(self.graph).last().and_then(|node| node.nested.as_ref()).unwrap_or(self.graph)
    }

    /// No event shows where one attempt of a nested workflow ends and the next begins.
    fn is_retried(&self, scope: Path) -> bool {
        scope.nodes(self.graph).any(|node| node.retry.is_some())
    }

    /// That of a node of the outermost run, if there is a report.
    fn status(&self, scope: Path, node: NodeId) -> Option<Status> {
        let Ending::Report { statuses, .. } = self.ending else { return None };
        (scope == Path::ROOT).then(|| statuses[node])
    }

    fn is_ordinary(&self, deed: &Deed<'_>) -> bool {
        !deed.path.nodes(self.graph).any(|node| node.finally)
    }

    fn has_timed_out(&self, deed: &Deed<'_>) -> bool {
        self.node(deed.path).timeout.is_some_and(|limit| deed.fate == Fate::Dropped(limit))
    }

    /// Whether a panic of this body ends a call, and not the run.
    fn suspends(&self, deed: &Deed<'_>) -> bool {
        let is_guarded = deed.path.nodes(self.graph).any(|node| node.catch_panic);
        deed.fate == Fate::Panicked && self.script.is_durable && !is_guarded
    }

    /// Nothing but its own `timeout` cuts a step, a commit or an undo short, and a crash only delays it.
    fn check_it_ran_to_its_end(&self, deed: &Deed<'_>) {
        let node = self.node(deed.path);
        let mut same_call = self.deeds.iter().filter(|other| other.call == deed.call);
        let is_owed = match deed.fate {
            _ if !node.is_never_cut_short() && !node.finally => false,
            // A rerun may forget the others, and then have no need of them.
            _ if !self.is_recent(deed) && !node.is_step && node.step().is_none() => false,
            Fate::Dropped(_) if !self.has_timed_out(deed) => {
                let may_wait = node.finally && same_call.any(|other| self.suspends(other));
                assert!(may_wait, "{deed:?} was cut short");
                true
            }
            fate => fate == Fate::Interrupted || self.suspends(deed),
        };
        let is_last = self.deeds_of(deed.path).all(|other| other.began <= deed.began);
        assert!(!(is_owed && is_last), "{deed:?} was interrupted, and not made again");
    }

    /// Undos come after the ordinary nodes, last step first, and then alerts and `finally` nodes.
    fn check_its_turn(&self, deed: &Deed<'_>) {
        let scopes = (0..deed.path.depth()).map(|depth| deed.path.up_to(depth));
        for scope in scopes.take_while(|&scope| !self.is_retried(scope)) {
            let (graph, depth) = (self.workflow(scope), scope.depth());
            let has_to_wait = |other: &&Deed<'_>| {
                other.path.is_within(&scope)
                    && graph.closes_after(other.path.node_at(depth), deed.path.node_at(depth))
            };
            let early = self.recent().filter(has_to_wait).find(|other| other.began <= deed.ended);
            assert!(early.is_none(), "{early:?} did not wait for {deed:?}");
        }
    }

    /// No ordinary node runs on a step that has been undone or torn down.
    fn check_its_steps_stood(&self, deed: &Deed<'_>) {
        if !self.is_ordinary(deed) {
            return;
        }
        let mut needed = Vec::new();
        for depth in 0..deed.path.depth() {
            let (scope, id) = (deed.path.up_to(depth), deed.path.node_at(depth));
            needed.extend(required(self.workflow(scope), id).iter().map(|&it| scope.node(it)));
        }
        deed.ports.iter().for_each(|seen| origins(seen, &mut needed));
        // What a nested workflow has torn down may have made its output.
        needed.retain(|path| *path != Path::ROOT && deed.path.is_within(&path.scope()));
        for part in needed.into_iter().flat_map(|path| self.parts(path)) {
            let cleanup = self.cleanup_of(part, deed.began);
            assert!(cleanup.is_none(), "{deed:?} runs on {part} after {cleanup:?}");
        }
    }

    /// The items of a node, or else the node or item itself.
    fn parts(&self, path: Path) -> Vec<Path> {
        path.last_item().map_or_else(|| self.script.bodies(self.node(path), path), |_| vec![path])
    }

    /// The undo and the teardown of a step or of its item.
    fn cleanups(&self, part: Path) -> impl Iterator<Item = Path> {
        let nodes = self.workflow(part.scope()).nodes.iter().enumerate();
        let own = nodes.filter(move |(_, node)| node.step() == Some(part.last_node()));
        own.map(move |(id, node)| match part.last_item().filter(|_| node.undoes_items()) {
            Some(item) => part.scope().node(id).item(item),
            None => part.scope().node(id),
        })
    }

    /// An undo or a teardown that has landed `before` some event, and since its step last ran.
    fn cleanup_of(&self, part: Path, before: usize) -> Option<&Deed<'a>> {
        let last = self.deeds_of(part).rfind(|deed| deed.began < before)?;
        let is_between = |deed: &&Deed<'_>| last.began < deed.began && deed.ended < before;
        let bodies = self.cleanups(part).filter(|&cleanup| self.node(cleanup).nested.is_none());
        let mut deeds = bodies.flat_map(|cleanup| self.deeds_of(cleanup)).filter(is_between);
        deeds.find(|deed| deed.fate == Fate::Landed)
    }
}

/// The nodes that must have succeeded for node `id` to run.
fn required(graph: &Graph, id: NodeId) -> Vec<NodeId> {
    let direct = graph.nodes[id].sources().filter_map(|source| match source {
        (Source::Node(node), Shape::Plain) => Some(node),
        _ => None,
    });
    direct.flat_map(|node| required(graph, node).into_iter().chain([node])).collect()
}

fn origins(seen: &Seen, found: &mut Vec<Path>) {
    match seen {
        Seen::Value(path) => found.push(*path),
        Seen::Items(items) => items.iter().for_each(|item| origins(item, found)),
        _ => {}
    }
}
