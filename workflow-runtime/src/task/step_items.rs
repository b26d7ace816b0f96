//! What an `each` step keeps of its items, for its undo.
//!
//! Every item leaves its value or error in a [`StepItems`]. When the node ends, its value or its
//! failure is taken out of there, and the rest stays for the undo.

use std::collections::BTreeMap;
use std::mem;
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::{Poll, ready};

use pin_project_lite::pin_project;

use super::{Exit, Task};
use crate::executor::Turn;
use crate::model::Item;

/// The items of one step that have begun and ended. It lies outside the run's state, so that the
/// ports of the undo can borrow from it.
pub struct StepItems<T, E> {
    open: Mutex<Ends<T, E>>,
    /// The same, from the start of the undo on.
    closed: OnceLock<Ends<T, E>>,
}

pub(super) struct Ends<T, E> {
    /// By position in the collection.
    pub items: BTreeMap<usize, (Item, End<T, E>)>,
    /// `None` unless the step ran in this call.
    pub limit: Option<usize>,
}

pub(super) enum End<T, E> {
    Here(Result<T, E>),
    /// It has become part of the node's value.
    Gathered {
        is_ok: bool,
    },
    /// Its error has become the node's failure.
    Blamed,
}

impl<T, E> Default for StepItems<T, E> {
    fn default() -> Self {
        let ends = Ends { items: BTreeMap::new(), limit: None };
        Self { open: Mutex::new(ends), closed: OnceLock::new() }
    }
}

impl<T, E> StepItems<T, E> {
    /// Adds an item that has ended, in this call or in an earlier one.
    pub(crate) fn add(&self, position: usize, item: Item, result: Result<T, E>) {
        let previous = self.lock().items.insert(position, (item, End::Here(result)));
        drop(previous);
    }

    pub(super) fn close(&self) -> &Ends<T, E> {
        self.closed.get_or_init(|| {
            let mut ends = self.lock();
            Ends { items: mem::take(&mut ends.items), limit: ends.limit }
        })
    }

    /// Takes the results of all items, for the value of the node.
    fn gather(&self) -> Vec<Result<T, E>> {
        let take = |(_, end): &mut (Item, End<T, E>)| {
            let is_ok = matches!(end, End::Here(Ok(_)));
            mem::replace(end, End::Gathered { is_ok }).into_result()
        };
        self.lock().items.values_mut().filter_map(take).collect()
    }

    fn blame(&self, position: usize) -> Option<E> {
        let end = mem::replace(&mut self.lock().items.get_mut(&position)?.1, End::Blamed);
        end.into_result()?.err()
    }

    /// No user's code runs under this lock.
    fn lock(&self) -> MutexGuard<'_, Ends<T, E>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T, E> End<T, E> {
    fn into_result(self) -> Option<Result<T, E>> {
        if let Self::Here(result) = self { Some(result) } else { None }
    }
}

/// Stands for an error that lies in a [`StepItems`].
pub struct KeptError {
    position: usize,
    message: Option<String>,
}

impl KeptError {
    pub fn message(&self) -> Option<String> {
        self.message.clone()
    }
}

pin_project! {
    /// Around one item of a step: leaves the item's value or error in the step's [`StepItems`].
    pub struct Kept<'run, Inner, T, E> {
        #[pin]
        task: Inner,
        items: &'run StepItems<T, E>,
        message: fn(&E) -> Option<String>,
    }
}

impl<'run, Inner: Task<Value = T, Error = E>, T, E> Kept<'run, Inner, T, E> {
    pub fn new(
        items: &'run StepItems<T, E>,
        message: fn(&E) -> Option<String>,
        task: Inner,
    ) -> Self {
        Self { task, items, message }
    }
}

impl<Inner: Task<Value = T, Error = E>, T, E> Task for Kept<'_, Inner, T, E> {
    type Value = ();
    type Error = KeptError;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<(), KeptError>> {
        let this = self.project();
        let position = turn.index.unwrap_or_default();
        let (result, exit) = match ready!(this.task.poll(turn)) {
            Exit::Done(value) => (Ok(value), Exit::Done(())),
            Exit::Failed(error, advice) => {
                let message = turn.tells_failures().then(|| (this.message)(&error)).flatten();
                (Err(error), Exit::Failed(KeptError { position, message }, advice))
            }
            Exit::Skipped | Exit::Cancelled => return Poll::Ready(Exit::Cancelled),
        };
        this.items.add(position, turn.item().unwrap_or(Item::Number(position)), result);
        Poll::Ready(exit)
    }
}

/// An element of the value of an `each` whose items give `T` or fail with `E`.
pub trait Element<T, E, const KEEPS_GOING: bool> {
    fn as_result(&self) -> Result<&T, &E>;
}

impl<T, E> Element<T, E, false> for T {
    fn as_result(&self) -> Result<&T, &E> {
        Ok(self)
    }
}

impl<T, E> Element<T, E, true> for Result<T, E> {
    fn as_result(&self) -> Result<&T, &E> {
        self.as_ref()
    }
}

pin_project! {
    /// Around the `Each` of a step whose items are [`Kept`]: gives the node its value or its error.
    pub struct Gathered<'run, Inner, T, E, V> {
        #[pin]
        each: Inner,
        items: &'run StepItems<T, E>,
        // Taken in the first poll.
        limit: Option<usize>,
        element: fn(Result<T, E>) -> Option<V>,
    }
}

// Each constructor fixes `V`, which rustc has no other way to infer if nothing reads the value.
impl<'run, Inner: Task<Error = KeptError>, T, E> Gathered<'run, Inner, T, E, T> {
    pub fn values(items: &'run StepItems<T, E>, limit: usize, each: Inner) -> Self {
        Self { each, items, limit: Some(limit), element: Result::ok }
    }
}

impl<'run, Inner: Task<Error = KeptError>, T, E> Gathered<'run, Inner, T, E, Result<T, E>> {
    /// For a step with `keep_going`.
    pub fn results(items: &'run StepItems<T, E>, limit: usize, each: Inner) -> Self {
        Self { each, items, limit: Some(limit), element: Some }
    }
}

impl<Inner: Task<Error = KeptError>, T, E, V> Task for Gathered<'_, Inner, T, E, V> {
    type Value = Vec<V>;
    type Error = E;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Vec<V>, E>> {
        let this = self.project();
        if let Some(limit) = this.limit.take() {
            this.items.lock().limit = Some(limit);
            turn.logbook().into_iter().for_each(|logbook| logbook.record_limit(turn.node, limit));
        }
        Poll::Ready(match ready!(this.each.poll(turn)) {
            Exit::Done(_) => {
                Exit::Done(this.items.gather().into_iter().filter_map(*this.element).collect())
            }
            Exit::Failed(KeptError { position, .. }, advice) => {
                let error = this.items.blame(position);
                Exit::Failed(error.expect("a failed item has left its error"), advice)
            }
            Exit::Skipped | Exit::Cancelled => Exit::Cancelled,
        })
    }
}
