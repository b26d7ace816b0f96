//! A worker's answer for a pipeline, which it runs whole.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::{Poll, Waker};

use super::call::Call;
use super::distributed::Distributed;
use super::handover::Handover;
use super::reader::Reader;
use super::reply::{PipelineReply, Reply};
use super::request::Job;
use super::text::Text;
use super::trouble::Trouble;
use crate::durable::{CursorCodec, ValueCodec};
use crate::executor::{ParentLink, Scope, Turn};
use crate::model::{Aftermath, NodeRef, Segment, StopLevel, panicked};
use crate::plan::Plan;
use crate::stream::CursorStore;
use crate::task::{Backoff, Exit, Task};

/// How an adapter on a worker words an error of the workflow `W`.
pub fn describe<W: Distributed>(error: &W::Error) -> Option<String> {
    W::errors().vtable.describe(error)
}

/// A request for a pipeline, on the worker that answers it.
pub struct PipelineCall<'a> {
    call: Call<'a>,
    /// The last that was stored, by this worker or an earlier one.
    cursor: RefCell<Option<Text>>,
    /// The first trouble. It aborts the pipeline, and outranks its exit.
    trouble: RefCell<Option<Trouble>>,
}

impl<'a> Call<'a> {
    pub fn pipeline(self) -> PipelineCall<'a> {
        let cursor = match &self.request.job {
            Job::Pipeline { cursor } => cursor.clone(),
            _ => None,
        };
        PipelineCall { call: self, cursor: RefCell::new(cursor), trouble: RefCell::default() }
    }

    /// The nodes in which the run is nested, as the paths of attempts spell them.
    fn parent(&self) -> Option<ParentLink> {
        let (mut plan, mut link) = (self.outermost?, None);
        for Segment { node, item } in self.request.scope().iter() {
            let node = NodeRef { plan, number: plan.node_named(node.as_ref())? };
            link = Some(ParentLink::elsewhere(Segment { node, item: item.clone() }, link));
            plan = plan.nodes[node.number].attributes.inner?();
        }
        link
    }
}

impl PipelineCall<'_> {
    pub fn store<C>(&self, codec: CursorCodec<C>) -> SentCursor<'_, C> {
        SentCursor { pipeline: self, codec }
    }

    /// Runs the `task` of the pipeline of `source` until it ends or has wound down. `encode` adds the
    /// value of each part.
    pub async fn run<T: Task>(
        &self,
        source: usize,
        task: T,
        reader: &Reader<'_, T::Error>,
        encode: impl FnOnce(T::Value, &mut PartValues<'_>) -> Result<(), Trouble>,
    ) -> Reply {
        let (call, plan, mut task) = (self.call, reader.plan, pin!(task));
        let route = &call.request.route;
        let mut scope = Scope::elsewhere(&route.run, call.request.key_scope(), route.id.as_deref());
        let (parent, mut aftermath) = (call.parent(), Aftermath::NONE);
        let (exit, own_errors, end) = poll_fn(|cx| {
            let mut turn = Turn::new(plan, source, cx.waker()).within(&mut scope, parent.as_ref());
            (turn.is_recorded_elsewhere, turn.level) = (true, self.level(cx.waker()));
            // After a panic, other items may still have threads and nested runs to wind down.
            let polled = loop {
                match catch_unwind(AssertUnwindSafe(|| task.as_mut().poll(&mut turn))) {
                    Ok(polled) => break polled,
                    Err(payload) => self.note_panic(&*payload),
                }
                (turn.level, turn.has_panicked) = (StopLevel::Abort, true);
            };
            aftermath |= turn.aftermath();
            let Poll::Ready(exit) = polled else { return Poll::Pending };
            Poll::Ready((exit, turn.take_own_errors(), turn.take_pipeline()))
        })
        .await;

        let answer = match (self.trouble.take(), exit) {
            (Some(trouble), _) => Err(trouble),
            (None, Exit::Done(values)) => {
                let mut parts = PartValues { call, plan, texts: BTreeMap::new() };
                encode(values, &mut parts).map(|()| Reply::Parts(parts.texts))
            }
            (None, Exit::Failed(error, advice)) => {
                let end = (Exit::Failed(error, advice), own_errors);
                call.reply(end, Backoff::DEFAULT, reader, ValueCodec::<()>::serde())
            }
            (None, Exit::Skipped | Exit::Cancelled) => Ok(Reply::Cancelled),
        };
        let exit = answer.unwrap_or_else(Reply::Trouble);
        let cursor = self.cursor.take().filter(|_| matches!(exit, Reply::Cancelled));
        let handover = Handover::new(Default::default(), Vec::new(), aftermath);
        let reply = PipelineReply::new(plan, exit, end.unwrap_or_default(), cursor, handover);
        Reply::Pipeline(Box::new(reply))
    }

    fn level(&self, waker: &Waker) -> StopLevel {
        let host = self.call.host;
        if self.trouble.borrow().is_some() || (host.is_aborted)(waker) {
            StopLevel::Abort
        } else if (host.is_drained)(waker) {
            StopLevel::Drain
        } else {
            StopLevel::Go
        }
    }

    fn note_panic(&self, payload: &(dyn Any + Send)) {
        self.note(Trouble::panic(&self.call.request.subject(), panicked(payload).message()));
    }

    fn note(&self, trouble: Trouble) {
        self.trouble.borrow_mut().get_or_insert(trouble);
    }
}

/// The values of a pipeline's parts, as text.
pub struct PartValues<'a> {
    call: Call<'a>,
    plan: &'static Plan,
    texts: BTreeMap<String, Text>,
}

impl PartValues<'_> {
    /// A part that was withdrawn has no `value`.
    pub fn add<V>(
        &mut self,
        part: usize,
        value: Option<V>,
        codec: ValueCodec<V>,
    ) -> Result<(), Trouble> {
        let (Some(value), name) = (value, self.plan.nodes[part].name) else { return Ok(()) };
        let write = |writing| Ok((codec.write)(&value, writing)?.stored);
        let text = self.call.encoded(&format!("the value of the part `{name}`"), write)?;
        self.texts.insert(name.to_owned(), text);
        Ok(())
    }
}

/// Takes a cursor from the request, and gives later ones to the back end.
pub struct SentCursor<'p, C> {
    pipeline: &'p PipelineCall<'p>,
    codec: CursorCodec<C>,
}

impl<C> CursorStore<C> for SentCursor<'_, C> {
    fn is_on(&self, _: &Turn<'_>) -> bool {
        true
    }

    fn cloner(&self) -> fn(&C) -> C {
        self.codec.cloner
    }

    fn load(&mut self, _: &mut Turn<'_>) -> Option<Option<C>> {
        let (pipeline, decode) = (self.pipeline, self.codec.values.decode);
        let cursor = pipeline.cursor.borrow().as_ref().map(|text| decode(&text.value)).transpose();
        let refuse = |why| {
            let subject = pipeline.call.request.subject();
            pipeline
                .note(Trouble::codec(format!("the cursor of {subject} does not decode: {why}")));
        };
        cursor.map_err(refuse).ok()
    }

    fn store(&mut self, cursor: &C, turn: &mut Turn<'_>) {
        let (pipeline, call) = (self.pipeline, self.pipeline.call);
        let write = |writing| self.codec.write(cursor, writing);
        let sent = |text: Text| (call.host.send_cursor)(&text).map(|()| text);
        match call.encoded("the cursor", write).and_then(sent) {
            Ok(text) => *pipeline.cursor.borrow_mut() = Some(text),
            Err(trouble) => {
                pipeline.note(trouble);
                turn.waker.wake_by_ref();
            }
        }
    }
}
