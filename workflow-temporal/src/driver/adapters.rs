//! What joins the runtime's adapters to work whose values are text.

use std::pin::Pin;
use std::task::{Poll, ready};

use workflow_runtime::__private::backend::{
    Encoded, Exit, Item, Runner, Supply, Task, Text, Turn, When,
};

use super::runner::Remote;

/// The error of a node or an item, as its worker gave it.
pub(super) struct RemoteError {
    pub(super) encoded: Text,
    /// For observers.
    pub(super) message: Option<String>,
}

impl RemoteError {
    pub(super) fn message(&self) -> Option<String> {
        self.message.clone()
    }
}

pub(super) type BoxedTask<V = Encoded> = Pin<Box<dyn Task<Value = V, Error = RemoteError>>>;

/// Waits for a worker to prepare the node, and hands the worker's answer to a `When`.
pub(super) struct Prepared {
    preparing: Remote<Option<BoxedTask>>,
    has_reserved: bool,
    task: Option<BoxedTask>,
}

impl Prepared {
    /// `preparing` gives no task if the node is skipped.
    pub(super) fn new(preparing: Remote<Option<BoxedTask>>) -> Self {
        Self { preparing, has_reserved: false, task: None }
    }
}

impl Task for Prepared {
    type Value = Encoded;
    type Error = RemoteError;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Encoded, RemoteError>> {
        let this = &mut *self;
        let task = match &mut this.task {
            Some(task) => task,
            vacant => {
                // Locally the test takes no time, so the node keeps its place in the order of starts.
                // A node that is going to wait has no place there yet.
                this.has_reserved |= !turn.node_plan().attributes.has_after && turn.reserve_slot();
                let preparing = Pin::new(&mut this.preparing);
                let answer = ready!(preparing.poll(&mut turn.context(), turn.level()));
                if this.has_reserved {
                    turn.end_reservation(matches!(answer, Some(Some(_))));
                }
                let Some(answer) = answer else { return Poll::Ready(Exit::Cancelled) };
                vacant.insert(Box::pin(When::new(|| answer.map(Boxed))))
            }
        };
        task.as_mut().poll(turn)
    }
}

pub(super) struct Boxed<V = Encoded>(pub(super) BoxedTask<V>);

impl<V> Task for Boxed<V> {
    type Value = V;
    type Error = RemoteError;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<V, RemoteError>> {
        self.0.as_mut().poll(turn)
    }
}

/// Does something with the exit of a task, in the turn in which that ends.
pub(super) struct Then<T, F> {
    task: Pin<Box<T>>,
    then: Option<Box<F>>,
}

impl<T: Task, F> Then<T, F> {
    pub(super) fn new<V, E>(task: T, then: F) -> Self
    where
        F: FnOnce(Exit<T::Value, T::Error>, &mut Turn<'_>) -> Exit<V, E>,
    {
        Self { task: Box::pin(task), then: Some(Box::new(then)) }
    }
}

impl<T: Task, F, V, E> Task for Then<T, F>
where
    F: FnOnce(Exit<T::Value, T::Error>, &mut Turn<'_>) -> Exit<V, E>,
{
    type Value = V;
    type Error = E;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<V, E>> {
        let exit = ready!(self.task.as_mut().poll(turn));
        Poll::Ready(self.then.take().map_or(Exit::Cancelled, |then| then(exit, turn)))
    }
}

/// Makes one value of the values of an `each`'s items.
pub(super) struct Gather<T, V>(pub(super) T, pub(super) fn(V) -> Encoded);

impl<T: Task<Value = Vec<V>, Error = RemoteError> + Unpin, V> Task for Gather<T, V> {
    type Value = Encoded;
    type Error = RemoteError;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Encoded, RemoteError>> {
        let exit = ready!(Pin::new(&mut self.0).poll(turn));
        let gather = |items: Vec<V>| Encoded::Items(items.into_iter().map(self.1).collect());
        Poll::Ready(exit.and_then(|items| Exit::Done(gather(items))))
    }
}

/// The node of a match: it tells the run which arm a worker has chosen.
pub(super) struct Choosing(pub(super) Remote<(u16, Encoded)>);

impl Task for Choosing {
    type Value = Encoded;
    type Error = RemoteError;

    fn poll(mut self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Encoded, RemoteError>> {
        let answer = ready!(Pin::new(&mut self.0).poll(&mut turn.context(), turn.level()));
        let Some((arm, choice)) = answer else { return Poll::Ready(Exit::Cancelled) };
        turn.choose(arm);
        Poll::Ready(Exit::Done(choice))
    }
}

/// The items that a worker has named, each with its task.
pub(super) struct SplitItems<I>(pub(super) I);

impl<I: ExactSizeIterator<Item = (Option<Item>, T)>, T> Supply for SplitItems<I> {
    type Value = T;

    fn take(&mut self) -> Option<(T, Option<Item>)> {
        self.0.next().map(|(item, task)| (task, item))
    }

    fn remaining(&self) -> Option<usize> {
        Some(self.0.len())
    }
}
