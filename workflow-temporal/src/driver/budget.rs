//! Keeps a run within what one Temporal history can hold.
//!
//! Temporal terminates a run at 51,200 events or 50 MiB, with no `finally` and no word of the node.
//! The count here assumes the worst, so the same run is refused whatever its timing.

use std::cell::Cell;
use std::rc::Rc;

use workflow_runtime::__private::backend::Trouble;

/// An activity or a timer, with the workflow task that follows it, takes at most six events.
pub(crate) const MAX_COMMANDS: usize = 8_000;
const MAX_BYTES: usize = 40_000_000;
/// What the events of one command take, apart from their messages.
const BYTES_PER_COMMAND: usize = 1_200;

/// Kept back from other nodes, so that `finally` nodes run after a refusal.
const FINALLY_COMMANDS: usize = 200;
const FINALLY_BYTES: usize = 6_000_000;

#[derive(Default)]
pub(super) struct Budget {
    commands: Cell<usize>,
    bytes: Cell<usize>,
    /// The part of those that is kept for undos.
    kept: Cell<Cost>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) commands: usize,
    pub(super) bytes: usize,
}

impl Cost {
    pub(super) fn times(self, count: usize) -> Self {
        Self { commands: self.commands * count, bytes: self.bytes.saturating_mul(count) }
    }

    fn all_bytes(self) -> usize {
        self.bytes + self.commands * BYTES_PER_COMMAND
    }
}

impl Budget {
    /// Takes `cost` for `subject`, or refuses and takes nothing.
    pub(super) fn spend(
        &self,
        cost: Cost,
        finally: bool,
        subject: impl FnOnce() -> String,
    ) -> Result<(), Trouble> {
        self.check(cost, finally, subject)?;
        self.record(cost);
        Ok(())
    }

    /// Whether there is room for `cost`.
    pub(super) fn check(
        &self,
        cost: Cost,
        finally: bool,
        subject: impl FnOnce() -> String,
    ) -> Result<(), Trouble> {
        let (spare_commands, spare_bytes) =
            if finally { (FINALLY_COMMANDS, FINALLY_BYTES) } else { (0, 0) };
        let commands = self.commands.get() + cost.commands;
        let bytes = self.bytes.get() + cost.all_bytes();
        let excess = if commands > MAX_COMMANDS + spare_commands {
            format!("{commands} activities and timers, and the limit is {MAX_COMMANDS}")
        } else if bytes > MAX_BYTES + spare_bytes {
            format!("{bytes} bytes, and the limit is {MAX_BYTES} (40 MB)")
        } else {
            return Ok(());
        };
        Err(Trouble::too_large(format!(
            "{} would bring the run's Temporal history to {excess}; \
             use larger items, or nest workflows, which have a history each",
            subject()
        )))
    }

    /// Takes all of `costs` or none, so that an `each` is refused before its first item runs.
    pub(super) fn reserve(
        self: &Rc<Self>,
        costs: Vec<Cost>,
        finally: bool,
        subject: impl FnOnce() -> String,
    ) -> Result<Vec<Reservation>, Trouble> {
        let commands = costs.iter().map(|cost| cost.commands).sum();
        let bytes = costs.iter().map(|cost| cost.bytes).sum();
        self.spend(Cost { commands, bytes }, finally, subject)?;
        Ok(costs.into_iter().map(|cost| Reservation { budget: Rc::clone(self), cost }).collect())
    }

    /// Counts what cannot be refused, such as a reply. The next call bears any excess.
    pub(super) fn record(&self, cost: Cost) {
        self.commands.set(self.commands.get() + cost.commands);
        self.bytes.set(self.bytes.get() + cost.all_bytes());
    }

    /// Keeps room for an undo, so that a run which fills its history can still take its steps back.
    pub(super) fn keep_for_undo(&self, cost: Cost) {
        self.record(cost);
        let Cost { commands, bytes } = self.kept.get();
        self.kept.set(Cost { commands: commands + cost.commands, bytes: bytes + cost.bytes });
    }

    /// Frees that room, once the ordinary nodes have ended.
    pub(super) fn release_undos(&self) {
        self.refund(self.kept.take());
    }

    fn refund(&self, cost: Cost) {
        self.commands.set(self.commands.get() - cost.commands);
        self.bytes.set(self.bytes.get() - cost.all_bytes());
    }
}

/// Room that is kept for an item, and given back when the item starts or never will.
pub(super) struct Reservation {
    budget: Rc<Budget>,
    cost: Cost,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.refund(self.cost);
    }
}
