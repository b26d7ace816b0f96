//! `#[spawn]` and `#[blocking]`.

use std::panic::resume_unwind;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker, ready};

use tokio::task::{JoinError, JoinHandle};

use super::Runner;
use super::activity::Activity;
use super::hold::Hold;
use crate::model::StopLevel;
use crate::rules::{Starting, may_start};

/// A body that runs as a tokio task of its own.
pub fn spawned<F>(future: F) -> Thread<F, F::Output>
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    let launch = |future: F| {
        #[cfg(feature = "tracing")]
        let future = tracing::Instrument::in_current_span(future);
        let Some(hold) = Hold::current() else { return (tokio::spawn(future), None) };
        let (task, remote) = Shared::new(Box::pin(future), hold);
        (tokio::spawn(task), Some(remote))
    };
    Thread { body: Some(future), launch, handle: None, shared: None }
}

/// A body that runs on tokio's blocking pool.
pub fn blocking<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(body: F) -> Thread<F, T> {
    let launch = |body: F| {
        #[cfg(feature = "tracing")]
        let body = {
            let span = tracing::Span::current();
            move || span.in_scope(body)
        };
        let hold = Hold::current();
        let body = move || match hold {
            Some(hold) => hold.during(body),
            None => body(),
        };
        (tokio::task::spawn_blocking(body), None)
    };
    Thread { body: Some(body), launch, handle: None, shared: None }
}

/// Tokio has no call that tells of a shutdown, but from then on it cancels new tasks on the spot.
/// Its scheduler and its blocking pool begin that at different moments, so both are asked.
pub(super) fn refuses_tasks() -> bool {
    let Ok(runtime) = tokio::runtime::Handle::try_current() else { return false };
    [runtime.spawn(async {}), runtime.spawn_blocking(|| {})].into_iter().any(|task| {
        let task = pin!(tokio::task::coop::unconstrained(task));
        matches!(task.poll(&mut Context::from_waker(Waker::noop())), Poll::Ready(Err(_)))
    })
}

/// Launches at its first poll, and does not end before its task has.
///
/// It has no bounds of its own, so that a body that is not `Send` gives just one error.
pub struct Thread<Body, T> {
    body: Option<Body>,
    launch: fn(Body) -> Launched<T>,
    handle: Option<JoinHandle<T>>,
    shared: Option<Arc<Slot<T>>>,
}

type Launched<T> = (JoinHandle<T>, Option<Arc<Slot<T>>>);
type Boxed<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// What a spawned body that has a [`Hold`] shares with its [`Thread`].
struct Slot<T> {
    body: Mutex<Option<(Boxed<T>, Hold)>>,
    activity: Arc<Activity>,
}

/// The task of such a body.
///
/// Tokio drops an aborted task only when its runtime gets round to it, and the run's id would stay
/// taken until then. So the task shares the body with the [`Thread`], which can drop it at once.
struct Shared<T>(Arc<Slot<T>>);

impl<T> Shared<T> {
    fn new(body: Boxed<T>, hold: Hold) -> (Self, Arc<Slot<T>>) {
        let activity = Activity::new(&hold.agenda);
        let slot = Arc::new(Slot { body: Mutex::new(Some((body, hold))), activity });
        (Self(Arc::clone(&slot)), slot)
    }
}

impl<T> Future for Shared<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        self.0.activity.poll(cx, |cx| {
            match &mut *self.0.body.lock().unwrap_or_else(PoisonError::into_inner) {
                Some((body, hold)) => hold.during(|| body.as_mut().poll(cx)),
                // The task has been aborted.
                None => Poll::Pending,
            }
        })
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        let body = self.0.body.lock().unwrap_or_else(PoisonError::into_inner).take();
        drop(body);
    }
}

// The body is only ever moved to tokio, never polled here.
impl<Body, T> Unpin for Thread<Body, T> {}

impl<Body, T> Runner for Thread<Body, T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>, level: StopLevel) -> Poll<Option<T>> {
        let aborts = level.aborts();
        if let Some(body) = self.body.take().filter(|_| may_start(Starting::Attempt, level, false))
        {
            let (handle, shared) = (self.launch)(body);
            (self.handle, self.shared) = (Some(handle), shared);
        }
        let Some(handle) = &mut self.handle else { return Poll::Ready(None) };
        if aborts {
            handle.abort();
        }
        let joined = ready!(Pin::new(handle).poll(cx));
        self.handle = None;
        match joined.map_err(JoinError::try_into_panic) {
            Ok(output) => Poll::Ready((!aborts).then_some(output)),
            Err(Ok(payload)) => resume_unwind(payload),
            Err(Err(_cancelled)) => Poll::Ready(None),
        }
    }
}

impl<Body, T> Drop for Thread<Body, T> {
    fn drop(&mut self) {
        if let Some(handle) = &self.handle {
            handle.abort();
        }
        if let Some(slot) = &self.shared {
            slot.activity.end();
            // A body that is being polled is left to its task.
            let body = slot.body.try_lock().ok().and_then(|mut body| body.take());
            drop(body);
        }
    }
}
