//! How a pipeline is going, which all its parts share.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, Waker};

use super::bells::Hub;
use super::marks::Epoch;
use crate::executor::{Scope, Turn, has_budget};
use crate::model::{Item, OwnError, PipelineEnd, StopLevel};
use crate::task::{Exit, Task};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Flowing,
    /// The source is dropped, and the stages finish what was sent.
    Draining,
    /// Every part is dropped.
    Aborting,
}

pub struct Course<E> {
    pub(super) hub: Arc<Hub>,
    /// `None` unless cursors are stored.
    pub(super) epoch: Option<Arc<Epoch>>,
    /// Gives keys and the run's id, and records nothing.
    pub(super) scope: Option<Box<Scope>>,
    pub(super) mode: Mode,
    pub(super) error: Option<(E, Vec<OwnError>)>,
    pub(super) end: PipelineEnd,
    pub(super) message: fn(&E) -> Option<String>,
    /// Counts all that happens, so that a round in which nothing does is the last.
    pub(super) steps: usize,
    /// Some part is not over, as of this round.
    pub(super) is_unfinished: bool,
    pub(super) budget: Budget,
}

/// Keeps a body that uses up tokio's whole budget from starving the other parts.
#[derive(Default)]
pub(super) struct Budget {
    /// No more bodies are polled in this poll.
    pub is_spent: bool,
    /// A part that spent the budget in an earlier poll has sat out this round.
    pub has_passed_over: bool,
    /// Such parts have their turns again.
    pub forgives: bool,
}

impl Budget {
    /// Whether a part may poll its bodies. It `is_resting` if it has spent the budget.
    #[inline]
    pub fn admits(&mut self, is_resting: &mut bool) -> bool {
        *is_resting &= !self.forgives;
        self.has_passed_over |= *is_resting;
        !self.is_spent && !*is_resting
    }

    /// Comes after a poll that left a body pending. Tells whether the part may poll another.
    #[inline]
    pub fn lasts(&mut self, is_resting: &mut bool) -> bool {
        if !has_budget() {
            (self.is_spent, *is_resting) = (true, true);
        }
        !self.is_spent
    }
}

/// A part, or one item of a stage.
#[derive(Clone, Copy)]
pub(super) struct Seat<'a> {
    pub node: usize,
    pub index: Option<usize>,
    pub key: Option<&'a Item>,
    pub waker: &'a Waker,
}

/// How a body's task ended.
pub(super) struct Ended<V, E> {
    /// `None` if it was dropped.
    pub result: Option<Result<V, (E, Vec<OwnError>)>>,
    pub attempts: u32,
}

impl<E> Course<E> {
    #[inline]
    pub(super) fn aborts(&self) -> bool {
        self.mode == Mode::Aborting
    }

    pub(super) fn enter(&mut self, mode: Mode) {
        if mode > self.mode {
            (self.mode, self.steps) = (mode, self.steps + 1);
        }
    }

    /// The turn of a `seat`, within that of the pipeline.
    #[inline]
    pub(super) fn turn<'a>(&'a mut self, outer: &'a mut Turn<'_>, seat: Seat<'a>) -> Turn<'a> {
        let mut turn = outer.for_part(seat.node, self.scope.as_deref_mut(), seat.waker);
        turn.set_item(seat.index, seat.key);
        turn
    }

    /// Polls the task of a `seat`, or winds it down if it `is_dropped`.
    #[inline]
    pub(super) fn poll<T: Task<Error = E>>(
        &mut self,
        (task, is_dropped): (Pin<&mut T>, bool),
        outer: &mut Turn<'_>,
        seat: Seat<'_>,
    ) -> Poll<Ended<T::Value, E>> {
        let mut turn = self.turn(outer, seat);
        if is_dropped {
            turn.level = StopLevel::Abort;
        }
        #[cfg(feature = "tracing")]
        let _span = turn.enter_span();
        let Poll::Ready(exit) = task.poll(&mut turn) else { return Poll::Pending };
        let result = match exit {
            Exit::Done(value) => Some(Ok(value)),
            Exit::Failed(error, _) => Some(Err((error, turn.take_own_errors()))),
            Exit::Skipped | Exit::Cancelled => None,
        };
        let (attempts, aftermath) = (turn.attempt, turn.aftermath());
        drop(turn);
        outer.note_aftermath(aftermath);
        self.steps += 1;
        if result.is_none() && !is_dropped {
            // No stop asked for this end, so the body's tokio runtime is shutting down.
            self.enter(Mode::Aborting);
        }
        Poll::Ready(Ended { result: result.filter(|_| !is_dropped), attempts })
    }

    /// Ends the pipeline for the failure of a part, or of one `item` of it.
    #[cold]
    pub(super) fn fail(&mut self, node: usize, item: Option<Item>, error: (E, Vec<OwnError>)) {
        if !self.aborts() {
            (self.end.failed, self.error) = (Some((node, item)), Some(error));
            self.enter(Mode::Aborting);
        }
    }

    /// Tells whether a part whose takers are all gone is withdrawn, and notes that.
    #[inline]
    pub(super) fn withdraws(&mut self, node: usize, turn: &Turn<'_>) -> bool {
        let is_needed = turn.plan.nodes[node].attributes.part.is_some_and(|part| part.is_needed);
        if !is_needed {
            self.end.withdrawn.push(node);
            self.steps += 1;
        }
        !is_needed
    }
}
