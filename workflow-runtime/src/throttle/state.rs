//! What the clones of a throttle share: its limits, what is in use, and its queue.
//!
//! All of this runs under the throttle's lock. A waker may run any code when it is woken or
//! dropped, so these methods return wakers for the caller to deal with once the lock is free.

use std::collections::BTreeMap;
use std::fmt;
use std::task::Waker;
use std::time::Duration;

use tokio::time::Instant;

use super::window::Window;

/// A place in a queue. The lowest is first.
pub type Ticket = u64;

#[derive(Default)]
pub struct State {
    concurrency: Option<u32>,
    /// The full cost of the turns that are held, even of a turn that costs more than the limit.
    running: u64,
    windows: Vec<Window>,
    queue: BTreeMap<Ticket, Waiter>,
    next_ticket: Ticket,
}

struct Waiter {
    cost: u32,
    /// `None` from a wake until the next poll.
    waker: Option<Waker>,
}

impl State {
    pub fn limit_concurrency(&mut self, n: u32) {
        self.concurrency = Some(self.concurrency.map_or(n, |earlier| earlier.min(n)));
    }

    pub fn limit_rate(&mut self, n: u32, period: Duration) {
        self.windows.push(Window::new(n, period));
    }

    pub fn has_rate(&self) -> bool {
        !self.windows.is_empty()
    }

    /// Whether only a rate can still hold back the owner of `ticket`, or a newcomer without one.
    pub fn is_next(&self, ticket: Option<Ticket>, cost: u32) -> bool {
        self.first_ticket() == ticket && self.has_room(cost)
    }

    /// How long after `now` every rate allows a start of this cost.
    pub fn delay(&self, cost: u32, now: Instant) -> Duration {
        self.windows.iter().map(|window| window.delay(cost, now)).max().unwrap_or_default()
    }

    /// Takes a turn. `now` may be `None` if there is no rate.
    pub fn start(&mut self, cost: u32, now: Option<Instant>) {
        self.running += u64::from(cost);
        if let Some(now) = now {
            self.windows.iter_mut().for_each(|window| window.record(cost, now));
        }
    }

    /// Gives a turn back, and returns the waker of the first waiter if this makes room for it.
    pub fn finish(&mut self, cost: u32) -> Option<Waker> {
        let had_room = self.first_has_room();
        self.running -= u64::from(cost);
        if had_room { None } else { self.call_first() }
    }

    /// Adds a waiter at the back of the queue.
    pub fn join(&mut self, cost: u32, waker: &Waker) -> Ticket {
        let ticket = self.next_ticket;
        self.queue.insert(ticket, Waiter { cost, waker: Some(waker.clone()) });
        self.next_ticket += 1;
        ticket
    }

    /// Updates a waiter's waker, and returns the one that it replaces.
    pub fn renew(&mut self, ticket: Ticket, waker: &Waker) -> Option<Waker> {
        let kept = &mut self.queue.get_mut(&ticket)?.waker;
        if kept.as_ref().is_some_and(|kept| kept.will_wake(waker)) {
            return None;
        }
        kept.replace(waker.clone())
    }

    /// Removes a waiter, and calls the next if that is now first and has room.
    pub fn leave(&mut self, ticket: Ticket) -> Wakers {
        let was_first = self.first_ticket() == Some(ticket);
        let stale = self.queue.remove(&ticket).and_then(|waiter| waiter.waker);
        Wakers { stale, due: if was_first { self.call_first() } else { None } }
    }

    /// A copy of the figures, to be formatted outside the lock.
    pub fn summary(&self) -> impl fmt::Debug + use<> {
        #[derive(Debug)]
        #[expect(dead_code, reason = "only `Debug` reads the fields")]
        struct Throttle {
            concurrency: Option<u32>,
            rates: Vec<(u32, Duration)>,
            running: u64,
            waiting: usize,
        }
        Throttle {
            concurrency: self.concurrency,
            rates: self.windows.iter().map(Window::rate).collect(),
            running: self.running,
            waiting: self.queue.len(),
        }
    }

    fn first_ticket(&self) -> Option<Ticket> {
        self.queue.first_key_value().map(|(ticket, _)| *ticket)
    }

    /// A cost above the limit counts as the limit, so such a turn runs alone.
    fn has_room(&self, cost: u32) -> bool {
        self.concurrency
            .is_none_or(|n| cost == 0 || self.running + u64::from(cost.min(n)) <= u64::from(n))
    }

    fn first_has_room(&self) -> bool {
        self.queue.first_key_value().is_some_and(|(_, first)| self.has_room(first.cost))
    }

    /// Takes the first waiter's waker if the concurrency allows it. Rates are left to the waiter,
    /// which sets a timer on its own runtime and so depends on no other.
    fn call_first(&mut self) -> Option<Waker> {
        if !self.first_has_room() {
            return None;
        }
        self.queue.first_entry()?.get_mut().waker.take()
    }
}

/// The wakers that a change took out of a queue.
#[must_use]
pub struct Wakers {
    pub stale: Option<Waker>,
    pub due: Option<Waker>,
}

impl Wakers {
    pub const NONE: Self = Self { stale: None, due: None };

    /// Wakes the waker that is due and drops the stale one. No lock may be held.
    pub fn dispatch(self) {
        if let Some(waker) = self.due {
            waker.wake();
        }
        drop(self.stale);
    }
}
