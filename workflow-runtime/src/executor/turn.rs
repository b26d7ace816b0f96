//! What passes between the scheduler and a node.

use std::task::{Context, Waker};

use super::ledger::{Entry, offered_failure};
use crate::observe::{Event, EventKind, Watch};
use crate::plan::Plan;

/// The nodes of one run, by number.
pub trait Nodes {
    /// Polls `turn.node()`, first building its work from its ports if this is its first turn.
    fn step(&mut self, turn: &mut Turn<'_>) -> Step;
}

/// What came of a node's turn. Values and errors stay with the [`Nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Pending,
    Succeeded,
    Failed,
    /// Its `when` was false.
    Skipped,
    Cancelled,
}

/// How far running work may go on. It only ever rises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    #[default]
    Go,
    /// Finish, but start no more nodes.
    Drain,
    /// End as soon as possible. Work that has threads or `finally` nodes to wait for stays pending.
    Abort,
}

impl Signal {
    #[inline]
    pub fn aborts(self) -> bool {
        self >= Self::Abort
    }
}

/// A node's place under `max_concurrency`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot {
    Held,
    /// The node may take one.
    Free,
    /// All are taken.
    Full,
    /// All are taken, and the node has asked for one.
    Wanted,
}

/// Everything that a node may see or say during one poll.
pub struct Turn<'a> {
    pub(crate) plan: &'static Plan,
    pub(crate) node: usize,
    pub(crate) waker: &'a Waker,
    pub(crate) signal: Signal,
    pub(crate) item: Option<usize>,
    pub(crate) attempt: u32,
    /// The text of the error that ended this turn, if anyone is watching.
    pub(crate) message: Option<String>,
    /// The item's value is an `Err` that `keep_going` kept, so observers are told that it failed.
    pub(crate) value_is_failure: bool,
    pub(crate) watch: Option<&'a mut dyn Watch>,
    /// The back end replays polls, so work must not wake itself.
    pub(crate) replayable: bool,
    #[cfg(feature = "durable")]
    pub(crate) scope: Option<&'a mut crate::durable::Scope>,
    pub(super) slot: Slot,
    pub(super) entries: &'a [Entry],
}

impl<'a> Turn<'a> {
    /// A turn in a run where nothing has gone wrong and nobody is watching.
    #[inline]
    pub fn new(plan: &'static Plan, node: usize, waker: &'a Waker) -> Self {
        Self {
            plan,
            node,
            waker,
            signal: Signal::Go,
            item: None,
            attempt: 1,
            message: None,
            value_is_failure: false,
            watch: None,
            replayable: false,
            #[cfg(feature = "durable")]
            scope: None,
            slot: Slot::Held,
            entries: &[],
        }
    }

    #[inline]
    pub fn node(&self) -> usize {
        self.node
    }

    #[inline]
    pub fn signal(&self) -> Signal {
        self.signal
    }

    #[inline]
    pub fn context(&self) -> Context<'a> {
        Context::from_waker(self.waker)
    }

    /// Whether the node had not started before this turn.
    #[inline]
    pub(crate) fn is_first(&self) -> bool {
        self.entries.get(self.node).is_some_and(|entry| !entry.holds_slot)
    }

    /// The node whose failure a `Result` port of this node gets from `source`.
    pub fn failure_from(&self, source: usize) -> Option<usize> {
        let is_finally = self.plan.nodes[self.node].traits.is_finally;
        offered_failure(self.entries.get(source)?, is_finally)
    }

    /// Takes a slot under `max_concurrency`, which starts the node. Without one the node must
    /// return `Pending`; it gets its next turn when a slot is free.
    #[inline]
    pub fn claim_slot(&mut self) -> bool {
        match self.slot {
            Slot::Held => {}
            Slot::Free => {
                self.slot = Slot::Held;
                self.emit(EventKind::Started, |_| {});
            }
            Slot::Full | Slot::Wanted => self.slot = Slot::Wanted,
        }
        self.holds_slot()
    }

    /// Takes a slot if one is free, for a node that has other things to wait for if not.
    pub fn claim_free_slot(&mut self) {
        if self.slot == Slot::Free {
            self.claim_slot();
        }
    }

    /// Whether the node has started, in the sense of a drain.
    #[inline]
    pub fn holds_slot(&self) -> bool {
        self.slot == Slot::Held
    }

    /// Keeps an error's text for the next event, if anyone is watching.
    #[inline]
    pub fn describe(&mut self, message: impl FnOnce() -> Option<String>) {
        if self.watch.is_some() {
            self.message = message();
        }
    }

    /// Tells the observers about this node or item; `complete` fills in what depends on the kind.
    #[inline]
    pub(crate) fn emit(&mut self, kind: EventKind, complete: impl FnOnce(&mut Event<'_>)) {
        if let Some(watch) = &mut self.watch {
            let mut event = Event::new(self.plan, self.node, kind);
            (event.place.item, event.attempt) = (self.item, self.attempt);
            event.message = self.message.take();
            complete(&mut event);
            watch.emit(event);
        }
    }

    /// Enters the span of this node or item, if the run is traced.
    #[cfg(feature = "tracing")]
    #[inline]
    pub(crate) fn enter_span(&mut self) -> Option<crate::observe::Entered> {
        self.watch.as_mut()?.enter(self.node, self.item)
    }

    /// The turn of one item of this node.
    #[inline]
    pub(crate) fn for_item<'b>(&'b mut self, item: usize, waker: &'b Waker) -> Turn<'b> {
        Turn {
            item: Some(item),
            signal: self.signal,
            watch: self.watch.as_mut().map(|watch| &mut **watch as &mut dyn Watch),
            replayable: self.replayable,
            #[cfg(feature = "durable")]
            scope: self.scope.as_deref_mut(),
            ..Turn::new(self.plan, self.node, waker)
        }
    }
}
