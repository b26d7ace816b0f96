//! Whether a round of a `#[repeat]` is the last.

use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use pin_project_lite::pin_project;

use super::{Advice, Exit, Task};
use crate::executor::Turn;
use crate::model::{Exhausted, OwnError};

/// What follows from the value of a round.
pub enum Next<V> {
    /// The value is the node's.
    End(V),
    /// Another round, after this wait.
    Round(V, Duration),
}

/// The options of a `repeat`.
pub struct Until<Test, E> {
    pub test: Test,
    pub max: Option<u32>,
    pub every: Duration,
    /// `None` if the value of round `max` is the node's, whatever the test says.
    pub exhausted: Option<fn(Exhausted) -> E>,
}

impl<Test, E> Until<Test, E> {
    /// What follows from the `exit` of round number `round` of `node`. `note` hears that the
    /// round has failed, or of an error that arises here.
    #[inline]
    pub(crate) fn judge<V>(
        &mut self,
        exit: Exit<V, E>,
        node: &'static str,
        round: u32,
        note: impl FnOnce(OwnError),
    ) -> Exit<Next<V>, E>
    where
        Test: FnMut(&V) -> bool,
    {
        if let Exit::Failed(error, advice) = exit {
            note(OwnError::Round(round));
            return Exit::Failed(error, advice);
        }
        exit.and_then(|value| {
            let rounds = round.saturating_add(1);
            let is_last = self.max.is_some_and(|max| rounds >= max);
            match ((self.test)(&value), is_last, self.exhausted) {
                (false, false, _) => Exit::Done(Next::Round(value, self.every)),
                (false, true, Some(convert)) => {
                    let error = Exhausted::new(node, rounds);
                    note(OwnError::Exhausted(error.clone()));
                    Exit::Failed(convert(error), Advice::GiveUp)
                }
                _ => Exit::Done(Next::End(value)),
            }
        })
    }
}

/// Calls the user's `until`. Its bound tells the closure the type of its parameter.
#[inline]
pub fn holds<V>(value: &V, until: impl FnOnce(&V) -> bool) -> bool {
    until(value)
}

pin_project! {
    /// One round: its attempts, and then its [`Until`].
    pub struct Round<T, Test, E> {
        until: Until<Test, E>,
        #[pin]
        task: T,
    }
}

impl<T: Task<Error = E>, Test: FnMut(&T::Value) -> bool, E> Round<T, Test, E> {
    #[inline]
    pub fn new(until: Until<Test, E>, task: T) -> Self {
        Self { until, task }
    }
}

impl<T: Task<Error = E>, Test: FnMut(&T::Value) -> bool, E> Task for Round<T, Test, E> {
    type Value = Next<T::Value>;
    type Error = E;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<Self::Value, E>> {
        let this = self.project();
        let exit = ready!(this.task.poll(turn));
        let (node, round) = (turn.node_plan().name, turn.round.unwrap_or(0));
        Poll::Ready(this.until.judge(exit, node, round, |error| turn.pass_on_own_errors([error])))
    }
}
