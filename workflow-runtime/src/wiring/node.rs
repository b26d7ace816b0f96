//! One node: take its ports, poll its work, store its value.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::state::{State, fail};
use crate::executor::Turn;
use crate::model::{StopLevel, TurnEnd};
use crate::rules::Starting;
use crate::task::{Exit, Task};

/// Where a node's work is pinned while it runs.
pub type Pinned<'a, Work> = Pin<&'a mut Option<Work>>;

/// The code around a node's work. It holds no data.
pub trait Node<S> {
    /// What is pinned while the node runs.
    type Work;

    /// False for a vacant place, for which no code need be made.
    const IS_NODE: bool = true;

    /// Gives the node a turn, which starts the node if it `is_first`.
    fn take_turn(
        &self,
        work: &mut Pinned<'_, Self::Work>,
        is_first: bool,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> TurnEnd;
}

/// A node that is only a future. Most nodes are, so this compiles to as few functions as it can.
impl<S, F, Start, Store> Node<S> for (Start, Store)
where
    S: State,
    F: Future,
    Start: Fn(&mut S, &Turn<'_>) -> F,
    Store: Fn(&mut S, &mut Turn<'_>, F::Output) -> TurnEnd,
{
    type Work = F;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take_turn(
        &self,
        work: &mut Pinned<'_, F>,
        is_first: bool,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> TurnEnd {
        let outcome = if is_first {
            work.set(Some((self.0)(state, turn)));
            F::advance(work, StopLevel::Go, turn.waker)
        } else if const { S::LINKS.are_uneven } {
            // The weave resumes several nodes in each poll, so a call for each would show.
            F::advance(work, turn.level, turn.waker)
        } else {
            F::resume(work.as_mut(), turn.level, turn.waker)
        };
        match outcome {
            Ok(output) => (self.1)(state, turn, output),
            Err(end) => end,
        }
    }
}

/// A trait, because rustc compiles a method together with its type. For a free function rustc
/// would describe every future to the debugger once more.
trait PlainBody: Future + Sized {
    /// Polls the work, unless `level` aborts. Drops the work once it has ended or is aborted.
    fn advance(
        work: &mut Pinned<'_, Self>,
        level: StopLevel,
        waker: &Waker,
    ) -> Result<Self::Output, TurnEnd>;

    /// [`Self::advance`] out of line, so that nodes with the same body share it.
    fn resume(
        work: Pinned<'_, Self>,
        level: StopLevel,
        waker: &Waker,
    ) -> Result<Self::Output, TurnEnd>;
}

impl<F: Future> PlainBody for F {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advance(
        work: &mut Pinned<'_, F>,
        level: StopLevel,
        waker: &Waker,
    ) -> Result<F::Output, TurnEnd> {
        let outcome = match work.as_mut().as_pin_mut() {
            Some(future) if !level.aborts() => match future.poll(&mut Context::from_waker(waker)) {
                Poll::Ready(output) => Ok(output),
                Poll::Pending => return Err(TurnEnd::Pending),
            },
            _ => Err(TurnEnd::Cancelled),
        };
        work.set(None);
        outcome
    }

    #[inline(never)]
    fn resume(
        mut work: Pinned<'_, F>,
        level: StopLevel,
        waker: &Waker,
    ) -> Result<F::Output, TurnEnd> {
        Self::advance(&mut work, level, waker)
    }
}

/// A node with attributes.
pub struct TaskNode<const NODE: usize, Start, Store>(Start, Store);

/// Makes a `TaskNode`. The bounds tell `store` the type of the value, which has no name.
#[inline]
pub fn task_node<const NODE: usize, S, T, Start, Store>(
    start: Start,
    store: Store,
) -> TaskNode<NODE, Start, Store>
where
    T: Task,
    Start: Fn(&mut S, &Turn<'_>) -> T,
    Store: Fn(&mut S, T::Value),
{
    TaskNode(start, store)
}

impl<const NODE: usize, S, T, Start, Store> Node<S> for TaskNode<NODE, Start, Store>
where
    S: State,
    T: Task<Error = S::Error>,
    Start: Fn(&mut S, &Turn<'_>) -> T,
    Store: Fn(&mut S, T::Value),
{
    type Work = T;

    fn take_turn(
        &self,
        work: &mut Pinned<'_, T>,
        _: bool,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> TurnEnd {
        turn.node = NODE;
        if work.is_none() && turn.may_start(Starting::Attempt) {
            work.set(Some((self.0)(state, turn)));
        }
        let Some(task) = work.as_mut().as_pin_mut() else { return TurnEnd::Cancelled };
        let Poll::Ready(exit) = task.poll(turn) else {
            turn.pass_on();
            return TurnEnd::Pending;
        };
        work.set(None);
        let end = match exit {
            Exit::Done(value) => {
                (self.1)(state, value);
                TurnEnd::Succeeded
            }
            Exit::Failed(error, _) => fail(state, turn, NODE, error),
            Exit::Skipped => TurnEnd::Skipped,
            Exit::Cancelled => TurnEnd::Cancelled,
        };
        turn.pass_on();
        end
    }
}
