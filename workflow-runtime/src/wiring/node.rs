//! One node: take its ports, poll its work, store its value.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::Wires;
use crate::executor::{Signal, Step, Turn};
use crate::task::{Exit, Task};

/// Where a node's work is pinned while it runs.
pub type Place<'a, Work> = Pin<&'a mut Option<Work>>;

/// The code around a node's work. It holds no data.
pub trait Node<S> {
    /// What is pinned while the node runs.
    type Work;

    /// Gives the node a turn, which `is_first` if it is to start it.
    fn step(
        &self,
        work: &mut Place<'_, Self::Work>,
        is_first: bool,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> Step;
}

/// A node that is only a future. Most are, so it is compiled with as few functions as can be.
impl<S, F, Start, Store> Node<S> for (Start, Store)
where
    F: Future,
    Start: Fn(&mut S, &Turn<'_>) -> F,
    Store: Fn(&mut S, &mut Turn<'_>, F::Output) -> Step,
{
    type Work = F;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step(
        &self,
        work: &mut Place<'_, F>,
        is_first: bool,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> Step {
        let outcome = if is_first {
            work.set(Some((self.0)(state, turn)));
            F::advance(work, Signal::Go, turn.waker)
        } else {
            F::resume(work.as_mut(), turn.signal, turn.waker)
        };
        match outcome {
            Ok(output) => (self.1)(state, turn, output),
            Err(step) => step,
        }
    }
}

/// A trait, because rustc compiles a method together with its type. For a free function it would
/// describe every future to the debugger once more.
trait Work: Future + Sized {
    /// Polls the work unless it is to be aborted, and drops it unless it is pending.
    fn advance(
        work: &mut Place<'_, Self>,
        signal: Signal,
        waker: &Waker,
    ) -> Result<Self::Output, Step>;

    /// [`Self::advance`] out of line, so that nodes with the same body share it.
    fn resume(work: Place<'_, Self>, signal: Signal, waker: &Waker) -> Result<Self::Output, Step>;
}

impl<F: Future> Work for F {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advance(work: &mut Place<'_, F>, signal: Signal, waker: &Waker) -> Result<F::Output, Step> {
        let outcome = match work.as_mut().as_pin_mut() {
            Some(future) if !signal.aborts() => {
                match future.poll(&mut Context::from_waker(waker)) {
                    Poll::Ready(output) => Ok(output),
                    Poll::Pending => return Err(Step::Pending),
                }
            }
            _ => Err(Step::Cancelled),
        };
        work.set(None);
        outcome
    }

    #[inline(never)]
    fn resume(mut work: Place<'_, F>, signal: Signal, waker: &Waker) -> Result<F::Output, Step> {
        Self::advance(&mut work, signal, waker)
    }
}

/// A node with attributes.
pub struct TaskNode<const NODE: usize, Start, Store>(Start, Store);

/// Makes a [`TaskNode`]. The bounds tell `store` the type of the value, which has no name.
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
    S: Wires,
    T: Task<Error = S::Error>,
    Start: Fn(&mut S, &Turn<'_>) -> T,
    Store: Fn(&mut S, T::Value),
{
    type Work = T;

    fn step(&self, work: &mut Place<'_, T>, _: bool, state: &mut S, turn: &mut Turn<'_>) -> Step {
        turn.node = NODE;
        if work.is_none() && (!turn.signal.aborts() || turn.is_owed()) {
            work.set(Some((self.0)(state, turn)));
        }
        let Some(task) = work.as_mut().as_pin_mut() else { return Step::Cancelled };
        let Poll::Ready(exit) = task.poll(turn) else { return Step::Pending };
        work.set(None);
        match exit {
            Exit::Done(value) => {
                (self.1)(state, value);
                Step::Succeeded
            }
            Exit::Failed(error, _) => fail(state, turn, NODE, error),
            Exit::Skipped => Step::Skipped,
            Exit::Cancelled => Step::Cancelled,
        }
    }
}

/// Keeps the failure of `node`.
#[cold]
pub fn fail<S: Wires>(state: &mut S, turn: &mut Turn<'_>, node: usize, error: S::Error) -> Step {
    let lens = S::lens();
    turn.describe(|| lens.describe(&error));
    state.failures().push(node, lens.failure(S::plan().nodes[node].name, error));
    Step::Failed
}
