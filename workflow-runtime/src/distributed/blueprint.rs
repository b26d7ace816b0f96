//! What a back end must know of a workflow to run it without its types.

use std::fmt::Write;

use super::{Distributed, Job, Left};
use crate::durable::{Gathers, Nested, Outline};
use crate::plan::{EdgePlan, Plan, Policy, Source};

/// A `#[distributed]` workflow, beyond its [`Outline`].
pub struct Blueprint {
    pub outline: fn() -> &'static Outline,
    /// If it has a `timeout`, the inputs that this reads.
    pub timeout: Option<&'static [&'static str]>,
    /// One for each of the plan's nodes.
    pub nodes: &'static [NodeBlueprint],
}

pub struct NodeBlueprint {
    pub nested: Option<fn() -> &'static Blueprint>,
    /// The ports that get a failure by move, which takes it out of the report.
    pub takes_failures: &'static [&'static str],
    /// Its `retry` reads a port, and so needs the ports again after a nested run.
    pub retry_reads_ports: bool,
}

impl<W: Distributed> Nested<W> {
    pub fn blueprint(self) -> &'static Blueprint {
        W::blueprint()
    }
}

impl Blueprint {
    pub fn plan(&self) -> &'static Plan {
        (self.outline)().plan
    }

    pub fn each(&self, node: usize) -> Option<Gathers> {
        (self.outline)().nodes[node].each
    }

    /// The name on the cluster. Versions differ in it, so that one worker can serve several.
    pub fn workflow_type(&self) -> String {
        match (self.outline)() {
            Outline { name, version: 1, .. } => name.to_string(),
            Outline { name, version, .. } => format!("{name}@{version}"),
        }
    }

    pub fn nested(&self) -> impl Iterator<Item = &'static Blueprint> {
        self.nodes.iter().filter_map(|node| node.nested).map(|inner| inner())
    }

    pub fn activity_types(&self) -> Vec<String> {
        let mut types = Vec::from_iter(self.timeout.map(|_| Job::Deadline.activity_type("")));
        for (index, (node, details)) in self.plan().nodes.iter().zip(self.nodes).enumerate() {
            let prepares = node.traits.has_when || self.each(index).is_some();
            let own = match details.nested {
                Some(_) => vec![Job::Enter, Job::Leave(Left::Expired(Default::default()))],
                None => vec![Job::Attempt],
            };
            let jobs = own.into_iter().chain(prepares.then_some(Job::Prepare));
            types.extend(jobs.map(|job| job.activity_type(node.name)));
        }
        types
    }

    /// A digest of all that decides which calls a run makes, and in what order. Bodies, types and
    /// the settings of `retry`, `timeout` and `each` do not: workers supply those as the run goes.
    ///
    /// Runs in flight carry it, so what goes into it must never change.
    pub fn shape(&self) -> String {
        let mut digest = Fnv(0xcbf2_9ce4_8422_2325);
        self.describe(&mut digest).expect("hashing cannot fail");
        format!("{:016x}", digest.0)
    }

    fn describe(&self, out: &mut Fnv) -> std::fmt::Result {
        writeln!(out, "{} {}", self.workflow_type(), self.timeout.is_some())?;
        for input in self.plan().inputs.iter().filter(|input| !input.is_context) {
            writeln!(out, "input {}", input.name)?;
        }
        for (index, (node, details)) in self.plan().nodes.iter().zip(self.nodes).enumerate() {
            let traits = node.traits;
            // Spelt out, so that the order of variants elsewhere is no stored format.
            let policy = match traits.policy {
                Policy::Continue => 0,
                Policy::Skip => 1,
                Policy::Ignore => 2,
                Policy::FailFast => 3,
                Policy::Drain => 4,
            };
            let each = match self.each(index) {
                None => 0,
                Some(Gathers::Values) => 1,
                Some(Gathers::Results) => 2,
            };
            write!(out, "node {} {policy} {each} ", node.name)?;
            writeln!(out, "{} {}", traits.has_when, traits.is_finally)?;
            node.edges.iter().try_for_each(|edge| self.describe_edge(edge, out))?;
            details.nested.iter().try_for_each(|inner| writeln!(out, "= {}", inner().shape()))?;
        }
        writeln!(out, "return")?;
        self.plan().output.iter().try_for_each(|edge| self.describe_edge(edge, out))
    }

    fn describe_edge(&self, edge: &EdgePlan, out: &mut Fnv) -> std::fmt::Result {
        let source = match edge.source {
            Source::Node(node) => self.plan().nodes[usize::from(node)].name,
            Source::Input(input) if !self.plan().inputs[usize::from(input)].is_context => {
                self.plan().inputs[usize::from(input)].name
            }
            // Each worker supplies these.
            Source::Input(_) | Source::Key => return Ok(()),
        };
        let (skip, failure) = (edge.accepts.skip(), edge.accepts.failure());
        writeln!(out, "edge {source}{} {} {skip} {failure}", edge.fields, edge.port)
    }
}

/// FNV-1a. The standard library's hashers may change between releases.
struct Fnv(u64);

impl Write for Fnv {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        for byte in text.bytes() {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
        Ok(())
    }
}
