//! The rows of the Gantt chart: one for each node, with its items, rounds and nested nodes inside.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;
use std::time::Duration;

use super::drawing::{Bar, Look, Paint, Row, Scale, lines};
use super::row_of;
use crate::graph::NodeInfo;
use crate::model::{NodeRef, Segment, Status};
use crate::observe::{Phase, Timeline, Track, WaitKind};
use crate::report::{Report, Timing};
use crate::text::counted;

/// How many items of one `each`, or rounds of one `repeat`, get a row: those in trouble, then the slowest.
const MOST_ITEMS: usize = 100;
/// How many rows of items and nested nodes a page has in all.
const MOST_INNER_ROWS: usize = 10_000;
/// How many bars a row has at each end, if it has too many attempts to draw them all.
const BARS_AT_EACH_END: usize = 100;
/// How many bars a page has in all, before its rows keep only their first and their last.
const MOST_BARS: usize = 20_000;

/// The rows of the run's own nodes, as they are declared.
pub(super) fn of<T, E: Display>(report: &Report<T, E>, critical_path: &[usize]) -> Vec<Row> {
    let plan = report.plan;
    let row = |(node, remark): (usize, Option<String>)| Row {
        number: Some(row_of(plan, node)),
        is_critical: critical_path.contains(&node),
        ..new_row(
            &Segment { node: NodeRef { plan, number: node }, item: None },
            report.status_at(node),
            remark,
        )
    };
    let remarks = report.remarks().into_iter().enumerate().skip(plan.declared().start);
    let mut rows: Vec<_> = remarks.map(row).collect();
    let Some(timeline) = report.timeline() else { return rows };

    let (mut painter, releasers) = (Painter::new(timeline), timeline.releasers(plan));
    for (node, row) in plan.declared().zip(&mut rows) {
        let track = &timeline.tracks[node];
        let after = track.waits.first().filter(|wait| matches!(wait.kind, WaitKind::After(_)));
        let released = releasers[node].map(|releaser| timeline.tracks[releaser].end);
        let ready = after.and_then(|wait| wait.end).or(released).unwrap_or_default();
        if let Some(start) = track.start.filter(|&start| start > ready + timeline.slack()) {
            row.bars.push(painter.bar(Paint::Queue, &(ready..start), "waited for its turn"));
        }
        painter.draw(row, node);
        row.sort_bars();
    }
    rows
}

fn new_row(subject: &Segment<NodeRef>, status: Status, remark: Option<String>) -> Row {
    let mut row = Row::new(subject.to_string(), Look::Of(status));
    row.remark = lines(&remark.unwrap_or_default());
    if subject.item.is_none() {
        let node = NodeInfo(subject.node.get());
        let attributes = String::from_iter(node.attributes().map(|it| format!("#[{it}] ")));
        (row.docs, row.declaration) =
            (node.docs().trim().to_owned(), format!("{attributes}{node}"));
    }
    row
}

/// Gives rows their bars and their inner rows.
struct Painter<'a> {
    timeline: &'a Timeline,
    children: HashMap<usize, Vec<usize>>,
    rows_left: usize,
    bars_left: usize,
}

impl<'a> Painter<'a> {
    fn new(timeline: &'a Timeline) -> Self {
        let mut children = HashMap::<_, Vec<_>>::new();
        for (index, track) in timeline.tracks.iter().enumerate() {
            if let Some(parent) = track.parent {
                children.entry(parent).or_default().push(index);
            }
        }
        Self { timeline, children, rows_left: MOST_INNER_ROWS, bars_left: MOST_BARS }
    }

    fn draw(&mut self, row: &mut Row, index: usize) {
        let tracks = &self.timeline.tracks;
        let track = &tracks[index];
        let timing = Timing::of(track);
        (row.begins, row.duration) = (track.begins(), timing.map(|timing| timing.duration()));
        row.attempts = timing.map_or(0, |timing| timing.attempts());
        let bars = self.bars(track);
        self.bars_left = self.bars_left.saturating_sub(bars.len());
        row.bars.extend(bars);

        let mut children = self.children.remove(&index).unwrap_or_default();
        let are_items = children.first().is_some_and(|&child| tracks[child].subject.item.is_some());
        let room = if are_items { MOST_ITEMS.min(self.rows_left) } else { self.rows_left };
        if children.len() > room {
            let all = children.len();
            row.omission = format!(
                "Showing {room} of {all}, chosen by failures, then retries, then duration."
            );
        }
        children.sort_by_key(|&child| Reverse(interest(&tracks[child])));
        children.truncate(room);
        children.sort_unstable();
        self.rows_left -= children.len();
        for child in children {
            let track = &tracks[child];
            let remark = track.error.clone().or(track.cause.map(|cause| cause.to_string()));
            let mut inner = new_row(&track.subject, track.status(), remark);
            self.draw(&mut inner, child);
            row.inner.push(inner);
        }
    }

    fn bars(&self, track: &Track) -> Vec<Bar> {
        let bar = |(during, phase)| match phase {
            Phase::Backoff => self.bar(Paint::Backoff, &during, "waited to retry"),
            Phase::Wait(kind) => {
                self.bar(Paint::Wait, &during, &format!("waited for {}", kind.object()))
            }
            Phase::Attempt { number, status, error } => {
                let what = match track.retries.len() {
                    0 => status.to_string(),
                    _ => format!("attempt {number} {status}"),
                };
                let mut bar = self.bar(Paint::Solid(Look::Of(status)), &during, &what);
                // The last error is the row's remark.
                if let Some(error) = error
                    .filter(|_| track.retries.last().is_some_and(|last| number <= last.attempt))
                {
                    bar.story += &format!(": {}", lines(error));
                }
                bar
            }
        };
        let (mut phases, kept) = (track.phases(), BARS_AT_EACH_END.min(self.bars_left / 2).max(1));
        if phases.len() <= 2 * kept + 1 {
            return phases.into_iter().map(bar).collect();
        }
        let last = phases.split_off(phases.len() - kept);
        let middle = phases.split_off(kept);
        let attempts = middle.iter().filter(|(_, phase)| matches!(phase, Phase::Attempt { .. }));
        let (status, story) = match (attempts.count(), track.retries.len()) {
            (_, 0) => (Status::Succeeded, "more rounds, and the waits between them".to_owned()),
            (count, _) => (Status::Failed, format!("{} failed", counted(count, "more attempt"))),
        };
        let during = middle[0].0.start..middle[middle.len() - 1].0.end;
        let middle = self.bar(Paint::Solid(Look::Of(status)), &during, &story);
        phases.into_iter().map(bar).chain([middle]).chain(last.into_iter().map(bar)).collect()
    }

    fn bar(&self, paint: Paint, during: &Range<Duration>, what: &str) -> Bar {
        Bar::new(&Scale::linear(self.timeline.elapsed), paint, during, what)
    }
}

/// How much a reader wants to see an item.
fn interest(track: &Track) -> impl Ord + use<> {
    let duration = Timing::of(track).map(|timing| timing.duration());
    (track.status() == Status::Failed, track.retries.len(), duration)
}
