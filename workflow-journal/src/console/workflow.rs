//! The page of one workflow: how often each node fails, and how long it takes.

use std::time::Duration;

use askama::Template;
use axum::extract::{Query, State};
use serde::Deserialize;
use workflow_runtime::__private::backend::printable;
use workflow_runtime::__private::backend::review::{Figures, NodeFigures, figures};
use workflow_runtime::__private::drawing::brief;

use super::site::{Answer, Shared, Site};
use crate::view::frame::Frame;
use crate::view::links;
use crate::view::words::{self, Time};

#[derive(Deserialize)]
pub struct Named {
    name: String,
}

#[derive(Template)]
#[template(path = "workflow.html", whitespace = "minimize")]
struct WorkflowPage<'a> {
    site: &'a Site,
    name: &'a str,
    figures: Figures,
    /// The highest 95th percentile, which fills the width of a bar.
    longest: Duration,
}

pub async fn page(State(site): Shared, Query(Named { name }): Query<Named>) -> Answer {
    site.answer(move |site, journal| {
        let figures = figures(journal, &name)?;
        let longest = figures.nodes.iter().filter_map(|node| node.percentile(95)).max();
        let page =
            WorkflowPage { site, name: &name, figures, longest: longest.unwrap_or_default() };
        Ok(site.page(Frame::new(printable(&name), &page)))
    })
    .await
}

impl WorkflowPage<'_> {
    fn time(node: &NodeFigures, percent: usize) -> String {
        node.percentile(percent).map_or_else(|| "–".to_owned(), brief)
    }

    /// As a percentage.
    fn width(&self, node: &NodeFigures, percent: usize) -> String {
        let time = node.percentile(percent).unwrap_or_default();
        format!("{:.1}", 100.0 * time.div_duration_f64(self.longest.max(Duration::from_nanos(1))))
    }

    /// Of the runs in which the node ran.
    fn share(node: &NodeFigures, runs: &usize) -> String {
        match runs {
            0 => "–".to_owned(),
            _ => {
                format!("{} ({:.1}%)", words::grouped(runs), 100.0 * *runs as f64 / node.ran as f64)
            }
        }
    }
}
