//! One node: take its ports, poll its work, store its value.

use std::pin::Pin;
use std::task::Poll;

use super::Wires;
use crate::executor::{Cue, Step, Turn, unlikely};
use crate::task::{Exit, Task};

/// The code around a node's work. It holds no data.
pub trait Node<S> {
    /// What is pinned while the node runs.
    type Work;

    fn step(
        &self,
        work: Pin<&mut Option<Self::Work>>,
        cue: Cue,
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

    #[inline]
    fn step(
        &self,
        mut work: Pin<&mut Option<F>>,
        cue: Cue,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> Step {
        match cue {
            Cue::Start => work.set(Some((self.0)(state, turn))),
            Cue::Resume => unlikely(),
            Cue::Abort => {
                unlikely();
                work.set(None);
            }
        }
        let Some(future) = work.as_pin_mut() else { return Step::Cancelled };
        // The future of an `async fn` holds nothing once it is ready, so it can stay where it is.
        match future.poll(&mut turn.context()) {
            Poll::Ready(output) => (self.1)(state, turn, output),
            Poll::Pending => Step::Pending,
        }
    }
}

/// A node with attributes.
pub struct TaskNode<Start, Store>(Start, Store);

/// Makes a [`TaskNode`]. The bounds tell `store` the type of the value, which has no name.
#[inline]
pub fn task_node<S, T, Start, Store>(start: Start, store: Store) -> TaskNode<Start, Store>
where
    T: Task,
    Start: Fn(&mut S, &Turn<'_>) -> T,
    Store: Fn(&mut S, T::Value),
{
    TaskNode(start, store)
}

impl<S, T, Start, Store> Node<S> for TaskNode<Start, Store>
where
    S: Wires,
    T: Task<Error = S::Error>,
    Start: Fn(&mut S, &Turn<'_>) -> T,
    Store: Fn(&mut S, T::Value),
{
    type Work = T;

    fn step(
        &self,
        mut work: Pin<&mut Option<T>>,
        _: Cue,
        state: &mut S,
        turn: &mut Turn<'_>,
    ) -> Step {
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
            Exit::Failed(error, _) => fail(state, turn, error),
            Exit::Skipped => Step::Skipped,
            Exit::Cancelled => Step::Cancelled,
        }
    }
}

/// Keeps the failure of the node whose turn it is.
#[cold]
pub fn fail<S: Wires>(state: &mut S, turn: &mut Turn<'_>, error: S::Error) -> Step {
    let lens = S::lens();
    turn.describe(|| lens.describe(&error));
    state.failures().push(turn.node, lens.failure(S::plan().nodes[turn.node].name, error));
    Step::Failed
}
