//! The typed side of a run: where futures live, and how values get from node to port.

mod failures;
mod group;
mod node;
mod ports;
mod probe;

use std::pin::Pin;

pub use failures::{Failures, LentError, OwnedError, Shelf};
pub use group::{At, Group, Vacant, boxed, fork, leaf};
pub use node::{Node, TaskNode, fail, task_node};
pub use ports::{Home, Lends, received, take};
pub use probe::*;

use crate::error::Lens;
use crate::executor::{Cue, Nodes, Step, Stride, Turn, Walk};
use crate::plan::Plan;

/// The struct that the macro declares for a workflow's inputs, ports and failures.
pub trait Wires {
    type Error;

    /// The nodes, by place.
    const STRIDES: &'static [Stride];

    /// False if the run needs the scheduler from the start, to clean up after a panic.
    const GOES_STRAIGHT: bool;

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
        let cue = match (turn.signal.aborts(), turn.is_first) {
            (true, _) => Cue::Abort,
            (false, true) => Cue::Start,
            (false, false) => Cue::Resume,
        };
        let place = turn.plan.nodes[turn.node].place.into();
        Walk::once(place, cue, |walk| self.group.as_mut().walk(walk, self.state, turn))
    }
}
