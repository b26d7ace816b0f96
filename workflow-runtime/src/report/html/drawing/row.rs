//! A row of the Gantt chart, with the rows of its items, rounds and nested nodes inside.

use std::ops::Range;
use std::time::Duration;

use askama::Template;

use super::scale::length;
use super::{Look, Scale};
use crate::text::{brief, counted};

/// The percentage of the width that keeps a bar of no length in sight.
const THINNEST: f64 = 0.2;

/// A node, an item or a round. It opens onto all that is known of it.
#[derive(Template)]
#[template(path = "row.html", whitespace = "minimize")]
pub struct Row {
    /// Its position among the chart's rows, unless it lies inside another.
    pub number: Option<usize>,
    pub name: String,
    pub look: Look,
    pub is_critical: bool,
    /// The error, the cause, or a count of items.
    pub remark: String,
    /// What stands beside the bars if there is no remark.
    pub hint: String,
    /// The chart sorts by this.
    pub begins: Duration,
    pub duration: Option<Duration>,
    pub attempts: u32,
    pub docs: String,
    pub declaration: String,
    /// From left to right.
    pub bars: Vec<Bar>,
    pub passages: Vec<Passage>,
    pub links: Vec<Link>,
    pub inner: Vec<Row>,
    /// Says which inner rows are left out.
    pub omission: String,
}

impl askama::filters::HtmlSafe for Row {}

/// A stretch of a row.
pub struct Bar {
    pub(super) paint: Paint,
    /// In percentages of the chart's width.
    left: f64,
    width: f64,
    pub story: String,
}

/// How a bar is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paint {
    Solid(Look),
    /// The wait to retry.
    Backoff,
    /// The wait for a moment, a throttle or a signal.
    Wait,
    /// The wait for a turn.
    Queue,
}

/// A value or another long text, under a heading.
pub struct Passage {
    pub heading: String,
    pub text: String,
    /// Where to find all of it, if this is only its start.
    pub whole: Option<Link>,
}

/// Leads to another page.
pub struct Link {
    pub label: String,
    pub href: String,
}

impl Bar {
    /// Its story says when it began and how long it took, and then `what` happened.
    #[must_use]
    pub fn new(scale: &Scale, paint: Paint, during: &Range<Duration>, what: &str) -> Self {
        let story = format!("at {}, for {}: {what}", brief(during.start), brief(length(during)));
        let left = scale.percent(during.start);
        Self { paint, left, width: (scale.percent(during.end) - left).max(THINNEST), story }
    }

    fn class(&self) -> &'static str {
        match self.paint {
            Paint::Solid(look) => look.class(),
            Paint::Backoff => "backoff",
            Paint::Wait => "wait",
            Paint::Queue => "queued",
        }
    }
}

impl Row {
    /// A row without times, text or inner rows.
    #[must_use]
    pub fn new(name: String, look: Look) -> Self {
        Self {
            number: None,
            name,
            look,
            is_critical: false,
            remark: String::new(),
            hint: String::new(),
            begins: Duration::ZERO,
            duration: None,
            attempts: 0,
            docs: String::new(),
            declaration: String::new(),
            bars: Vec::new(),
            passages: Vec::new(),
            links: Vec::new(),
            inner: Vec::new(),
            omission: String::new(),
        }
    }

    /// Puts its bars in order.
    pub fn sort_bars(&mut self) {
        self.bars.sort_by(|a, b| a.left.total_cmp(&b.left));
    }

    pub(super) fn time(&self) -> String {
        self.duration.map_or_else(String::new, brief)
    }

    fn nanos(&self) -> u128 {
        self.duration.unwrap_or_default().as_nanos()
    }

    /// What is written beside the bars.
    fn note(&self) -> String {
        let attempts = (self.attempts > 1).then(|| counted(self.attempts as usize, "attempt"));
        let remark = self.remark.lines().next().map(|remark| match self.look {
            Look::SUCCEEDED | Look::FAILED | Look::Running | Look::Waiting => remark.to_owned(),
            look => format!("{look}: {remark}"),
        });
        let hint = || Some(self.hint.clone()).filter(|hint| !hint.is_empty());
        attempts.into_iter().chain(remark.or_else(hint)).collect::<Vec<_>>().join(" · ")
    }

    /// Where there is room for the note: a class, and its left and its width in percentages.
    fn note_place(&self) -> (&'static str, f64, f64) {
        let start = self.bars.first().map_or(0.0, |bar| bar.left);
        let end = self.bars.iter().map(|bar| bar.left + bar.width).fold(0.0, f64::max).min(100.0);
        match (start, 100.0 - end) {
            (before, after) if after >= before.max(15.0) => ("after", end, after),
            (before, _) if before >= 15.0 => ("before", 0.0, before),
            _ => ("over", start, end - start),
        }
    }
}
