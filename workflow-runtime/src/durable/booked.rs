//! Tells the back end that a run is busy, and so has to stay in memory.

use std::pin::Pin;
use std::task::Poll;

use pin_project_lite::pin_project;

use crate::backend::Booking;
use crate::executor::Turn;
use crate::task::{Exit, Task};

pin_project! {
    /// Keeps an attempt in the run's agenda from its first poll on. A nested run books its own.
    pub struct Booked<T> {
        #[pin]
        task: T,
        booking: Option<Booking>,
    }
}

#[inline]
pub fn booked<T: Task>(task: T) -> Booked<T> {
    Booked { task, booking: None }
}

impl<T: Task> Task for Booked<T> {
    type Value = T::Value;
    type Error = T::Error;

    #[inline]
    fn poll(self: Pin<&mut Self>, turn: &mut Turn<'_>) -> Poll<Exit<T::Value, T::Error>> {
        let this = self.project();
        if let (None, Some(logbook)) = (&this.booking, turn.logbook()) {
            *this.booking = Some(logbook.memory().agenda().attempt());
            turn.note_attempt();
        }
        this.task.poll(turn)
    }
}
