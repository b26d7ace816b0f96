//! Where a moment lies in the Gantt chart, and the chart's head.

use std::cmp::Reverse;
use std::ops::Range;
use std::time::Duration;

use crate::text::brief;

const MOST_TICKS: u32 = 8;
const MOST_FOLDS: usize = 6;
const SHORTEST_FOLD: Duration = Duration::from_secs(1);
/// The percentage of the width that the label of a tick needs.
const LABEL: f64 = 9.0;

/// Turns the time since a run's start into a percentage of the chart's width.
pub struct Scale {
    total: Duration,
    /// The stretches that are drawn shorter than they are, in order.
    folds: Vec<Range<Duration>>,
    /// The time that each of those is drawn as.
    folded: Duration,
}

impl Scale {
    #[must_use]
    pub fn linear(total: Duration) -> Self {
        Self { total, folds: Vec::new(), folded: Duration::ZERO }
    }

    /// Folds the long stretches without `work`. A wait of days would leave no room for anything else.
    #[must_use]
    pub fn folded(total: Duration, mut work: Vec<Range<Duration>>) -> Self {
        work.sort_by_key(|work| work.start);
        let (mut folds, mut reached) = (Vec::new(), Duration::ZERO);
        for work in work.into_iter().chain([total..total]) {
            folds.push(reached..work.start.min(total));
            reached = reached.max(work.end);
        }
        folds.retain(|fold| length(fold) >= SHORTEST_FOLD);
        folds.sort_by_key(|fold| Reverse(length(fold)));
        folds.truncate(MOST_FOLDS);
        while let Some(shortest) = folds.last() {
            let rest = total.saturating_sub(folds.iter().map(length).sum());
            let folded = (rest / 3).max(Duration::from_micros(1));
            if length(shortest) > rest {
                folds.sort_by_key(|fold| fold.start);
                return Self { total, folds, folded };
            }
            folds.pop();
        }
        Self::linear(total)
    }

    /// To three places.
    pub(super) fn percent(&self, time: Duration) -> f64 {
        let (time, total) = (self.drawn(time.min(self.total)), self.drawn(self.total));
        if total == 0.0 { 0.0 } else { (time / total * 1e5).round() / 1e3 }
    }

    /// In seconds, with the folds made.
    fn drawn(&self, time: Duration) -> f64 {
        let (mut unfolded, mut folds) = (time, 0.0);
        for fold in &self.folds {
            let passed = time.min(fold.end).saturating_sub(fold.start);
            unfolded -= passed;
            folds += passed.div_duration_f64(length(fold));
        }
        unfolded.as_secs_f64() + folds * self.folded.as_secs_f64()
    }

    /// Round times, or else the start and the end of each fold.
    fn ticks(&self) -> Vec<(f64, String)> {
        let mut times = vec![Duration::ZERO];
        match self.folds[..] {
            [] => times.extend((1..MOST_TICKS).map(|tick| step(self.total).saturating_mul(tick))),
            _ => times.extend(self.folds.iter().flat_map(|fold| [fold.start, fold.end])),
        }
        let mut ticks = Vec::from_iter(times.into_iter().map(|at| (self.percent(at), brief(at))));
        // A label at the very end would hang over the edge.
        ticks.retain(|&(left, _)| left < 95.0);
        ticks.dedup_by(|later, earlier| later.0 - earlier.0 < LABEL);
        ticks
    }
}

/// The scale's labels, and how many nodes ran at each moment.
pub struct Axis {
    /// Percentages of the chart's width, with their labels.
    pub(super) ticks: Vec<(f64, String)>,
    /// The left, the width and the true length of each fold.
    pub(super) folds: Vec<(f64, f64, String)>,
    /// The most nodes that ran at once.
    pub(super) peak: i32,
    /// An SVG path of running nodes over percentages of the run.
    pub(super) load: String,
}

impl Axis {
    /// `ran` has a stretch for each node that ran.
    pub fn new(scale: &Scale, ran: impl IntoIterator<Item = Range<Duration>>) -> Self {
        let changes = ran.into_iter().flat_map(|ran| [(ran.start, 1), (ran.end, -1)]);
        let mut changes = Vec::from_iter(changes);
        changes.sort_unstable();
        let (mut running, mut peak, mut load) = (0, 1, "M0 0".to_owned());
        for moment in changes.chunk_by(|a, b| a.0 == b.0) {
            running += moment.iter().map(|&(_, change)| change).sum::<i32>();
            peak = peak.max(running);
            load += &format!("H{}V{}", scale.percent(moment[0].0), -running);
        }
        let folds = scale.folds.iter().map(|fold| {
            let left = scale.percent(fold.start);
            (left, scale.percent(fold.end) - left, brief(length(fold)))
        });
        Self { ticks: scale.ticks(), folds: folds.collect(), peak, load }
    }
}

pub(super) fn length(during: &Range<Duration>) -> Duration {
    during.end.saturating_sub(during.start)
}

/// The smallest round step that needs no more than [`MOST_TICKS`].
fn step(total: Duration) -> Duration {
    let decimal = |powers| (0..powers).flat_map(|power| [1, 2, 5].map(|it| it * 10_u64.pow(power)));
    let seconds = [10, 20, 30, 60, 120, 300, 600, 1_200, 1_800];
    let seconds = seconds.into_iter().chain(decimal(9).map(|hours| hours * 3_600));
    let mut steps = decimal(10).map(Duration::from_nanos).chain(seconds.map(Duration::from_secs));
    steps.find(|&step| step * MOST_TICKS >= total).unwrap_or(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(during: Range<u64>) -> Range<Duration> {
        Duration::from_secs(during.start)..Duration::from_secs(during.end)
    }

    #[test]
    fn a_wait_of_days_leaves_the_work_most_of_the_width() {
        let total = Duration::from_secs(300_003);
        let scale = Scale::folded(total, vec![seconds(300_001..300_003), seconds(0..1)]);
        let at = |second| scale.percent(Duration::from_secs(second));
        assert_eq!([0, 1, 150_001, 300_001, 300_003].map(at), [0.0, 25.0, 37.5, 50.0, 100.0]);
    }

    #[test]
    fn work_and_short_waits_are_never_folded() {
        let work = vec![seconds(0..40), seconds(10..20), seconds(60..100)];
        assert!(Scale::folded(Duration::from_secs(100), work).folds.is_empty());
    }

    #[test]
    fn a_run_that_only_waits_or_takes_no_time_has_a_scale() {
        let hour = Duration::from_secs(3600);
        assert_eq!(Scale::folded(hour, Vec::new()).percent(hour / 2), 50.0);
        assert_eq!(Scale::folded(Duration::ZERO, Vec::new()).ticks(), [(0.0, "0s".to_owned())]);
    }
}
