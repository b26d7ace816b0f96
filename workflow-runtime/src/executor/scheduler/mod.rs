//! Starts and polls nodes as the ledger allows.

mod restore;
mod standing;
mod stops;
mod suspend;
mod take_over;
mod telling;
mod turns;

use std::task::{Poll, Waker};

use super::controls::{Controls, Panic, Settings};
use super::ending::Ending;
use super::logbook::Logbook;
use super::slots::{Slot, Slots};
use super::turn::Turn;
use super::wakers::{Wakers, has_budget};
use crate::model::{Aftermath, NodeEnd, Stop, StopLevel, TurnEnd};
use crate::observe::Event;
use crate::plan::Plan;
use crate::rules::{Bits, Entry, Ledger};

/// The nodes of one run, by number.
pub trait Nodes {
    /// Polls `turn.node()`, first building its work from its ports if this is its first turn.
    fn take_turn(&mut self, turn: &mut Turn<'_>) -> TurnEnd;
}

/// How many sets of nodes a scheduler keeps, with those of its ledger and its slots.
const SETS: usize = 7;

/// How many words those sets take for so many nodes.
pub const fn words_for(nodes: usize) -> usize {
    SETS * nodes.div_ceil(64)
}

/// Drives one run. It owns every counter, so there is no lock and no lost decrement.
pub struct Scheduler<'a, 'o> {
    ledger: Ledger<'a>,
    slots: Slots<'a>,
    /// Nodes that are to run, and wait for a slot.
    queued: Bits<'a>,
    running: Bits<'a>,
    /// Running nodes that are owed a poll.
    due: Bits<'a>,
    /// Running nodes that were parked in their last turn, while the run is being suspended.
    parked: Bits<'a>,
    /// Where the next sweep begins: after the node that last used up the task's budget.
    sweep_from: usize,
    /// The level that running nodes have seen.
    announced: StopLevel,
    wakers: Wakers,
    controls: Option<Box<Controls<'o>>>,
    panic: Option<Panic>,
    is_unreported: bool,
    replayable: bool,
    is_nested: bool,
}

impl<'a, 'o> Scheduler<'a, 'o> {
    /// Takes an [`Entry::NEW`] for each node, and [`words_for`] zeros.
    #[inline]
    pub(crate) fn new(
        plan: &'static Plan,
        settings: Settings<'o>,
        entries: &'a mut [Entry],
        mut words: &'a mut [u64],
    ) -> Self {
        let length = words.len() / SETS;
        let mut set = || Bits(words.split_off_mut(..length).unwrap_or_default());
        let Settings { mut controls, is_unreported } = settings;
        if let Some(controls) = &mut controls {
            controls.observers.begin();
        }
        Self {
            ledger: Ledger::new(plan, entries, [set(), set()]),
            slots: Slots::new(plan, controls.as_ref().and_then(|it| it.max_concurrency), set()),
            queued: set(),
            running: set(),
            due: set(),
            parked: set(),
            sweep_from: 0,
            announced: StopLevel::Go,
            wakers: Wakers::default(),
            is_nested: controls.as_ref().is_some_and(|controls| controls.parent.is_some()),
            controls,
            panic: None,
            is_unreported,
            replayable: false,
        }
    }

    /// For a back end that replays polls: the run never wakes itself or changes its order, and the
    /// back end passes on all stops, also those of an outer run.
    pub fn replayable(
        plan: &'static Plan,
        max_concurrency: Option<usize>,
        is_nested: bool,
        entries: &'a mut [Entry],
        words: &'a mut [u64],
    ) -> Self {
        let mut settings = Settings::default();
        settings.controls.insert(Box::default()).max_concurrency = max_concurrency;
        Self { replayable: true, is_nested, ..Self::new(plan, settings, entries, words) }
    }

    /// Adds an observer, before the first poll.
    pub fn observe(&mut self, observer: impl FnMut(&Event<'_>) + Send + 'o) {
        let observers = &mut self.controls.get_or_insert_default().observers;
        observers.add(observer);
        observers.begin();
    }

    /// Stops the run from outside; the stop takes effect in the next poll.
    pub fn stop(&mut self, stop: Stop, level: StopLevel) {
        self.ledger.stop(stop, level);
    }

    /// How each node stands between two polls.
    pub fn ends_so_far(&self) -> Vec<NodeEnd> {
        self.ledger.ends_so_far()
    }

    /// What the run leaves behind, once it is over.
    pub fn aftermath(&self) -> Aftermath {
        self.ledger.aftermath()
    }

    /// Polls the nodes that may have been woken, then starts those that are ready.
    pub fn poll(&mut self, nodes: &mut dyn Nodes, waker: &Waker) -> Poll<Ending> {
        if logbook(&mut self.controls).is_some_and(Logbook::begin_restoring) {
            self.restore(nodes, waker);
        }
        // Stops come first, so that a busy node cannot starve a timeout or a cancellation.
        self.poll_stops(waker);
        match self.wakers.woken(waker) {
            None => self.due.extend(&self.running),
            Some(woken) => {
                let running = woken.iter().filter(|&&node| self.running.contains(node));
                running.for_each(|&node| self.due.insert(node));
            }
        }
        self.carry_on(nodes, waker)
    }

    /// The rest of a poll, once it is known which nodes are due.
    fn carry_on(&mut self, nodes: &mut dyn Nodes, waker: &Waker) -> Poll<Ending> {
        self.sweep(nodes, waker);
        self.advance(nodes, waker)
    }

    #[inline]
    fn sweep(&mut self, nodes: &mut dyn Nodes, waker: &Waker) {
        let (mut from, mut idle) = (std::mem::take(&mut self.sweep_from), 0);
        while let Some(node) = self.due.first_from(from).or_else(|| self.due.first()) {
            self.due.remove(node);
            from = node + 1;
            if self.give_turn(node, nodes, waker) == TurnEnd::Pending {
                idle += 1;
                if !self.replayable && !has_budget() {
                    self.sweep_from = from;
                    if self.due.first().is_some() {
                        waker.wake_by_ref();
                    }
                    break;
                }
            }
        }
        self.wakers.swept(idle, waker);
    }

    /// Does all that needs no wake: passes on stops, starts nodes, and ends the run.
    #[inline]
    fn advance(&mut self, nodes: &mut dyn Nodes, waker: &Waker) -> Poll<Ending> {
        loop {
            if self.announced != self.ledger.level() {
                self.announce(nodes, waker);
            } else if let Some(node) = self.ledger.take_withdrawn() {
                self.withdraw(node, nodes, waker);
            } else if self.announced == StopLevel::Suspend && !self.ledger.is_over() {
                return self.poll_suspended();
            } else if let Some(node) = self.next_to_restart() {
                self.restart(node, nodes, waker);
            } else if let Some(node) = self.next_to_start() {
                self.start(node, nodes, waker);
            } else if self.ledger.may_close() {
                self.close();
                self.announced = StopLevel::Go;
                self.sync_logbook();
            } else if self.ledger.is_over() {
                return Poll::Ready(self.ending());
            } else {
                return Poll::Pending;
            }
        }
    }

    /// The first declared node that is ready, or that is queued and has no more to wait for: it has
    /// a slot to take, or a stop that cancels it.
    #[inline]
    fn next_to_start(&self) -> Option<usize> {
        let ready = self.ledger.first_ready();
        let is_queue_blocked = !self.slots.has_free() && self.ledger.level() == StopLevel::Go;
        if !self.slots.are_limited() || is_queue_blocked {
            return ready;
        }
        ready.into_iter().chain(self.queued.first()).min()
    }

    #[inline]
    fn start(&mut self, node: usize, nodes: &mut dyn Nodes, waker: &Waker) {
        let claims_its_slot = self.ledger.plan().nodes[node].claims_its_slot();
        let was_queued = !self.ledger.take_ready(node);
        if was_queued {
            self.queued.remove(node);
        }
        // Such a node was queued by its own task, which has to be ended by a turn.
        let has_task = was_queued && claims_its_slot;
        // A recorded node gets here only if it waited for a node that was mending.
        let is_recorded =
            logbook(&mut self.controls).is_some_and(|it| it.past.sequence(node, &None).is_some());
        if !has_task && !self.ledger.decide(node, is_recorded) {
            self.pass_over(node);
        } else if !self.slots.has_free() && !claims_its_slot && self.slots.of(node) == Slot::Full {
            self.queued.insert(node);
        } else {
            if self.ledger.is_eventful() && !has_task {
                self.record_taken_failure(node);
            }
            self.running.insert(node);
            self.give_turn(node, nodes, waker);
        }
    }

    /// A withdrawn node has handled the failures at its ports only if it had begun. A later call may
    /// withdraw it without a turn, and could not tell that from the other records.
    #[cold]
    fn record_taken_failure(&mut self, node: usize) {
        if let Some(logbook) = logbook(&mut self.controls)
            && self.ledger.may_withdraw_from_failure(node)
        {
            logbook.record_taken_failure(node);
        }
    }

    /// Does the rest for a node that the ledger has settled without a turn in this call.
    fn pass_over(&mut self, node: usize) {
        if logbook(&mut self.controls).is_some_and(|logbook| logbook.past.took_failure(node)) {
            self.ledger.count_as_begun(node);
        }
        self.tell_settled(node, 0, None);
    }
}

#[inline]
fn logbook<'a>(controls: &'a mut Option<Box<Controls<'_>>>) -> Option<&'a mut Logbook> {
    controls.as_mut()?.logbook()
}

/// Gives a turn the run's observers, its scope and its parent.
#[inline]
fn lend<'a>(controls: &'a mut Option<Box<Controls<'_>>>, turn: &mut Turn<'a>) {
    turn.warns = !turn.replayable;
    if let Some(controls) = controls {
        turn.warns &= !controls.observers.has_spans();
        turn.watch = controls.observers.as_watch();
        turn.scope = controls.scope.as_deref_mut();
        turn.parent = controls.parent.as_ref();
    }
}
