//! Moving and lending values.

use std::marker::PhantomData;
use std::ops::Deref;

/// Empties the cell of a port that needs a value.
#[inline]
pub fn take<T>(cell: &mut Option<T>) -> T {
    cell.take().expect("a node starts once, and only after its ports are fed")
}

/// What a port that accepts failures gets, or `None` for a skip. In a merge, a failure beats a value.
#[inline]
pub fn received<T, X>(cell: &mut Option<T>, error: Option<X>) -> Option<Result<T, X>> {
    error.map(Err).or(cell.take().map(Ok))
}

/// A cell outside the run's state where a lent value stays until the run ends.
///
/// The unique borrow turns into a shared one when it is filled, so no cell or lock is needed.
pub struct LentValue<'run, T>(Option<&'run mut Option<T>>);

impl<'run, T> LentValue<'run, T> {
    #[inline]
    pub fn new(cell: &'run mut Option<T>) -> Self {
        Self(Some(cell))
    }

    #[inline]
    pub fn keep(&mut self, value: T) -> &'run T {
        take(&mut self.0).insert(value)
    }
}

/// `Self` is a `U`, or dereferences to one. The compiler infers `Path`, the number of steps.
pub trait Lends<U: ?Sized, Path> {
    fn lend(&self) -> &U;
}

/// No more steps.
pub struct Itself;

/// One step, then `Rest`.
pub struct Through<Rest>(PhantomData<Rest>);

impl<U: ?Sized> Lends<U, Itself> for U {
    #[inline]
    fn lend(&self) -> &U {
        self
    }
}

impl<T: ?Sized + Deref<Target: Lends<U, Rest>>, U: ?Sized, Rest> Lends<U, Through<Rest>> for T {
    #[inline]
    fn lend(&self) -> &U {
        T::Target::lend(self)
    }
}
