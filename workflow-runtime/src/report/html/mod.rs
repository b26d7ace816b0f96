//! Feature `html`: a report as one page. `templates/` has its markup, style and script.

pub(crate) mod drawing;
mod picture;
mod rows;

use std::fmt::Display;

use askama::Template;

use super::{Report, Status};
use crate::model::Stop;
use crate::observe::Timeline;
use crate::plan::Plan;
use drawing::{Axis, Chart, Listed, Look, Row, SCRIPT, STYLE, Scale, lines};

/// How many failures of items and nested nodes are listed. Those of the run's own nodes always are.
const MOST_INNER_FAILURES: usize = 1_000;

#[derive(Template)]
#[template(path = "page.html", whitespace = "minimize")]
struct Page {
    name: &'static str,
    summary: &'static str,
    verdict: String,
    outcome: Look,
    chart: Chart,
}

impl<T, E: Display> Report<T, E> {
    /// One page that needs no other file and no network: each failure's message and the graph
    /// coloured by status, and for a [`timed`](crate::Options::timed) run a Gantt chart with
    /// attempts, waits, items, rounds, nested nodes and the critical path.
    #[must_use]
    pub fn html(&self) -> String {
        let page = Page {
            name: self.plan.name,
            summary: self.plan.docs.trim().split("\n\n").next().unwrap_or_default(),
            verdict: self.verdict(),
            outcome: match self.result {
                Ok(_) => Look::SUCCEEDED,
                Err(Stop::Cancelled) => Look::CANCELLED,
                Err(Stop::Suspended) => Look::PENDING,
                Err(_) => Look::FAILED,
            },
            chart: self.chart(),
        };
        page.render().expect("only text and numbers are written, and to a `String`")
    }

    fn chart(&self) -> Chart {
        let timeline = self.timeline();
        let critical_path = timeline.map_or_else(Vec::new, |it| it.critical_path(self.plan));
        let rows = rows::of(self, &critical_path);
        let (failures, unlisted) = self.listed_failures(&rows);
        Chart {
            noun: "node",
            failures,
            more_failures: match unlisted {
                0 => String::new(),
                _ => format!("and {unlisted} more, which the Chrome trace has"),
            },
            picture: Some(picture::of(self.plan, &rows, &critical_path)),
            axis: timeline
                .map(|timeline| axis(timeline, self.plan))
                .ok_or("Run with Options::timed() to see a timeline."),
            overall: None,
            rows,
            critical_path: critical_path.iter().map(|&node| row_of(self.plan, node)).collect(),
        }
    }

    fn listed_failures(&self, rows: &[Row]) -> (Vec<Listed>, usize) {
        let failed = rows.iter().enumerate().filter(|(_, row)| row.look == Look::FAILED);
        let mut listed: Vec<_> = failed
            .map(|(row, it)| Listed { row, path: it.name.clone(), message: it.remark.clone() })
            .collect();
        let Some(timeline) = self.timeline() else { return (listed, 0) };
        let inner = timeline.tracks.iter().enumerate().skip(self.plan.nodes.len());
        let mut inner = inner.filter(|(_, track)| track.status() == Status::Failed);
        listed.extend(inner.by_ref().take(MOST_INNER_FAILURES).map(|(index, track)| Listed {
            row: row_of(self.plan, timeline.ancestors(index).last().unwrap_or(index)),
            path: timeline.path(index),
            message: lines(track.error.as_deref().unwrap_or_default()),
        }));
        listed.sort_by_key(|failure| failure.row);
        (listed, inner.count())
    }
}

fn axis(timeline: &Timeline, plan: &Plan) -> Axis {
    let tracks = timeline.tracks.iter().take(plan.nodes.len());
    Axis::new(&Scale::linear(timeline.elapsed), tracks.filter_map(|it| Some(it.start?..it.end)))
}

/// The position of a declared node among the rows, which leave out the matches.
fn row_of(plan: &Plan, node: usize) -> usize {
    node - plan.declared().start
}
