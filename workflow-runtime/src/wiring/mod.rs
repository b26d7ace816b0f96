//! The typed side of a run: where futures live, and how values get from node to port.

mod failures;
mod group;
mod map;
mod node;
mod ports;
mod probe;

use std::pin::Pin;

pub use failures::{Failures, LentError, OwnedError, Shelf};
pub use group::{Group, OnHeap, Vacant, fork, leaf, opaque};
pub use map::map;
pub use node::{Node, TaskNode, fail, task_node};
pub use ports::{Home, Lends, received, take};
pub use probe::*;

use crate::error::Lens;
use crate::executor::{Cue, Halt, Levels, Nodes, Path, Step, Turn, member};
use crate::plan::Plan;

/// The struct that the macro declares for a workflow's inputs, ports and failures.
pub trait Wires {
    type Error;

    /// The straight path, leaf by leaf.
    const LEVELS: &'static [Levels];

    /// False if the run needs the scheduler from the start, to clean up after a panic.
    const GOES_STRAIGHT: bool;

    fn plan() -> &'static Plan;

    fn lens() -> Lens<Self::Error>;

    fn failures(&mut self) -> &mut Failures<Self::Error>;
}

/// A workflow's state and futures, as the executor sees them.
pub(crate) struct Wired<'a, S, G> {
    pub state: &'a mut S,
    pub group: Pin<&'a mut G>,
}

impl<S, G: Group<S>> Nodes for Wired<'_, S, G> {
    fn step(&mut self, turn: &mut Turn<'_>) -> Step {
        let place = turn.plan.nodes[turn.node].place.into();
        let is_start = turn.is_first() && !turn.signal.aborts();
        let cue = Cue::only(if is_start { 0 } else { member(place) });
        group::follow(self.group.as_mut(), place, cue, self.state, turn).step
    }
}

impl<S: Wires, G: Group<S>> Path for Wired<'_, S, G> {
    const LEVELS: &'static [Levels] = S::LEVELS;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow(&mut self, place: usize, cue: Cue, turn: &mut Turn<'_>) -> Halt {
        self.group.as_mut().follow(place, cue, self.state, turn)
    }
}
