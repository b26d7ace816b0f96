//! The rows of the Gantt chart, from the parts of a run.

use std::ops::Range;
use std::time::{Duration, SystemTime};

use workflow_runtime::__private::backend::printable;
use workflow_runtime::__private::backend::review::{Counts, Excerpt, Part, Progress, Subject};
use workflow_runtime::__private::drawing::{
    Axis, Bar, Link, Look, Paint, Passage, Row, Scale, lines, shortened,
};
use workflow_runtime::Status;

use super::links::Links;
use super::stretches::{self, LONGEST_ERROR, Stretch};
use super::words::{self, between, counted, grouped};

/// Puts parts on one scale.
pub(super) struct Painter<'a> {
    /// The time at the chart's left edge.
    pub origin: SystemTime,
    /// Where the bars of what has not ended do.
    pub now: SystemTime,
    scale: Scale,
    links: Option<&'a Links>,
}

impl<'a> Painter<'a> {
    /// The scale covers the `parts`, all that is inside them, and the `other` times.
    pub fn new(
        parts: &[Part],
        other: &[SystemTime],
        now: SystemTime,
        links: Option<&'a Links>,
    ) -> Self {
        let (mut times, mut work) = (other.to_vec(), Vec::new());
        let mut open = Vec::from_iter(parts);
        while let Some(part) = open.pop() {
            open.extend(&part.inner);
            for Stretch { paint, during, .. } in stretches::of_part(part, now) {
                times.extend([during.start, during.end]);
                // Where all that is inside is shown, that tells the work from the waits.
                let is_work = matches!(paint, Paint::Solid(_))
                    && (part.inner.is_empty() || part.is_abridged || part.status().is_none());
                work.extend(is_work.then_some(during));
            }
        }
        let origin = times.iter().copied().min().unwrap_or(now);
        let total = between(origin, times.into_iter().max().unwrap_or(now));
        let work = work.iter().map(|work| since(origin, work)).collect();
        Self { origin, now, scale: Scale::folded(total, work), links }
    }

    pub fn axis(&self, parts: &[Part]) -> Axis {
        let all = parts.iter().flat_map(|part| stretches::of_part(part, self.now));
        let ran = all.filter(|stretch| matches!(stretch.paint, Paint::Solid(_)));
        Axis::new(&self.scale, ran.map(|stretch| since(self.origin, &stretch.during)))
    }

    pub fn bar(&self, Stretch { paint, during, what }: &Stretch) -> Bar {
        Bar::new(&self.scale, *paint, &since(self.origin, during), what)
    }

    pub fn row(&self, part: &Part) -> Row {
        let stretches = stretches::of_part(part, self.now);
        let first = stretches.first().map(|stretch| stretch.during.start).or(part.ended_at);
        let took = match part.progress {
            Progress::Running => part.began_at.or(part.tried_at).map(|it| between(it, self.now)),
            _ => part.took(),
        };
        let mut row = Row {
            remark: remark(part),
            hint: hint(part),
            begins: first.map_or(Duration::MAX, |first| between(self.origin, first)),
            duration: took,
            attempts: if part.counts.is_some() { 0 } else { part.attempts },
            declaration: printable(&part.declaration),
            bars: stretches.iter().map(|stretch| self.bar(stretch)).collect(),
            passages: self.passages(part),
            links: self.links.map(|links| part_links(part, links)).unwrap_or_default(),
            inner: part.inner.iter().map(|inner| self.row(inner)).collect(),
            omission: omission(part),
            ..Row::new(printable(&part.name), look(part))
        };
        row.sort_bars();
        row
    }

    fn passages(&self, part: &Part) -> Vec<Passage> {
        let path = || part.path.clone();
        let stored = [
            ("Value", part.value.as_ref().filter(|it| !is_unit(it)), Subject::Outcome(path())),
            // The remark has all of a short one.
            ("Error", part.error.as_ref().filter(|it| !it.is_whole()), Subject::Outcome(path())),
            ("Sent, and not yet taken", part.sent.as_ref(), Subject::Sent(path())),
            ("Cursor", part.cursor.as_ref(), Subject::Cursor(path())),
        ];
        let stored = stored.into_iter().filter_map(|(what, excerpt, subject)| {
            Some(passage(what, excerpt?, &subject, self.links))
        });
        let earlier = part.earlier.iter().rev().find_map(|attempt| attempt.error.as_deref());
        let earlier = earlier.filter(|error| shortened(error, LONGEST_ERROR) != *error);
        let earlier = earlier.map(|error| Passage {
            heading: "The latest earlier error".to_owned(),
            text: lines(error),
            whole: None,
        });
        stored.chain(earlier).collect()
    }
}

pub(super) fn passage(
    what: &str,
    excerpt: &Excerpt,
    subject: &Subject,
    links: Option<&Links>,
) -> Passage {
    let whole = links.filter(|_| !excerpt.is_whole());
    Passage {
        heading: words::heading(what, excerpt),
        text: words::passage(excerpt),
        whole: whole
            .map(|links| Link { label: "open all of it".to_owned(), href: links.text(subject) }),
    }
}

fn since(origin: SystemTime, during: &Range<SystemTime>) -> Range<Duration> {
    between(origin, during.start)..between(origin, during.end.max(during.start))
}

fn look(part: &Part) -> Look {
    match part.progress {
        Progress::Settled(status) => Look::Of(status),
        Progress::Running => Look::Running,
        Progress::Waiting => Look::Waiting,
        Progress::Pending => Look::PENDING,
    }
}

fn is_unit(value: &Excerpt) -> bool {
    matches!(&*value.text, "null" | "()")
}

/// The error, the cause, the wait or the counts.
pub(super) fn remark(part: &Part) -> String {
    match (&part.error, &part.cause, &part.wait, &part.counts) {
        (Some(error), ..) if error.is_whole() => lines(&error.text),
        (Some(error), ..) => shortened(&error.text, LONGEST_ERROR),
        (_, Some(cause), ..) => lines(cause),
        (_, _, Some(wait), _) => stretches::waiting(wait),
        (.., Some(counts)) => tally(counts),
        _ => String::new(),
    }
}

pub(super) fn tally(counts: &Counts) -> String {
    let recorded = match (counts.all, counts.recorded) {
        (_, rounds) if counts.are_rounds => format!("{} on record", counted(rounds, "round")),
        (Some(all), settled) if all == settled => counted(all, "item"),
        (Some(all), settled) => format!("{} of {} settled", grouped(settled), counted(all, "item")),
        (None, settled) => format!("{} settled", counted(settled, "item")),
    };
    match counts.failed {
        0 => recorded,
        failed => format!("{recorded}, {} failed", grouped(failed)),
    }
}

fn hint(part: &Part) -> String {
    let has_run = matches!(part.status(), Some(Status::Succeeded | Status::Failed));
    match (&part.value, &part.sent) {
        (Some(value), _) if !is_unit(value) => format!("→ {}", shortened(&value.text, 80)),
        (_, Some(_)) => "has been sent its value".to_owned(),
        // A mark alone says too little.
        _ => part.status().filter(|_| !has_run).map(|it| it.to_string()).unwrap_or_default(),
    }
}

fn omission(part: &Part) -> String {
    let shown = part.inner.len();
    let inner = part.is_abridged.then(|| match part.counts {
        Some(counts) if counts.are_rounds => format!("Showing the last {shown} rounds."),
        Some(counts) => format!(
            "{}. Showing {shown} items, chosen by failures, then waits, retries and duration.",
            tally(&counts)
        ),
        None => "This page has no room for its nested nodes.".to_owned(),
    });
    let attempts = Some(part.unread_attempts as usize).filter(|&count| count > 0);
    let attempts =
        attempts.map(|count| format!("Not drawn: {}.", counted(count, "earlier attempt")));
    Vec::from_iter(inner.into_iter().chain(attempts)).join(" ")
}

fn part_links(part: &Part, links: &Links) -> Vec<Link> {
    let path = &part.path;
    let failed = part.counts.map_or(0, |counts| counts.failed);
    let noun = if part.counts.is_some_and(|counts| counts.are_rounds) { "rounds" } else { "items" };
    let may_send =
        links.may_act && part.is_signal && part.status().is_none() && part.sent.is_none();
    let all = [
        part.has_nested_run.then(|| ("Open the nested run".to_owned(), links.run(path))),
        part.counts.map(|_| (format!("All {noun}"), links.parts(path, "", ""))),
        (failed > 0)
            .then(|| (format!("{} failed", grouped(failed)), links.parts(path, "failed", ""))),
        may_send.then(|| ("Send…".to_owned(), links.action("signal", path))),
        (links.may_act && part.has_outcome)
            .then(|| ("Rerun from here…".to_owned(), links.action("rerun", path))),
    ];
    all.into_iter().flatten().map(|(label, href)| Link { label, href }).collect()
}
