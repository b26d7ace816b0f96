//! The typed side of a run: where futures live, and how values get from node to port.

mod failures;
mod group;
mod node;
mod ports;
mod probe;

use std::pin::Pin;

pub use failures::{Failures, LentError, OwnedError, Shelf};
pub use group::{Fork, Group, Leaf, Vacant};
pub use node::{Node, TaskNode, task_node};
pub use ports::{Home, Lends, received, take};
pub use probe::*;

use crate::error::Lens;
use crate::executor::{Nodes, Step, Stride, Turn};
use crate::plan::Plan;

/// The struct that the macro declares for a workflow's inputs, ports and failures.
pub trait Wires {
    type Error;

    /// Empty if the run needs the scheduler from the start, to clean up after a panic.
    const STRAIGHT: &'static [Stride];

    fn plan() -> &'static Plan;

    fn lens() -> Lens<Self::Error>;

    fn failures(&mut self) -> &mut Failures<Self::Error>;
}

/// A workflow's state and futures, as the scheduler sees them.
pub(crate) struct Wired<'a, S, G> {
    pub state: &'a mut S,
    pub group: Pin<&'a mut G>,
}

impl<S, G: Group<S>> Nodes for Wired<'_, S, G> {
    fn step(&mut self, turn: &mut Turn<'_>) -> Step {
        self.group.as_mut().step(turn.node, self.state, turn)
    }
}
