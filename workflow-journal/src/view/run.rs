//! The pages of one run: its nodes, and the items or rounds of one of them.

use std::time::SystemTime;

use askama::Template;
use workflow_runtime::__private::backend::printable;
use workflow_runtime::__private::backend::review::{Condition, Listing, Scope, Subject, Summary};
use workflow_runtime::__private::drawing::{Chart, Link, Look, Passage, brief, lines};
use workflow_runtime::{RunState, Status};

use super::frame::Frame;
use super::links::{self, Links};
use super::words::{self, Time, between};
use super::{chart, rows, stretches};

/// How many of the signals that a run waits for get a button.
const MOST_SIGNALS: usize = 5;

/// The top of a run's pages.
#[derive(Template)]
#[template(path = "head.html", whitespace = "minimize")]
pub struct Head<'a> {
    run: &'a Summary,
    links: Option<&'a Links>,
    /// The way from the run to what the page shows. The last leads nowhere.
    trail: Vec<Link>,
    actions: Vec<Link>,
}

impl askama::filters::HtmlSafe for Head<'_> {}

#[derive(Template)]
#[template(path = "run.html", whitespace = "minimize")]
struct RunPage<'a> {
    head: Head<'a>,
    scope: &'a Scope,
    chart: Chart,
    origin: SystemTime,
    inputs: Vec<Passage>,
    history: Vec<Event>,
}

/// A call or a rerun.
struct Event {
    look: Look,
    what: String,
    at: SystemTime,
    took: String,
    message: String,
}

#[derive(Template)]
#[template(path = "parts.html", whitespace = "minimize")]
struct PartsPage<'a> {
    head: Head<'a>,
    listing: &'a Listing,
    /// Each with whether it is the one that is shown.
    choices: Vec<(Link, bool)>,
    may_jump: bool,
    first: Option<String>,
    next: Option<String>,
    chart: Chart,
    origin: SystemTime,
}

/// Without `links`, the page stands alone.
pub fn page(scope: &Scope, links: Option<&Links>) -> Frame<'static> {
    let (chart, origin) = chart::of_scope(scope, links);
    let inputs = scope.inputs.iter().map(|(name, value)| {
        rows::passage(&printable(name), value, &Subject::Input(name.clone()), links)
    });
    let has_failure = scope.nodes.iter().any(|node| {
        node.status() == Some(Status::Failed) || node.counts.is_some_and(|it| it.failed > 0)
    });
    let head = Head::new(&scope.run, links, &scope.path).with_actions(has_failure);
    let page =
        RunPage { head, scope, chart, origin, inputs: inputs.collect(), history: history(scope) };
    Frame::new(title(&scope.run, &scope.path), &page)
}

/// `only` and `from` are those of the page's address.
pub fn parts_page(listing: &Listing, links: &Links, only: &str, from: &str) -> Frame<'static> {
    let path = &listing.path;
    let choices =
        [("", "all"), ("failed", "failed"), ("retried", "retried"), ("slowest", "slowest")];
    let choices = choices.map(|(choice, label)| {
        (Link { label: label.to_owned(), href: links.parts(path, choice, "") }, choice == only)
    });
    let (chart, origin) = chart::of_listing(listing, links);
    let page = PartsPage {
        head: Head::new(&listing.run, Some(links), path),
        listing,
        choices: if listing.counts.are_rounds { Vec::new() } else { choices.into() },
        may_jump: only.is_empty(),
        first: (!from.is_empty()).then(|| links.parts(path, only, "")),
        next: listing.next.as_ref().map(|next| links.parts(path, only, next)),
        chart,
        origin,
    };
    Frame::new(title(&listing.run, path), &page)
}

fn title(run: &Summary, path: &str) -> String {
    let look = words::look(run.condition);
    let place = if path.is_empty() { String::new() } else { format!(" / {}", printable(path)) };
    format!("{} {}{place} · {look}", look.mark(), words::id(&run.id, 60))
}

impl<'a> Head<'a> {
    pub fn new(run: &'a Summary, links: Option<&'a Links>, path: &str) -> Self {
        let trail = links.map(|links| trail(links, path)).unwrap_or_default();
        Self { run, links, trail, actions: Vec::new() }
    }

    /// Those that can make sense. The preview of each says whether it does.
    fn with_actions(mut self, has_failure: bool) -> Self {
        let Some(links) = self.links.filter(|links| links.may_act) else { return self };
        let mut offer = |label: &str, action, path| {
            self.actions
                .push(Link { label: format!("{label}…"), href: links.action(action, path) });
        };
        let condition = self.run.condition;
        for signal in self.run.waiting_for.iter().take(MOST_SIGNALS) {
            offer(&format!("Send {}", printable(signal)), "signal", signal);
        }
        match condition {
            Condition::Held => offer("Release", "rerun", ""),
            Condition::Failed | Condition::Cancelled => offer("Rerun", "rerun", ""),
            Condition::Waiting | Condition::Succeeded if has_failure => {
                offer("Rerun what failed", "rerun", "")
            }
            _ => {}
        }
        if condition.state() == RunState::Unfinished {
            offer("Drain", "drain", "");
            offer("Cancel", "cancel", "");
        }
        if condition != Condition::Running {
            offer("Remove", "remove", "");
        }
        self
    }
}

/// `outer[3]@0/inner` is reached through `outer`, `[3]` and `@0`.
fn trail(links: &Links, path: &str) -> Vec<Link> {
    let ends = path.match_indices(['[', '@', '/']).chain([(path.len(), "/")]);
    let mut start = 0;
    let step = |(end, next): (usize, &str)| {
        let href =
            if next == "/" { links.run(&path[..end]) } else { links.parts(&path[..end], "", "") };
        let label = printable(path[start..end].trim_start_matches('/'));
        start = end;
        Link { label, href }
    };
    ends.filter(|_| !path.is_empty()).map(step).collect()
}

/// From the oldest.
fn history(scope: &Scope) -> Vec<Event> {
    let calls = scope.calls.iter().map(|call| {
        let event = Event {
            look: stretches::call_look(call),
            what: format!("call {} {}", call.number, stretches::call_ending(call)),
            at: call.began_at,
            took: call
                .ending
                .map(|_| brief(between(call.began_at, call.ended_at)))
                .unwrap_or_default(),
            message: lines(call.message.as_deref().unwrap_or_default()),
        };
        ((call.number, false), event)
    });
    let reruns = scope.reruns.iter().map(|rerun| {
        let from = rerun.from.as_deref().map(|node| format!("rerun from {}", printable(node)));
        let event = Event {
            look: Look::Of(Status::Withdrawn),
            what: from.unwrap_or_else(|| "rerun of what had failed".to_owned()),
            at: rerun.at,
            took: String::new(),
            message: String::new(),
        };
        ((rerun.after_call, true), event)
    });
    let mut events = Vec::from_iter(calls.chain(reruns));
    events.sort_by_key(|(order, _)| *order);
    events.into_iter().map(|(_, event)| event).collect()
}
