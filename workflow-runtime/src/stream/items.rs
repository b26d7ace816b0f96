//! What the port of a sink is given.

use std::collections::VecDeque;
use std::fmt::{self, Debug, Formatter};
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use futures_core::Stream;

use super::bells::Hub;
use super::lock;

/// The items that a `~>` edge brings to a sink, in order. It is a [`Stream`].
///
/// It ends only if its stream was complete. If the pipeline fails or is stopped, the sink is dropped.
///
/// ```
/// # use workflow_runtime::{Emitter, Items, workflow};
/// workflow! {
///     workflow Sum() -> u32 {
///         node count(#[emit] numbers: Emitter<u32>) {
///             for number in 1..=3 {
///                 numbers.send(number).await;
///             }
///         }
///         node add(mut numbers: Items<u32>) -> u32 {
///             let mut sum = 0;
///             while let Some(number) = numbers.next().await {
///                 sum += number;
///             }
///             sum
///         }
///         edge count ~> add -> return;
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() {
/// assert_eq!(Sum::run().await, 6);
/// # }
/// ```
pub struct Items<T> {
    /// Taken from the inbox together, which saves a lock for each.
    own: VecDeque<T>,
    inbox: Arc<Mutex<Inbox<T>>>,
    hub: Arc<Hub>,
}

/// Where the pipeline leaves items for a sink.
pub(super) struct Inbox<T> {
    pub items: VecDeque<T>,
    pub has_ended: bool,
    /// The sink's [`Items`] has been dropped.
    pub is_abandoned: bool,
    pub reader: Option<Waker>,
}

impl<T> Items<T> {
    pub(super) fn new(hub: Arc<Hub>) -> (Self, Arc<Mutex<Inbox<T>>>) {
        let inbox =
            Inbox { items: VecDeque::new(), has_ended: false, is_abandoned: false, reader: None };
        let inbox = Arc::new(Mutex::new(inbox));
        (Self { own: VecDeque::new(), inbox: Arc::clone(&inbox), hub }, inbox)
    }

    /// The next item, or `None` once the stream is complete. Dropping the future loses no item.
    #[expect(clippy::should_implement_trait, reason = "it is the `next` of a stream")]
    #[inline]
    pub fn next(&mut self) -> impl Future<Output = Option<T>> + Unpin {
        poll_fn(|cx| Pin::new(&mut *self).poll_next(cx))
    }

    fn refill(&mut self, waker: &Waker) -> Poll<Option<T>> {
        let mut inbox = lock(&self.inbox);
        std::mem::swap(&mut inbox.items, &mut self.own);
        if self.own.is_empty() && !inbox.has_ended {
            let previous = inbox.reader.replace(waker.clone());
            drop((inbox, previous));
            return Poll::Pending;
        }
        drop(inbox);
        self.hub.ring();
        Poll::Ready(self.own.pop_front())
    }
}

// No item is ever pinned.
impl<T> Unpin for Items<T> {}

impl<T> Stream for Items<T> {
    type Item = T;

    #[inline]
    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        match self.own.pop_front() {
            Some(item) => Poll::Ready(Some(item)),
            None => self.refill(cx.waker()),
        }
    }
}

/// Makes a complete stream, for a test of one body.
impl<T> FromIterator<T> for Items<T> {
    fn from_iter<I: IntoIterator<Item = T>>(all: I) -> Self {
        let (mut items, inbox) = Self::new(Hub::new());
        items.own.extend(all);
        lock(&inbox).has_ended = true;
        items
    }
}

impl<T> Drop for Items<T> {
    fn drop(&mut self) {
        lock(&self.inbox).is_abandoned = true;
        self.hub.ring();
    }
}

impl<T> Debug for Items<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items").finish_non_exhaustive()
    }
}
