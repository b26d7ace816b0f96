//! The `#[emit]` ports of a part, each with the branch that takes its items.
//!
//! They form a list: `Both(Outlet, Both(Outlet, Nowhere, ()), ())`.

use std::marker::PhantomData;

use super::branch::{Advance, Both, Branch, Demand, Nowhere, Taker};
use super::course::Course;
use super::queue::Queue;
use crate::executor::Turn;

/// One port that sends items of type `T`.
pub struct Outlet<T, B>(B, PhantomData<fn(T)>);

impl<T, B: Taker<T>> Outlet<T, B> {
    pub fn new(branch: B) -> Self {
        Self(branch, PhantomData)
    }
}

pub trait Outlets: Branch {
    /// A queue for each port, as a list: `(Queue, (Queue, ()))`.
    type Queues;

    /// For one item of a stage.
    fn held() -> Self::Queues;

    /// For a source or a sink.
    fn flowing<E>(course: &Course<E>) -> Self::Queues;

    /// Hands on what the takers have room for, under the `epoch` of a stage's item or else under its
    /// own. Adds the number of items to `count`, and tells whether all queues are empty.
    fn pass_on(&mut self, queues: &Self::Queues, epoch: Option<u64>, count: &mut usize) -> bool;

    /// [`Queue::close`].
    fn close(queues: &Self::Queues, is_kept: bool);

    fn visit_queues(queues: &Self::Queues, visit: &mut dyn FnMut(u64));
}

impl Outlets for Nowhere {
    type Queues = ();

    fn held() {}

    fn flowing<E>(_: &Course<E>) {}

    #[inline]
    fn pass_on(&mut self, (): &(), _: Option<u64>, _: &mut usize) -> bool {
        true
    }

    #[inline]
    fn close((): &(), _: bool) {}

    fn visit_queues((): &(), _: &mut dyn FnMut(u64)) {}
}

impl<T, B: Taker<T>, Rest: Outlets> Outlets for Both<Outlet<T, B>, Rest, ()> {
    type Queues = (Queue<T>, Rest::Queues);

    fn held() -> Self::Queues {
        (Queue::held(), Rest::held())
    }

    fn flowing<E>(course: &Course<E>) -> Self::Queues {
        (Queue::flowing(course.hub.clone(), course.epoch.clone()), Rest::flowing(course))
    }

    #[inline]
    fn pass_on(&mut self, queues: &Self::Queues, epoch: Option<u64>, count: &mut usize) -> bool {
        let Self(Outlet(branch, _), rest, ()) = self;
        let is_empty = queues.0.pass_on(branch.demand().room(), |item, own| {
            *count += 1;
            branch.push(item, epoch.unwrap_or(own));
        });
        rest.pass_on(&queues.1, epoch, count) && is_empty
    }

    fn close(queues: &Self::Queues, is_kept: bool) {
        queues.0.close(is_kept);
        Rest::close(&queues.1, is_kept);
    }

    fn visit_queues(queues: &Self::Queues, visit: &mut dyn FnMut(u64)) {
        queues.0.visit_epochs(visit);
        Rest::visit_queues(&queues.1, visit);
    }
}

impl<T, B: Branch> Branch for Outlet<T, B> {
    type Values = B::Values;

    #[inline]
    fn demand(&self) -> Demand {
        self.0.demand()
    }

    fn end(&mut self) {
        self.0.end();
    }

    fn visit_epochs(&self, visit: &mut dyn FnMut(u64)) {
        self.0.visit_epochs(visit);
    }

    fn take_values(&mut self) -> B::Values {
        self.0.take_values()
    }
}

impl<T, B: Advance<E>, E> Advance<E> for Outlet<T, B> {
    #[inline]
    fn advance(&mut self, course: &mut Course<E>, turn: &mut Turn<'_>) {
        self.0.advance(course, turn);
    }
}
