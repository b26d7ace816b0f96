//! The lanes of a stage: a queue whose elements keep their numbers, and are used again.

use std::iter;

/// A ring, linked by numbers, so that it can grow without moving a lane to another number.
pub(super) struct Window<Lane> {
    /// Each with the number of the next.
    ring: Vec<(Lane, usize)>,
    /// The first lane in use, or the one that is taken next.
    front: usize,
    /// The lane that was taken last.
    back: usize,
    used: usize,
}

impl<Lane> Window<Lane> {
    pub fn new() -> Self {
        Self { ring: Vec::new(), front: 0, back: 0, used: 0 }
    }

    /// How many lanes are in use.
    #[inline]
    pub fn used(&self) -> usize {
        self.used
    }

    /// How many lanes there are. Their numbers count from 0.
    pub fn size(&self) -> usize {
        self.ring.len()
    }

    #[inline]
    pub fn lane(&mut self, number: usize) -> &mut Lane {
        &mut self.ring[number].0
    }

    /// Takes a lane behind all those in use, and gives its number. If none is free, one is made.
    #[inline]
    pub fn take(&mut self, make: impl FnOnce(usize) -> Lane) -> usize {
        if self.used == self.ring.len() {
            self.grow(make);
        }
        (self.back, self.used) = (self.ring[self.back].1, self.used + 1);
        self.back
    }

    #[cold]
    fn grow(&mut self, make: impl FnOnce(usize) -> Lane) {
        let number = self.ring.len();
        self.ring.push((make(number), self.front));
        self.ring[self.back].1 = number;
    }

    /// The lane that has been in use for longest.
    #[inline]
    pub fn front(&mut self) -> Option<&mut Lane> {
        (self.used > 0).then(|| self.lane(self.front))
    }

    #[inline]
    pub fn free_front(&mut self) {
        (self.front, self.used) = (self.ring[self.front].1, self.used - 1);
    }

    /// The lanes in use, from the front.
    pub fn iter(&self) -> impl Iterator<Item = &Lane> {
        let next = |&number: &usize| self.ring.get(number).map(|(_, next)| *next);
        let numbers = iter::successors(Some(self.front), next).take(self.used);
        numbers.map(|number| &self.ring[number].0)
    }
}
