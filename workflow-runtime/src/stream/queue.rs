//! The items that a body has sent to one `#[emit]` port, and that have yet to be passed on.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use super::bells::Hub;
use super::lock;
use super::marks::Epoch;

/// Clones share the items.
pub struct Queue<T>(Arc<Mutex<State<T>>>);

struct State<T> {
    /// Each with its epoch.
    items: VecDeque<(T, u64)>,
    /// The attempt whose items count. An emitter may outlive its attempt.
    attempt: u64,
    kind: Kind,
}

enum Kind {
    /// That of a source or a sink, whose items go on at once.
    Flowing { hub: Arc<Hub>, epoch: Option<Arc<Epoch>>, capacity: usize, senders: Vec<Waker> },
    /// That of an item of a stage. So many items are from earlier rounds of its `repeat`.
    Held { kept: usize },
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// The body's side.
impl<T> Queue<T> {
    /// Keeps what the rounds so far have sent, whatever becomes of the next attempt.
    pub fn begin_round(&self) {
        let State { items, kind, .. } = &mut *lock(&self.0);
        if let Kind::Held { kept } = kind {
            *kept = items.len();
        }
    }

    /// Discards what a stage's failed attempt has sent, and gives the number of the next attempt.
    pub(super) fn begin_attempt(&self) -> u64 {
        let state = &mut *lock(&self.0);
        if let Kind::Held { kept } = state.kind {
            state.items.truncate(kept);
        }
        state.attempt += 1;
        state.attempt
    }

    /// Takes the `item` once there is room. It is left where it is if its `attempt` is over.
    #[inline]
    pub(super) fn poll_send(&self, attempt: u64, item: &mut Option<T>, waker: &Waker) -> Poll<()> {
        let mut guard = lock(&self.0);
        let State { items, attempt: current, kind } = &mut *guard;
        match kind {
            _ if *current != attempt => {}
            Kind::Held { .. } => items.extend(item.take().map(|item| (item, 0))),
            Kind::Flowing { capacity, senders, .. } if items.len() >= *capacity => {
                if !senders.last().is_some_and(|last| last.will_wake(waker)) {
                    senders.push(waker.clone());
                }
                return Poll::Pending;
            }
            Kind::Flowing { hub, epoch, .. } => {
                let Some(item) = item.take() else { return Poll::Ready(()) };
                items.push_back((item, epoch.as_ref().map_or(0, |epoch| epoch.stamp())));
                if items.len() == 1 {
                    let hub = Arc::clone(hub);
                    drop(guard);
                    hub.ring();
                }
            }
        }
        Poll::Ready(())
    }
}

/// The pipeline's side.
impl<T> Queue<T> {
    pub(super) fn held() -> Self {
        Self::new(Kind::Held { kept: 0 })
    }

    pub(super) fn flowing(hub: Arc<Hub>, epoch: Option<Arc<Epoch>>) -> Self {
        Self::new(Kind::Flowing { hub, epoch, capacity: 1, senders: Vec::new() })
    }

    fn new(kind: Kind) -> Self {
        Self(Arc::new(Mutex::new(State { items: VecDeque::new(), attempt: 0, kind })))
    }

    /// Hands on at most `room` items, and lets senders use the room that is left. Tells whether that
    /// has emptied the queue.
    #[inline]
    pub(super) fn pass_on(&self, room: usize, mut take: impl FnMut(T, u64)) -> bool {
        let mut guard = lock(&self.0);
        let State { items, kind, .. } = &mut *guard;
        let count = room.min(items.len());
        items.drain(..count).for_each(|(item, epoch)| take(item, epoch));
        let is_empty = items.is_empty();
        if let Kind::Flowing { capacity, senders, .. } = kind {
            // One item more than there is room for lets a source work while the stages are busy.
            *capacity = (room - count).max(1);
            if is_empty && !senders.is_empty() {
                // The usual single sender is taken out alone, so that the list keeps its memory.
                let (last, others) =
                    (senders.pop(), (!senders.is_empty()).then(|| mem::take(senders)));
                drop(guard);
                others.into_iter().flatten().chain(last).for_each(Waker::wake);
            }
        }
        is_empty
    }

    /// Takes no more from the emitters that exist. What they have sent stays, if it `is_kept`.
    pub(super) fn close(&self, is_kept: bool) {
        let mut guard = lock(&self.0);
        guard.attempt += 1;
        let discarded = (!is_kept).then(|| mem::take(&mut guard.items));
        let senders = match &mut guard.kind {
            Kind::Flowing { senders, .. } => mem::take(senders),
            Kind::Held { kept } => {
                *kept = 0;
                Vec::new()
            }
        };
        drop((guard, discarded));
        senders.into_iter().for_each(Waker::wake);
    }

    pub(super) fn visit_epochs(&self, visit: &mut dyn FnMut(u64)) {
        lock(&self.0).items.iter().for_each(|(_, epoch)| visit(*epoch));
    }
}
