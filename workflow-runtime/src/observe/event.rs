//! What observers are told.

use std::borrow::Cow;
use std::fmt::{self, Debug, Display, Formatter};
use std::sync::OnceLock;
use std::time::Duration;

use super::Instant;
use crate::model::{Cause, Item, NodeRef, Path, Segment, Status};
use crate::plan::Plan;
use crate::text::{brief, printable};

/// What happened to a node, an item or a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// Its first attempt began.
    Started,
    /// An attempt failed, and another will follow.
    Retried,
    /// It has its [`Status`]. Every node settles, also one that never started.
    Settled,
    /// It began to wait, for its `after`, its `every` or a throttle.
    Waiting,
    /// The attempt that was waiting for a throttle has its turn.
    Admitted,
}

/// One thing that happened in a run; see [`Options::on_event`](crate::Options::on_event).
///
/// `Display` gives a line for a log, such as `fetch[3] failed: no route`.
pub struct Event<'a> {
    pub(crate) node: Cow<'a, str>,
    pub(crate) subject: Segment<NodeRef>,
    /// The scope of the run that the subject belongs to.
    pub(crate) scope: Path<NodeRef>,
    pub(crate) kind: EventKind,
    pub(crate) index: Option<usize>,
    pub(crate) items: Option<usize>,
    pub(crate) attempt: u32,
    pub(crate) status: Option<Status>,
    pub(crate) cause: Option<Cause>,
    pub(crate) message: Option<String>,
    /// `Failure::path`, in the event of a node that has failed.
    pub(crate) origin: Option<Box<str>>,
    pub(crate) delay: Option<Duration>,
    pub(crate) run_began: Option<Instant>,
    /// Read on demand: the clock costs more than the rest of an event.
    pub(crate) at: OnceLock<Instant>,
}

impl Event<'static> {
    #[inline]
    pub(crate) fn new(plan: &'static Plan, node: usize, kind: EventKind) -> Self {
        Self {
            node: Cow::Borrowed(plan.nodes[node].name),
            subject: Segment { node: NodeRef { plan, number: node }, item: None },
            scope: Path::default(),
            kind,
            index: None,
            items: None,
            attempt: 0,
            status: None,
            cause: None,
            message: None,
            origin: None,
            delay: None,
            run_began: None,
            at: OnceLock::new(),
        }
    }

    #[inline]
    pub(crate) fn settled(
        plan: &'static Plan,
        node: usize,
        (status, cause): (Status, Option<Cause>),
        attempt: u32,
        message: Option<String>,
    ) -> Self {
        let status = Some(status);
        Self { status, cause, attempt, message, ..Self::new(plan, node, EventKind::Settled) }
    }

    /// This event of a nested run, as the outer run sees it. `outer` is the nesting node or item.
    pub(crate) fn nested_in(mut self, outer: Segment<NodeRef>) -> Self {
        self.node = Cow::Owned(format!("{}/{}", outer.node.get().name, self.node));
        self.scope.nest_in(outer);
        self
    }
}

impl Event<'_> {
    /// The node's name; `outer/inner` for a node of a nested workflow.
    #[must_use]
    pub fn node(&self) -> &str {
        &self.node
    }

    /// [`node`](Self::node) with each item and round on the way, such as `outer[3]@0/inner`. No two
    /// things that run at the same time have the same path.
    #[must_use]
    pub fn path(&self) -> String {
        self.scope.join(self.subject.clone()).to_string()
    }

    /// What happened.
    #[must_use]
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// The index of the item, if this is about one item of an `each` and not about its whole node.
    #[must_use]
    pub fn item(&self) -> Option<usize> {
        self.index
    }

    /// The number of the round, from 0, if this is about one round of a `repeat`, or about something
    /// that is nested in a round. Of several such rounds it is the innermost.
    #[must_use]
    pub fn round(&self) -> Option<u32> {
        self.own_round().or_else(|| self.scope.round())
    }

    /// The number of the round, if the subject itself is a round.
    pub(crate) fn own_round(&self) -> Option<u32> {
        Item::split_round(self.subject.item.as_ref()).1
    }

    /// How many items the `each` has, if this is about an item and the collection knows its length.
    #[must_use]
    pub fn item_count(&self) -> Option<usize> {
        self.items
    }

    /// The attempt that began, failed or was the last, from 1. It is 0 if the node never started.
    #[must_use]
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// How it ended, if it [`Settled`](EventKind::Settled).
    #[must_use]
    pub fn status(&self) -> Option<Status> {
        self.status
    }

    /// Why a settled node did not run, or did not finish.
    #[must_use]
    pub fn cause(&self) -> Option<Cause> {
        self.cause
    }

    /// The text of the error that ended an attempt and of its sources, if the error type is `Display`.
    #[must_use]
    pub fn error(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// The wait before the next attempt, if it is [`Retried`](EventKind::Retried), or is
    /// [`Waiting`](EventKind::Waiting) for anything but a throttle.
    #[must_use]
    pub fn delay(&self) -> Option<Duration> {
        self.delay
    }

    /// The time since the run began.
    #[must_use]
    pub fn time(&self) -> Duration {
        self.run_began.map_or(Duration::ZERO, |began| self.instant() - began)
    }

    /// The plan of the run whose observers get this event.
    pub(crate) fn outermost_plan(&self) -> &'static Plan {
        self.scope.first().unwrap_or(&self.subject).node.plan
    }

    fn instant(&self) -> Instant {
        *self.at.get_or_init(Instant::now)
    }

    /// A copy for the run that this one is nested in.
    pub(crate) fn detach(&self) -> Event<'static> {
        Event {
            node: Cow::Owned(self.node.to_string()),
            subject: self.subject.clone(),
            scope: self.scope.clone(),
            message: self.message.clone(),
            origin: self.origin.clone(),
            at: self.instant().into(),
            ..*self
        }
    }
}

impl Display for Event<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.path())?;
        match (self.status, self.kind, self.delay.map(brief)) {
            (Some(status), ..) => write!(f, "{status}")?,
            (_, EventKind::Waiting, Some(delay)) => write!(f, "waits {delay}")?,
            (_, EventKind::Waiting, None) => f.write_str("waits for a throttle")?,
            (_, EventKind::Admitted, _) => f.write_str("has its turn")?,
            (_, _, Some(delay)) => {
                write!(f, "failed attempt {}, retrying in {delay}", self.attempt)?
            }
            (_, _, None) => f.write_str("started")?,
        }
        match (self.error(), self.cause) {
            (Some(error), _) => write!(f, ": {}", printable(error)),
            (None, Some(cause)) => write!(f, ": {cause}"),
            (None, None) => Ok(()),
        }
    }
}

impl Debug for Event<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("path", &self.path())
            .field("kind", &self.kind)
            .field("attempt", &self.attempt)
            .field("status", &self.status)
            .field("cause", &self.cause)
            .field("error", &self.message)
            .field("time", &self.time())
            .finish_non_exhaustive()
    }
}
