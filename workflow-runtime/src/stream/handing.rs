//! How a stage gives an item to its body, and gets it back for the edge from `failed`.

use std::ops::Deref;
use std::sync::Arc;

pub trait Handing<T> {
    /// What the stage keeps while the body has the item. It is used again for later items.
    type Kept: Default;
    type Given;

    fn give(&self, item: T, kept: &mut Self::Kept) -> Self::Given;

    /// Comes after the body's task has been dropped.
    fn take_back(kept: &mut Self::Kept) -> Option<T>;
}

/// The body owns the item.
pub struct Moved;

impl<T> Handing<T> for Moved {
    type Kept = ();
    type Given = T;

    #[inline]
    fn give(&self, item: T, (): &mut ()) -> T {
        item
    }

    #[inline]
    fn take_back((): &mut ()) -> Option<T> {
        None
    }
}

/// The body owns a copy, which this function makes.
pub struct Cloned<Cloner>(pub Cloner);

impl<T, Cloner: Fn(&T) -> T> Handing<T> for Cloned<Cloner> {
    type Kept = Option<T>;
    type Given = T;

    #[inline]
    fn give(&self, item: T, kept: &mut Option<T>) -> T {
        self.0(kept.insert(item))
    }

    #[inline]
    fn take_back(kept: &mut Option<T>) -> Option<T> {
        kept.take()
    }
}

/// The body borrows the item.
pub struct Lending;

/// An item that the attempts of a body borrow. The stage and its task cannot refer to each other, so
/// they share this.
pub struct Lent<T>(Arc<Option<T>>);

impl<T> Handing<T> for Lending {
    type Kept = Arc<Option<T>>;
    type Given = Lent<T>;

    #[inline]
    fn give(&self, item: T, kept: &mut Self::Kept) -> Lent<T> {
        match Arc::get_mut(kept) {
            Some(cell) => *cell = Some(item),
            None => *kept = Arc::new(Some(item)),
        }
        Lent(Arc::clone(kept))
    }

    #[inline]
    fn take_back(kept: &mut Self::Kept) -> Option<T> {
        Arc::get_mut(kept)?.take()
    }
}

impl<T> Clone for Lent<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Lent<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().as_ref().expect("an item is taken back only once nothing borrows it")
    }
}
