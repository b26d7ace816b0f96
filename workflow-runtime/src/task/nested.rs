//! `= workflow Inner`.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::task::Poll;

use pin_project_lite::pin_project;

use super::Work;
use crate::backend::Runner;
use crate::executor::{ParentLink, Turn};
use crate::model::{Aftermath, StopLevel};
use crate::rules::Starting;

pin_project! {
    /// Runs a workflow as a node's body. A stop is passed to it, where a body would be dropped.
    pub struct Nested<Make, W> {
        make: Option<Make>,
        #[pin]
        run: Option<W>,
        // Taken during a poll, so it is gone after a panic.
        link: Option<ParentLink>,
        is_spawned: bool,
        // Kept for the turn that follows a panic.
        aftermath: Aftermath,
    }
}

impl<Make: FnOnce(ParentLink) -> W, W: Runner> Nested<Make, W> {
    pub fn new(is_spawned: bool, make: Make) -> Self {
        Self { make: Some(make), run: None, link: None, is_spawned, aftermath: Aftermath::NONE }
    }
}

impl<Make: FnOnce(ParentLink) -> W, W: Runner<Output = Option<T>>, T> Work for Nested<Make, W> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Option<T>> {
        let mut this = self.project();
        turn.note_aftermath(*this.aftermath);
        if let Some(make) = this.make.take().filter(|_| turn.may_start(Starting::NestedRun)) {
            let link = ParentLink::new(turn, *this.is_spawned);
            this.run.set(Some(make(link.clone())));
            *this.link = Some(link);
        }
        let (Some(link), Some(run)) = (this.link.take(), this.run.as_pin_mut()) else {
            return Poll::Ready(None);
        };
        link.pass_stop(turn);
        // The link passes stops to the inner run, so the runner must not drop that run on an abort.
        let poll = || Runner::poll(run, &mut turn.context(), StopLevel::Go);
        // A run that panics has told how its nodes settled first, and those events must not be lost.
        let polled = catch_unwind(AssertUnwindSafe(poll));
        link.forward_events(turn);
        if !matches!(polled, Ok(Poll::Pending)) {
            let (aftermath, own_errors) = link.take_end();
            *this.aftermath = aftermath;
            turn.note_aftermath(aftermath);
            turn.pass_on_own_errors(own_errors);
        }
        let polled = polled.unwrap_or_else(|payload| resume_unwind(payload));
        turn.is_parked = turn.level == StopLevel::Suspend && link.is_parked();
        *this.link = Some(link);
        polled.map(Option::flatten)
    }
}
