//! Feature `html`: a report as one page. `templates/` has its markup, style and script.

mod axis;
mod layout;
mod picture;
mod rows;

use std::fmt::Display;

use askama::Template;

use super::{Report, Status};
use crate::model::Stop;
use crate::plan::Plan;
use crate::text::{counted, printable};
use axis::Axis;
use picture::Picture;
use rows::Row;

/// How many failures of items and nested nodes are listed. Those of the run's own nodes always are.
const MOST_INNER_FAILURES: usize = 1_000;

const STATUSES: [Status; 7] = [
    Status::Succeeded,
    Status::Failed,
    Status::UpstreamFailed,
    Status::Skipped,
    Status::Withdrawn,
    Status::Cancelled,
    Status::Pending,
];

#[derive(Template)]
#[template(path = "page.html", whitespace = "minimize")]
struct Page {
    name: &'static str,
    summary: &'static str,
    verdict: String,
    outcome: Status,
    counts: Vec<(Status, usize)>,
    failures: Vec<Listed>,
    unlisted_failures: usize,
    picture: Picture,
    /// `None` if the run was not timed.
    axis: Option<Axis>,
    /// One for each declared node. The page refers to a node by its position here.
    rows: Vec<Row>,
    critical_path: Vec<usize>,
}

/// A failure in the list at the top.
struct Listed {
    /// The row of the run's own node that it belongs to.
    node: usize,
    path: String,
    message: String,
}

impl<T, E: Display> Report<T, E> {
    /// One page that needs no other file and no network: each failure's message and the graph
    /// coloured by status, and for a [`timed`](crate::Options::timed) run a Gantt chart with
    /// attempts, waits, items, rounds, nested nodes and the critical path.
    #[must_use]
    pub fn html(&self) -> String {
        let timeline = self.timeline();
        let critical_path = timeline.map_or_else(Vec::new, |it| it.critical_path(self.plan));
        let rows = rows::of(self, &critical_path);
        let count = |status| (status, rows.iter().filter(|row| row.status == status).count());
        let (failures, unlisted_failures) = self.listed_failures(&rows);
        let page = Page {
            name: self.plan.name,
            summary: self.plan.docs.trim().split("\n\n").next().unwrap_or_default(),
            verdict: self.verdict(),
            outcome: match self.result {
                Ok(_) => Status::Succeeded,
                Err(Stop::Cancelled) => Status::Cancelled,
                Err(Stop::Suspended) => Status::Pending,
                Err(_) => Status::Failed,
            },
            counts: STATUSES.into_iter().map(count).filter(|&(_, count)| count > 0).collect(),
            failures,
            unlisted_failures,
            picture: Picture::of(self.plan, &rows, &critical_path),
            axis: timeline.map(|timeline| Axis::of(timeline, self.plan.nodes.len())),
            rows,
            critical_path: critical_path.iter().map(|&node| row_of(self.plan, node)).collect(),
        };
        page.render().expect("only text and numbers are written, and to a `String`")
    }

    fn listed_failures(&self, rows: &[Row]) -> (Vec<Listed>, usize) {
        let failed = rows.iter().enumerate().filter(|(_, row)| row.status == Status::Failed);
        let mut listed: Vec<_> = failed
            .map(|(node, row)| Listed { node, path: row.name.clone(), message: row.remark.clone() })
            .collect();
        let Some(timeline) = self.timeline() else { return (listed, 0) };
        let inner = timeline.tracks.iter().enumerate().skip(self.plan.nodes.len());
        let mut inner = inner.filter(|(_, track)| track.status() == Status::Failed);
        listed.extend(inner.by_ref().take(MOST_INNER_FAILURES).map(|(index, track)| Listed {
            node: row_of(self.plan, timeline.ancestors(index).last().unwrap_or(index)),
            path: timeline.path(index),
            message: lines(track.error.as_deref().unwrap_or_default()),
        }));
        listed.sort_by_key(|failure| failure.node);
        (listed, inner.count())
    }
}

/// The position of a declared node among the rows, which leave out the matches.
fn row_of(plan: &Plan, node: usize) -> usize {
    node - plan.declared().start
}

impl Page {
    /// The rows in the order their nodes started, or were passed over.
    fn rows_in_time(&self) -> Vec<&Row> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|row| row.begins);
        rows
    }

    fn size(&self) -> String {
        counted(self.rows.len(), "node")
    }
}

impl Status {
    /// The class that gives this status its colour.
    fn class(self) -> &'static str {
        match self {
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::UpstreamFailed => "upstream",
            Self::Skipped => "skipped",
            Self::Withdrawn => "withdrawn",
            Self::Cancelled => "cancelled",
            Self::Pending => "pending",
        }
    }

    /// So that colour is never the only sign.
    fn mark(self) -> char {
        match self {
            Self::Succeeded => '✓',
            Self::Failed => '✕',
            Self::UpstreamFailed => '↳',
            Self::Skipped => '–',
            Self::Cancelled => '■',
            Self::Pending => '…',
            Self::Withdrawn => '↩',
        }
    }
}

/// A message with its line breaks kept, and other control characters made visible.
fn lines(message: &str) -> String {
    message.lines().map(printable).collect::<Vec<_>>().join("\n")
}
