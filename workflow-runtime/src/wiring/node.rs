//! One node: take its ports, poll its work, store its value.

use std::pin::Pin;
use std::task::Poll;

use super::Wires;
use crate::executor::{Step, Turn};
use crate::task::{Exit, Task};

/// The code around a node's work. It holds no data.
pub trait Node<S> {
    /// What is pinned while the node runs.
    type Work;

    fn step(&self, work: Pin<&mut Option<Self::Work>>, state: &mut S, turn: &mut Turn<'_>) -> Step;
}

/// A node that is only a future. Most are, so it is compiled with as few layers as can be.
impl<S, F, Start, Store> Node<S> for (Start, Store)
where
    S: Wires,
    F: Future,
    Start: Fn(&mut S, &Turn<'_>) -> F,
    Store: Fn(&mut S, F::Output) -> Result<(), S::Error>,
{
    type Work = F;

    #[inline]
    fn step(&self, mut work: Pin<&mut Option<F>>, state: &mut S, turn: &mut Turn<'_>) -> Step {
        if turn.signal.aborts() {
            work.set(None);
            return Step::Cancelled;
        }
        if work.is_none() {
            work.set(Some((self.0)(state, turn)));
        }
        let Some(future) = work.as_mut().as_pin_mut() else { return Step::Pending };
        let Poll::Ready(output) = future.poll(&mut turn.context()) else { return Step::Pending };
        work.set(None);
        match (self.1)(state, output) {
            Ok(()) => Step::Succeeded,
            Err(error) => fail(state, turn, error),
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

    fn step(&self, mut work: Pin<&mut Option<T>>, state: &mut S, turn: &mut Turn<'_>) -> Step {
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

#[cold]
fn fail<S: Wires>(state: &mut S, turn: &mut Turn<'_>, error: S::Error) -> Step {
    let lens = S::lens();
    turn.describe(|| lens.describe(&error));
    state.failures().push(turn.node, lens.failure(S::plan().nodes[turn.node].name, error));
    Step::Failed
}
