//! Ids, times, numbers and values as a page writes them.

use std::fmt::{self, Display, Formatter};
use std::time::{Duration, SystemTime};

use workflow_runtime::__private::backend::review::{Condition, Excerpt, Summary};
use workflow_runtime::__private::backend::{StopRequest, printable};
use workflow_runtime::__private::drawing::{Look, brief, lines, shortened};

use crate::times::timestamp;

/// How many of the signals that a run waits for are named in a sentence.
const SIGNALS: usize = 3;
/// JSON of up to so many bytes stays on one line.
const SHORT_JSON: usize = 80;

/// A `<time>` in UTC. The script adds how long ago that is.
pub struct Time(pub SystemTime);

impl Display for Time {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, r#"<time datetime="{}">{}</time>"#, timestamp(self.0), utc(self.0))
    }
}

impl askama::filters::HtmlSafe for Time {}

pub fn utc(time: SystemTime) -> String {
    timestamp(time).replace('T', " ").replace('Z', " UTC")
}

/// Zero if `end` is the earlier.
pub fn between(start: SystemTime, end: SystemTime) -> Duration {
    end.duration_since(start).unwrap_or_default()
}

/// At most `width` characters of an id, in quotes if it would otherwise be hard to see.
pub fn id(id: &str, width: usize) -> String {
    let (start, rest) = id.split_at(id.char_indices().nth(width).map_or(id.len(), |(at, _)| at));
    let is_plain = !id.is_empty() && id.trim() == id && printable(start) == start;
    let start = if is_plain { start.to_owned() } else { format!("{start:?}") };
    if rest.is_empty() { start } else { start + "…" }
}

/// `1,000,000`.
pub fn grouped(number: impl Display) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    Vec::from_iter(groups).join(",")
}

/// `1 item`, `1,000 items`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub fn look(condition: Condition) -> Look {
    match condition {
        Condition::Running => Look::Running,
        Condition::Waiting => Look::Waiting,
        Condition::Held => Look::Held,
        Condition::Failed => Look::FAILED,
        Condition::Cancelled => Look::CANCELLED,
        Condition::Succeeded => Look::SUCCEEDED,
    }
}

/// How long a run took, if it has ended.
pub fn took(run: &Summary) -> String {
    run.ended_at.map(|end| brief(between(run.started_at, end))).unwrap_or_default()
}

/// What an operator asks next, given the run's condition.
pub fn remark(run: &Summary) -> String {
    let cause = run.cause.as_deref().map(|cause| match &run.error {
        Some(error) => format!("{}: {}", printable(cause), shortened(&error.text, 200)),
        None => printable(cause),
    });
    if run.ended_at.is_some() {
        return cause.filter(|_| run.condition == Condition::Failed).unwrap_or_default();
    }
    let request = run.stop_request.map(|stop| match stop {
        StopRequest::Cancel => "asked to cancel".to_owned(),
        StopRequest::Drain => "asked to drain".to_owned(),
    });
    let named = printable(&run.waiting_for[..run.waiting_for.len().min(SIGNALS)].join(", "));
    let signals = match run.waiting_for.len() {
        0 => None,
        1..=SIGNALS => Some(format!("waits for {named}")),
        all => Some(format!("waits for {named} and {} more", grouped(all - SIGNALS))),
    };
    let wake = run.wakes_at.filter(|_| run.condition != Condition::Held);
    let is_idle = run.condition == Condition::Waiting;
    let is_due = wake.map_or(signals.is_none(), |time| time <= SystemTime::now());
    let facts = [
        run.held.as_deref().map(|reason| shortened(reason, 300)),
        cause.map(|cause| format!("stopping: {cause}")).or(request),
        signals,
        wake.filter(|_| !is_due).map(|time| format!("wakes at {}", utc(time))),
        (is_idle && is_due).then(|| "due, and no worker or call has taken it".to_owned()),
        (run.crashes > 0 && run.held.is_none())
            .then(|| format!("has crashed {} in a row", counted(run.crashes as usize, "time"))),
    ];
    Vec::from_iter(facts.into_iter().flatten()).join(" · ")
}

/// A value or an error in full lines, with a mark where it is cut.
pub fn passage(excerpt: &Excerpt) -> String {
    let text = match &*excerpt.encoding {
        "json" if excerpt.bytes > SHORT_JSON => lines(&indented(&excerpt.text)),
        _ => lines(&excerpt.text),
    };
    if excerpt.is_whole() { text } else { text + "…" }
}

/// `what` a passage is, and how it is stored unless that is plain.
pub fn heading(what: &str, excerpt: &Excerpt) -> String {
    let encoding = match &*excerpt.encoding {
        "json" | "text" => String::new(),
        "ron" => ", as RON".to_owned(),
        other => format!(", in its {} form", printable(other)),
    };
    match excerpt.is_whole() {
        true => format!("{what}{encoding}"),
        false => format!("{what}{encoding}: the start of {}", counted(excerpt.bytes, "byte")),
    }
}

/// Gives each member of an object a line. Parsing would fail on a start, and round long numbers.
fn indented(json: &str) -> String {
    const DEEPEST: usize = 12;
    let (mut text, mut open) = (String::new(), Vec::new());
    let (mut is_in_string, mut is_escaped) = (false, false);
    let new_line = |text: &mut String, open: &[char]| {
        let depth = open.iter().filter(|&&bracket| bracket == '{').count();
        *text += &format!("\n{}", "  ".repeat(depth.min(DEEPEST)));
    };
    for character in json.chars() {
        if !is_in_string && matches!(character, '}' | ']') && open.pop() == Some('{') {
            new_line(&mut text, &open);
        }
        text.push(character);
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            '[' => open.push(character),
            '{' => {
                open.push(character);
                new_line(&mut text, &open);
            }
            ',' if open.last() == Some(&'{') => new_line(&mut text, &open),
            ',' | ':' => text.push(' '),
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indenting_changes_nothing_inside_strings_and_takes_a_start() {
        let json = r#"{"a":[1,2],"b\"{,:":{"c":340282366920938463463374607431768211455},"d":"x,"#;
        let expected = r#"{
  "a": [1, 2],
  "b\"{,:": {
    "c": 340282366920938463463374607431768211455
  },
  "d": "x,"#;
        assert_eq!(indented(json), expected);
    }

    #[test]
    fn an_id_that_is_hard_to_see_is_quoted() {
        let shown = ["a b", "", " a", "a\n", "ééééé"].map(|text| id(text, 4));
        assert_eq!(shown, ["a b", r#""""#, r#"" a""#, r#""a\n""#, "éééé…"]);
    }
}
