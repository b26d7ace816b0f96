//! What a cluster calls a workflow and its jobs, and how it tells one graph from another.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::request::{ChildEnd, Job};
use super::route::Route;
use crate::plan::{Cleanup, Gathers, Inlet, NodeAttributes, NodePlan, Plan, Policy};

/// Sixteen hexadecimal digits that stand for `text`, and are the same in every release.
pub fn digest(text: &str) -> String {
    // The standard library's hashers may change between releases.
    let mut hasher = FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}

impl NodePlan {
    /// Whether a [`Job::Prepare`] comes before the node's first attempt.
    pub fn is_prepared(&self) -> bool {
        let attributes = self.attributes;
        let splits = attributes.each.is_some() && !attributes.undoes_items;
        attributes.has_when || attributes.has_after || splits || self.is_signal()
    }
}

impl Route {
    /// The plan of this run, as it is nested in one of the `registered` workflows.
    pub fn plan_among(&self, registered: &[&'static Plan]) -> Option<&'static Plan> {
        let is_outermost = |plan: &&Plan| {
            plan.workflow_type() == self.workflow && plan.fingerprint() == self.fingerprint
        };
        self.path.iter().try_fold(registered.iter().copied().find(is_outermost)?, |plan, hop| {
            Some(plan.nodes[plan.node_named(&hop.node)?].attributes.inner?())
        })
    }
}

impl Plan {
    /// The name on the cluster. Versions differ in it, so that one worker can serve several.
    pub fn workflow_type(&self) -> String {
        match self.version {
            1 => self.stored_name.to_owned(),
            version => format!("{}@{version}", self.stored_name),
        }
    }

    /// Whether a node, nested or not, has an `#[attempt]` port.
    pub fn reads_attempts(&self) -> bool {
        self.has_anywhere(|node| node.attributes.reads_attempt)
    }

    /// Whether a node, nested or not, passes `test`.
    pub fn has_anywhere(&self, test: fn(&NodePlan) -> bool) -> bool {
        self.nodes.iter().any(test) || self.nested().any(|inner| inner.has_anywhere(test))
    }

    pub fn activity_types(&self) -> Vec<String> {
        let mut types = Vec::from_iter(self.timeout_reads.map(|_| Job::Deadline.activity_type("")));
        for node in self.nodes {
            let own = match node.attributes.inner {
                _ if !node.attributes.parts.is_empty() => vec![Job::Pipeline { cursor: None }],
                _ if node.attributes.part.is_some() => Vec::new(),
                Some(_) => vec![Job::Enter, Job::Leave(ChildEnd::Expired(Default::default()))],
                None if node.is_signal() => Vec::new(),
                None => vec![Job::Attempt],
            };
            let jobs = own.into_iter().chain(node.is_prepared().then_some(Job::Prepare));
            types.extend(jobs.map(|job| job.activity_type(node.name)));
        }
        types
    }

    /// A digest of all that decides which calls a run makes, and in what order. Bodies, types and
    /// the settings of `retry`, `timeout` and `each` do not: workers supply those as the run goes.
    ///
    /// Runs in flight carry it, so what goes into it must never change.
    pub fn fingerprint(&self) -> String {
        digest(&(self.outline().join("\n") + "\n"))
    }

    /// The lines that [`Self::fingerprint`] digests.
    fn outline(&self) -> Vec<String> {
        let mut lines = vec![format!("{} {}", self.workflow_type(), self.timeout_reads.is_some())];
        let inputs = self.inputs.iter().filter(|input| !input.is_context);
        lines.extend(inputs.map(|input| format!("input {}", input.name)));
        for node in self.nodes {
            let (name, attributes) = (node.name, node.attributes);
            // Spelt out, so that the order of variants elsewhere is no stored format.
            let policy = match attributes.policy {
                Policy::Continue => 0,
                Policy::Skip => 1,
                Policy::Ignore => 2,
                Policy::FailFast => 3,
                Policy::Drain => 4,
            };
            let each = match attributes.each {
                None => 0,
                Some(Gathers::Values) => 1,
                Some(Gathers::Results) => 2,
            };
            let (has_when, is_finally) = (attributes.has_when, attributes.is_finally);
            lines.push(format!("node {name} {policy} {each} {has_when} {is_finally}"));
            lines.extend(later_lines(attributes));
            lines.extend(
                attributes.parts.first().into_iter().flat_map(|&it| self.streams_of(it.into())),
            );
            lines.extend(self.edge_lines(node.inlet()));
            lines.extend(attributes.inner.map(|inner| format!("= {}", inner().fingerprint())));
        }
        lines.push("return".to_owned());
        lines.extend(self.edge_lines(self.output));
        lines
    }

    /// Leaves out the edges from contexts, which each worker supplies.
    fn edge_lines(&self, inlet: Inlet) -> impl Iterator<Item = String> {
        inlet.feeds().filter_map(|feed| {
            let (source, fields) = (self.recorded_source(feed.edge.source)?, feed.edge.fields);
            let (port, accepts) = (feed.port_name(), feed.accepts());
            let kind = if feed.edge.is_alternative { "or" } else { "edge" };
            Some(format!("{kind} {source}{fields} {port} {} {}", accepts.skip(), accepts.failure()))
        })
    }
}

/// The lines for what format 1 did not have. A node that uses none of that has no such line.
fn later_lines(attributes: &NodeAttributes) -> impl Iterator<Item = String> {
    let words = [
        (attributes.each_key.is_some(), "keyed"),
        (attributes.each_batch.is_some(), "batch"),
        (attributes.finishes_all, "finish_all"),
        (attributes.has_after, "after"),
        (attributes.repeats, "repeat"),
        (attributes.is_commit, "commit"),
        (attributes.signal.is_some(), "signal"),
    ];
    let words = words.into_iter().filter(|(is_set, _)| *is_set).map(|(_, word)| word.to_owned());
    let lists = [("race", attributes.racers), ("withdraws", attributes.withdraws)];
    let lists = lists.into_iter().filter(|(_, nodes)| !nodes.is_empty());
    let arms = attributes.arms.iter().map(|arm| ("arm", arm.nodes));
    let line = |(word, nodes): (&str, &[u16])| {
        nodes.iter().fold(word.to_owned(), |line, node| format!("{line} {node}"))
    };
    let cleanup = attributes.cleanup.map(|cleanup| match cleanup {
        Cleanup::Undo(step) => format!("undo {step}"),
        Cleanup::Alert => "alert".to_owned(),
        Cleanup::Teardown(step) => format!("teardown {step}"),
    });
    words.chain(lists.chain(arms).map(line)).chain(cleanup)
}
