//! What an `#[emit]` port is given.

use std::convert::Infallible;
use std::fmt::{self, Debug, Formatter};
use std::future::poll_fn;

use super::marks::Marks;
use super::queue::Queue;

/// Sends items down a `~>` edge. A port takes it as `#[emit] name: Emitter<T>`, without an edge in.
///
/// With a cursor type `C`, a source can mark places in its stream, and go on from the last one after
/// a `retry` or a crash.
///
/// ```
/// # use workflow_runtime::{Emitter, workflow};
/// workflow! {
///     workflow Squares() -> Vec<u32> {
///         node count(#[emit] numbers: Emitter<u32>) {
///             for number in 1..=3 {
///                 numbers.send(number).await;
///             }
///         }
///         #[each(number)]
///         node square(number: u32) -> u32 { number * number }
///         edge count ~> square -> return;
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// assert_eq!(Squares::run().await, [1, 4, 9]);
/// # }
/// ```
pub struct Emitter<T, C = Infallible> {
    queue: Queue<T>,
    attempt: u64,
    /// With the number that this attempt has there.
    marks: Option<(Marks<C>, u64)>,
}

impl<T, C> Emitter<T, C> {
    /// Makes an emitter for a test of one body, and a function that gives what has been sent since
    /// it was last called. [`resume_from`](Self::resume_from) gives the last checkpoint, as ever.
    pub fn for_test() -> (Self, impl Fn() -> Vec<T>) {
        let queue = Queue::held();
        (queue.resumable_emitter(&Marks::default()), move || {
            let mut sent = Vec::new();
            queue.pass_on(usize::MAX, |item, _| sent.push(item));
            sent
        })
    }

    /// Sends an item. In a source or a sink it waits while the pipeline is full.
    ///
    /// In a stage it never waits: the item is held, and passed on if the attempt succeeds. An item
    /// that is sent after its node or attempt has ended is dropped.
    #[inline]
    pub fn send(&self, item: T) -> impl Future<Output = ()> {
        let (queue, attempt, mut item) = (&self.queue, self.attempt, Some(item));
        poll_fn(move |cx| queue.poll_send(attempt, &mut item, cx.waker()))
    }

    /// Marks the place after all that the source has sent so far, to any of its ports.
    #[inline]
    pub fn checkpoint(&self, cursor: C) {
        if let Some((marks, attempt)) = &self.marks {
            marks.add(*attempt, cursor);
        }
    }

    /// Where the source is to begin: the last checkpoint of this call, or else the cursor that an
    /// earlier call stored. `None` means the start.
    #[must_use]
    pub fn resume_from(&self) -> Option<C>
    where
        C: Clone,
    {
        self.marks.as_ref()?.0.last()
    }
}

impl<T, C> Clone for Emitter<T, C> {
    fn clone(&self) -> Self {
        Self { queue: self.queue.clone(), attempt: self.attempt, marks: self.marks.clone() }
    }
}

impl<T, C> Debug for Emitter<T, C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Emitter").finish_non_exhaustive()
    }
}

impl<T> Queue<T> {
    /// The emitter of an attempt that begins.
    pub fn emitter(&self) -> Emitter<T> {
        Emitter { queue: self.clone(), attempt: self.begin_attempt(), marks: None }
    }

    /// [`Self::emitter`], for the port with the cursor.
    pub fn resumable_emitter<C>(&self, marks: &Marks<C>) -> Emitter<T, C> {
        let marks = Some((marks.clone(), marks.begin_attempt()));
        Emitter { queue: self.clone(), attempt: self.begin_attempt(), marks }
    }
}
