//! One rate: the starts of the last period.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

pub struct Window {
    limit: u32,
    period: Duration,
    /// Oldest first.
    starts: VecDeque<Start>,
    /// The cost of every start so far. It may wrap, since only differences are read.
    total: u64,
}

struct Start {
    at: Instant,
    /// The window's `total` before this start, so that any run of starts is summed in one step.
    total_before: u64,
}

impl Window {
    pub fn new(limit: u32, period: Duration) -> Self {
        Self { limit, period, starts: VecDeque::new(), total: 0 }
    }

    pub fn rate(&self) -> (u32, Duration) {
        (self.limit, self.period)
    }

    /// How long after `now` a start of this cost first fits.
    pub fn delay(&self, cost: u32, now: Instant) -> Duration {
        let room = u64::from(self.limit.saturating_sub(cost));
        let in_the_way = |start: &Start| self.total.wrapping_sub(start.total_before) > room;
        if !self.starts.front().is_some_and(in_the_way) {
            return Duration::ZERO;
        }
        let last_in_the_way = &self.starts[self.starts.partition_point(in_the_way) - 1];
        self.period.saturating_sub(now.saturating_duration_since(last_in_the_way.at))
    }

    /// Counts a start.
    pub fn record(&mut self, cost: u32, now: Instant) {
        if cost == 0 {
            return;
        }
        // Starts that are a period old delay nothing, so they can stay until their room is needed.
        if self.starts.len() == self.starts.capacity() {
            let is_old = |start: &Start| now.saturating_duration_since(start.at) >= self.period;
            self.starts.drain(..self.starts.partition_point(is_old));
        }
        self.starts.push_back(Start { at: now, total_before: self.total });
        self.total = self.total.wrapping_add(cost.min(self.limit).into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_keeps_room_for_two_periods_at_most_while_its_total_wraps() {
        let second = Duration::from_secs(1);
        let mut window = Window { total: u64::MAX - 50, ..Window::new(3, 3 * second) };
        let began = Instant::now();
        for step in 0..100 {
            let now = began + step * second;
            assert_eq!(window.delay(1, now), Duration::ZERO);
            window.record(1, now);
            window.record(0, now);
            assert_eq!(window.delay(3, now), 3 * second);
            assert!(window.starts.capacity() <= 2 * 3);
        }
    }
}
