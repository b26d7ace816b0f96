//! One item of a stage, from its start until it is handed on.

use std::pin::Pin;
use std::task::Waker;

use super::course::{Course, Seat};
use crate::executor::Turn;
use crate::model::{Cause, Item, Status};
use crate::observe::EventKind;
use crate::task::Task;

pub(super) struct Lane<In, Kept, T: Task, Queues> {
    pub task: Pin<Box<Option<T>>>,
    pub waker: Waker,
    pub kept: Kept,
    pub queues: Queues,
    pub index: usize,
    pub key: Option<Item>,
    pub epoch: u64,
    /// An item that is dropped or that fails the pipeline gets none, and so is never handed on.
    pub result: Option<ItemResult<In, T>>,
}

/// A failed item comes back with its error.
type ItemResult<In, T> = Result<<T as Task>::Value, (In, <T as Task>::Error)>;

impl<In, Kept, T: Task, Queues> Lane<In, Kept, T, Queues> {
    pub fn new(waker: Waker, queues: Queues) -> Self
    where
        Kept: Default,
    {
        let (task, kept) = (Box::pin(None), Kept::default());
        Self { task, waker, kept, queues, index: 0, key: None, epoch: 0, result: None }
    }

    pub fn seat(&self, node: usize) -> Seat<'_> {
        Seat { node, index: Some(self.index), key: self.key.as_ref(), waker: &self.waker }
    }
}

/// The item has an `error` unless it was dropped, and that is `None` if it has succeeded.
#[inline(never)]
pub(super) fn tell_settled<E>(
    (error, attempts): (Option<Option<&E>>, u32),
    seat: Seat<'_>,
    course: &mut Course<E>,
    turn: &mut Turn<'_>,
) {
    let message = error.flatten().and_then(course.message);
    let failed =
        course.end.failed.as_ref().map(|(node, _)| Cause::Failed(turn.plan.nodes[*node].name));
    let (status, cause) = match error {
        Some(None) => (Status::Succeeded, None),
        Some(Some(_)) => (Status::Failed, None),
        None if course.aborts() => (Status::Cancelled, failed.or(Some(Cause::Stopped))),
        None => (Status::Withdrawn, None),
    };
    course.turn(turn, seat).emit_or_warn(EventKind::Settled, |event| {
        (event.status, event.cause) = (Some(status), cause);
        (event.attempt, event.message) = (attempts, message);
    });
}
