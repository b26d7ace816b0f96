//! The language's rules, stated plainly and apart from the executor.
//!
//! The rules leave one thing open: the order in which things that are due in the same instant
//! happen. There the interpreter follows the run that it is checking, if that run's next event
//! is among those that the rules allow. Everything else is predicted.

mod outcomes;

use workflow_runtime::Status;

use crate::graph::{Graph, Millis, NodeId, Policy};
use crate::script::{End, Pace, Script, Settings};
use crate::trace::{Ending, Event, Fault, Trace};
use outcomes::{Message, Outcome, Outcomes};

pub fn predict(graph: &Graph, script: &Script, observed: &[(Millis, Event)]) -> Trace {
    let settings = script.options.unwrap_or_default();
    let signals = [
        settings.cancel_at.map(|time| (time, Stop::Abort, Fault::Cancelled)),
        settings.drain_at.map(|time| (time, Stop::Drain, Fault::Cancelled)),
        graph.timeout.map(|time| (time, Stop::Abort, Fault::RunTimedOut)),
    ];
    let mut run = Run {
        graph,
        script,
        settings,
        signals: signals.into_iter().flatten().collect(),
        now: 0,
        phases: vec![Phase::Waiting; graph.nodes.len()],
        turns: (0..graph.nodes.len()).collect(),
        outcomes: Outcomes::new(graph),
        stop: Stop::None,
        first_stop: None,
        panic: None,
        events: Vec::new(),
    };
    loop {
        run.hear_signals();
        run.decide();
        let allowed = run.allowed_events();
        let hint = observed.get(run.events.len()).map(|(_, event)| event);
        if let Some(event) = hint.filter(|hint| allowed.contains(hint)).or(allowed.first()) {
            run.perform(event.clone());
        } else if run.phases.iter().all(|&phase| phase == Phase::Settled) {
            return run.finish();
        } else {
            run.now = run.next_instant();
            run.turns = (0..graph.nodes.len()).collect();
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Waiting,
    /// Ready, but for its `when`.
    Untested,
    Ready,
    /// In an attempt, which ends or times out at `until`.
    Working {
        attempt: Try,
        until: Millis,
        times_out: bool,
    },
    /// Before a retry.
    Resting {
        attempt: Try,
        until: Millis,
    },
    Settled,
}

#[derive(Clone, Copy, PartialEq)]
struct Try {
    number: usize,
    first_began: Millis,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Stop {
    None,
    Drain,
    Abort,
}

struct Run<'a> {
    graph: &'a Graph,
    script: &'a Script,
    settings: Settings,
    signals: Vec<(Millis, Stop, Fault)>,
    now: Millis,
    phases: Vec<Phase>,
    /// The last declared node that may start before each one, once it is ready. A node that is
    /// not to run may settle at once or in its own turn, and its successors wait for that.
    turns: Vec<NodeId>,
    outcomes: Outcomes<'a>,
    stop: Stop,
    first_stop: Option<Fault>,
    panic: Option<NodeId>,
    events: Vec<(Millis, Event)>,
}

impl Run<'_> {
    /// A signal comes before all else that is due in its instant.
    fn hear_signals(&mut self) {
        for (time, stop, fault) in self.signals.clone() {
            if time <= self.now && !self.only_finally_is_left() {
                self.stop_run(stop, fault);
            }
        }
    }

    fn stop_run(&mut self, stop: Stop, fault: Fault) {
        self.stop = self.stop.max(stop);
        self.first_stop.get_or_insert(fault);
    }

    fn stop_for(&self, node: NodeId) -> Stop {
        if self.graph.nodes[node].finally { Stop::None } else { self.stop }
    }

    fn only_finally_is_left(&self) -> bool {
        let mut nodes = self.graph.nodes.iter().zip(&self.phases);
        nodes.all(|(node, &phase)| node.finally || phase == Phase::Settled)
    }

    /// Takes every step that runs none of the user's code.
    fn decide(&mut self) {
        let mut before = Vec::new();
        while before != self.phases {
            before.clone_from(&self.phases);
            for (id, node) in self.graph.nodes.iter().enumerate() {
                match (self.phases[id], self.stop_for(id)) {
                    (Phase::Waiting, _)
                        if node.edges().all(|edge| self.phases[edge.0] == Phase::Settled)
                            && (!node.finally || self.only_finally_is_left()) =>
                    {
                        match self.outcomes.imposed_on(id) {
                            Some(outcome) => self.pass_over(id, outcome),
                            None if node.when => self.phases[id] = Phase::Untested,
                            None => self.phases[id] = Phase::Ready,
                        }
                    }
                    (Phase::Untested | Phase::Ready, Stop::Drain | Stop::Abort)
                    | (Phase::Resting { .. }, Stop::Abort) => self.settle(id, Outcome::CANCELLED),
                    _ => {}
                }
            }
        }
    }

    fn pass_over(&mut self, id: NodeId, outcome: Outcome) {
        for (successor, node) in self.graph.nodes.iter().enumerate() {
            if node.edges().any(|edge| edge.0 == id) {
                self.turns[successor] = self.turns[successor].max(self.turns[id]);
            }
        }
        self.settle(id, outcome);
    }

    fn allowed_events(&self) -> Vec<Event> {
        let is_running =
            |phase: &&_| matches!(phase, Phase::Working { .. } | Phase::Resting { .. });
        let running = self.phases.iter().filter(is_running).count();
        let has_room = self.settings.limit.is_none_or(|limit| running < limit);
        let ready = self.phases.iter().zip(&self.turns);
        let ready = ready.filter(|(phase, _)| matches!(phase, Phase::Untested | Phase::Ready));
        let next_turn = ready.map(|(_, &turn)| turn).min();

        let allowed = |(id, &phase): (NodeId, &Phase)| match phase {
            Phase::Untested => Some(Event::Tested(id, self.outcomes.ports(id))),
            Phase::Ready if has_room && Some(id) <= next_turn => {
                Some(Event::Began(id, self.outcomes.ports(id)))
            }
            Phase::Working { .. } if self.stop_for(id) == Stop::Abort => Some(Event::Dropped(id)),
            Phase::Working { until, times_out, .. } if until == self.now => {
                Some(if times_out { Event::Dropped(id) } else { Event::Ended(id) })
            }
            Phase::Resting { until, .. } if until == self.now => {
                Some(Event::Began(id, self.outcomes.ports(id)))
            }
            _ => None,
        };
        self.phases.iter().enumerate().filter_map(allowed).collect()
    }

    fn next_instant(&self) -> Millis {
        let timers = self.phases.iter().filter_map(|&phase| match phase {
            Phase::Working { until, .. } | Phase::Resting { until, .. } => Some(until),
            _ => None,
        });
        let signals = self.signals.iter().map(|signal| signal.0);
        timers.chain(signals).filter(|&time| time > self.now).min().expect("a node is running")
    }

    fn perform(&mut self, event: Event) {
        self.events.push((self.now, event.clone()));
        match event {
            Event::Tested(id, _) => self.test(id),
            Event::Began(id, _) => self.begin(id),
            Event::Dropped(id) if self.stop_for(id) == Stop::Abort => {
                self.settle(id, Outcome::CANCELLED);
            }
            Event::Dropped(id) => self.retry_or_fail(id, Fault::TimedOut(id), None),
            Event::Ended(id) => self.end(id),
        }
    }

    fn test(&mut self, id: NodeId) {
        self.outcomes.read_ports(id);
        match self.script.nodes[id].condition {
            Some(true) => self.phases[id] = Phase::Ready,
            Some(false) => self.settle(id, Outcome::SKIPPED),
            None => self.unwind(id),
        }
    }

    fn begin(&mut self, id: NodeId) {
        self.outcomes.read_ports(id);
        let attempt = match self.phases[id] {
            Phase::Resting { attempt, .. } => attempt,
            _ => Try { number: 0, first_began: self.now },
        };
        let pace = self.script.nodes[id].attempts[attempt.number].pace;
        let needs = if let Pace::Sleeps(time) = pace { time } else { 0 };
        let limit = self.graph.nodes[id].timeout.filter(|&limit| limit <= needs);
        let until = self.now + limit.unwrap_or(needs);
        self.phases[id] = Phase::Working { attempt, until, times_out: limit.is_some() };
        if let Pace::Ready = pace {
            self.perform(Event::Ended(id));
        }
    }

    fn attempt_of(&self, id: NodeId) -> Try {
        let Phase::Working { attempt, .. } = self.phases[id] else { unreachable!() };
        attempt
    }

    fn end(&mut self, id: NodeId) {
        let (node, attempt) = (&self.graph.nodes[id], self.attempt_of(id).number);
        let fault = Fault::Error { node: id, attempt };
        let reads_error = node.retry.is_some_and(|retry| retry.reads_error);
        match self.script.nodes[id].attempts[attempt].end {
            End::Value => self.settle(id, Outcome::SUCCEEDED),
            End::Error { .. } if !reads_error => self.retry_or_fail(id, fault, None),
            End::Error { transient: true, retry_after } => {
                self.retry_or_fail(id, fault, retry_after);
            }
            End::Error { transient: false, .. } => self.fail(id, fault),
            End::Panic if node.catch_panic => self.fail(id, Fault::CaughtPanic(id)),
            End::Panic => self.unwind(id),
        }
    }

    fn retry_or_fail(&mut self, id: NodeId, fault: Fault, retry_after: Option<Millis>) {
        let Try { number, first_began } = self.attempt_of(id);
        if let Some(retry) = self.graph.nodes[id].retry.filter(|retry| number < retry.times) {
            let backoff = (retry.backoff << number).min(retry.max_backoff);
            let until = self.now + retry_after.unwrap_or(backoff);
            if retry.within.is_none_or(|within| until <= first_began + within) {
                let attempt = Try { number: number + 1, first_began };
                self.phases[id] = Phase::Resting { attempt, until };
                return;
            }
        }
        self.fail(id, fault);
    }

    fn fail(&mut self, id: NodeId, fault: Fault) {
        let message = match self.graph.policy_of(id) {
            Policy::Ignore => Message::Skip,
            _ if self.graph.nodes[id].finally => Message::Failure(fault),
            Policy::Continue => Message::Failure(fault),
            Policy::Skip => Message::SkipRemembering(fault),
            policy @ (Policy::FailFast | Policy::Drain) => {
                self.stop_run(
                    if policy == Policy::Drain { Stop::Drain } else { Stop::Abort },
                    fault,
                );
                Message::Stopped
            }
        };
        self.settle(id, Outcome { status: Status::Failed, message, own: Some(fault) });
    }

    fn unwind(&mut self, id: NodeId) {
        self.panic.get_or_insert(id);
        self.stop = Stop::Abort;
        self.settle(id, Outcome::CANCELLED);
    }

    fn settle(&mut self, id: NodeId, outcome: Outcome) {
        self.phases[id] = Phase::Settled;
        self.outcomes.record(id, outcome);
    }

    fn finish(self) -> Trace {
        let ending = match (self.panic, self.script.options) {
            (Some(node), _) => Ending::Panic(node),
            (None, None) => Ending::Output(self.outcomes.result(self.first_stop)),
            (None, Some(_)) => self.outcomes.report(self.first_stop),
        };
        Trace { events: self.events, finished_at: self.now, ending }
    }
}
