//! The rows of the Gantt chart: one for each node, with its items, rounds and nested nodes inside.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;
use std::time::Duration;

use askama::Template;

use super::axis::percent;
use super::{lines, row_of};
use crate::graph::NodeInfo;
use crate::model::{NodeRef, Segment, Status};
use crate::observe::{Phase, Timeline, Track, WaitKind};
use crate::report::{Report, Timing};
use crate::text::{brief, counted};

/// How many items of one `each`, or rounds of one `repeat`, get a row: those in trouble, then the slowest.
const MOST_ITEMS: usize = 100;
/// How many rows of items and nested nodes a page has in all.
const MOST_INNER_ROWS: usize = 10_000;
/// How many bars a row has at each end, if it has too many attempts to draw them all.
const BARS_AT_EACH_END: usize = 100;
/// How many bars a page has in all, before its rows keep only their first and their last.
const MOST_BARS: usize = 20_000;

#[derive(Template)]
#[template(path = "row.html", whitespace = "minimize")]
pub(super) struct Row {
    /// Its position among the rows of the run's own nodes, if it is one of those.
    pub number: Option<usize>,
    pub name: String,
    pub status: Status,
    pub is_critical: bool,
    /// The error, the cause, or a count of items.
    pub remark: String,
    pub timing: Option<Timing>,
    pub begins: Duration,
    /// `None` for an item.
    node: Option<NodeInfo>,
    depth: usize,
    bars: Vec<Bar>,
    inner: Vec<Row>,
    omitted: usize,
}

impl askama::filters::HtmlSafe for Row {}

/// A stretch of a row, in percentages of the run.
struct Bar {
    class: &'static str,
    left: f64,
    width: f64,
    story: String,
}

/// The rows of the run's own nodes, as they are declared.
pub(super) fn of<T, E: Display>(report: &Report<T, E>, critical_path: &[usize]) -> Vec<Row> {
    let plan = report.plan;
    let row = |(node, remark): (usize, Option<String>)| Row {
        number: Some(row_of(plan, node)),
        is_critical: critical_path.contains(&node),
        ..Row::new(
            Segment { node: NodeRef { plan, number: node }, item: None },
            report.status_at(node),
            remark,
            0,
        )
    };
    let remarks = report.remarks().into_iter().enumerate().skip(plan.declared().start);
    let mut rows: Vec<_> = remarks.map(row).collect();
    let Some(timeline) = report.timeline() else { return rows };

    let (mut chart, releasers) = (Chart::new(timeline), timeline.releasers(plan));
    for (node, row) in plan.declared().zip(&mut rows) {
        let track = &timeline.tracks[node];
        let after = track.waits.first().filter(|wait| matches!(wait.kind, WaitKind::After(_)));
        let released = releasers[node].map(|releaser| timeline.tracks[releaser].end);
        let ready = after.and_then(|wait| wait.end).or(released).unwrap_or_default();
        if let Some(start) = track.start.filter(|&start| start > ready + timeline.slack()) {
            row.bars.push(chart.bar("queued", &(ready..start), "waited for its turn"));
        }
        chart.draw(row, node);
        row.bars.sort_by(|a, b| a.left.total_cmp(&b.left));
    }
    rows
}

impl Row {
    fn new(
        subject: Segment<NodeRef>,
        status: Status,
        remark: Option<String>,
        depth: usize,
    ) -> Self {
        Self {
            number: None,
            name: subject.to_string(),
            status,
            is_critical: false,
            remark: lines(&remark.unwrap_or_default()),
            timing: None,
            begins: Duration::ZERO,
            node: subject.item.is_none().then(|| NodeInfo(subject.node.get())),
            depth,
            bars: Vec::new(),
            inner: Vec::new(),
            omitted: 0,
        }
    }

    pub fn duration(&self) -> String {
        self.timing.map_or_else(String::new, |timing| brief(timing.duration()))
    }

    fn nanos(&self) -> u128 {
        self.timing.map_or(0, |timing| timing.duration().as_nanos())
    }

    /// What is written beside the bar.
    fn note(&self) -> String {
        let attempts = self.timing.map(|timing| timing.attempts()).filter(|&count| count > 1);
        let attempts = attempts.map(|count| counted(count as usize, "attempt"));
        let remark = self.remark.lines().next().map(|remark| match self.status {
            Status::Succeeded | Status::Failed => remark.to_owned(),
            status => format!("{status}: {remark}"),
        });
        attempts.into_iter().chain(remark).collect::<Vec<_>>().join(" · ")
    }

    /// The CSS that puts the note where there is room: after the bars, before them, or on them.
    fn note_position(&self) -> String {
        let start = self.bars.first().map_or(0.0, |bar| bar.left);
        let end = self.bars.last().map_or(0.0, |bar| bar.left + bar.width);
        let (side, from, room, rim) = match (start, 100.0 - end) {
            (before, after) if after >= before.max(15.0) => ("left", end, after, ""),
            (before, _) if before >= 15.0 => ("right", 100.0 - start, before, ""),
            // Without a rim it would look like a gap in the bar.
            _ => ("right", 100.0 - end, end - start, ";--rim:var(--status)"),
        };
        format!("{side}:{from:.2}%;max-width:{room:.2}%{rim}")
    }
}

/// Gives rows their bars and their inner rows.
struct Chart<'a> {
    timeline: &'a Timeline,
    children: HashMap<usize, Vec<usize>>,
    rows_left: usize,
    bars_left: usize,
}

impl<'a> Chart<'a> {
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
        (row.timing, row.begins) = (Timing::of(track), track.begins());
        let bars = self.bars(track);
        self.bars_left = self.bars_left.saturating_sub(bars.len());
        row.bars.extend(bars);

        let mut children = self.children.remove(&index).unwrap_or_default();
        let are_items = children.first().is_some_and(|&child| tracks[child].subject.item.is_some());
        let room = if are_items { MOST_ITEMS.min(self.rows_left) } else { self.rows_left };
        row.omitted = children.len().saturating_sub(room);
        children.sort_by_key(|&child| Reverse(interest(&tracks[child])));
        children.truncate(room);
        children.sort_unstable();
        self.rows_left -= children.len();
        for child in children {
            let track = &tracks[child];
            let remark = track.error.clone().or(track.cause.map(|cause| cause.to_string()));
            let mut inner = Row::new(track.subject.clone(), track.status(), remark, row.depth + 1);
            self.draw(&mut inner, child);
            row.inner.push(inner);
        }
    }

    fn bars(&self, track: &Track) -> Vec<Bar> {
        let bar = |(during, phase)| match phase {
            Phase::Backoff => self.bar("backoff", &during, "waited to retry"),
            Phase::Wait(kind) => {
                self.bar("waiting", &during, &format!("waited for {}", kind.object()))
            }
            Phase::Attempt { number, status, error } => {
                let what = match track.retries.len() {
                    0 => status.to_string(),
                    _ => format!("attempt {number} {status}"),
                };
                let mut bar = self.bar(status.class(), &during, &what);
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
        let middle = self.bar(status.class(), &during, &story);
        phases.into_iter().map(bar).chain([middle]).chain(last.into_iter().map(bar)).collect()
    }

    fn bar(&self, class: &'static str, during: &Range<Duration>, what: &str) -> Bar {
        let (length, total) = (during.end.saturating_sub(during.start), self.timeline.elapsed);
        let story = format!("at {}, for {}: {what}", brief(during.start), brief(length));
        Bar { class, left: percent(during.start, total), width: percent(length, total), story }
    }
}

/// How much a reader wants to see an item.
fn interest(track: &Track) -> impl Ord + use<> {
    let duration = Timing::of(track).map(|timing| timing.duration());
    (track.status() == Status::Failed, track.retries.len(), duration)
}
