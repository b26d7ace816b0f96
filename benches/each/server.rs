//! Wakes items from outside, as a socket or a channel would.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Poll, Waker};

/// Answers requests in the order in which they came.
#[derive(Default)]
pub struct Server {
    waiting: RefCell<VecDeque<Waker>>,
    answered: Cell<usize>,
}

impl Server {
    /// Adds 1 to `item`, once the server gets to it.
    pub async fn ask(&self, item: u64) -> u64 {
        let mut ticket = None;
        poll_fn(|context| {
            let (mut waiting, answered) = (self.waiting.borrow_mut(), self.answered.get());
            let ticket = *ticket.get_or_insert(answered + waiting.len());
            let Some(position) = ticket.checked_sub(answered) else { return Poll::Ready(item + 1) };
            match waiting.get_mut(position) {
                Some(waker) => waker.clone_from(context.waker()),
                None => waiting.push_back(context.waker().clone()),
            }
            Poll::Pending
        })
        .await
    }

    /// Runs `client`, and answers so many of its requests `at_once` between two of its polls.
    pub async fn serve<F: Future>(&self, at_once: usize, client: F) -> F::Output {
        let mut client = pin!(client);
        poll_fn(|context| {
            let polled = client.as_mut().poll(context);
            let mut waiting = self.waiting.borrow_mut();
            let count = at_once.min(waiting.len());
            self.answered.set(self.answered.get() + count);
            waiting.drain(..count).for_each(Waker::wake);
            polled
        })
        .await
    }
}
