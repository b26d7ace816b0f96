//! `#[each(…, batch = size)]` on a stage.

use std::mem;
use std::pin::Pin;
use std::task::Context;
use std::time::Duration;

use super::bells::Bell;
use super::branch::{Advance, Branch, Demand, Taker};
use super::course::Course;
use crate::backend::Clock;
use crate::executor::Turn;

/// How long after its first item a batch ends, unless `linger` says otherwise.
pub const DEFAULT_LINGER: Duration = Duration::from_secs(1);

/// Makes lists of items for a stage. It fills one while the stage is busy.
pub struct Batcher<T, B, C: Clock> {
    clock: C,
    stage: B,
    size: usize,
    linger: Duration,
    batch: Vec<T>,
    /// That of the batch's first item.
    epoch: u64,
    /// The batch takes no more items, and waits for room in the stage.
    is_complete: bool,
    /// Runs from the round in which the batch got its first item.
    timer: Pin<Box<Option<C::Sleep>>>,
    bell: Option<Bell>,
    has_ended: bool,
}

impl<T, B: Taker<Vec<T>>, C: Clock> Batcher<T, B, C> {
    pub fn new(size: usize, linger: Duration, clock: C, stage: B) -> Self {
        let (batch, timer, size) = (Vec::new(), Box::pin(None), size.max(1));
        Self {
            clock,
            stage,
            size,
            linger,
            batch,
            epoch: 0,
            is_complete: false,
            timer,
            bell: None,
            has_ended: false,
        }
    }

    fn hand_on(&mut self) {
        let next = Vec::with_capacity(self.batch.len());
        self.stage.push(mem::replace(&mut self.batch, next), self.epoch);
        self.is_complete = false;
        self.timer.set(None);
    }

    fn has_lingered<E>(&mut self, course: &Course<E>) -> bool {
        let (bell, is_new) =
            (self.bell.get_or_insert_with(|| Bell::new(&course.hub)), self.timer.is_none());
        if is_new {
            self.timer.set(Some(self.clock.sleep(self.linger)));
        }
        let timer = self.timer.as_mut().as_pin_mut().filter(|_| bell.has_rung() || is_new);
        timer.is_some_and(|timer| timer.poll(&mut Context::from_waker(&bell.waker)).is_ready())
    }
}

impl<T, B: Taker<Vec<T>>, C: Clock> Branch for Batcher<T, B, C> {
    type Values = B::Values;

    #[inline]
    fn demand(&self) -> Demand {
        let Demand::Room(batches) = self.stage.demand() else { return self.stage.demand() };
        let left = if self.is_complete { 0 } else { self.size - self.batch.len() };
        Demand::Room(batches.saturating_mul(self.size).saturating_add(left))
    }

    fn end(&mut self) {
        self.has_ended = true;
    }

    fn visit_epochs(&self, visit: &mut dyn FnMut(u64)) {
        self.batch.first().into_iter().for_each(|_| visit(self.epoch));
        self.stage.visit_epochs(visit);
    }

    fn take_values(&mut self) -> B::Values {
        self.stage.take_values()
    }
}

impl<T, B: Taker<Vec<T>>, C: Clock> Taker<T> for Batcher<T, B, C> {
    #[inline]
    fn push(&mut self, item: T, epoch: u64) {
        if self.is_complete {
            self.hand_on();
        }
        if self.batch.is_empty() {
            self.epoch = epoch;
        }
        self.batch.push(item);
        self.is_complete = self.batch.len() == self.size;
    }
}

impl<T, B: Taker<Vec<T>> + Advance<E>, C: Clock, E> Advance<E> for Batcher<T, B, C> {
    fn advance(&mut self, course: &mut Course<E>, turn: &mut Turn<'_>) {
        if !self.batch.is_empty() && !course.aborts() {
            self.is_complete = self.is_complete || self.has_ended || self.has_lingered(course);
            if self.is_complete && self.stage.demand().room() > 0 {
                self.hand_on();
                course.steps += 1;
            }
        }
        if self.has_ended && self.batch.is_empty() {
            self.stage.end();
        }
        self.stage.advance(course, turn);
    }
}
