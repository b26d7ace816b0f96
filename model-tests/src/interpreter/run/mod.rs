//! One run, nested or not: which nodes may start, and what stops them.

mod signals;
mod stops;

use workflow_runtime::Status;

use super::job::{Job, Site};
use super::outcomes::{Message, Outcome, Outcomes};
use super::saga::{Aftermath, Saga};
use super::{Exit, Stop, World};
use crate::graph::{Graph, Millis, Node, NodeId, Policy};
use crate::path::Path;
use crate::script::{Script, Settings};
use crate::trace::{Blame, Ending, Event, Seen};

pub(super) struct Run<'a> {
    graph: &'a Graph,
    path: Path,
    settings: Settings,
    /// Whether a `catch_panic` lies around this run.
    is_guarded: bool,
    /// When it began in the latest call, from which the stops of its options count.
    began: Millis,
    /// When its `timeout` ends.
    deadline: Option<Millis>,
    phases: Vec<Phase<'a>>,
    /// The last declared node that may start before each one, once it is ready. A node that is
    /// not to run may settle at once or in its own turn, and its successors wait for that.
    turns: Vec<NodeId>,
    /// The nodes that passed their `when` in an earlier call, and may be tested again.
    tested_earlier: Vec<NodeId>,
    /// The nodes that have settled in this instant without an event, at once or in their own turn.
    passed_over: Vec<NodeId>,
    /// The nodes that have been withdrawn. Some may still be running.
    withdrawn: Vec<NodeId>,
    outcomes: Outcomes<'a>,
    saga: Saga<'a>,
    stop: Stop,
    /// The first stop that is the run's own, as opposed to that of the run around it.
    own_stop: Option<Seen>,
    /// Whether the run around it stopped it first.
    was_told_first: bool,
    panic: Option<Path>,
}

enum Phase<'a> {
    Waiting,
    /// Ready, but for its `when`.
    Untested,
    /// Ready, but for its `after`.
    Delayed {
        until: Millis,
    },
    Ready,
    /// A signal that waits for its value.
    Awaiting {
        since: Millis,
        until: Option<Millis>,
    },
    Running(Box<Job<'a>>),
    Settled,
}

/// Whether the node may have started and yet have had no event.
pub(super) fn may_begin_unseen(node: &Node) -> bool {
    let hides_start = |node: &Node| {
        node.is_throttled || node.delay.is_some() || node.choice.is_some() || node.is_signal
    };
    node.is_throttled || node.nested.as_ref().is_some_and(|inner| inner.has(hides_start))
}

impl<'a> Run<'a> {
    pub fn outermost(graph: &'a Graph, settings: Settings) -> Self {
        Self { settings, ..Self::new(graph, Path::ROOT, Seen::Value(Path::ROOT), false, 0) }
    }

    pub fn new(graph: &'a Graph, path: Path, input: Seen, is_guarded: bool, now: Millis) -> Self {
        Self {
            graph,
            path,
            settings: Settings::default(),
            is_guarded,
            began: now,
            deadline: graph.timeout.map(|limit| now + limit),
            phases: graph.nodes.iter().map(|_| Phase::Waiting).collect(),
            turns: (0..graph.nodes.len()).collect(),
            tested_earlier: Vec::new(),
            passed_over: Vec::new(),
            withdrawn: Vec::new(),
            outcomes: Outcomes::new(graph, input),
            saga: Saga::new(graph, path),
            stop: Stop::None,
            own_stop: None,
            was_told_first: false,
            panic: None,
        }
    }

    fn stop_for(&self, node: NodeId) -> Stop {
        match self.graph.nodes[node].finally {
            true => Stop::None,
            false if self.withdrawn.contains(&node) => Stop::Abort,
            false => self.stop,
        }
    }

    fn is_settled(&self, node: NodeId) -> bool {
        matches!(self.phases[node], Phase::Settled)
    }

    fn only_finally_is_left(&self) -> bool {
        self.graph.nodes.iter().enumerate().all(|(id, node)| node.finally || self.is_settled(id))
    }

    pub fn is_over(&self) -> bool {
        (0..self.phases.len()).all(|id| self.is_settled(id))
    }

    fn jobs(&self) -> impl Iterator<Item = &Job<'a>> {
        self.phases.iter().filter_map(|phase| match phase {
            Phase::Running(job) => Some(&**job),
            _ => None,
        })
    }

    fn jobs_mut(&mut self) -> impl Iterator<Item = &mut Job<'a>> {
        self.phases.iter_mut().filter_map(|phase| match phase {
            Phase::Running(job) => Some(&mut **job),
            _ => None,
        })
    }

    fn has_room(&self) -> bool {
        let taken = || self.jobs().filter(|job| job.holds_slot()).count();
        self.settings.limit.is_none_or(|limit| taken() < limit)
    }

    fn needs_no_slot(&self, id: NodeId) -> bool {
        self.graph.nodes[id].withdraw_on.is_some()
    }

    fn ready(&self) -> impl Iterator<Item = NodeId> {
        let ids = 0..self.phases.len();
        ids.filter(|&id| matches!(self.phases[id], Phase::Untested | Phase::Ready))
    }

    /// Takes steps that run none of the user's code, and says whether there were any.
    pub fn decide(&mut self, world: &mut World<'a>, outer: Stop) -> bool {
        self.hear_stops(world, outer);
        let mut has_moved = false;
        for id in 0..self.phases.len() {
            if self.decide_node(world, id) {
                has_moved = true;
                self.close();
            }
        }
        has_moved || (0..self.phases.len()).any(|id| self.start_silently(world, id))
    }

    fn decide_node(&mut self, world: &mut World<'a>, id: NodeId) -> bool {
        let (node, stop) = (&self.graph.nodes[id], self.stop_for(id));
        match self.phases[id] {
            Phase::Waiting
                if self.outcomes.have_arrived_at(id)
                    && (!node.finally || self.has_its_turn(id)) =>
            {
                if node.finally && self.graph.is_saga() {
                    // No rule orders the nodes that wait for an undo or a teardown.
                    world.instant.loosen();
                }
                let needless = (!self.saga.is_due(id, &self.outcomes, &world.standing))
                    .then_some(Outcome::SKIPPED);
                match needless.or_else(|| self.outcomes.imposed_on(id)) {
                    Some(outcome) => self.pass_over(world, id, outcome),
                    None if node.when => self.phases[id] = Phase::Untested,
                    None if node.choice.is_some() && stop == Stop::None => self.choose(world, id),
                    None => self.admit(world, id),
                }
            }
            Phase::Awaiting { since, until } => return self.decide_signal(world, id, since, until),
            Phase::Untested | Phase::Delayed { .. } | Phase::Ready if stop > Stop::None => {
                self.passed_over.push(id);
                self.settle(world, id, Outcome::CANCELLED)
            }
            Phase::Delayed { until } if until <= world.now => {
                world.instant.loosen();
                self.phases[id] = Phase::Ready;
            }
            Phase::Running(_) => return self.decide_job(world, id),
            _ => return false,
        }
        true
    }

    fn decide_job(&mut self, world: &mut World<'a>, id: NodeId) -> bool {
        let stop = self.stop_for(id);
        let Phase::Running(job) = &mut self.phases[id] else { return false };
        let has_moved = job.decide(world, stop);
        let (panic, exit) = (job.take_panic(), job.exit());
        if let Some(exit) = &exit {
            self.saga.note_end(id, exit, job.aftermath, &job.exits);
            self.saga.note_standing(id, exit, &mut world.standing);
        }
        if let Some(path) = panic {
            self.unwind(world, path);
        }
        let Some(exit) = exit else { return has_moved };
        if self.graph.nodes[id].each.is_some() && world.script.stop_between.is_some() {
            // The node's record comes a commit after that of its last item, and a stop may come between.
            world.instant.note_news();
        }
        let ends_unseen = match exit {
            // It was between two rounds or items, and learns of the drain only in its own turn.
            Exit::Cancelled => stop == Stop::Drain,
            // A nested run may first wait for a commit.
            Exit::Failed(_) => world.script.is_durable && self.graph.nodes[id].nested.is_some(),
            Exit::Value(_) | Exit::Panicked(_) => false,
        };
        self.passed_over.extend(ends_unseen.then_some(id));
        self.end(world, id, exit);
        true
    }

    /// A match needs no slot, and is decided before another node starts.
    fn choose(&mut self, world: &mut World<'_>, id: NodeId) {
        world.instant.note_open_step();
        world.instant.note_news();
        self.phases[id] = Phase::Settled;
        self.outcomes.choose(id, world.script, world.call);
    }

    /// Lets a node that is to run go on to its `after`, or to its start.
    fn admit(&mut self, world: &mut World<'_>, id: NodeId) {
        self.phases[id] = Phase::Ready;
        if self.graph.nodes[id].is_signal {
            world.instant.note_news();
            let until = self.graph.nodes[id].timeout.map(|limit| world.now + limit);
            self.phases[id] = Phase::Awaiting { since: world.now, until };
        } else if let Some(delay) = self.graph.nodes[id].delay {
            world.instant.note_news();
            self.phases[id] = Phase::Delayed { until: world.now + delay };
        } else if self.needs_no_slot(id) {
            // No rule gives such a node a place among those that queue for slots.
            world.instant.loosen();
        }
    }

    fn pass_over(&mut self, world: &mut World<'_>, id: NodeId, outcome: Outcome) {
        self.passed_over.push(id);
        for (successor, node) in self.graph.nodes.iter().enumerate() {
            if node.edges().any(|edge| edge.0 == id) {
                self.turns[successor] = self.turns[successor].max(self.turns[id]);
            }
        }
        self.settle(world, id, outcome);
    }

    /// A node takes its slot with its first event. This starts one that may have no such event, or
    /// its next round after an `every`, and says whether it did.
    fn start_silently(&mut self, world: &mut World<'a>, id: NodeId) -> bool {
        let node = &self.graph.nodes[id];
        let (is_due, has_slot) = match &self.phases[id] {
            Phase::Ready => {
                let has_no_items = world.script.width == 0 && node.has(|node| node.each.is_some());
                (has_no_items || may_begin_unseen(node), false)
            }
            Phase::Running(job) => (job.has_round_due(world.now), job.holds_slot()),
            _ => return false,
        };
        if !is_due || !(has_slot || self.needs_no_slot(id) || self.has_room()) {
            return false;
        }
        let rounds = self.jobs().filter(|job| job.has_round_due(world.now)).count();
        let has_rivals = self.ready().count() + rounds > 1 || world.instant.is_crowded();
        if self.settings.limit.is_some() && has_rivals && !self.needs_no_slot(id) {
            // Another node may take the slot first, and keep it.
            world.instant.note_race();
        }
        world.instant.note_silent_step();
        match &mut self.phases[id] {
            Phase::Running(job) => job.begin_due_rounds(world.now),
            _ => self.start(world, id),
        }
        true
    }

    /// The job that a ready node would be if it started now.
    fn job(&self, world: &World<'a>, id: NodeId) -> Job<'a> {
        let node = &self.graph.nodes[id];
        let is_guarded = self.is_guarded || node.catch_panic;
        let (path, ports) = (self.path.node(id), self.outcomes.ports(id));
        let undone = self.saga.undone(id, &ports);
        let paths = match &undone {
            Some(undone) => undone.items.iter().map(|item| path.item(item.0)).collect(),
            None => world.script.bodies(node, path),
        };
        Job::new(Site { id, node, ports, is_guarded, undone }, paths)
    }

    fn start(&mut self, world: &mut World<'a>, id: NodeId) {
        let node = &self.graph.nodes[id];
        let items_pause = node.each.is_some() && node.repeat.is_some_and(|it| it.every.is_some());
        if items_pause && self.settings.limit.is_some() {
            // No rule says whether a node keeps its slot while its items wait.
            world.instant.note_race();
        }
        self.outcomes.read_ports(id);
        let mut job = self.job(world, id);
        while job.decide(world, Stop::None) {}
        self.phases[id] = Phase::Running(Box::new(job));
    }

    pub fn allowed_events(&self, world: &World<'a>, allowed: &mut Vec<Event>) {
        let has_room = self.has_room();
        let may_start = |id| has_room || self.needs_no_slot(id);
        let next_turn = self.ready().map(|id| self.turns[id]).min();
        for (id, phase) in self.phases.iter().enumerate() {
            match phase {
                Phase::Untested => {
                    allowed.push(Event::Tested(self.path.node(id), self.outcomes.ports(id)))
                }
                Phase::Ready
                    if may_start(id) && (world.instant.is_loose || Some(id) <= next_turn) =>
                {
                    self.first_events(world, id, allowed);
                }
                Phase::Running(job) => job.allowed_events(world, allowed),
                _ => {}
            }
        }
    }

    /// What a ready node could do first, if it started now.
    fn first_events(&self, world: &World<'a>, id: NodeId, allowed: &mut Vec<Event>) {
        let node = &self.graph.nodes[id];
        if !node.has_items() && node.nested.is_none() && !node.reads_attempt {
            // Most nodes are of this kind, and a trial would double the time that they take.
            return allowed.push(Event::Began(self.path.node(id), self.outcomes.ports(id)));
        }
        let (mut job, mut trial) = (self.job(world, id), world.for_trial());
        while job.decide(&mut trial, Stop::None) {}
        job.allowed_events(world, allowed);
    }

    /// The node of this run that `path` leads through.
    fn node_on(&self, path: Path) -> NodeId {
        path.node_at(self.path.depth())
    }

    pub fn perform(&mut self, world: &mut World<'a>, event: &Event) {
        let id = self.node_on(event.path());
        if let Phase::Ready = self.phases[id] {
            self.start(world, id);
        }
        match &mut self.phases[id] {
            Phase::Running(job) => job.perform(world, event),
            _ => self.test(world, id),
        }
        self.close();
    }

    fn test(&mut self, world: &mut World<'_>, id: NodeId) {
        self.outcomes.read_ports(id);
        match world.script.conditions[&self.path.node(id)] {
            Some(true) => self.admit(world, id),
            Some(false) => self.settle(world, id, Outcome::SKIPPED),
            None => {
                self.unwind(world, self.path.node(id));
                self.settle(world, id, Outcome::CANCELLED);
            }
        }
    }

    fn end(&mut self, world: &mut World<'_>, id: NodeId, exit: Exit) {
        match exit {
            _ if self.withdrawn.contains(&id) => self.settle(world, id, Outcome::WITHDRAWN),
            Exit::Value(value) => {
                self.phases[id] = Phase::Settled;
                self.outcomes.record_value(id, value);
                let graph = self.graph;
                if graph.race_of(id).any(|racer| graph.nodes[racer].is_signal) {
                    // A win counts only once the journal has closed the rival signals.
                    world.instant.note_news();
                }
                for rival in graph.race_of(id).filter(|&racer| racer != id) {
                    self.outcomes.record_loss(rival);
                    self.withdraw(world, rival, id);
                }
                self.withdraw_watchers(world, id);
            }
            Exit::Failed(fault) => self.fail(world, Blame { node: id, fault }),
            Exit::Cancelled | Exit::Panicked(_) => self.settle(world, id, Outcome::CANCELLED),
        }
    }

    fn fail(&mut self, world: &mut World<'_>, blame: Blame) {
        let message = match self.graph.policy_of(blame.node) {
            Policy::Ignore => Message::Skip,
            _ if self.graph.nodes[blame.node].finally => Message::Failure(blame),
            Policy::Continue => Message::Failure(blame),
            Policy::Skip => Message::SkipRemembering(blame),
            policy @ (Policy::FailFast | Policy::Drain) => {
                let stop = if policy == Policy::Drain { Stop::Drain } else { Stop::Abort };
                self.stop_run(world, stop, Seen::Failure(blame));
                Message::Stopped
            }
        };
        self.settle(
            world,
            blame.node,
            Outcome { status: Status::Failed, message, own: Some(blame) },
        );
    }

    fn settle(&mut self, world: &mut World<'_>, id: NodeId, outcome: Outcome) {
        self.phases[id] = Phase::Settled;
        self.outcomes.record(id, outcome);
        self.withdraw_watchers(world, id);
    }

    /// After an abort of the whole run, `withdraw_on` has nothing left to do.
    fn withdraw_watchers(&mut self, world: &mut World<'_>, settled: NodeId) {
        for id in 0..self.phases.len() {
            if self.graph.nodes[id].withdraw_on == Some(settled) && self.stop < Stop::Abort {
                self.withdraw(world, id, settled);
            }
        }
    }

    fn withdraw(&mut self, world: &mut World<'_>, id: NodeId, cause: NodeId) {
        if self.withdrawn.contains(&id) {
            return;
        }
        let has_no_set_turn = |node| self.passed_over.contains(&node);
        if has_no_set_turn(id) || (has_no_set_turn(cause) && !self.is_settled(id)) {
            world.instant.note_race();
        }
        if self.is_settled(id) {
            return;
        }
        let ends_late =
            |node: &Node| node.nested.is_some() || node.is_signal || node.is_never_cut_short();
        if [id, cause].iter().any(|&node| ends_late(&self.graph.nodes[node])) {
            // It may be waiting for a commit.
            world.instant.note_news();
        }
        if world.instant.is_loose {
            world.instant.note_stop();
        }
        world.instant.loosen();
        self.withdrawn.push(id);
        if !matches!(self.phases[id], Phase::Running(_)) {
            self.pass_over(world, id, Outcome::WITHDRAWN);
        }
    }

    pub fn timers(&self, timers: &mut Vec<Millis>) {
        timers.extend(self.stops().map(|stop| stop.0));
        timers.extend(self.phases.iter().filter_map(|phase| match phase {
            Phase::Delayed { until } => Some(*until),
            Phase::Awaiting { until, .. } => *until,
            _ => None,
        }));
        self.jobs().for_each(|job| job.timers(timers));
    }

    pub fn begin_instant(&mut self) {
        self.turns = (0..self.phases.len()).collect();
        self.passed_over.clear();
        self.jobs_mut().flat_map(Job::inner_runs).for_each(Self::begin_instant);
    }

    /// Settled nodes and stops are kept, and the clocks of the next call count from now. The
    /// `timeout` of a workflow with a signal runs on.
    pub fn interrupt(&mut self, world: &mut World<'_>) {
        if !self.graph.has_signals() {
            self.deadline = self.graph.timeout.map(|limit| world.now + limit);
        } else if self.deadline.is_some() && self.began + world.script.pause == world.now {
            // The run's start may not be recorded.
            world.instant.note_race();
        }
        if !self.graph.is_nested {
            self.settings = world.script.settings(world.call);
        }
        self.began = world.now;
        self.outcomes.interrupt();
        let has_passed = |&id: &NodeId| {
            self.graph.nodes[id].when
                && matches!(
                    self.phases[id],
                    Phase::Delayed { .. }
                        | Phase::Ready
                        | Phase::Awaiting { .. }
                        | Phase::Running(_)
                )
        };
        self.tested_earlier = (0..self.phases.len()).filter(has_passed).collect();
        let (running, ready) = (self.jobs().count(), self.ready().count());
        if running > 0 && self.settings.limit.is_some_and(|limit| running + ready > limit) {
            // No rule says whether an interrupted node gets its slot back.
            world.instant.note_race();
        }
        self.jobs_mut().for_each(|job| job.interrupt(world));
    }

    /// A true `when` is not recorded, so each call may test it once more.
    pub fn excuses_test(&mut self, path: Path) -> bool {
        let id = self.node_on(path);
        if path == self.path.node(id) {
            let place = self.tested_earlier.iter().position(|&node| node == id);
            return place.map(|place| self.tested_earlier.remove(place)).is_some();
        }
        let mut inner_runs = self.jobs_mut().flat_map(Job::inner_runs);
        inner_runs.any(|inner| path.is_within(&inner.path) && inner.excuses_test(path))
    }

    fn result(&self) -> Seen {
        self.own_stop
            .clone()
            .unwrap_or_else(|| self.outcomes.result().unwrap_or_else(Seen::Failure))
    }

    pub fn aftermath(&self) -> Aftermath {
        self.saga.aftermath()
    }

    /// How a nested run ends, once it is over.
    pub fn exit(&self) -> Exit {
        match (self.panic, self.result()) {
            (Some(path), _) => Exit::Panicked(path),
            _ if self.was_told_first => Exit::Cancelled,
            (_, Seen::Error(fault) | Seen::Failure(Blame { fault, .. })) => Exit::Failed(fault),
            (_, value) => Exit::Value(value),
        }
    }

    /// How the outermost run ends, once it is over.
    pub fn ending(&self, script: &Script) -> Ending {
        match (self.panic, script.options, self.result()) {
            (Some(path), ..) => Ending::Panic(path),
            (_, Some(_), result) => self.outcomes.report(result),
            (_, None, Seen::Failure(blame)) => Ending::Output(Seen::Error(blame.fault)),
            (_, None, result) => Ending::Output(result),
        }
    }
}
