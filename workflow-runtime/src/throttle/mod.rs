//! Limits on how much runs at once and how much starts in a period, shared by a whole process.

mod acquire;
mod state;
#[cfg(test)]
mod tests;
mod window;

use std::fmt;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use acquire::{Acquire, Claim};
use state::State;

/// A limit on how much work runs at once, and on how much starts in a period.
///
/// Clones share one limit, across nodes, runs, threads and runtimes.
///
/// ```
/// use std::time::Duration;
/// use workflow_runtime::Throttle;
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let model = Throttle::new()
///     .concurrency(8)
///     .rate(2, Duration::from_secs(1))
///     .rate(3, Duration::from_secs(60));
///
/// let began = tokio::time::Instant::now();
/// let mut seconds = Vec::new();
/// for _ in 0..4 {
///     let _turn = model.acquire(1).await;
///     seconds.push(began.elapsed().as_secs());
/// }
/// assert_eq!(seconds, [0, 0, 1, 60]);
/// # }
/// ```
///
/// - Turns are first come, first served: a cheap turn never overtakes a costly one.
/// - Each turn has a cost. A cost above a limit counts as that limit, so every turn can start. A
///   cost of 0 waits only for those ahead of it.
/// - [`concurrency`](Self::concurrency) and [`rate`](Self::rate) each add a limit, and all limits
///   hold together. A limit that is added to a clone binds every clone from then on. For a
///   narrower limit on a part of the work, give that part a second throttle.
/// - Time is tokio's, paused or not. A throttle has no background task.
#[derive(Clone, Default)]
pub struct Throttle {
    state: Arc<Mutex<State>>,
}

impl Throttle {
    /// A throttle with no limit yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets the turns that are held cost at most `n` together. An `n` of 0 counts as 1.
    ///
    /// Of several such limits, the lowest holds.
    #[must_use]
    pub fn concurrency(self, n: u32) -> Self {
        self.lock().limit_concurrency(n.max(1));
        self
    }

    /// Lets the turns that start within any span shorter than `period` cost at most `n` together.
    /// An `n` of 0 counts as 1, and a `period` of zero limits nothing.
    ///
    /// Call it again to add another rate, such as one per minute beside one per second. The window
    /// slides, so a turn starts as soon as enough earlier starts are `period` old. The throttle
    /// remembers each start for that long.
    #[must_use]
    pub fn rate(self, n: u32, period: Duration) -> Self {
        if !period.is_zero() {
            self.lock().limit_rate(n.max(1), period);
        }
        self
    }

    /// Waits for a turn of this cost, which lasts until the guard is dropped.
    ///
    /// The future joins the queue when it is first polled, and takes nothing if it is dropped. A
    /// future that is kept but no longer polled keeps its place, and so holds up those behind it.
    /// Waiting for a second turn while holding one can deadlock, as with any semaphore.
    ///
    /// # Panics
    ///
    /// If it has to wait for a rate outside a tokio runtime that has timers.
    pub async fn acquire(&self, cost: u32) -> ThrottleGuard {
        let mut turn = Acquire::new([Claim::new(self, cost)]);
        poll_fn(|cx| turn.poll(cx)).await;
        ThrottleGuard { _turn: turn }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        // The only foreign code under the lock is a waker's `clone`, which precedes the change.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same for all clones, and different for any other throttle.
    fn identity(&self) -> usize {
        Arc::as_ptr(&self.state).addr()
    }
}

impl fmt::Debug for Throttle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = self.lock().summary();
        summary.fmt(f)
    }
}

/// A turn of a [`Throttle`]. Dropping it gives the concurrency back; its start still counts
/// towards the rates.
#[must_use = "the turn ends when the guard is dropped"]
pub struct ThrottleGuard {
    _turn: Acquire<1>,
}

impl fmt::Debug for ThrottleGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThrottleGuard").finish_non_exhaustive()
    }
}
