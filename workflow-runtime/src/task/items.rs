//! Where an `each` gets its items from.

use std::iter::Fuse;

use crate::executor::Turn;
use crate::model::{Item, Namer};

/// The items of an `each`, in order.
pub trait Supply {
    type Value;

    /// Comes before the first item is taken. Says whether any item may be taken.
    #[inline]
    fn open(&mut self, _: &mut Turn<'_>) -> bool {
        true
    }

    /// The next item, with its key if the node has `key`.
    fn take(&mut self) -> Option<(Self::Value, Option<Item>)>;

    /// How many items are left, if that is known.
    fn remaining(&self) -> Option<usize>;
}

impl<I: Iterator> Supply for I {
    type Value = I::Item;

    #[inline]
    fn take(&mut self) -> Option<(I::Item, Option<Item>)> {
        Some((self.next()?, None))
    }

    fn remaining(&self) -> Option<usize> {
        let (least, most) = self.size_hint();
        most.filter(|&most| most == least)
    }
}

/// `#[each(…, key = …)]`.
pub struct Keyed<I, Key> {
    items: I,
    key: Key,
    namer: Namer,
}

impl<I: Iterator, Key: FnMut(&I::Item) -> String> Keyed<I, Key> {
    pub fn new(items: I, key: Key) -> Self {
        Self { items, key, namer: Namer::default() }
    }
}

impl<I: Iterator, Key: FnMut(&I::Item) -> String> Supply for Keyed<I, Key> {
    type Value = I::Item;

    fn take(&mut self) -> Option<(I::Item, Option<Item>)> {
        let value = self.items.next()?;
        let key = self.namer.name((self.key)(&value));
        Some((value, Some(key)))
    }

    fn remaining(&self) -> Option<usize> {
        self.items.remaining()
    }
}

/// Calls the user's `key` for one item. Its bound lets the key borrow from the item.
pub fn key_of<'a, T: ?Sized, K: std::fmt::Display>(
    item: &'a T,
    key: impl FnOnce(&'a T) -> K,
) -> String {
    key(item).to_string()
}

/// `#[each(…, batch = size)]`: lists of up to `size` items, none of them empty.
pub fn batches<I: Iterator>(items: I, size: usize) -> Batches<I> {
    Batches { items: items.fuse(), size: size.max(1) }
}

pub struct Batches<I> {
    items: Fuse<I>,
    size: usize,
}

impl<I: Iterator> Iterator for Batches<I> {
    type Item = Vec<I::Item>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = Vec::from_iter(Iterator::take(&mut self.items, self.size));
        (!batch.is_empty()).then_some(batch)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.items.size_hint();
        (least.div_ceil(self.size), most.map(|most| most.div_ceil(self.size)))
    }
}
