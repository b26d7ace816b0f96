//! Sorts the values of an `each` as they arrive, inside the `Vec` that it will give.

use std::collections::VecDeque;

/// Gathers values in input order, with memory for the running items only.
///
/// `values` has no gaps. Where a running item would leave one, the value of an item that belongs
/// past the end stands in; there are always exactly as many of those as gaps. So each running item
/// *holds* one item past the end: the one in its gap, or itself if it is past the end too.
///
/// Say item 2 has finished, while items 0 and 1 run. `values` is then `[2]`. Item 0 holds item 2,
/// whose value fills its gap, and item 1 is past the end and holds itself.
pub(super) struct InOrder<V> {
    values: Vec<V>,
    /// By lane.
    running: Vec<Running>,
    /// The lane that holds each started item past the end, in order.
    holders: VecDeque<usize>,
}

#[derive(Clone, Copy)]
struct Running {
    item: usize,
    held: usize,
}

impl<V> InOrder<V> {
    pub fn new(count: usize) -> Self {
        let mut values = Vec::new();
        // A vast range is no error if its node fails long before the end.
        let _ = values.try_reserve_exact(count);
        Self { values, running: Vec::new(), holders: VecDeque::new() }
    }

    /// The next item starts in `lane`, which is the first unused one or has finished.
    #[inline]
    pub fn start(&mut self, lane: usize) {
        let item = self.values.len() + self.holders.len();
        let running = Running { item, held: item };
        match self.running.get_mut(lane) {
            Some(previous) => *previous = running,
            None => self.running.push(running),
        }
        self.holders.push_back(lane);
    }

    /// The item in `lane` gives its value.
    #[inline]
    pub fn finish(&mut self, lane: usize, value: V) {
        let Running { item, held } = self.running[lane];
        let last = self.values.len();
        self.values.push(value);
        if item < last {
            self.values.swap(item, last);
        }
        // The value of `held` is now at `last`. If that is the place of another item, the two values
        // are swapped, and the other item's holder holds `held` from now on.
        let holder = self.holders.pop_front().expect("a running item holds one");
        if held != last {
            let running = &mut self.running[holder];
            self.values.swap(running.item, last);
            running.held = held;
            self.holders[held - last - 1] = holder;
        }
    }

    /// The values, once every item has finished.
    pub fn take(&mut self) -> Vec<V> {
        std::mem::take(&mut self.values)
    }
}

#[cfg(test)]
mod tests {
    use super::InOrder;

    #[test]
    fn any_order_of_finishing_gives_input_order_in_memory_bounded_by_the_lanes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let (count, limit) = (random.usize(0..60), random.usize(1..9));
            let (mut sorter, mut items) = (InOrder::new(count), 0..count);
            let (mut free, mut running) = (Vec::from_iter((0..limit).rev()), Vec::new());
            while !items.is_empty() || !running.is_empty() {
                if !items.is_empty() && !free.is_empty() && random.u8(..3) > 0 {
                    let lane = free.pop().unwrap();
                    sorter.start(lane);
                    running.push((lane, items.next().unwrap()));
                } else if !running.is_empty() {
                    let (lane, item) = running.swap_remove(random.usize(..running.len()));
                    sorter.finish(lane, item);
                    free.push(lane);
                }
                assert_eq!(sorter.holders.len(), running.len());
            }
            assert_eq!(sorter.take(), Vec::from_iter(0..count));
        }
    }
}
