//! The one throttle that the attempts of a call share.

use std::collections::{BTreeMap, BTreeSet};

use crate::graph::Millis;
use crate::path::Path;
use crate::script::Limits;

pub(super) struct Throttle {
    limits: Limits,
    /// Since when each attempt has waited. Those that came in one instant may go in any order.
    queue: BTreeMap<Path, Millis>,
    running: BTreeSet<Path>,
    starts: Vec<Millis>,
}

impl Throttle {
    pub fn new(limits: Limits) -> Self {
        Self { limits, queue: BTreeMap::new(), running: BTreeSet::new(), starts: Vec::new() }
    }

    pub fn join(&mut self, path: Path, now: Millis) {
        self.queue.insert(path, now);
    }

    pub fn admits(&self, path: Path, now: Millis) -> bool {
        let fits =
            |others: usize, most: u32| (others as u32 + 1) * self.limits.cost.min(most) <= most;
        self.queue.values().all(|&since| self.queue[&path] <= since)
            && self.limits.concurrency.is_none_or(|most| fits(self.running.len(), most))
            && self.limits.rate.is_none_or(|(most, period)| {
                fits(self.starts.iter().filter(|&&start| now - start < period).count(), most)
            })
    }

    pub fn admit(&mut self, path: Path, now: Millis) {
        self.queue.remove(&path);
        self.running.insert(path);
        self.starts.push(now);
    }

    /// Says whether that may let another attempt in.
    pub fn leave(&mut self, path: Path) -> bool {
        (self.running.remove(&path) || self.queue.remove(&path).is_some()) && !self.queue.is_empty()
    }

    pub fn timers(&self, timers: &mut Vec<Millis>) {
        if let Some((_, period)) = self.limits.rate.filter(|_| !self.queue.is_empty()) {
            timers.extend(self.starts.iter().map(|start| start + period));
        }
    }
}
