//! The head of the Gantt chart: its scale, and how many nodes ran at each moment.

use std::time::Duration;

use crate::observe::Timeline;
use crate::text::brief;

const MOST_TICKS: u32 = 8;

pub(super) struct Axis {
    /// Percentages of the chart's width, with their labels.
    pub ticks: Vec<(f64, String)>,
    /// The percentage between two ticks.
    pub spacing: f64,
    /// The most nodes that ran at once.
    pub peak: i32,
    /// An SVG path of running nodes over percentages of the run.
    pub load: String,
}

impl Axis {
    pub fn of(timeline: &Timeline, nodes: usize) -> Self {
        let total = timeline.elapsed;
        let step = step(total);
        let ticks = (0..MOST_TICKS).map(|tick| step.saturating_mul(tick));
        let ticks = ticks.map(|at| (percent(at, total), brief(at)));
        // A label at the very end would hang over the edge.
        let ticks = ticks.take(if total.is_zero() { 1 } else { usize::MAX });
        let ticks = ticks.filter(|&(left, _)| left < 95.0).collect();

        let ran = timeline.tracks.iter().take(nodes).filter_map(|it| Some((it.start?, it.end)));
        let mut changes: Vec<_> = ran.flat_map(|(start, end)| [(start, 1), (end, -1)]).collect();
        changes.sort_unstable();
        let (mut running, mut peak, mut load) = (0, 1, "M0 0".to_owned());
        for moment in changes.chunk_by(|a, b| a.0 == b.0) {
            running += moment.iter().map(|&(_, change)| change).sum::<i32>();
            peak = peak.max(running);
            load += &format!("H{}V{}", percent(moment[0].0, total), -running);
        }
        let spacing = if total.is_zero() { 100.0 } else { percent(step, total) };
        Self { ticks, spacing, peak, load }
    }
}

/// `time` as a percentage of `total`, to three places.
pub(super) fn percent(time: Duration, total: Duration) -> f64 {
    if total.is_zero() { 0.0 } else { (time.div_duration_f64(total) * 1e5).round() / 1e3 }
}

/// The smallest round step that needs no more than [`MOST_TICKS`].
fn step(total: Duration) -> Duration {
    let decimal = |powers| (0..powers).flat_map(|power| [1, 2, 5].map(|it| it * 10_u64.pow(power)));
    let seconds = [10, 20, 30, 60, 120, 300, 600, 1_200, 1_800];
    let seconds = seconds.into_iter().chain(decimal(9).map(|hours| hours * 3_600));
    let mut steps = decimal(10).map(Duration::from_nanos).chain(seconds.map(Duration::from_secs));
    steps.find(|&step| step * MOST_TICKS >= total).unwrap_or(total)
}
