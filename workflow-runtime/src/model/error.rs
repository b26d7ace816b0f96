//! What can go wrong in a run.

use std::any::Any;
use std::borrow::Cow;
use std::error::Error;
use std::fmt::{self, Debug, Display, Formatter};
use std::time::Duration;

use super::{Item, OwnError};
use crate::plan::NodePlan;
use crate::text::counted;

/// How many sources of an error are read, so that a chain of them that loops still ends.
pub(crate) const MOST_SOURCES: usize = 255;

pub(crate) type SourceOf<E> = fn(&E) -> Option<&(dyn Error + 'static)>;

/// What the declaration shows about an error type that has no bounds.
pub struct ErrorVtable<E> {
    /// The error's own source, if it has one.
    pub source: SourceOf<E>,
    /// The error's `Display` text, if it has one.
    pub message: fn(&E) -> Option<String>,
}

impl<E> ErrorVtable<E> {
    /// Attributes `error` to `node` or its `item`. `own` tells where within that it began.
    pub(crate) fn failure(
        &self,
        (node, item): (&'static NodePlan, Option<Item>),
        own: &[OwnError],
        error: E,
    ) -> Failure<E> {
        let origin = Origin {
            path: OwnError::path(node.name, item.as_ref(), own),
            item: item.as_ref().map(Item::unescaped),
            key: item.filter(|_| node.attributes.each_key.is_some()),
        };
        let origin = (origin.path != node.name).then(|| Box::new(origin));
        Failure { node: Cow::Borrowed(node.name), origin, error, source: self.source }
    }

    /// What observers are told of `error`.
    pub fn describe(&self, error: &E) -> Option<String> {
        Some(with_sources((self.message)(error)?, (self.source)(error)))
    }
}

/// An error's text, then that of each source which it does not quote already.
fn with_sources(message: String, source: Option<&(dyn Error + 'static)>) -> String {
    let sources = std::iter::successors(source, |&error| error.source()).take(MOST_SOURCES);
    sources.map(ToString::to_string).fold(message, |message, source| {
        if message.contains(&source) { message } else { format!("{message}: {source}") }
    })
}

/// An error, and the node where it arose.
///
/// `Display` gives both, so [`Error::source`] goes on with the error's own source. It shows the key of
/// an [`item`](Self::item), but no index. `{:#}` and `Debug` show the [`path`](Self::path) in place of
/// the node. `==` compares only the node and the error.
#[derive(Clone)]
pub struct Failure<E> {
    node: Cow<'static, str>,
    origin: Option<Box<Origin>>,
    error: E,
    // A bound `E: Error` would shut out `anyhow::Error` and `Box<dyn Error>`.
    source: SourceOf<E>,
}

/// Where a failure began, if that is within its node.
#[derive(Clone)]
struct Origin {
    path: String,
    /// The item whose failure failed the node, unescaped.
    item: Option<String>,
    /// That item, unless it goes by its index.
    key: Option<Item>,
}

impl<E> Failure<E> {
    /// Makes a failure by hand, such as for a test. It has no [`Error::source`].
    pub fn new(node: impl Into<String>, error: E) -> Self {
        Self { node: Cow::Owned(node.into()), origin: None, error, source: |_| None }
    }

    /// The name of the node that failed.
    pub fn node(&self) -> &str {
        &self.node
    }

    /// The item that failed, if the node has `each`: its `key`, or else its index.
    pub fn item(&self) -> Option<&str> {
        self.origin.as_ref()?.item.as_deref()
    }

    /// The path of the node, item or round whose error this carries, such as `library/read_key` or
    /// `all/check[2]/small`. It begins with [`node`](Self::node).
    ///
    /// If a nested workflow's own `timeout` has passed, it is the path of that workflow's node.
    pub fn path(&self) -> &str {
        self.origin.as_ref().map_or(&self.node, |origin| &origin.path)
    }

    /// The node's error.
    pub fn error(&self) -> &E {
        &self.error
    }

    /// Gives up the node's name and keeps its error.
    pub fn into_error(self) -> E {
        self.error
    }
}

impl<E: Display> Failure<E> {
    pub(crate) fn message(&self) -> String {
        with_sources(self.error.to_string(), (self.source)(&self.error))
    }
}

impl<E: Debug> Debug for Failure<E> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Failure").field("node", &self.path()).field("error", &self.error).finish()
    }
}

impl<E: PartialEq> PartialEq for Failure<E> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node && self.error == other.error
    }
}

impl<E: Eq> Eq for Failure<E> {}

impl<E: Display> Display for Failure<E> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.origin.as_ref().and_then(|origin| origin.key.as_ref()) {
            _ if f.alternate() => write!(f, "`{}` failed: {}", self.path(), self.error),
            Some(key) => write!(f, "`{}[{key}]` failed: {}", self.node, self.error),
            None => write!(f, "`{}` failed: {}", self.node, self.error),
        }
    }
}

impl<E: Display + Debug> Error for Failure<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        (self.source)(&self.error)
    }
}

/// Why a run gave no output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunError<E> {
    /// A node failed, and nothing handled the failure.
    Failed(Failure<E>),
    /// The workflow's `#[timeout]` passed.
    TimedOut(TimedOut),
    /// The run was stopped from outside.
    Cancelled,
    /// [`suspend_on`](crate::Options::suspend_on) ended the call. The run is unfinished, and goes on
    /// in the next call.
    Suspended,
    /// There was trouble with the journal or the cluster, not with a node.
    #[cfg(feature = "durable")]
    Durable(super::DurableError),
}

impl<E: Display> Display for RunError<E> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(failure) => Display::fmt(failure, f),
            Self::TimedOut(timed_out) => Display::fmt(timed_out, f),
            Self::Cancelled => f.write_str("the run was cancelled"),
            Self::Suspended => f.write_str("the run was suspended"),
            #[cfg(feature = "durable")]
            Self::Durable(error) => Display::fmt(error, f),
        }
    }
}

impl<E: Display + Debug> Error for RunError<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Failed(failure) => failure.source(),
            #[cfg(feature = "durable")]
            Self::Durable(error) => error.source(),
            _ => None,
        }
    }
}

/// The `#[timeout]` of a node or a workflow passed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
pub struct TimedOut {
    name: Cow<'static, str>,
    limit: Duration,
}

impl TimedOut {
    /// The node or workflow that took too long.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The time that it was allowed.
    #[must_use]
    pub fn limit(&self) -> Duration {
        self.limit
    }
}

impl Display for TimedOut {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` timed out after {:?}", self.name, self.limit)
    }
}

impl Error for TimedOut {}

impl From<TimedOut> for std::io::Error {
    fn from(timed_out: TimedOut) -> Self {
        Self::new(std::io::ErrorKind::TimedOut, timed_out)
    }
}

/// Makes the error of a node or workflow that outlasted `limit`.
pub fn timed_out(name: &'static str, limit: Duration) -> TimedOut {
    TimedOut { name: Cow::Borrowed(name), limit }
}

/// The `until` of a `#[repeat]` did not hold in any of its `max` rounds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
pub struct Exhausted {
    name: Cow<'static, str>,
    rounds: u32,
}

impl Exhausted {
    pub(crate) fn new(name: &'static str, rounds: u32) -> Self {
        Self { name: Cow::Borrowed(name), rounds }
    }

    /// The node that ran out of rounds.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many rounds it had.
    #[must_use]
    pub fn rounds(&self) -> u32 {
        self.rounds
    }
}

impl Display for Exhausted {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rounds = counted(self.rounds as usize, "round");
        write!(f, "`{}` did not meet its `until` in {rounds}", self.name)
    }
}

impl Error for Exhausted {}

impl From<Exhausted> for std::io::Error {
    fn from(exhausted: Exhausted) -> Self {
        Self::other(exhausted)
    }
}

/// A node with `#[catch_panic]` panicked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "durable", derive(serde::Serialize, serde::Deserialize))]
pub struct Panicked {
    message: String,
}

impl Panicked {
    /// The panic's message.
    #[must_use]
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl Display for Panicked {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "panicked: {}", self.message)
    }
}

impl Error for Panicked {}

impl From<Panicked> for std::io::Error {
    fn from(panicked: Panicked) -> Self {
        Self::other(panicked)
    }
}

/// Reads a panic's payload.
pub fn panicked(payload: &(dyn Any + Send)) -> Panicked {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or_else(|| payload.downcast_ref::<&str>().copied());
    Panicked { message: message.unwrap_or("a payload that is not text").to_owned() }
}
