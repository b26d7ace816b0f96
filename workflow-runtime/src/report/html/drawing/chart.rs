//! The filters, the failures, the graph and the rows, as one piece of a page.

use askama::Template;

use super::{Axis, Look, Paint, Picture, Row, Shape};
use crate::text::counted;

/// With more, a browser reads the rest after it has drawn the page, and lays out only what is in sight.
const MOST_ROWS_AT_ONCE: usize = 200;

/// Displays as HTML. A page has one at most.
#[derive(Template)]
#[template(path = "chart.html", whitespace = "minimize")]
pub struct Chart {
    /// What each row is, such as `node`.
    pub noun: &'static str,
    pub failures: Vec<Listed>,
    /// Says where to find the failures that are not listed.
    pub more_failures: String,
    pub picture: Option<Picture>,
    /// `Err` says why there are no times.
    pub axis: Result<Axis, &'static str>,
    /// A row that spans the whole run. It stands above the others, and no filter hides it.
    pub overall: Option<Row>,
    /// The chart refers to a row by its position here.
    pub rows: Vec<Row>,
    pub critical_path: Vec<usize>,
}

impl askama::filters::HtmlSafe for Chart {}

/// A failure in the list at the top.
pub struct Listed {
    /// The position of the row that it belongs to.
    pub row: usize,
    pub path: String,
    pub message: String,
}

impl Chart {
    /// The rows in the order their nodes started, or were passed over.
    fn rows_in_time(&self) -> Vec<&Row> {
        let mut rows = Vec::from_iter(&self.rows);
        rows.sort_by_key(|row| row.begins);
        rows
    }

    fn is_vast(&self) -> bool {
        self.rows.len() > MOST_ROWS_AT_ONCE
    }

    fn has_queues(&self) -> bool {
        self.rows.iter().flat_map(|row| &row.bars).any(|bar| bar.paint == Paint::Queue)
    }

    fn size(&self) -> String {
        counted(self.rows.len(), self.noun)
    }

    fn counts(&self) -> Vec<(Look, usize)> {
        let count = |look| (look, self.rows.iter().filter(|row| row.look == look).count());
        Look::ALL.into_iter().map(count).filter(|&(_, count)| count > 0).collect()
    }
}
