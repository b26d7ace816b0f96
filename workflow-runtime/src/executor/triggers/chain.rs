//! Triggers in a linked list, so that the one trigger of most runs takes one allocation.

use std::pin::Pin;
use std::task::Context;

use pin_project_lite::pin_project;

use crate::model::{Stop, StopLevel};

#[derive(Default)]
pub(super) struct Chain<'a>(Option<Pin<Box<dyn Last + Send + 'a>>>);

/// The stop of a trigger, until it is taken.
type Untaken = Option<(Stop, StopLevel)>;

/// The last trigger of a chain, with the type of its future erased.
trait Last {
    fn earlier(&self) -> &Chain<'_>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Option<&mut Untaken>;
}

pin_project! {
    struct Trigger<'a, F> {
        earlier: Chain<'a>,
        // `None` once it has completed.
        #[pin]
        future: Option<F>,
        stop: Untaken,
    }
}

impl<F: Future> Last for Trigger<'_, F> {
    fn earlier(&self) -> &Chain<'_> {
        &self.earlier
    }

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Option<&mut Untaken> {
        let mut this = self.project();
        if let Some(stop) = this.earlier.poll(cx) {
            return Some(stop);
        }
        if let Some(future) = this.future.as_mut().as_pin_mut() {
            if future.poll(cx).is_pending() {
                return None;
            }
            this.future.set(None);
        }
        Some(this.stop).filter(|stop| stop.is_some())
    }
}

impl<'a> Chain<'a> {
    #[inline]
    pub fn push(&mut self, future: impl Future + Send + 'a, stop: (Stop, StopLevel)) {
        // With the room there first, the future is copied only once.
        let (room, earlier) = (Box::new_uninit(), Self(self.0.take()));
        let trigger = Box::write(room, Trigger { earlier, future: Some(future), stop: Some(stop) });
        self.0 = Some(Box::into_pin(trigger));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn len(&self) -> usize {
        std::iter::successors(self.0.as_ref(), |last| last.earlier().0.as_ref()).count()
    }

    /// Finds the earliest trigger that has completed, and still has its stop.
    #[inline]
    pub fn poll(&mut self, cx: &mut Context<'_>) -> Option<&mut Untaken> {
        self.0.as_mut()?.as_mut().poll(cx)
    }
}
