//! A request, on the worker that answers it. Generated code takes the ports, and ends in one of
//! the methods here.

use std::future::{poll_fn, ready};
use std::num::NonZero;
use std::pin::pin;
use std::task::Waker;
use std::time::Duration;

use super::reader::index_of;
use super::reply::RetryHint;
use super::{
    Answering, ChildEnd, Distributed, Encoded, InputCodec, Job, Own, Ports, Reader, Reply, Request,
    Split, Trouble, report,
};
use crate::durable::{CodecResult, InnerWorkflow, ValueCodec};
use crate::executor::Turn;
use crate::model::{Panicked, StopLevel, TimedOut, panicked, timed_out};
use crate::task::{Advice, Backoff, Exit, Task};

pub type Answer = Result<Reply, Trouble>;

/// The generated function for one node, which takes the workflow's contexts.
pub type Serve<'a, Contexts> = fn(Contexts, Call<'a>) -> Answering<'a>;

/// What a back end tells of itself.
pub struct Host<'a> {
    /// Whether the request is withdrawn. If not, it wakes the waker when it is.
    pub is_aborted: &'a dyn Fn(&Waker) -> bool,
    /// The most items that an `each` can have.
    pub most_items: usize,
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    request: &'a Request,
    host: &'a Host<'a>,
    /// How many of the route's nested runs have been entered.
    depth: usize,
}

impl<'a> Call<'a> {
    pub fn new(request: &'a Request, host: &'a Host<'a>) -> Self {
        Self { request, host, depth: 0 }
    }

    /// The node that is meant at this depth, and what has reached it.
    fn here(&self) -> (&'a str, &'a Ports) {
        match self.request.route.path.get(self.depth) {
            Some(hop) => (&hop.node, &hop.ports),
            None => (&self.request.node, &self.request.ports),
        }
    }

    /// The job, or `None` if it is for a run that is nested in this node.
    pub fn job(&self) -> Option<&'a Job> {
        (self.depth == self.request.route.path.len()).then_some(&self.request.job)
    }

    /// Calls the function of the node, or `deadline` if the job is for the run itself.
    pub fn dispatch<W: Distributed, C>(
        self,
        contexts: C,
        nodes: &[Serve<'a, C>],
        deadline: Option<Serve<'a, C>>,
    ) -> Answering<'a> {
        let serve = match deadline.filter(|_| matches!(self.job(), Some(Job::Deadline))) {
            Some(deadline) => Ok(deadline),
            None => index_of(W::plan(), self.here().0).map(|node| nodes[node]),
        };
        match serve {
            Ok(serve) => serve(contexts, self),
            Err(trouble) => Box::pin(ready(Err(trouble))),
        }
    }

    pub fn reader<W: Distributed>(&self) -> Reader<'a, W::Error> {
        Reader::new::<W>(self.here().1)
    }

    pub fn idempotency_key(&self) -> String {
        self.request.idempotency_key()
    }

    /// Begins the answer for an `each`.
    pub fn split<T: Own + ?Sized>(&self, limit: usize, wire: InputCodec<T>) -> Splitter<'a, T> {
        let limit = NonZero::new(limit).expect("the `limit` of an `each` must be at least 1");
        let failures = self.request.ports.failures.clone();
        let shared = Ports { failures, ..Ports::default() };
        Splitter { call: *self, wire, split: Split { items: Vec::new(), limit, shared } }
    }

    /// Runs one attempt of `node` to its end, or until it has wound down after an abort.
    pub async fn attempt<T: Task>(
        self,
        node: usize,
        task: T,
        retry: Backoff,
        reader: &Reader<'_, T::Error>,
        codec: ValueCodec<T::Value>,
    ) -> Answer {
        let mut task = pin!(task);
        let exit = poll_fn(|cx| {
            let mut turn = Turn::new(reader.plan, node, cx.waker());
            if (self.host.is_aborted)(cx.waker()) {
                turn.level = StopLevel::Abort;
            }
            task.as_mut().poll(&mut turn)
        });
        self.reply(exit.await, retry, reader, codec)
    }

    /// Hands the request on to the workflow that is nested in this node.
    pub fn descend<Inner: Distributed>(
        self,
        _: InnerWorkflow<Inner>,
        arguments: Inner::Arguments<'a>,
    ) -> Answering<'a> {
        Inner::serve_nested(arguments, Self { depth: self.depth + 1, ..self })
    }

    pub fn enter<Inner: Distributed>(
        self,
        _: InnerWorkflow<Inner>,
        arguments: Inner::Arguments<'_>,
        timeout: Option<Duration>,
    ) -> Answer {
        Ok(Reply::Entered { inputs: Inner::encode_arguments(arguments)?, timeout })
    }

    /// What a nested run's end means for its node. The functions are those of the node's `timeout`
    /// and `catch_panic`.
    pub fn leave<Inner: Distributed, T, E>(
        _: InnerWorkflow<Inner>,
        left: &ChildEnd,
        node: &'static str,
        judge: impl FnOnce(Inner::Output) -> Exit<T, E>,
        from_timeout: Option<fn(TimedOut) -> E>,
        from_panic: Option<fn(Panicked) -> E>,
    ) -> Result<Exit<T, E>, Trouble> {
        let outcome = match left {
            ChildEnd::Ended(outcome) => outcome,
            ChildEnd::Expired(limit) => {
                let removed = || format!("node `{node}` timed out, and now has no `timeout`");
                let from = from_timeout.ok_or_else(|| Trouble::mismatch(removed()))?;
                return Ok(Exit::Failed(from(timed_out(node, *limit)), Advice::Retry));
            }
        };
        match (&outcome.trouble, from_panic) {
            (Some(Trouble { panic: Some(text), .. }), Some(from)) => {
                Ok(Exit::Failed(from(panicked(text)), Advice::GiveUp))
            }
            (Some(trouble), _) => Err(trouble.clone()),
            (None, _) => {
                Ok(Inner::output(report::typed::<Inner>(outcome)?).map_or(Exit::Cancelled, judge))
            }
        }
    }

    pub fn reply<T, E>(
        self,
        exit: Exit<T, E>,
        retry: Backoff,
        reader: &Reader<'_, E>,
        codec: ValueCodec<T>,
    ) -> Answer {
        Ok(match exit {
            Exit::Done(value) => Reply::Value(self.encoded("the value", (codec.encode)(&value))?),
            Exit::Failed(error, advice) => Reply::Failed {
                error: self.encoded("the error", reader.errors.encode(&error))?,
                retry: RetryHint::new(retry, advice),
            },
            Exit::Skipped | Exit::Cancelled => Reply::Cancelled,
        })
    }

    fn encoded(&self, part: &str, text: CodecResult<String>) -> Result<String, Trouble> {
        text.map_err(|why| {
            Trouble::codec(format!("{part} of {} does not encode: {why}", self.request.subject()))
        })
    }
}

/// Takes a collection apart, so that no item is sent more than it needs.
pub struct Splitter<'a, T: Own + ?Sized> {
    call: Call<'a>,
    wire: InputCodec<T>,
    split: Split,
}

impl<T: Own + ?Sized> Splitter<'_, T> {
    pub fn push(&mut self, item: &T) -> Result<(), Trouble> {
        let Call { request, host: Host { most_items, .. }, .. } = self.call;
        if self.split.items.len() == *most_items {
            return Err(Trouble::too_large(format!(
                "{} has too many items: the limit is {most_items}; use larger items, or map a \
                 nested workflow over batches",
                request.subject()
            )));
        }
        self.split.items.push(self.call.encoded("an item", (self.wire.encode)(item))?);
        Ok(())
    }

    /// Gives every item the value of `source`, if it has one.
    pub fn share(&mut self, source: &str) {
        let value = self.call.request.ports.values.get(source).cloned();
        self.split.shared.values.extend(value.map(|value| (source.to_owned(), value)));
    }

    /// Gives every item a field, under a name such as `order.id`.
    pub fn share_field<F>(
        &mut self,
        name: &str,
        field: &F,
        wire: &InputCodec<F>,
    ) -> Result<(), Trouble> {
        let text = self.call.encoded(&format!("`{name}`, a port"), (wire.encode)(field))?;
        self.split.shared.values.insert(name.to_owned(), Encoded::Value(text));
        Ok(())
    }

    pub fn finish(self) -> Answer {
        Ok(Reply::Split(self.split))
    }
}
