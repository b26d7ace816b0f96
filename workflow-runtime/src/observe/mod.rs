//! Telling observers what a run is doing.

mod event;

pub use event::{Cause, Event, EventKind};

// Tokio's clock can be paused, so that users can test what depends on time.
#[cfg(not(feature = "tokio"))]
pub(crate) use std::time::Instant;
#[cfg(feature = "tokio")]
pub(crate) use tokio::time::Instant;

/// Where a turn sends its events, with the observers' lifetime erased.
pub(crate) trait Watch {
    fn emit(&mut self, event: Event<'static>);
}

type Observer<'a> = Box<dyn FnMut(&Event<'_>) + Send + 'a>;

/// The observers of one run.
#[derive(Default)]
pub(crate) struct Observers<'a> {
    list: Vec<Observer<'a>>,
    began: Option<Instant>,
}

impl<'a> Observers<'a> {
    pub fn add(&mut self, observer: impl FnMut(&Event<'_>) + Send + 'a) {
        self.list.push(Box::new(observer));
    }

    /// Marks the start of the run.
    pub fn begin(&mut self) {
        self.began = (!self.list.is_empty()).then(Instant::now);
    }

    #[inline]
    pub fn as_watch(&mut self) -> Option<&mut dyn Watch> {
        if self.list.is_empty() { None } else { Some(self) }
    }
}

impl Watch for Observers<'_> {
    fn emit(&mut self, mut event: Event<'static>) {
        event.run_began = self.began;
        self.list.iter_mut().for_each(|observer| observer(&event));
    }
}
