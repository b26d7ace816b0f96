//! What each part does with each item in one case. An item is a name, which tells where it has been.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use crate::shape::{Kind, Outlet, Shape};

#[derive(Clone, Copy)]
pub struct Script {
    pub shape: &'static Shape,
    pub seed: u64,
    /// Some item may fail the whole pipeline.
    pub has_poison: bool,
}

impl Script {
    /// A number below `bound`, which depends on the seed and the `question` alone.
    pub fn draw(&self, question: impl Hash, bound: u64) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, question).hash(&mut hasher);
        hasher.finish() % bound
    }

    /// How many items the source has.
    pub fn length(&self) -> u32 {
        self.draw("length", 40) as u32
    }

    pub fn port_of(&self, number: u32) -> usize {
        self.draw(("port", number), self.shape.ports(0) as u64) as usize
    }

    pub fn limit(&self, part: usize) -> usize {
        [1, 2, 3, 70][self.draw(("limit", part), 4) as usize]
    }

    pub fn batch(&self, part: usize) -> usize {
        1 + self.draw(("batch", part), 5) as usize
    }

    /// Mostly short. A few items outlast the time after which a cursor is stored.
    pub fn delay(&self, part: usize, item: &str) -> Duration {
        Duration::from_millis(match self.draw(("delay", part, item), 60) {
            0 => 700,
            1..30 => 0,
            other => other % 7,
        })
    }

    /// Whether the first attempt at the item fails.
    pub fn stumbles(&self, part: usize, item: &str) -> bool {
        self.draw(("stumble", part, item), 8) == 0
    }

    /// Whether every attempt at the item fails.
    pub fn fails(&self, part: usize, item: &str) -> bool {
        match self.shape.has_outlet(part, Outlet::Failed) {
            true => self.draw(("reject", part, item), 3) == 0,
            false => self.has_poison && self.draw(("poison", part, item), 40) == 0,
        }
    }

    /// What a stage or a sink sends for the item.
    pub fn pieces(&self, part: usize, item: &str) -> Vec<String> {
        (0..self.draw(("pieces", part, item), 4)).map(|piece| format!("{item}.{piece}")).collect()
    }

    /// After how many items the part returns, if it is a sink that does so early.
    pub fn appetite(&self, part: usize) -> Option<usize> {
        let appetite = self.draw(("appetite", part), 24) as usize;
        (self.shape.parts[part].kind == Kind::Sink && appetite < 10).then_some(appetite)
    }
}
