//! The checkpoints of a source.
//!
//! Checkpoints are numbered from 1. An item carries its *epoch*: the number of the last checkpoint
//! before it, or before the item that it was made from. A checkpoint is safe once no unfinished item
//! has a lower epoch than its number.

use std::collections::VecDeque;
use std::mem;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker, ready};

use pin_project_lite::pin_project;

use super::lock;
use crate::executor::Turn;
use crate::task::{Exit, Task};

/// The epoch of the items that a source sends now, to any of its ports.
#[derive(Default)]
pub struct Epoch {
    number: AtomicU64,
    has_items: AtomicBool,
    /// To be told of the next checkpoint, which may be made on another thread.
    listener: Mutex<Option<Waker>>,
    has_listener: AtomicBool,
}

impl Epoch {
    pub(super) fn now(&self) -> u64 {
        self.number.load(Ordering::Acquire)
    }

    /// Has `waker` woken by the next checkpoint.
    pub(super) fn listen(&self, waker: &Waker) {
        let previous = lock(&self.listener).replace(waker.clone());
        drop(previous);
        self.has_listener.store(true, Ordering::Release);
    }

    /// The epoch of an item that is being sent.
    #[inline]
    pub(super) fn stamp(&self) -> u64 {
        self.has_items.store(true, Ordering::Relaxed);
        self.now()
    }
}

/// The checkpoints that may yet be needed. Clones share them.
pub struct Marks<C>(Arc<Shared<C>>);

struct Shared<C> {
    epoch: Arc<Epoch>,
    list: Mutex<List<C>>,
}

struct List<C> {
    /// With their numbers. The last is where another attempt of the source begins.
    cursors: VecDeque<(u64, C)>,
    /// The attempt whose checkpoints count.
    attempt: u64,
}

impl<C> Default for Marks<C> {
    fn default() -> Self {
        let list = Mutex::new(List { cursors: VecDeque::new(), attempt: 0 });
        Self(Arc::new(Shared { epoch: Arc::default(), list }))
    }
}

impl<C> Clone for Marks<C> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<C> Marks<C> {
    pub(super) fn epoch(&self) -> &Arc<Epoch> {
        &self.0.epoch
    }

    /// Begins from a cursor that an earlier call has stored.
    pub(super) fn resume(&self, cursor: C) {
        lock(&self.0.list).cursors.push_back((0, cursor));
    }

    /// Makes the checkpoints of all earlier attempts void, and gives the number of the next.
    pub(super) fn begin_attempt(&self) -> u64 {
        let mut list = lock(&self.0.list);
        list.attempt += 1;
        list.attempt
    }

    #[inline]
    pub(super) fn add(&self, attempt: u64, cursor: C) {
        let (epoch, mut list) = (&self.0.epoch, lock(&self.0.list));
        if list.attempt != attempt {
            return;
        }
        // Without an item between them, two checkpoints become safe together. Items are stamped only
        // if cursors are stored, so that otherwise just the last checkpoint is kept.
        let is_spare = !epoch.has_items.load(Ordering::Relaxed);
        let spare = is_spare.then(|| list.cursors.pop_back());
        let number = epoch.now() + 1;
        list.cursors.push_back((number, cursor));
        epoch.has_items.store(false, Ordering::Relaxed);
        epoch.number.store(number, Ordering::Release);
        drop((list, spare));
        if epoch.has_listener.load(Ordering::Acquire) {
            epoch.has_listener.store(false, Ordering::Relaxed);
            let listener = lock(&epoch.listener).take();
            listener.into_iter().for_each(Waker::wake);
        }
    }

    pub(super) fn last(&self) -> Option<C>
    where
        C: Clone,
    {
        lock(&self.0.list).cursors.back().map(|(_, cursor)| cursor.clone())
    }

    /// The last checkpoint whose number is at most `epoch`.
    pub(super) fn last_up_to(&self, epoch: u64, clone: fn(&C) -> C) -> Option<(u64, C)> {
        let cursors = &lock(&self.0.list).cursors;
        let (number, cursor) =
            &cursors[cursors.partition_point(|it| it.0 <= epoch).checked_sub(1)?];
        Some((*number, clone(cursor)))
    }

    /// Keeps only the checkpoints that are the last before one of the sorted `epochs`, or after them all.
    pub(super) fn thin(&self, epochs: &[u64]) {
        let cursors = &mut lock(&self.0.list).cursors;
        let (mut kept, mut epochs) = (0, epochs.iter().peekable());
        for index in 0..cursors.len() {
            let next = cursors.get(index + 1).map_or(u64::MAX, |(number, _)| *number);
            let mut is_needed = epochs.peek().is_none();
            while epochs.next_if(|&&epoch| epoch < next).is_some() {
                is_needed = true;
            }
            if is_needed {
                cursors.swap(kept, index);
                kept += 1;
            }
        }
        cursors.truncate(kept);
    }
}

pin_project! {
    /// Around one attempt of a source: tells its `retry` if the attempt has made a checkpoint.
    pub struct Resuming<T> {
        #[pin]
        task: T,
        epoch: Arc<Epoch>,
        began_in: u64,
    }
}

impl<T: Task> Resuming<T> {
    pub fn new<C>(marks: &Marks<C>, task: T) -> Self {
        Self { task, began_in: marks.epoch().now(), epoch: Arc::clone(marks.epoch()) }
    }
}

impl<T: Task> Task for Resuming<T> {
    type Value = T::Value;
    type Error = T::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let this = self.project();
        let exit = ready!(this.task.poll(turn));
        if mem::replace(this.began_in, this.epoch.now()) != *this.began_in {
            turn.notes().has_advanced = true;
        }
        Poll::Ready(exit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_cursor_that_each_unfinished_item_would_resume_from() {
        let marks = Marks::default();
        let attempt = marks.begin_attempt();
        for cursor in 1..=100 {
            marks.epoch().stamp();
            marks.add(attempt, cursor);
        }
        marks.thin(&[0, 7, 7, 40, 98]);
        let kept = Vec::from_iter(lock(&marks.0.list).cursors.iter().map(|(_, cursor)| *cursor));
        assert_eq!(kept, [1, 7, 40, 98, 99, 100]);
        assert_eq!(
            [0, 7, 39].map(|it| marks.last_up_to(it, i32::clone)),
            [None, Some((7, 7)), Some((7, 7))]
        );
    }
}
