//! A request, on the worker that answers it.
//!
//! Generated code takes the node's ports, and ends in a method of `attempt`, `split`, `nested` or
//! `pipeline`.

use std::pin::Pin;
use std::task::Waker;

use super::ports::Ports;
use super::reply::Reply;
use super::request::{Job, Request};
use super::text::Text;
use super::trouble::Trouble;
use crate::durable::{Refusal, Writing};
use crate::plan::Plan;
use crate::task::Attempt;

pub type Answer = Result<Reply, Trouble>;

/// A worker's answer, in the making. It stays on one thread.
pub type Answering<'a> = Pin<Box<dyn Future<Output = Answer> + 'a>>;

/// What a back end tells of itself.
pub struct Host<'a> {
    /// Whether the request is withdrawn. The waker is woken by a later withdrawal.
    pub is_aborted: &'a dyn Fn(&Waker) -> bool,
    /// The same for a drain, which only a pipeline heeds.
    pub is_drained: &'a dyn Fn(&Waker) -> bool,
    /// Keeps the cursor of a pipeline where it outlives the worker.
    pub send_cursor: &'a dyn Fn(&Text) -> Result<(), Trouble>,
    /// The most items that an `each` can have.
    pub most_items: usize,
    /// The most bytes that one value, input or error can take.
    pub most_bytes: usize,
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub(super) request: &'a Request,
    pub(super) host: &'a Host<'a>,
    /// How many of the route's nested runs have been entered.
    pub(super) depth: usize,
    /// The plan of the registered workflow, once that has the request.
    pub(super) outermost: Option<&'static Plan>,
}

impl<'a> Call<'a> {
    pub fn new(request: &'a Request, host: &'a Host<'a>) -> Self {
        Self { request, host, depth: 0, outermost: None }
    }

    /// The node that is meant at this depth, and what has reached it.
    pub(super) fn here(&self) -> (&'a str, &'a Ports) {
        match self.request.route.path.get(self.depth) {
            Some(hop) => (&hop.node, &hop.ports),
            None => (&self.request.node, &self.request.ports),
        }
    }

    /// The job, or `None` if it is for a run that is nested in this node.
    pub fn job(&self) -> Option<&'a Job> {
        (self.depth == self.request.route.path.len()).then_some(&self.request.job)
    }

    pub fn step_key(&self, step: &'static str, has_its_items: bool) -> String {
        self.request.step_key(step, has_its_items)
    }

    pub fn idempotency_key(&self) -> String {
        self.request.idempotency_key()
    }

    /// What an `#[attempt]` port is given.
    pub fn attempt_port(&self) -> Attempt {
        let Request { route, attempt, .. } = self.request;
        let number = route.path.get(self.depth).map_or(*attempt, |hop| hop.attempt);
        Attempt::at(route.id.as_deref(), &self.request.path_at(self.depth), number.unwrap_or(1))
    }

    pub(super) fn writing(&self) -> Writing {
        self.request.route.format().writing(self.host.most_bytes)
    }

    /// The text that `encode` gives. A refusal names `part`, such as "the value".
    pub(super) fn encoded<T: Into<Text>>(
        &self,
        part: &str,
        encode: impl FnOnce(Writing) -> Result<T, Refusal>,
    ) -> Result<Text, Trouble> {
        let name =
            |refusal: Refusal| refusal.of(format_args!("{part} of {}", self.request.subject()));
        Ok(encode(self.writing()).map_err(name)?.into())
    }
}
