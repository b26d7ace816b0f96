//! A branch of the tree: a part with all the parts behind it, or a joint that leads to some.

use super::course::Course;
use crate::executor::Turn;

/// The most items that are handed over at once, so that no body keeps the thread.
const MOST_ROOM: usize = 256;

/// How many items a branch takes now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    Room(usize),
    /// Its sinks have dropped their items, and have yet to return.
    Idle,
    /// Its parts have all returned or been withdrawn.
    Gone,
}

impl Demand {
    /// That of two branches. One that takes nothing any more does not hold the other up.
    #[inline]
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Room(one), Self::Room(other)) => Self::Room(one.min(other)),
            (Self::Room(_), _) | (Self::Idle, Self::Idle | Self::Gone) => self,
            (Self::Idle | Self::Gone, _) => other,
        }
    }

    /// Items for a branch that is gone are dropped.
    #[inline]
    pub(super) fn room(self) -> usize {
        match self {
            Self::Room(room) => room.min(MOST_ROOM),
            Self::Idle => 0,
            Self::Gone => MOST_ROOM,
        }
    }
}

pub trait Branch {
    /// The values of its parts, nested as the tree is.
    type Values;

    fn demand(&self) -> Demand;

    /// No more items will come.
    fn end(&mut self);

    /// Shows the epoch of every item that the branch has not finished with.
    fn visit_epochs(&self, visit: &mut dyn FnMut(u64));

    /// Comes once, after every part has returned or been withdrawn.
    fn take_values(&mut self) -> Self::Values;
}

/// A branch whose parts fail with `E`.
pub trait Advance<E>: Branch {
    /// Does what each part can do now, once.
    fn advance(&mut self, course: &mut Course<E>, turn: &mut Turn<'_>);
}

/// A branch that takes items of type `T`.
pub trait Taker<T>: Branch {
    fn push(&mut self, item: T, epoch: u64);
}

/// Where no edge leads.
pub struct Nowhere;

impl Branch for Nowhere {
    type Values = ();

    #[inline]
    fn demand(&self) -> Demand {
        Demand::Gone
    }

    fn end(&mut self) {}

    fn visit_epochs(&self, _: &mut dyn FnMut(u64)) {}

    fn take_values(&mut self) {}
}

impl<E> Advance<E> for Nowhere {
    #[inline]
    fn advance(&mut self, _: &mut Course<E>, _: &mut Turn<'_>) {}
}

impl<T> Taker<T> for Nowhere {
    #[inline]
    fn push(&mut self, _: T, _: u64) {}
}

/// Gathers the outputs of a stage for its `->` edges.
pub struct Collect<T>(pub Vec<T>);

impl<T> Branch for Collect<T> {
    type Values = Vec<T>;

    #[inline]
    fn demand(&self) -> Demand {
        Demand::Room(usize::MAX)
    }

    fn end(&mut self) {}

    fn visit_epochs(&self, _: &mut dyn FnMut(u64)) {}

    fn take_values(&mut self) -> Vec<T> {
        std::mem::take(&mut self.0)
    }
}

impl<T, E> Advance<E> for Collect<T> {
    #[inline]
    fn advance(&mut self, _: &mut Course<E>, _: &mut Turn<'_>) {}
}

impl<T> Taker<T> for Collect<T> {
    #[inline]
    fn push(&mut self, item: T, _: u64) {
        self.0.push(item);
    }
}

/// Two branches, and what joins them: a function that clones the items of one stream for both, or
/// `()` if each has a stream of its own.
pub struct Both<A, B, Joint>(pub A, pub B, pub Joint);

impl<A: Branch, B: Branch, Joint> Branch for Both<A, B, Joint> {
    type Values = (A::Values, B::Values);

    #[inline]
    fn demand(&self) -> Demand {
        self.0.demand().and(self.1.demand())
    }

    fn end(&mut self) {
        self.0.end();
        self.1.end();
    }

    fn visit_epochs(&self, visit: &mut dyn FnMut(u64)) {
        self.0.visit_epochs(visit);
        self.1.visit_epochs(visit);
    }

    fn take_values(&mut self) -> Self::Values {
        (self.0.take_values(), self.1.take_values())
    }
}

impl<A: Advance<E>, B: Advance<E>, Joint, E> Advance<E> for Both<A, B, Joint> {
    #[inline]
    fn advance(&mut self, course: &mut Course<E>, turn: &mut Turn<'_>) {
        self.0.advance(course, turn);
        self.1.advance(course, turn);
    }
}

impl<A: Taker<T>, B: Taker<T>, Joint: Fn(&T) -> T, T> Taker<T> for Both<A, B, Joint> {
    #[inline]
    fn push(&mut self, item: T, epoch: u64) {
        if matches!(self.0.demand(), Demand::Room(_)) {
            self.0.push(self.2(&item), epoch);
        }
        self.1.push(item, epoch);
    }
}

/// A branch behind the check of its edge's types.
pub struct Fit<Check, B>(pub Check, pub B);

impl<Check, B: Branch> Branch for Fit<Check, B> {
    type Values = B::Values;

    #[inline]
    fn demand(&self) -> Demand {
        self.1.demand()
    }

    fn end(&mut self) {
        self.1.end();
    }

    fn visit_epochs(&self, visit: &mut dyn FnMut(u64)) {
        self.1.visit_epochs(visit);
    }

    fn take_values(&mut self) -> B::Values {
        self.1.take_values()
    }
}

impl<Check, B: Advance<E>, E> Advance<E> for Fit<Check, B> {
    #[inline]
    fn advance(&mut self, course: &mut Course<E>, turn: &mut Turn<'_>) {
        self.1.advance(course, turn);
    }
}

impl<Check: Fn(T) -> U, B: Taker<U>, T, U> Taker<T> for Fit<Check, B> {
    #[inline]
    fn push(&mut self, item: T, epoch: u64) {
        self.1.push(self.0(item), epoch);
    }
}
