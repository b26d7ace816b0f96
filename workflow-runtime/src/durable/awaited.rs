//! The task of a `signal`, and of a node that races one.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::output_codec::ValueCodec;
use super::record_codec::logbook;
use crate::backend::{Booking, Ticket};
use crate::executor::Turn;
use crate::model::{
    DurableErrorKind, Moment, OwnError, StopLevel, StoredValue, TimedOut, timed_out,
};
use crate::task::{Advice, Exit, Task};

/// Waits for the value of a signal.
pub struct Awaited<T, E> {
    codec: ValueCodec<T>,
    timeout: Option<Limit<E>>,
    phase: Phase,
}

struct Limit<E> {
    length: Duration,
    convert: fn(TimedOut) -> E,
    sleep: fn(Duration) -> Timer,
}

type Timer = Pin<Box<dyn Future<Output = ()> + Send>>;

enum Phase {
    New,
    Waiting(Option<(Timer, Booking)>),
    /// A value may still have come before the ticket.
    Closing {
        ticket: Ticket,
        has_expired: bool,
    },
}

impl<T, E> Awaited<T, E> {
    pub fn new(codec: ValueCodec<T>) -> Self {
        Self { codec, timeout: None, phase: Phase::New }
    }

    #[cfg(feature = "tokio")]
    #[must_use]
    pub fn timeout(self, length: Duration, convert: fn(TimedOut) -> E) -> Self {
        use crate::backend::{Clock, TokioClock};
        let sleep = |left| Box::pin(TokioClock.sleep(left)) as Timer;
        Self { timeout: Some(Limit { length, convert, sleep }), ..self }
    }

    fn begin(&self, turn: &mut Turn<'_>) -> Phase {
        let (node, logbook) = (turn.node, logbook(turn));
        let now = logbook.memory().now();
        let recorded = logbook.past.signal(node).and_then(|signal| signal.until);
        let until = |limit: &Limit<E>| recorded.unwrap_or(now.after(limit.length));
        logbook.await_signal(node, self.timeout.as_ref().map(until));
        let timer = |limit: &Limit<E>, until: Moment| {
            ((limit.sleep)(until.since(now)), logbook.memory().agenda().wake_at(until))
        };
        Phase::Waiting(self.timeout.as_ref().map(|limit| timer(limit, until(limit))))
    }

    fn take(&self, value: &StoredValue, turn: &mut Turn<'_>) -> Exit<T, E> {
        (self.codec.decode)(value).map_or_else(
            |why| {
                let subject = turn.subject();
                logbook(turn).refuse(DurableErrorKind::Codec, subject, |path| {
                    format!("the value that was sent to `{path}` does not decode: {why}")
                });
                Exit::Cancelled
            },
            Exit::Done,
        )
    }

    fn expire(&self, turn: &mut Turn<'_>) -> Option<Exit<T, E>> {
        let Limit { length, convert, .. } = self.timeout.as_ref()?;
        let timed_out = timed_out(turn.node_plan().name, *length);
        turn.note_own_errors(|| [OwnError::TimedOut(timed_out.clone())]);
        Some(Exit::Failed(convert(timed_out), Advice::GiveUp))
    }
}

impl<T, E> Task for Awaited<T, E> {
    type Value = T;
    type Error = E;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T, E>> {
        let (this, node, waker) = (self.get_mut(), turn.node, turn.waker);
        loop {
            // The commit is looked at first: what was taken before it is then known here too.
            let closed = match this.phase {
                Phase::Closing { ticket, .. } => turn.poll_commit(ticket),
                Phase::New | Phase::Waiting(_) => Poll::Pending,
            };
            if turn.is_interrupted() || turn.has_panicked {
                return Poll::Ready(Exit::Cancelled);
            }
            if let Poll::Ready(value) = logbook(turn).poll_signal(node, waker) {
                return Poll::Ready(this.take(&value, turn));
            }
            match &mut this.phase {
                Phase::New if turn.level.stops() => this.phase = Phase::Waiting(None),
                Phase::New => this.phase = this.begin(turn),
                Phase::Waiting(_) if turn.level == StopLevel::Suspend => {
                    turn.is_parked = true;
                    return Poll::Pending;
                }
                Phase::Waiting(timer) => {
                    let has_expired = !turn.level.stops();
                    if has_expired {
                        let Some((timer, _)) = timer else { return Poll::Pending };
                        ready!(timer.as_mut().poll(&mut turn.context()));
                    }
                    let ticket = logbook(turn).close_signal(node);
                    this.phase = Phase::Closing { ticket, has_expired };
                }
                &mut Phase::Closing { has_expired, .. } => {
                    let expired = (ready!(closed) && has_expired).then(|| this.expire(turn));
                    return Poll::Ready(expired.flatten().unwrap_or(Exit::Cancelled));
                }
            }
        }
    }
}

pin_project! {
    /// Around a node that races signals. A signal wins in the commit that sends it, so the node's
    /// success counts only once those signals are closed without a value.
    pub struct Contender<T, V> {
        #[pin]
        task: T,
        success: Option<(V, Ticket)>,
    }
}

pub fn contender<T: Task>(task: T) -> Contender<T, T::Value> {
    Contender { task, success: None }
}

impl<T: Task<Value = V>, V> Task for Contender<T, V> {
    type Value = V;
    type Error = T::Error;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<V, T::Error>> {
        let (this, plan, node, waker) = (self.project(), turn.plan, turn.node, turn.waker);
        let racers = plan.nodes[node].attributes.racers.iter().map(|&racer| usize::from(racer));
        let mut rivals = racers.filter(|&racer| racer != node && plan.nodes[racer].is_signal());
        let ticket = match this.success {
            Some((_, ticket)) => *ticket,
            None => {
                let value = match ready!(this.task.poll(turn)) {
                    Exit::Done(value) => value,
                    exit => return Poll::Ready(exit),
                };
                let logbook = logbook(turn);
                if plan.nodes[node].is_signal() && logbook.poll_signal(node, waker).is_ready() {
                    return Poll::Ready(Exit::Done(value));
                }
                let last = rivals.clone().map(|rival| logbook.close_signal(rival)).max();
                this.success.insert((value, last.unwrap_or_default())).1
            }
        };
        let is_committed = ready!(turn.poll_commit(ticket));
        let has_lost = rivals.any(|rival| logbook(turn).poll_signal(rival, waker).is_ready());
        if is_committed && has_lost && !turn.level.stops() {
            // The signal withdraws this node in its next turn.
            turn.is_parked = turn.level == StopLevel::Suspend;
            return Poll::Pending;
        }
        let success = this.success.take().filter(|_| is_committed && !has_lost);
        Poll::Ready(success.map_or(Exit::Cancelled, |(value, _)| Exit::Done(value)))
    }
}
