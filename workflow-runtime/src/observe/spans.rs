//! Feature `tracing`: a span for the run, for each node and for each item, and warnings.

use std::collections::HashMap;

use tracing::level_filters::LevelFilter;
use tracing::span::EnteredSpan;
use tracing::{Level, Span, debug, info_span, warn};

use super::{Event, EventKind};
use crate::model::Status;
use crate::plan::Plan;

const TARGET: &str = "workflow_runtime";

/// The open spans of one run.
pub(crate) struct Spans {
    plan: &'static Plan,
    run: Span,
    open: HashMap<(usize, Option<usize>), Span>,
}

/// Leaves the spans, innermost first, when it is dropped.
pub(crate) struct Entered {
    _own: EnteredSpan,
    _run: Option<EnteredSpan>,
}

impl Spans {
    /// Whether a subscriber wants more than the warnings, which need no spans.
    #[inline]
    pub fn are_wanted() -> bool {
        LevelFilter::current() >= Level::INFO && Self::pass_the_filter()
    }

    #[inline(never)]
    fn pass_the_filter() -> bool {
        tracing::span_enabled!(target: TARGET, Level::INFO)
            || tracing::event_enabled!(target: TARGET, Level::DEBUG)
    }

    pub fn new(plan: &'static Plan) -> Box<Self> {
        let run = info_span!(target: TARGET, "workflow", name = plan.name);
        Box::new(Self { plan, run, open: HashMap::new() })
    }

    /// A match has no span.
    pub(super) fn enter(&mut self, node: usize, item: Option<usize>) -> Option<Entered> {
        if self.plan.nodes[node].is_match() {
            return None;
        }
        // An item is polled inside its node, so the run has been entered already.
        let run = item.is_none().then(|| self.run.clone().entered());
        Some(Entered { _own: self.span(node, item).entered(), _run: run })
    }

    fn span(&mut self, node: usize, item: Option<usize>) -> Span {
        if let Some(span) = self.open.get(&(node, item)) {
            return span.clone();
        }
        let name = self.plan.nodes[node].name;
        let span = match item {
            None => info_span!(target: TARGET, parent: &self.run, "node", name),
            Some(index) => {
                info_span!(target: TARGET, parent: &self.span(node, None), "item", index)
            }
        };
        self.open.insert((node, item), span.clone());
        span
    }

    pub(super) fn log(&mut self, event: &Event<'_>) {
        if !is_logged(event) {
            return;
        }
        let key = (event.subject.node.number, event.item());
        let own = match event.kind {
            EventKind::Settled => self.open.remove(&key),
            _ => self.open.get(&key).cloned(),
        };
        log_in(own.as_ref().unwrap_or(&self.run), event);
    }
}

pub(crate) fn takes_warnings() -> bool {
    tracing::event_enabled!(target: TARGET, Level::WARN)
}

/// Logs a failure or a retry of a run that has no spans.
pub(crate) fn warn(event: &Event<'_>) {
    let is_warning = event.kind == EventKind::Retried || event.status == Some(Status::Failed);
    if is_warning && is_logged(event) && takes_warnings() {
        log_in(&Span::none(), event);
    }
}

fn is_logged(event: &Event<'_>) -> bool {
    // A nested run logs for itself, and a round fails only together with its node or item.
    let is_end = event.kind == EventKind::Settled && event.own_round().is_none();
    (is_end || event.kind == EventKind::Retried) && event.scope.is_empty()
}

fn log_in(span: &Span, event: &Event<'_>) {
    // The fields repeat the spans, which a subscriber that takes only warnings does not have.
    let (workflow, round) = (event.subject.node.plan.name, event.own_round());
    let (node, item, attempt, error) = (event.node(), event.item(), event.attempt(), event.error());
    match (event.delay, event.status, event.cause) {
        (Some(delay), ..) => {
            warn!(target: TARGET, parent: span, workflow, node, item, round, attempt, ?delay, error, "retrying");
        }
        (_, Some(Status::Failed), _) => {
            let node = event.origin.as_deref().unwrap_or(node);
            warn!(target: TARGET, parent: span, workflow, node, item, attempt, error, "failed");
        }
        (_, Some(status), Some(cause)) => {
            debug!(target: TARGET, parent: span, workflow, node, item, %cause, "{status}");
        }
        (_, Some(Status::Withdrawn), None) => {
            debug!(target: TARGET, parent: span, workflow, node, "withdrawn");
        }
        _ => {}
    }
}
