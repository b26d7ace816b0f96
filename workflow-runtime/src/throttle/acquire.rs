//! Waiting for a turn of several throttles at once.
//!
//! A waiter joins all its queues while it holds all their locks, so any two waiters stand in the
//! same order in every queue that they share. The oldest waiter is thus first in all its queues,
//! and waiters cannot block each other in a cycle.
//!
//! A turn is never handed over: the waiter takes it in its own poll, and then wakes the next. So a
//! rate counts real starts, and a waiter that is dropped has nothing to give back.

use std::pin::Pin;
use std::sync::MutexGuard;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use tokio::time::{Instant, Sleep, sleep_until};

use super::Throttle;
use super::state::{State, Ticket, Wakers};

/// A longer wait is slept in parts, since a period can reach past the last `Instant`.
const LONGEST_SLEEP: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// What one attempt asks of one throttle.
pub struct Claim {
    throttle: Throttle,
    cost: u32,
    /// The claim's place, while it waits.
    ticket: Option<Ticket>,
}

impl Claim {
    /// A claim that takes nothing until an [`Acquire`] is polled with it.
    pub fn new(throttle: &Throttle, cost: u32) -> Self {
        Self { throttle: throttle.clone(), cost, ticket: None }
    }
}

/// Takes a turn of all its throttles at one moment, and holds the turn until it is dropped.
pub struct Acquire<const N: usize> {
    /// One claim for each throttle, in the order of locking. A repeated throttle leaves a `None`.
    claims: [Option<Claim>; N],
    taken: bool,
    timer: Option<Pin<Box<Sleep>>>,
}

/// What came of one try for the turn.
enum Outcome {
    Taken,
    /// Other waiters or running turns are in the way, and will wake this waiter.
    Blocked,
    /// Only a rate is in the way.
    NotBefore(Instant),
}

impl<const N: usize> Acquire<N> {
    /// The costs of claims on the same throttle add up.
    pub fn new(mut claims: [Claim; N]) -> Self {
        claims.sort_unstable_by_key(|claim| claim.throttle.identity());
        let mut claims = claims.map(Some);
        for index in 1..N {
            if let [Some(earlier), Some(later)] = &mut claims[index - 1..=index]
                && earlier.throttle.identity() == later.throttle.identity()
            {
                later.cost = later.cost.saturating_add(earlier.cost);
                claims[index - 1] = None;
            }
        }
        Self { claims, taken: false, timer: None }
    }

    /// Joins the queues if it is not in them, and is ready from the moment the turn is taken.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        while !self.taken {
            // A timer serves one poll only, since the next poll may come from another runtime.
            self.timer = None;
            match self.try_take(cx.waker()) {
                Outcome::Taken => self.taken = true,
                Outcome::Blocked => return Poll::Pending,
                Outcome::NotBefore(deadline) => {
                    let timer = self.timer.insert(Box::pin(sleep_until(deadline)));
                    ready!(timer.as_mut().poll(cx));
                }
            }
        }
        Poll::Ready(())
    }

    /// Gives up its places, so that the next poll joins at the back. A turn that is taken is kept.
    pub fn leave(&mut self) {
        self.timer = None;
        for claim in self.claims.iter_mut().flatten() {
            if let Some(ticket) = claim.ticket.take() {
                let wakers = claim.throttle.lock().leave(ticket);
                wakers.dispatch();
            }
        }
    }

    /// Takes the turn, or else queues with `waker`, under the locks of all the throttles.
    fn try_take(&mut self, waker: &Waker) -> Outcome {
        let mut wakers = [const { Wakers::NONE }; N];
        let mut locked = self.claims.each_mut().map(|claim| claim.as_mut().map(Locked::new));
        let (outcome, now) = judge(locked.iter().flatten());
        for (claim, wakers) in locked.iter_mut().flatten().zip(&mut wakers) {
            *wakers = match outcome {
                Outcome::Taken => claim.start(now),
                Outcome::Blocked | Outcome::NotBefore(_) => claim.wait(waker),
            };
        }
        drop(locked);
        wakers.into_iter().for_each(Wakers::dispatch);
        outcome
    }
}

impl<const N: usize> Drop for Acquire<N> {
    fn drop(&mut self) {
        if !self.taken {
            return self.leave();
        }
        for claim in self.claims.iter().flatten() {
            let due = claim.throttle.lock().finish(claim.cost);
            if let Some(waker) = due {
                waker.wake();
            }
        }
    }
}

/// Decides whether all the claims can start, and returns the time if a rate needed it.
fn judge<'a, 'b: 'a>(claims: impl Iterator<Item = &'a Locked<'b>>) -> (Outcome, Option<Instant>) {
    let mut now = None;
    let mut delay = Duration::ZERO;
    for Locked { state, cost, ticket } in claims {
        if !state.is_next(**ticket, *cost) {
            return (Outcome::Blocked, now);
        }
        if state.has_rate() {
            delay = delay.max(state.delay(*cost, *now.get_or_insert_with(Instant::now)));
        }
    }
    match now {
        Some(at) if !delay.is_zero() => (Outcome::NotBefore(at + delay.min(LONGEST_SLEEP)), now),
        _ => (Outcome::Taken, now),
    }
}

/// A claim whose throttle is locked.
struct Locked<'a> {
    state: MutexGuard<'a, State>,
    cost: u32,
    ticket: &'a mut Option<Ticket>,
}

impl<'a> Locked<'a> {
    fn new(claim: &'a mut Claim) -> Self {
        Self { state: claim.throttle.lock(), cost: claim.cost, ticket: &mut claim.ticket }
    }

    fn start(&mut self, now: Option<Instant>) -> Wakers {
        self.state.start(self.cost, now);
        self.ticket.take().map_or(Wakers::NONE, |ticket| self.state.leave(ticket))
    }

    fn wait(&mut self, waker: &Waker) -> Wakers {
        match *self.ticket {
            Some(ticket) => Wakers { stale: self.state.renew(ticket, waker), due: None },
            None => {
                *self.ticket = Some(self.state.join(self.cost, waker));
                Wakers::NONE
            }
        }
    }
}
