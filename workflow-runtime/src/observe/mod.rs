//! Telling observers what a run is doing.

mod critical_path;
mod event;
#[cfg(feature = "html")]
mod phases;
#[cfg(feature = "progress")]
mod progress;
#[cfg(feature = "tracing")]
mod spans;
mod timeline;

use std::any::Any;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

pub use event::{Event, EventKind};
#[cfg(feature = "html")]
pub(crate) use phases::Phase;
#[cfg(feature = "progress")]
pub(crate) use progress::Progress;
#[cfg(feature = "tracing")]
pub(crate) use spans::{Entered, Spans, takes_warnings, warn};
#[cfg(feature = "html")]
pub(crate) use timeline::WaitKind;
pub(crate) use timeline::{Recorder, Timeline, Track};

use crate::model::{NodeRef, Status};

// Tokio's clock can be paused, so that users can test what depends on time.
#[cfg(not(feature = "tokio"))]
pub(crate) use std::time::Instant;
#[cfg(feature = "tokio")]
pub(crate) use tokio::time::Instant;

#[cfg(not(feature = "tracing"))]
#[inline]
pub(crate) fn takes_warnings() -> bool {
    false
}

#[cfg(not(feature = "tracing"))]
#[inline]
pub(crate) fn warn(_: &Event<'_>) {}

/// Where a turn sends its events, with the observers' lifetime erased.
pub(crate) trait Watch {
    fn emit(&mut self, event: Event<'static>);

    /// Enters the span of a node, or of one of its items, if the run is traced.
    #[cfg(feature = "tracing")]
    fn enter(&mut self, node: usize, item: Option<usize>) -> Option<Entered>;
}

type Observer<'a> = Box<dyn FnMut(&Event<'_>) + Send + 'a>;

/// The observers of one run.
#[derive(Default)]
pub(crate) struct Observers<'a> {
    list: Vec<Observer<'a>>,
    pub recorder: Option<Box<Recorder>>,
    #[cfg(feature = "tracing")]
    pub spans: Option<Box<Spans>>,
    /// Set once the run has begun, if anyone is watching.
    began: Option<Instant>,
    /// An observer's panic waits for the end of the run, so that `finally` nodes are not lost to it.
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Observers<'a> {
    pub fn add(&mut self, observer: impl FnMut(&Event<'_>) + Send + 'a) {
        self.list.push(Box::new(observer));
    }

    /// Whether no code of the caller's is told of events.
    #[cfg(feature = "journal")]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Marks the start of the run.
    pub fn begin(&mut self) {
        self.began = self.are_watching().then(Instant::now);
    }

    #[inline]
    pub fn are_watching(&self) -> bool {
        !self.list.is_empty() || self.recorder.is_some() || self.has_spans()
    }

    #[inline]
    pub fn has_spans(&self) -> bool {
        #[cfg(feature = "tracing")]
        return self.spans.is_some();
        #[cfg(not(feature = "tracing"))]
        false
    }

    #[inline]
    pub fn as_watch(&mut self) -> Option<&mut dyn Watch> {
        if self.began.is_some() { Some(self) } else { None }
    }

    /// Emits an event that happened elsewhere, `time` after the start of its run.
    pub fn emit_at(&mut self, mut event: Event<'static>, time: std::time::Duration) {
        event.at = self.began.map(|began| (began + time).into()).unwrap_or_default();
        self.emit(event);
    }

    /// Marks the end of the run or of its call, and gives its timeline if it was timed.
    pub fn end(&mut self, is_suspended: bool) -> Option<Timeline> {
        if let Some(payload) = self.panic.take() {
            resume_unwind(payload);
        }
        Some(self.recorder.take()?.finish(self.began?.elapsed(), is_suspended))
    }
}

impl Observers<'_> {
    /// Emits that a node of this run has started, or with a `status`, that it has settled.
    ///
    /// Most events are these. They own nothing, and to find that out in `drop` is half their cost.
    #[inline]
    pub fn emit_plain(&mut self, node: NodeRef, attempt: u32, status: Option<Status>) {
        if self.began.is_some() {
            let kind = if status.is_some() { EventKind::Settled } else { EventKind::Started };
            let mut event = ManuallyDrop::new(Event::new(node.plan, node.number, kind));
            (event.attempt, event.status) = (attempt, status);
            self.tell(&mut event);
        }
    }

    fn tell(&mut self, event: &mut Event<'static>) {
        if event.subject.node.get().is_match() {
            return;
        }
        event.run_began = self.began;
        if let Some(recorder) = &mut self.recorder {
            recorder.record(event);
        }
        #[cfg(feature = "tracing")]
        if let Some(spans) = &mut self.spans {
            spans.log(event);
        }
        for observer in &mut self.list {
            if let Err(payload) = catch_unwind(AssertUnwindSafe(|| observer(event))) {
                self.panic.get_or_insert(payload);
                *observer = Box::new(|_| {});
            }
        }
    }
}

impl Watch for Observers<'_> {
    fn emit(&mut self, mut event: Event<'static>) {
        self.tell(&mut event);
    }

    #[cfg(feature = "tracing")]
    fn enter(&mut self, node: usize, item: Option<usize>) -> Option<Entered> {
        self.spans.as_mut()?.enter(node, item)
    }
}
