//! Sets of node numbers.

/// A bit set over borrowed words, so that a run can keep it inside its own future.
pub(crate) struct Bits<'a>(pub &'a mut [u64]);

impl Bits<'_> {
    #[inline]
    pub fn insert(&mut self, node: usize) {
        self.0[node / 64] |= 1 << (node % 64);
    }

    #[inline]
    pub fn remove(&mut self, node: usize) {
        self.0[node / 64] &= !(1 << (node % 64));
    }

    #[inline]
    pub fn contains(&self, node: usize) -> bool {
        self.0[node / 64] & (1 << (node % 64)) != 0
    }

    #[inline]
    pub fn first(&self) -> Option<usize> {
        let index = self.0.iter().position(|&word| word != 0)?;
        Some(index * 64 + self.0[index].trailing_zeros() as usize)
    }

    /// The least member that is no less than `start`.
    #[inline]
    pub fn first_from(&self, start: usize) -> Option<usize> {
        let mut index = start / 64;
        let mut word = self.0.get(index)? & (u64::MAX << (start % 64));
        while word == 0 {
            index += 1;
            word = *self.0.get(index)?;
        }
        Some(index * 64 + word.trailing_zeros() as usize)
    }

    pub fn is_subset_of(&self, other: &Self) -> bool {
        self.0.iter().zip(&*other.0).all(|(word, other)| word & !other == 0)
    }

    #[inline]
    pub fn extend(&mut self, other: &Self) {
        self.0.iter_mut().zip(&*other.0).for_each(|(word, other)| *word |= other);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Bits;

    #[test]
    fn agrees_with_an_ordered_set_across_words() {
        let mut words = [0; 4];
        let (mut bits, mut set) = (Bits(&mut words), BTreeSet::new());
        // Each comes, and then goes.
        for node in [200, 255, 64, 63, 130, 0, 0, 64, 63, 200, 130, 255] {
            if set.insert(node) {
                bits.insert(node);
            } else {
                set.remove(&node);
                bits.remove(node);
            }
            assert_eq!(bits.first(), set.first().copied());
            assert!((0..256).all(|node| bits.contains(node) == set.contains(&node)));
            assert!(
                (0..=256).all(|from| bits.first_from(from) == set.range(from..).next().copied())
            );
        }
    }
}
