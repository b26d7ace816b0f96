//! The nodes of a run, with their values and errors kept as text.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::rc::Rc;
use std::task::Poll;

use workflow_runtime::__private::distributed::{
    Blueprint, Encoded, Fault, Job, Outcome, Ports, Request, Start,
};
use workflow_runtime::__private::{EdgePlan, Ending, Exit, Nodes, Source, Step, Task, Turn};

use super::link::Link;
use super::work::{self, Assignment};

pub(super) type BoxedTask = Pin<Box<dyn Task<Value = Encoded, Error = String>>>;

pub(super) struct RemoteNodes {
    pub(super) blueprint: &'static Blueprint,
    pub(super) link: Rc<Link>,
    pub(super) start: Start,
    tasks: Vec<Option<BoxedTask>>,
    values: Vec<Option<Encoded>>,
    /// Each node's own error, in the order they happened.
    errors: Vec<(usize, String)>,
    /// Nodes whose error was moved into a port, and so is left out of the report.
    moved: Vec<usize>,
}

impl RemoteNodes {
    pub(super) fn new(blueprint: &'static Blueprint, link: Rc<Link>, start: Start) -> Self {
        let nodes = blueprint.plan().nodes;
        let tasks = nodes.iter().map(|_| None).collect();
        let (values, errors, moved) = (vec![None; nodes.len()], Vec::new(), Vec::new());
        Self { blueprint, link, start, tasks, values, errors, moved }
    }

    /// The request that reads the workflow's `timeout`, if it has one.
    pub(super) fn deadline_request(&self) -> Option<Request> {
        let read = self.blueprint.timeout?.iter().filter_map(|name| self.input(name));
        let ports = Ports { values: read.collect(), ..Ports::default() };
        Some(self.request("", Job::Deadline, ports))
    }

    fn request(&self, node: &str, job: Job, ports: Ports) -> Request {
        Request { route: self.start.route.clone(), node: node.to_owned(), item: None, job, ports }
    }

    /// Gives `None` for a context.
    fn input(&self, name: &str) -> Option<(String, Encoded)> {
        Some((name.to_owned(), Encoded::Value(self.start.inputs.get(name)?.clone())))
    }

    /// What has come down `edges`. A source that feeds several ports is sent once.
    fn values_of(&self, edges: &[EdgePlan]) -> BTreeMap<String, Encoded> {
        let plan = self.blueprint.plan();
        let value = |edge: &EdgePlan| match edge.source {
            Source::Input(input) => self.input(plan.inputs[usize::from(input)].name),
            Source::Node(node) => {
                let node = usize::from(node);
                Some((plan.nodes[node].name.to_owned(), self.values[node].clone()?))
            }
            Source::Key => None,
        };
        edges.iter().filter_map(value).collect()
    }

    fn fault(&self, origin: usize) -> Fault {
        let own = self.errors.iter().find(|(node, _)| *node == origin);
        let (_, error) = own.expect("the executor names only nodes that failed");
        Fault { node: self.blueprint.plan().nodes[origin].name.to_owned(), error: error.clone() }
    }

    fn begin(&mut self, turn: &Turn<'_>) -> BoxedTask {
        let (plan, node) = (&self.blueprint.plan().nodes[turn.node()], turn.node());
        let edges = &plan.edges[..plan.edges.partition_point(|edge| !edge.port.is_empty())];
        let mut ports = Ports { values: self.values_of(edges), ..Ports::default() };
        for edge in edges.iter().filter(|edge| edge.accepts.failure()) {
            let Some(origin) = edge.source_node().and_then(|source| turn.failure_from(source))
            else {
                continue;
            };
            ports.failures.insert(edge.port.to_owned(), self.fault(origin));
            if self.blueprint.nodes[node].takes_failures.contains(&edge.port) {
                self.moved.push(origin);
            }
        }
        let request = self.request(plan.name, Job::Attempt, ports);
        let (link, blueprint) = (Rc::clone(&self.link), self.blueprint);
        work::node(Assignment { link, blueprint, node, request })
    }

    pub(super) fn into_outcome(self, ending: &Ending) -> Outcome {
        let plan = self.blueprint.plan();
        let mut outcome = Outcome::of(plan, ending);
        outcome.trouble = self.link.trouble.take();
        if ending.stop.is_none() && outcome.trouble.is_none() {
            outcome.output.values = self.values_of(plan.output.as_slice());
        }
        let kept = self.errors.iter().filter(|(node, _)| !self.moved.contains(node));
        outcome.failures = kept.map(|(node, _)| self.fault(*node)).collect();
        outcome
    }
}

impl Nodes for RemoteNodes {
    fn step(&mut self, turn: &mut Turn<'_>) -> Step {
        let node = turn.node();
        let mut task = match self.tasks[node].take() {
            Some(task) => task,
            None if turn.signal().aborts() => return Step::Cancelled,
            None => self.begin(turn),
        };
        match task.as_mut().poll(turn) {
            Poll::Pending => {
                self.tasks[node] = Some(task);
                Step::Pending
            }
            Poll::Ready(Exit::Done(value)) => {
                self.values[node] = Some(value);
                Step::Succeeded
            }
            Poll::Ready(Exit::Failed(error, _)) => {
                self.errors.push((node, error));
                Step::Failed
            }
            Poll::Ready(Exit::Skipped) => Step::Skipped,
            Poll::Ready(Exit::Cancelled) => Step::Cancelled,
        }
    }
}
