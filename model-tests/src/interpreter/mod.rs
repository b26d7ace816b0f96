//! The language's rules, stated plainly and apart from the executor.
//!
//! A `run` has nodes, a started node is a `job`, a job has a `lane` for each item,
//! and a lane's attempt, in one of its rounds, is a body or another run. Stops go down that tree, and exits come up.
//!
//! The rules leave one thing open: the order in which things that are due in the same instant
//! happen. There the interpreter follows the run that it is checking, if that run's next event
//! is among those that the rules allow. Everything else is predicted, up to a [`Race`].

mod instant;
mod job;
mod known_faults;
mod lane;
mod outcomes;
mod run;
mod saga;
mod throttle;

use std::collections::{BTreeMap, BTreeSet};

use crate::graph::{Graph, Millis, Node};
use crate::path::Path;
use crate::script::Script;
use crate::trace::{Ending, Event, Fault, Seen, Sent, Trace};
use instant::Instant;
use run::Run;
use throttle::Throttle;

const DEPARTS: &str = "the run (left) departs from the rules (right)";

/// Follows the calls of one run.
pub struct Interpreter<'a> {
    graph: &'a Graph,
    run: Run<'a>,
    world: World<'a>,
}

/// The rules allow several ways on, and the trace does not show which one the run took.
#[derive(Debug)]
pub struct Race;

/// What a run shares with those nested in it.
struct World<'a> {
    script: &'a Script,
    now: Millis,
    /// How many calls came before this one.
    call: usize,
    instant: Instant,
    throttle: Throttle,
    /// How often each body has begun.
    takes: BTreeMap<Path, usize>,
    /// The bodies whose values a durable run keeps.
    recorded: BTreeSet<Path>,
    /// The steps that a commit depends on, in any attempt of their run.
    standing: BTreeSet<Path>,
    /// The signals that have a value.
    sent: BTreeSet<Path>,
    /// The bodies that were about to begin when a call ended. Their start may be recorded.
    maybe_begun: Vec<Path>,
    /// The panic that ends this call of a durable run.
    suspended_by: Option<Path>,
    /// The only event that can come next.
    forced: Option<Event>,
}

impl<'a> World<'a> {
    fn new(script: &'a Script, now: Millis, instant: Instant) -> Self {
        Self {
            script,
            now,
            call: 0,
            instant,
            throttle: Throttle::new(script.limits),
            takes: BTreeMap::new(),
            recorded: BTreeSet::new(),
            standing: BTreeSet::new(),
            sent: BTreeSet::new(),
            maybe_begun: Vec::new(),
            suspended_by: None,
            forced: None,
        }
    }

    /// A world in which to see what a node would do first, without starting it.
    fn for_trial(&self) -> Self {
        Self::new(self.script, self.now, self.instant.clone())
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Stop {
    None,
    Drain,
    Abort,
}

/// How a nested run, an attempt, an item or a node ended.
#[derive(Clone, PartialEq)]
enum Exit {
    Value(Seen),
    Failed(Fault),
    Panicked(Path),
    Cancelled,
}

impl<'a> Interpreter<'a> {
    pub fn new(graph: &'a Graph, script: &'a Script) -> Self {
        let is_loose = script.is_durable || graph.has_threads() || graph.has(|it| it.is_throttled);
        let world = World::new(script, 0, Instant::first(is_loose));
        Self { graph, run: Run::outermost(graph, script.settings(0)), world }
    }

    /// Checks the next call. After a [`Race`] there is nothing more to check.
    ///
    /// # Panics
    ///
    /// If the call departs from the rules.
    pub fn check(&mut self, trace: &Trace) -> Result<(), Race> {
        let (mut followed, mut sends) = (0, trace.sends.iter().peekable());
        while let Some(sent) = sends.next_if(|sent| sent.at <= self.world.now) {
            self.hear(sent);
        }
        self.world.instant.is_quiet = false;
        loop {
            if let Some(sent) = sends.next_if(|sent| sent.at <= self.world.now) {
                if !self.world.instant.is_quiet {
                    return Err(Race);
                }
                self.hear(sent);
                self.world.instant.is_quiet = false;
            }
            while self.world.suspended_by.is_none() && self.run.decide(&mut self.world, Stop::None)
            {
            }
            self.world.instant.verdict()?;
            let (before, after) = trace.events.split_at(followed);
            if let Some(path) = self.world.suspended_by.take() {
                return self.check_suspension(trace, after, path);
            }
            let now = self.world.now;
            let allowed = self.allowed_events();
            let next = after.first().filter(|(time, _)| *time == now).map(|(_, event)| event);
            match next {
                Some(event) if allowed.contains(event) => self.perform(event),
                Some(Event::Tested(path, _)) if self.run.excuses_test(*path) => {}
                None if trace.ending.is_none() && trace.finished_at == now => {
                    return self.interrupt();
                }
                None if allowed.is_empty() && !self.run.is_over() => {
                    let dropped_at = trace.ending.is_none().then_some(trace.finished_at);
                    self.pass_time(sends.peek().map(|sent| sent.at).or(dropped_at));
                    let due = after.first().map_or(trace.finished_at, |(time, _)| *time);
                    assert!(
                        self.world.now <= due,
                        "{DEPARTS}: nothing is due at {due}, after {before:?}"
                    );
                    continue;
                }
                _ => {
                    let expected = allowed.into_iter().next().map(|event| (now, event));
                    assert_eq!(after.first(), expected.as_ref(), "{DEPARTS}, after {before:?}");
                    self.compare_endings(trace, self.run.ending(self.world.script), false);
                    return Ok(());
                }
            }
            followed += 1;
        }
    }

    /// The bodies whose values a durable run has kept in the calls so far.
    pub fn recorded(&self) -> &BTreeSet<Path> {
        &self.world.recorded
    }

    fn allowed_events(&mut self) -> Vec<Event> {
        let mut allowed = Vec::from_iter(self.world.forced.take());
        if allowed.is_empty() {
            self.run.allowed_events(&self.world, &mut allowed);
        }
        self.world.instant.note_choices(&allowed);
        allowed
    }

    fn perform(&mut self, event: &Event) {
        self.world.instant.last_event = Some(event.path());
        self.run.perform(&mut self.world, event);
    }

    /// The same value again is `Ok`. Otherwise the answer depends on what is recorded by then.
    fn hear(&mut self, sent: &Sent) {
        let expected = match self.world.sent.contains(&sent.signal) {
            true => Some(true),
            false => self.run.accepts(&self.world, sent).filter(|_| self.world.instant.is_quiet),
        };
        assert!(expected.is_none_or(|it| it == sent.is_accepted), "the rules forbid {sent:?}");
        self.world.sent.extend(sent.is_accepted.then_some(sent.signal));
    }

    /// Goes on to the next timer, or to the moment at which something comes from `outside`.
    fn pass_time(&mut self, outside: Option<Millis>) {
        let mut timers = Vec::new();
        self.run.timers(&mut timers);
        self.world.throttle.timers(&mut timers);
        timers.retain(|&time| time > self.world.now);
        let next = *timers.iter().chain(&outside).min().expect("a node is running");
        self.world.now = next;
        self.world.instant.pass(timers.iter().filter(|&&time| time == next).count());
        self.run.begin_instant();
    }

    /// Checks what comes `after` a panic in a durable run: the other bodies are dropped.
    fn check_suspension(
        &mut self,
        trace: &Trace,
        after: &[(Millis, Event)],
        panic: Path,
    ) -> Result<(), Race> {
        let now = self.world.now;
        let is_dropped_now =
            |(time, event): &(Millis, Event)| *time == now && matches!(event, Event::Dropped(_));
        if trace.finished_at > now || !after.iter().all(is_dropped_now) {
            // No rule says how far the steps and `finally` nodes that are running by then get.
            let goes_on = |node: &Node| node.finally || node.is_never_cut_short();
            let is_spared = |path: Path| path.nodes(self.graph).any(goes_on);
            let is_open = self.graph.has(goes_on)
                && after.iter().all(|entry| is_dropped_now(entry) || is_spared(entry.1.path()));
            assert!(is_open, "the run goes on after the panic of {panic}: {after:?}");
            return Err(Race);
        }
        self.compare_endings(trace, Ending::Panic(panic), trace.ending.is_none());
        self.interrupt()
    }

    fn compare_endings(&self, trace: &Trace, predicted: Ending, was_dropped: bool) {
        let comparable = |ending: Ending| match self.world.instant.was_ever_loose {
            true => ending.sorted(),
            false => ending,
        };
        let predicted = (self.world.now, (!was_dropped).then(|| comparable(predicted)));
        let observed = (trace.finished_at, trace.ending.clone().map(comparable));
        assert_eq!(observed, predicted, "{DEPARTS}, after {:?}", trace.events);
    }

    /// Keeps what a durable run keeps from one call to the next.
    fn interrupt(&mut self) -> Result<(), Race> {
        let mut due = Vec::new();
        self.run.allowed_events(&self.world, &mut due);
        due.retain(|event| matches!(event, Event::Began(..) | Event::Tested(..)));
        self.world.maybe_begun.extend(due.iter().map(Event::path));
        if !due.is_empty() {
            self.world.instant.note_open_step();
        }
        self.world.now += self.world.script.pause;
        self.world.call += 1;
        self.world.throttle = Throttle::new(self.world.script.limits);
        self.run.interrupt(&mut self.world);
        self.world.instant.note_interruption();
        self.world.instant.verdict()
    }
}
