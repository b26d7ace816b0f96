//! The runtime's `Nodes`, with their values and errors kept as text.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::task::Poll;

use workflow_runtime::__private::backend::{
    Encoded, EncodedFailure, EncodedReport, Ending, Exit, Inlet, Job, Nodes, Plan, Ports, Request,
    Start, Starting, Turn, TurnEnd,
};

use super::adapters::BoxedTask;
use super::assignment::Assignment;
use super::budget::Cost;
use super::context::RunContext;
use super::nested::commands_of;
use super::step_items::ports_on_items;
use super::tasks;

pub(super) struct RemoteNodes {
    pub(super) plan: &'static Plan,
    pub(super) run: Rc<RunContext>,
    pub(super) start: Start,
    tasks: Vec<Option<BoxedTask>>,
    values: Vec<Option<Encoded>>,
    /// Each node's own error, in the order they happened.
    errors: Vec<(usize, EncodedFailure)>,
    /// Nodes whose error was moved into a port, and so is left out of the report.
    moved: Vec<usize>,
}

impl RemoteNodes {
    pub(super) fn new(plan: &'static Plan, run: Rc<RunContext>, start: Start) -> Self {
        let nodes = plan.nodes;
        let tasks = nodes.iter().map(|_| None).collect();
        let (values, errors, moved) = (vec![None; nodes.len()], Vec::new(), Vec::new());
        Self { plan, run, start, tasks, values, errors, moved }
    }

    /// The request that reads the workflow's `timeout`, if it has one.
    pub(super) fn deadline_request(&self) -> Option<Request> {
        let read = self.plan.timeout_reads?.iter().filter_map(|name| self.input(name));
        let ports = Ports { values: read.collect(), ..Ports::default() };
        Some(self.request("", Job::Deadline, ports))
    }

    fn request(&self, node: &str, job: Job, ports: Ports) -> Request {
        Request {
            route: self.start.route.clone(),
            node: node.to_owned(),
            item: None,
            key: None,
            round: None,
            attempt: None,
            generation: None,
            job,
            ports,
        }
    }

    /// Gives `None` for a context.
    fn input(&self, name: &str) -> Option<(String, Encoded)> {
        Some((name.to_owned(), Encoded::Value(self.start.inputs.get(name)?.clone())))
    }

    /// What has come to the ports of `inlet`. A source that feeds several ports is sent once.
    fn values_of(&self, inlet: Inlet) -> BTreeMap<String, Encoded> {
        let feeds = inlet.feeds().filter(|feed| feed.port.is_some());
        // A worker takes a binding from the source of its match, by the choice.
        let sources = feeds.clone().filter_map(|feed| Some(&self.plan.nodes[feed.source_node()?]));
        let matched = sources.filter(|node| node.is_match()).flat_map(|node| node.inlet().feeds());
        let values = feeds.chain(matched).filter_map(|feed| {
            let name = self.plan.recorded_source(feed.edge.source)?;
            match feed.source_node() {
                Some(node) => Some((name.to_owned(), self.values[node].clone()?)),
                None => self.input(name),
            }
        });
        values.collect()
    }

    fn failure_of(&self, origin: usize) -> EncodedFailure {
        let own = self.errors.iter().find(|(node, _)| *node == origin);
        own.expect("the executor names only nodes that failed").1.clone()
    }

    /// Adds what has come to the ports of `node`, which has its turn or is a part of that one's pipeline.
    fn feed(&mut self, node: usize, ports: &mut Ports, turn: &Turn<'_>) {
        let (plan, inlet) = (self.plan, self.plan.nodes[node].inlet());
        ports.values.extend(self.values_of(inlet));
        let mut by_item = Vec::new();
        for (step, port) in ports_on_items(plan, node) {
            ports.values.remove(step);
            by_item.push(port.name);
        }
        for (number, port) in (0..).zip(inlet.ports).filter(|(_, port)| port.accepts.failure()) {
            let origin =
                turn.failure_at_part(node, number).filter(|_| !by_item.contains(&port.name));
            let Some(origin) = origin else { continue };
            let name = match plan.nodes[node].attributes.part {
                Some(_) => format!("{}.{}", plan.nodes[node].name, port.name),
                None => port.name.to_owned(),
            };
            ports.failures.insert(name, self.failure_of(origin));
            if port.owns_failure {
                self.moved.push(origin);
            }
        }
    }

    fn begin(&mut self, turn: &Turn<'_>) -> BoxedTask {
        let (plan, node) = (self.plan, turn.node());
        let mut ports = Ports::default();
        plan.unit_of(node).for_each(|part| self.feed(part, &mut ports, turn));
        let mut request = self.request(plan.nodes[node].name, Job::Attempt, ports);
        request.generation = self.run.generations.of(plan, node, &request);
        if plan.nodes[node].attributes.is_finally {
            self.run.budget.release_undos();
        }
        let undo_cost = plan.nodes[node].attributes.undo.map(|undo| self.cost_of(undo.into()));
        tasks::node(Assignment { run: Rc::clone(&self.run), plan, node, request, undo_cost })
    }

    /// Keeps the value of `node`, or those of all the parts of its pipeline.
    fn keep(&mut self, node: usize, value: Encoded) {
        match value {
            Encoded::Items(values) if self.plan.nodes[node].attributes.part.is_some() => {
                let parts = self.plan.unit_of(node).zip(values);
                parts.for_each(|(part, value)| self.values[part] = Some(value));
            }
            value => self.values[node] = Some(value),
        }
    }

    /// What one attempt of `node` would add to the history, with the values that there are so far.
    fn cost_of(&self, node: usize) -> Cost {
        let node = &self.plan.nodes[node];
        let bytes = self.values_of(node.inlet()).values().map(Encoded::size).sum();
        Cost { commands: commands_of(node), bytes }
    }

    pub(super) fn into_report(self, ending: &Ending) -> EncodedReport {
        let plan = self.plan;
        let mut report = EncodedReport::of(plan, ending);
        report.trouble = self.run.trouble.take();
        if ending.stop.is_none() && report.trouble.is_none() {
            report.output.values = self.values_of(plan.output);
        }
        let kept = self.errors.iter().filter(|(node, _)| !self.moved.contains(node));
        report.failures = kept.map(|(node, _)| self.failure_of(*node)).collect();
        report
    }
}

impl Nodes for RemoteNodes {
    fn take_turn(&mut self, turn: &mut Turn<'_>) -> TurnEnd {
        let node = turn.node();
        let mut task = match self.tasks[node].take() {
            Some(task) => task,
            None if !turn.may_start(Starting::Attempt) => return TurnEnd::Cancelled,
            None => self.begin(turn),
        };
        match task.as_mut().poll(turn) {
            Poll::Pending => {
                self.tasks[node] = Some(task);
                TurnEnd::Pending
            }
            Poll::Ready(Exit::Done(value)) => {
                self.run.generations.spend_node(self.plan, node);
                self.keep(node, value);
                TurnEnd::Succeeded
            }
            Poll::Ready(Exit::Failed(error, _)) => {
                let (node, item) = turn.failed_part().unwrap_or_else(|| (node, turn.failed_item()));
                let (name, item) = (self.plan.nodes[node].name, item.map(|it| it.to_string()));
                turn.describe(|| error.message);
                let failure = EncodedFailure { node: name.to_owned(), item, error: error.encoded };
                turn.locate(|| failure.path());
                self.errors.push((node, failure));
                TurnEnd::Failed
            }
            Poll::Ready(Exit::Skipped) => TurnEnd::Skipped,
            Poll::Ready(Exit::Cancelled) => TurnEnd::Cancelled,
        }
    }
}
