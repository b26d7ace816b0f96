//! One case: how a graph is called, and what each of its nodes will do.

use fastrand::Rng;

use crate::graph::{Graph, Millis, Node};

#[derive(Clone, Debug)]
pub struct Script {
    pub nodes: Vec<Part>,
    /// `None` calls `run`.
    pub options: Option<Settings>,
    /// Whether each poll comes with a new waker, and the earlier ones stop working.
    pub changes_waker: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub limit: Option<usize>,
    pub cancel_at: Option<Millis>,
    pub drain_at: Option<Millis>,
    /// Whether an observer and a clock are attached, which must change nothing.
    pub watched: bool,
}

#[derive(Clone, Debug)]
pub struct Part {
    /// The answer of its `when`, which panics if there is none.
    pub condition: Option<bool>,
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Copy, Debug)]
pub struct Attempt {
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
struct Odds {
    error: f64,
    panic: f64,
    /// Against yielding or sleeping.
    ready: f64,
    /// Against sleeping.
    yields: f64,
}

impl Script {
    pub fn random(graph: &Graph, seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let one_node = 1.0 / graph.nodes.len() as f64;
        let mut pick = |odds: &[f64]| odds[rng.usize(..odds.len())];
        let odds = Odds {
            error: pick(&[0.0, one_node, one_node, 0.3, 0.7]),
            panic: pick(&[0.0, 0.0, 0.0, one_node]),
            ready: pick(&[0.0, 0.3, 0.7, 1.0]),
            yields: pick(&[0.0, 0.3, 1.0]),
        };
        Self {
            nodes: graph.nodes.iter().map(|node| odds.part(node, rng)).collect(),
            options: match rng.u8(..4) {
                0 => None,
                1 => Some(Settings::default()),
                _ => Some(Settings::random(graph, rng)),
            },
            changes_waker: rng.bool(),
        }
    }
}

impl Settings {
    fn random(graph: &Graph, rng: &mut Rng) -> Self {
        // No rule says which comes first of a signal and a timeout in the same instant.
        let mut signal =
            || Some(rng.u64(..30)).filter(|&time| time < 10 && Some(time) != graph.timeout);
        Self {
            cancel_at: signal(),
            drain_at: signal(),
            limit: rng.bool().then(|| rng.usize(1..=graph.nodes.len().div_ceil(2))),
            watched: rng.u8(..4) == 0,
        }
    }
}

impl Odds {
    fn part(&self, node: &Node, rng: &mut Rng) -> Part {
        let attempts = 1 + node.retry.map_or(0, |retry| retry.times);
        let panics = !node.catch_panic && rng.f64() < self.panic / 2.0;
        Part {
            condition: (!panics).then(|| rng.u8(..3) > 0),
            attempts: (0..attempts).map(|_| self.attempt(node, rng)).collect(),
        }
    }

    fn attempt(&self, node: &Node, rng: &mut Rng) -> Attempt {
        let pace = if rng.f64() < self.ready {
            Pace::Ready
        } else if rng.f64() < self.yields {
            Pace::Yields(rng.u8(1..=3))
        } else {
            Pace::Sleeps(rng.u64(1..=5))
        };
        let error = if node.retry.is_some() { self.error.sqrt() } else { self.error };
        let end = if rng.f64() < self.panic {
            End::Panic
        } else if node.fallible && rng.f64() < error {
            let retry_after = (rng.u8(..3) == 0).then(|| rng.u64(..10));
            End::Error { transient: rng.u8(..4) > 0, retry_after }
        } else {
            End::Value
        };
        Attempt { pace, end }
    }
}
