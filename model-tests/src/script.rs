//! One case: how a graph is called, and what each of its nodes will do.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;

use crate::graph::{Graph, Millis, Node, TICK};
use crate::path::Path;
use crate::trace::{PAUSE, Seen};

/// How many rounds get a part, of a `repeat` that has no `max`.
const SCRIPTED_ROUNDS: usize = 3;

/// The time after which a signal is sent again. So one that a rerun has forgotten comes too.
const RESEND: Millis = 20 * TICK + 3;

#[derive(Clone, Debug)]
pub struct Script {
    /// The answer of each `when`, which panics if there is none.
    pub conditions: BTreeMap<Path, Option<bool>>,
    /// What each body does, the first time that it begins and the following times.
    pub takes: BTreeMap<Path, Vec<Take>>,
    /// When each signal is first sent.
    pub signals: BTreeMap<Path, Millis>,
    /// The time between the end of one call and the start of the next.
    pub pause: Millis,
    pub stop_between: Option<StopBetween>,
    /// How many items every `each` has.
    pub width: usize,
    /// `None` calls `run`.
    pub options: Option<Settings>,
    /// Whether the calls are recorded, and each goes on where the last one stood.
    pub is_durable: bool,
    /// Whether each poll comes with a new waker, and the earlier ones stop working.
    pub changes_waker: bool,
    pub limits: Limits,
    /// Decides the answers of guards and of `until`.
    taste: u64,
}

/// A stop that comes while nobody executes the run.
#[derive(Clone, Copy, Debug)]
pub struct StopBetween {
    /// How many calls come before it.
    pub calls: usize,
    pub drains: bool,
}

/// Those of the call's throttle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub concurrency: Option<u32>,
    pub rate: Option<(u32, Millis)>,
    /// Of every attempt.
    pub cost: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub limit: Option<usize>,
    /// From the start of each call, like `drain_at`.
    pub cancel_at: Option<Millis>,
    pub drain_at: Option<Millis>,
    /// Whether an observer and a clock are attached, which must change nothing.
    pub watched: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Take {
    pub pace: Pace,
    pub end: End,
}

#[derive(Clone, Copy, Debug)]
pub enum Pace {
    Ready,
    Yields(u8),
    Sleeps(Millis),
}

#[derive(Clone, Copy, Debug)]
pub enum End {
    Value,
    Error { transient: bool, retry_after: Option<Millis> },
    Panic,
}

/// The odds of a case. They vary, so that some runs are calm and others all trouble.
#[derive(Clone, Copy)]
struct Odds {
    error: f64,
    panic: f64,
    /// Against yielding or sleeping.
    ready: f64,
    /// Against sleeping.
    yields: f64,
    /// Whether bodies sleep for odd times, so that few end in the same instant.
    staggers: bool,
    /// Whether an `each` is as likely to meet trouble as a node is, however many items it has.
    spares_items: bool,
}

impl Script {
    pub fn random(graph: &Graph, is_durable: bool, seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let one_node = 1.0 / graph.nodes.len() as f64;
        // These are the runs in which a tie can leave the interpreter without an answer.
        let staggers = (is_durable || graph.has_threads()) && rng.u8(..4) > 0;
        let mut pick = |odds: &[f64]| odds[rng.usize(..odds.len())];
        let odds = Odds {
            error: pick(&[0.0, one_node, one_node, 0.3, 0.7]),
            panic: pick(&[0.0, 0.0, 0.0, one_node]),
            ready: pick(if staggers { &[0.0, 0.1] } else { &[0.0, 0.3, 0.7, 1.0] }),
            yields: pick(if staggers { &[0.0] } else { &[0.0, 0.3, 1.0] }),
            staggers,
            spares_items: rng.bool(),
        };
        let mut script = Self {
            conditions: BTreeMap::new(),
            takes: BTreeMap::new(),
            signals: BTreeMap::new(),
            pause: PAUSE,
            stop_between: None,
            width: width(graph, rng),
            options: match rng.u8(..4) {
                0 if !is_durable => None,
                0 | 1 => Some(Settings::default()),
                _ => Some(Settings::random(graph, is_durable, rng)),
            },
            is_durable,
            changes_waker: rng.bool(),
            limits: Limits::default(),
            taste: seed,
        };
        script.cast(graph, Path::ROOT, 1, odds, rng);
        script.limits = Limits {
            concurrency: (rng.u8(..3) > 0).then(|| rng.u32(1..=4)),
            rate: rng.bool().then(|| (rng.u32(1..=4), rng.u64(1..=4) * TICK)),
            cost: rng.u32(1..=2),
        };
        if is_durable && graph.has(|node| node.is_never_cut_short() || node.is_signal) {
            // A signal's `timeout` should often pass, and its value come, while nobody executes the run.
            let has_long_pause = graph.has_signals() || rng.bool();
            script.pause = if has_long_pause { rng.u64(PAUSE..12 * TICK) } else { PAUSE };
            let stop = StopBetween { calls: rng.usize(1..=2), drains: rng.u8(..4) == 0 };
            script.stop_between = (rng.u8(..3) == 0).then_some(stop);
        }
        script
    }

    /// Those of the call that comes after so many `calls`.
    pub fn settings(&self, calls: usize) -> Settings {
        let settings = self.options.unwrap_or_default();
        match self.stop_between.filter(|stop| stop.calls <= calls) {
            None => settings,
            Some(stop) if stop.drains => Settings { drain_at: Some(0), ..settings },
            Some(_) => Settings { cancel_at: Some(0), ..settings },
        }
    }

    /// The first signal that is sent later than `time`, and when.
    pub fn next_send(&self, time: Millis) -> Option<(Millis, Path)> {
        let next =
            |first: Millis| first + (time + 1).saturating_sub(first).next_multiple_of(RESEND);
        self.signals.iter().map(|(&signal, &first)| (next(first), signal)).min()
    }

    /// Writes the parts of the run at `scope`, which retries may begin so many `times`.
    fn cast(&mut self, graph: &Graph, scope: Path, times: usize, odds: Odds, rng: &mut Rng) {
        for (id, node) in graph.declared().map(|id| (id, &graph.nodes[id])) {
            if node.when {
                // A durable run would never get past a condition that always panics.
                let panics = !self.is_durable && !node.catch_panic && rng.f64() < odds.panic / 2.0;
                self.conditions.insert(scope.node(id), (!panics).then(|| rng.u8(..3) > 0));
            }
            let times = times * (1 + node.retry.map_or(0, |retry| retry.times));
            let bodies = self.bodies(node, scope.node(id)).into_iter();
            let paths = Vec::from_iter(bodies.flat_map(|path| Self::rounds(node, path)));
            let share = if odds.spares_items { 1.0 / paths.len() as f64 } else { 1.0 };
            let odds = Odds { error: odds.error * share, panic: odds.panic * share, ..odds };
            for path in paths {
                if let Some(inner) = &node.nested {
                    self.cast(inner, path, times, odds, rng);
                } else if node.is_signal {
                    let mut times = std::iter::repeat_with(|| rng.u64(1..12 * TICK));
                    let free = times.find(|time| self.signals.values().all(|it| it != time));
                    self.signals.extend(free.map(|time| (path, time)));
                } else {
                    let interrupted = usize::from(self.is_durable);
                    let takes = (0..times + interrupted).map(|_| odds.take(node, rng));
                    self.takes.insert(path, takes.collect());
                }
            }
        }
    }

    /// The paths of the items or batches of the node at `path`, or else its own.
    pub fn bodies(&self, node: &Node, path: Path) -> Vec<Path> {
        let count = self.width.div_ceil(node.each.and_then(|each| each.batch).unwrap_or(1));
        if node.has_items() { (0..count).map(|item| path.item(item)).collect() } else { vec![path] }
    }

    /// The paths of the rounds that have a part, of the node or item at `path`; or else its own.
    pub fn rounds(node: &Node, path: Path) -> Vec<Path> {
        let Some(repeat) = node.repeat else { return vec![path] };
        (0..repeat.max.unwrap_or(SCRIPTED_ROUNDS)).map(|round| path.round(round)).collect()
    }

    /// A body that has used up its part succeeds, so that a run that is resumed comes to an end.
    pub fn take(&self, path: Path, number: usize) -> Take {
        let calm = Take { pace: Pace::Sleeps(TICK + number as Millis), end: End::Value };
        self.takes.get(&path).and_then(|takes| takes.get(number)).copied().unwrap_or(calm)
    }

    /// Each `call` has its own answers, so a resume that asks again is found out.
    pub fn approves(&self, value: &Seen, call: usize) -> bool {
        let mut hasher = DefaultHasher::new();
        (self.taste, call, format!("{value:?}")).hash(&mut hasher);
        hasher.finish() & 1 == 0
    }
}

fn width(graph: &Graph, rng: &mut Rng) -> usize {
    let multiplies = graph.has(|node| {
        let has_each = |inner: &Graph| inner.has(|node| node.each.is_some());
        node.each.is_some() && node.nested.as_ref().is_some_and(has_each)
    });
    let has_room_for_many =
        graph.has(|node| node.each.is_some_and(|each| each.limit.is_none_or(|limit| limit > 16)));
    match rng.u8(..12) {
        0 => 0,
        1..5 if has_room_for_many && !multiplies => rng.usize(18..=36),
        _ => rng.usize(1..=4),
    }
}

impl Settings {
    fn random(graph: &Graph, is_durable: bool, rng: &mut Rng) -> Self {
        // A durable call may be dropped before it has opened its run, and heard a stop.
        let times = u64::from(is_durable) * TICK..10 * TICK;
        // No rule says which comes first of a stop and a timeout in the same instant.
        let mut stop = || {
            Some(rng.u64(..30) * TICK)
                .filter(|time| times.contains(time) && Some(*time) != graph.timeout)
        };
        Self {
            cancel_at: stop(),
            drain_at: stop(),
            limit: rng.bool().then(|| rng.usize(1..=graph.nodes.len().div_ceil(2))),
            watched: rng.u8(..4) == 0,
        }
    }
}

impl Odds {
    fn take(&self, node: &Node, rng: &mut Rng) -> Take {
        let pace = if rng.f64() < self.ready {
            Pace::Ready
        } else if rng.f64() < self.yields {
            Pace::Yields(rng.u8(1..=3))
        } else if self.staggers {
            Pace::Sleeps(rng.u64(1..=5 * TICK))
        } else {
            Pace::Sleeps(rng.u64(1..=5) * TICK)
        };
        let error = if node.retry.is_some() { self.error.sqrt() } else { self.error };
        let end = if rng.f64() < self.panic {
            End::Panic
        } else if node.fallible && rng.f64() < error {
            let retry_after = (rng.u8(..3) == 0).then(|| rng.u64(..10) * TICK);
            End::Error { transient: rng.u8(..4) > 0, retry_after }
        } else {
            End::Value
        };
        Take { pace, end }
    }
}
