//! What the tests of control share.

use std::cell::Cell;
use std::fmt::Display;
use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::{Pin, pin};
use std::sync::{Arc, Condvar, Mutex};

use futures::FutureExt;
use tokio::sync::Semaphore;
use tokio::task::{coop::consume_budget, yield_now};
use tokio::time::{Duration, Instant, sleep};
use workflow_runtime::{Exhausted, Options, Panicked, Report, RunError, Status, TimedOut};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Own(&'static str),
    #[error(transparent)]
    TimedOut(#[from] TimedOut),
    #[error(transparent)]
    Panicked(#[from] Panicked),
    #[error(transparent)]
    Exhausted(#[from] Exhausted),
}

pub type Outcome<T = ()> = Result<T, Error>;

pub fn fail<T>(message: &'static str) -> Outcome<T> {
    Err(Error::Own(message))
}

pub async fn nap(ms: u64) {
    sleep(Duration::from_millis(ms)).await;
}

/// A [`nap`] that counts its polls.
pub async fn counted_nap(polls: &Cell<u64>, ms: u64) {
    let mut nap = pin!(nap(ms));
    poll_fn(|context| {
        polls.set(polls.get() + 1);
        nap.as_mut().poll(context)
    })
    .await;
}

pub fn cancel_at(ms: u64) -> Options<'static> {
    Options::new().cancel_on(nap(ms))
}

pub fn drain_at(ms: u64) -> Options<'static> {
    Options::new().drain_on(nap(ms))
}

/// Uses up tokio's whole budget in every poll until `is_done`, and fails rather than spin for ever.
pub async fn spin_until(is_done: impl Fn() -> bool) {
    for _ in 0..100_000 {
        if is_done() {
            return;
        }
        consume_budget().await;
    }
    panic!("a busy node starved what it was waiting for");
}

pub fn statuses<T, E, const N: usize>(report: &Report<T, E>, nodes: [&str; N]) -> [Status; N] {
    nodes.map(|node| report.status(node).unwrap())
}

/// The text of the run's error.
pub fn verdict<T, E: Display>(report: Report<T, E>) -> String {
    report.into_result().err().as_ref().map_or("ok".to_owned(), RunError::to_string)
}

pub async fn panic_of(run: impl Future) -> String {
    let payload = AssertUnwindSafe(run).catch_unwind().await.err().expect("a panic");
    let literal = payload.downcast_ref::<&str>().map(ToString::to_string);
    literal.unwrap_or_else(|| *payload.downcast().unwrap())
}

/// Polls a run, and the tasks beside it, often enough for it to end if it could.
pub async fn assert_waits(mut run: Pin<&mut impl Future>) {
    for _ in 0..10 {
        assert!(futures::poll!(&mut run).is_pending(), "the run did not wait");
        yield_now().await;
    }
}

/// What happened, and at which millisecond.
#[derive(Clone)]
pub struct Log {
    start: Instant,
    entries: Arc<Mutex<Vec<String>>>,
}

impl Log {
    pub fn new() -> Self {
        Self { start: Instant::now(), entries: Arc::default() }
    }

    pub fn now(&self) -> u128 {
        self.start.elapsed().as_millis()
    }

    pub fn note(&self, what: impl Display) {
        self.entries.lock().unwrap().push(format!("{what} {}", self.now()));
    }

    /// Sleeps, and then notes `name 0..10`, or `name 0..4 dropped`.
    pub async fn work(&self, name: impl Display, ms: u64) {
        struct Span<'a>(&'a Log, String, &'static str);
        impl Drop for Span<'_> {
            fn drop(&mut self) {
                let Self(log, start, end) = self;
                log.entries.lock().unwrap().push(format!("{start}..{}{end}", log.now()));
            }
        }
        let mut span = Span(self, format!("{name} {}", self.now()), " dropped");
        nap(ms).await;
        span.2 = "";
    }

    pub fn count(&self) -> usize {
        self.entries.lock().unwrap().len()
    }

    pub fn text(&self) -> String {
        self.entries.lock().unwrap().join(", ")
    }
}

/// Holds `blocking` bodies until the test lets them go.
pub struct Gate {
    arrivals: Semaphore,
    is_open: Mutex<bool>,
    opened: Condvar,
}

impl Gate {
    pub fn new() -> Arc<Self> {
        let arrivals = Semaphore::new(0);
        Arc::new(Self { arrivals, is_open: Mutex::new(false), opened: Condvar::new() })
    }

    pub fn pass(&self) {
        self.arrivals.add_permits(1);
        // A failed test never opens the gate, and its runtime waits for this thread.
        let (is_open, patience) = (self.is_open.lock().unwrap(), Duration::from_secs(60));
        drop(self.opened.wait_timeout_while(is_open, patience, |is_open| !*is_open));
    }

    /// Waits for `bodies` more to arrive.
    pub async fn holds(&self, bodies: u32) {
        self.arrivals.acquire_many(bodies).await.unwrap().forget();
    }

    pub fn open(&self) {
        *self.is_open.lock().unwrap() = true;
        self.opened.notify_all();
    }
}
